"""Secrets that show what they are by their shape, or by the name beside them."""

import re
from collections.abc import Collection

from .secret_names import is_distinctive, is_placeholder, is_secret, kind_of, looks_made_up
from .text import CUT_MARK, SECRET_REMOVED

_SPREAD = 20  # So many of the values found are also looked for in the rest of the text.
_LONGEST_CODE = 200  # Nothing but a secret runs on so long after such a name.
# Each starts with plain text, which is quick to find. The group is the secret.
_SHAPES = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(sk[-_](?<![\w-]...)(?=[\w-]{0,99}[A-Za-z]\d+[A-Za-z])[\w-]{20,})",
        r"(gh[pousr]_[^\W_]{30,})",
        r"(github_pat_\w{30,})",
        r"(glpat-[\w-]{20,})",
        r"(hf_[A-Za-z]{34}\b)",
        r"(xox[abprs]-[\w-]{20,})",
        r"(AKIA(?<!\w....)[A-Z2-7]{16}\b)",
        r"(AIza(?<!\w....)[\w-]{35}\b)",
        r"(LTAI(?<!\w....)(?=\w{0,20}\d)\w{12,20}\b)",
        r"(eyJ(?<![\w-]...)[\w-]{8,}+\.eyJ[\w-]++\.[\w-]+)",
        r"PRIVATE KEY-----(?:\s|\\[nr])*+((?:[\w+/=:,\s]|\\[nr]|-(?!-)){40,}+)",
        r"Bearer (?=[\w.+/=-]{0,99}\d)([\w.+/=-]{12,})",
        r"uthorization\W{1,6}(?:Basic|Token|token) ([\w.+/=-]{8,})",
        r"://[^\s/:@]{0,99}:([^\s/\"'<>]{1,200})@(?=[\w\[])",
    )
]
_NAME_END = re.compile(
    r"(?:key|token|secret|pass|pwd|auth|cookie|credential|appid|sig|密码|密钥|口令|[?&][as]k)[\w-]{0,20}+"
    r"""(?=\\?["']?\]? *[:=：>,]| [^\s-])"""
)
_NAME_START = re.compile(r"[\w-]*+\Z")
_QUOTED = re.compile(
    r"""\\?["']?\]?(?: *: *[\w\[\]| ]{1,30}?(?= *=))? *(?P<link>[:：,]|[:=!]?=>?) *"""
    r"""(?:SecretStr\(|[brf])?(?P<quote>\\?["'])"""
    rf"(?P<value>[^\s]{{1,4000}}?)(?:(?P=quote)|(?={CUT_MARK}))"
)
# ASCII without spaces, quotes, commas, semicolons, angle brackets or backslashes.
_BARE = re.compile(r"(?P<link>=| *[:=：] *|>| )(?P<value>[!#-&(-+\--:=?-\[\]-_a-~]++)")
_IN_URL = re.compile(r"(?P<link>=)(?P<value>[\w%+/=.:~@$!*-]++)", re.ASCII)
_LINE_START = re.compile(r"(?:^|\n|\\n|[\d>] |[\"'])[ \t]*(?:export |set |%env |ENV )?\Z")
_CODE = re.compile(r"(?i)[a-z_]+\.[a-z_][\w.]*|(?=.*(?:key|token|secret|pass|pwd))\w+[a-z]\d?")
_LIKE_A_PASSWORD = re.compile(r"\d\d|\d\W|[A-Za-z]{5}\d")


def without_secrets(text: str, known: Collection[str]) -> str:
    """`known` holds secrets that are too like words to be removed unless their name is there."""
    spans = [found.span(1) for shape in _SHAPES for found in shape.finditer(text)]
    spans = [(start, end) for start, end in spans if not is_placeholder(text[start:end])]
    done = 0
    for name in _NAME_END.finditer(text.replace("İ", "I").lower()):  # İ alone would grow.
        if name.start() >= done and (span := _value_after(text, *name.span(), known)):
            spans.append(span)
            done = span[1]
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], SECRET_REMOVED]
        done = max(done, end)
    values = dict.fromkeys(text[start:end] for start, end in spans)
    text = "".join([*pieces, text[done:]])
    for value in list(filter(is_distinctive, values))[:_SPREAD]:
        text = text.replace(value, SECRET_REMOVED)
    return text


def _value_after(text: str, at: int, end: int, known: Collection[str]) -> tuple[int, int] | None:
    at += text[at] in "?&"
    before = text[max(0, at - 60) : at]
    lead = _NAME_START.search(before)
    assert lead
    name, before = lead[0] + text[at:end], before[: lead.start()]
    if before.endswith("\\"):  # The n of a newline in JSON.
        name, before = name[1:], before + name[:1]
    in_url = before.endswith(("?", "&", "&amp;"))
    is_setting = in_url or name.isupper() or name.startswith("--")
    if kind_of(name, is_setting) == "plain":
        return None
    if found := _QUOTED.match(text, end):
        value = found["value"]
        # After a comma, only as in os.getenv("API_KEY", "…").
        is_its = found["link"] != "," or (name.isupper() and before.rstrip("\\\"'").endswith("("))
        is_text = len(value) >= 4 and value.isascii() and value[0] not in "\"'"
        is_found = is_its and is_text and is_secret(name, value, is_setting)
        return found.span("value") if is_found else None
    if not (found := (_IN_URL if in_url else _BARE).match(text, end)):
        return None
    link, value = found["link"], found["value"].rstrip(".)]}")
    if len(value) > _LONGEST_CODE:
        return found.start("value"), found.start("value") + len(value)
    if link == ">":
        is_literal = before.endswith("<") and text.startswith("</", found.end())
    elif link == " " and not name.startswith("--"):
        return None
    elif re.search(r"[(\[{]", value):
        is_literal = value in known
    else:
        is_assigned = link == "=" and (in_url or (is_setting and _LINE_START.search(before)))
        is_literal = bool(is_assigned) or value in known or _is_no_name(value)
    is_found = is_literal and is_secret(name, value, is_setting)
    return (found.start("value"), found.start("value") + len(value)) if is_found else None


def _is_no_name(value: str) -> bool:
    """Unquoted, a word may be a variable, a type or prose."""
    if _CODE.fullmatch(value):
        return False
    return looks_made_up(value) or (len(value) >= 6 and bool(_LIKE_A_PASSWORD.search(value)))
