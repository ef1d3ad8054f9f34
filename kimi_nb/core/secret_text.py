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
        r"://[^\s/:@]{0,99}:(?!\d*+[/?])([^\s\"'<>]{1,200})@(?=[\w\[])",
        r"hooks\.slack\.com/services/([\w/]{20,})",
    )
]
_NAME_END = re.compile(
    r"(?:key|token|secret|pass|pw|auth|cookie|credential|appid|sig|密码|密钥|口令|授权码"
    r"|[?&][as]k)[\w-]{0,20}+"
    r"""(?=\\?["']?\]? *[:=：>,]|["']? [^\s-])"""
)
_NAME_START = re.compile(r"[\w-]*+\Z")
_QUOTED = re.compile(
    r"""\\?["']?\]?(?: *: *[\w\[\]| ]{1,30}?(?= *=))?(?P<link> *(?:[:：,]|[:=!]?=>?|value=) *| )"""
    r"""(?:(?:SecretStr)?[(\[]\s*|[brf])?(?P<quote>\\?["'])"""
    rf"(?P<value>(?:\\.|[^\\\n]){{0,4000}}?)(?:(?P=quote)|(?={CUT_MARK}))"
)
# ASCII without spaces, quotes, commas, semicolons, angle brackets or backslashes.
_BARE = re.compile(r'(?P<link>=| *[:=：] *|": ?(?=\d)|[>, ])(?P<value>[!#-&(-+\--:=?-\[\]-_a-~]++)')
# To the end of the line, or of the JSON string that holds it.
_WHOLE_LINE = re.compile(r'(?P<link>=|: )(?P<value>(?:(?! +#|\\[nr]|"[,}\]]|"$)[^\r\n]){1,999}+)')
_NOT_A_VALUE = re.compile(
    r"[\w.]*[(\[](?:\\?[\"'].*|.*[)\]],?)"
    r"|[\w.]+[,(\[]|\$?[({\[].*|(?:str|int|bytes|bool)\b.*"
)
_IN_URL = re.compile(r"(?P<link>=)(?P<value>[\w%+/=.:~@$!*-]++)", re.ASCII)
_LINE_START = re.compile(r"(?:^|\n|\\n|[\d>] |[\"'])[ \t]*(?:export |set |%env |ENV )?\Z")
_CODE = re.compile(
    r"(?i)[a-z_]+\.[a-z_][\w.]*|(?=.*(?:key|token|secret|pass|pwd))(?:\w+[a-z]|[a-z_]+\d)"
)
_AFTER_A_STRING = re.compile(
    r"[\s,)\]}]|\+(?:\w*\)|.*\+$)|\.[a-z_]+(?:\(|$)"
)  # "Token: " + token + "…"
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
        is_literal = _is_quoted_value(name, found["link"].strip(), found["value"], before)
    elif found := _line_of_settings(name, text, end, before):
        is_literal = True
    elif found := (_IN_URL if in_url else _BARE).match(text, end):
        is_literal = in_url or _is_bare_value(name, found, before, known)
    if not (found and is_literal):
        return None
    start, value = found.start("value"), found["value"]
    if found.re in (_BARE, _IN_URL):
        value = value.rstrip(".)]}")
    is_found = len(value) > _LONGEST_CODE or is_secret(name, value, is_setting)
    return (start, start + len(value)) if is_found else None


def _is_quoted_value(name: str, link: str, value: str, before: str) -> bool:
    if _AFTER_A_STRING.match(value) or (link == "," and not before.endswith(("'", '"'))):
        return False
    if link in ("", ","):  # As in os.getenv("API_KEY", "…"), and not in a list of names.
        is_default = link and name.isupper() and before.endswith(('("', "('", '(\\"'))
        return bool(is_default or (_is_no_name(value) and re.search(r"\d", value)))
    if value.isascii() and " " not in value:
        return len(value) >= 4
    # Anything else is mostly a label or a message.
    return "phrase" in name.lower() or any(map(_is_no_name, re.findall(r"[!-~]+", value)))


def _line_of_settings(name: str, text: str, end: int, before: str) -> re.Match[str] | None:
    """In a .env or YAML file, a value needs no quotes, whatever it holds."""
    found = _WHOLE_LINE.match(text, end) if _LINE_START.search(before) else None
    if not found or _NOT_A_VALUE.fullmatch(value := found["value"]) or not value.strip():
        return None
    if found["link"] == "=":
        return found if name.isupper() and not is_placeholder(value.split()[0]) else None
    is_type = value[0].isupper() and value.replace(".", "").isalpha()
    is_prose = " " in value or not value.isascii()
    return None if is_type or is_prose or _CODE.fullmatch(value) else found


def _is_bare_value(name: str, found: re.Match[str], before: str, known: Collection[str]) -> bool:
    link, value = found["link"], found["value"].rstrip(".)]}")
    after = found.string[found.end() : found.end() + 2]
    if link == ">":
        return before.endswith("<") and after == "</"
    if link == " " and not (name.startswith("--") or before.endswith("ENV ")):
        return False
    if link == "," and not (before.endswith("\n") and after[:1] in ("", "\n")):  # A row of two.
        return False
    return len(value) > _LONGEST_CODE or value in known or _is_no_name(value)


def _is_no_name(value: str) -> bool:
    """Unquoted, a word may be a variable, a type or prose."""
    if _CODE.fullmatch(value) or re.search(r"[ (\[{]", value):
        return False
    return looks_made_up(value) or (len(value) >= 6 and bool(_LIKE_A_PASSWORD.search(value)))
