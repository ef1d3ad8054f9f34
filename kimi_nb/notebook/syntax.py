"""Reading the words on a magic's line."""

import re

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.text import brief
from ..system.keys import redact_ids

ONLY_OURS = re.compile(r"(?:\s*#.*\n)*\s*%%kimi\b|\s*%kimi\b.*\s*\Z")  # A cell's source.
_WORD = re.compile(r"""\s*(#.*|(?:--[\w-]+=)?(?:"[^"]*"|'[^']*')(?!\S)|\S+)""")


def shown(word: str) -> str:
    return brief(redact_ids(word), 40)  # It may be a key, typed in the wrong place.


def words(line: str) -> list[str]:
    """Quotes group words, # starts a comment, and a backslash is only a backslash."""
    found = []
    for word in _WORD.findall(line):
        if word.startswith("#"):
            break
        if word.startswith("--") and "=" in word:
            flag, _, value = word.partition("=")
            found += [flag, _unquoted(value)]
        else:
            found.append(_unquoted(word))
    return found


def first_word(line: str) -> tuple[str, str]:
    """As typed, with the rest of the line."""
    found = _WORD.match(line)
    return (found[1], line[found.end() :].strip()) if found else ("", "")


def _unquoted(word: str) -> str:
    if word[:1] in tuple("“”‘’「"):
        raise KimiError(
            tr('{word} has a curly quote. Use straight ones: "like this".', word=shown(word))
        )
    if word[:1] not in tuple("\"'"):
        return word
    if len(word) < 2 or word[-1] != word[0]:
        raise KimiError(
            tr(
                "The quote in {word} is not closed. End it with a straight {quote}.",
                word=shown(word),
                quote=word[0],
            )
        )
    return word[1:-1]


def path(text: str) -> str:
    """One path, which needs no quotes round its spaces."""
    parts = words(text)
    return re.sub(r"\s+#.*", "", text) if len(parts) > 1 else "".join(parts)


def free_text(text: str) -> str:
    """Here an apostrophe is not a quote, and # starts a comment only at the start."""
    return re.sub(r"""^#.*|^(["'])(.*)\1$""", r"\2", text)


def positive_number(text: str, what: str) -> int:
    if not re.fullmatch("0*[1-9][0-9]{0,8}", text):
        raise KimiError(
            tr("{what} takes a whole number from 1 up, not {text}.", what=what, text=shown(text))
        )
    return int(text)
