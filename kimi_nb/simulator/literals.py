"""What a prompt holds that can be passed on without being understood: code and web addresses."""

import re

_OPENING = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*).*")
_PYTHON = ("", "python", "python3", "py", "ipython")
# Chinese has no space after an address, so one ends at Chinese text, unless that starts a segment.
_ADDRESS = re.compile(
    r"(?i)https?://(?:(?<=[/=#])[\u4e00-\u9fff]+|[^\s<>\"`\u2018-\u2026\u3000-\u9fff\uff00-\uffef])+"
)
_OPENERS = {")": "(", "]": "["}


def code_in(prompt: str) -> str:
    """Its closed Python blocks, as one, so that they run in order and stop at an error."""
    blocks: list[str] = []
    lines = iter(prompt.replace("\r\n", "\n").split("\n"))
    for opening in filter(None, map(_OPENING.fullmatch, lines)):
        indent, fence, language = opening.groups()
        held: list[str] = []
        for line in lines:
            if re.fullmatch(rf" {{0,{len(indent) + 3}}}{fence}{fence[0]}*\s*", line):
                blocks += ["\n".join(held)] if language.lower() in _PYTHON else []
                break
            held.append(line.removeprefix(indent))
    return "\n\n".join(filter(str.strip, blocks))


def addresses_in(prompt: str) -> list[str]:
    found = _ADDRESS.findall(prompt.replace("](", "] ("))  # A Markdown link may hold two.
    return list(dict.fromkeys(map(_without_punctuation, found)))


def _without_punctuation(address: str) -> str:
    """A bracket stays if the address opened it."""
    while (last := address[-1]) in ".,;:!?'*" or (
        last in _OPENERS and address.count(last) > address.count(_OPENERS[last])
    ):
        address = address[:-1]
    return address
