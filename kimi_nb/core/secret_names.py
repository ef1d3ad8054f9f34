"""Whether a value is a secret, judged by its name and its look."""

import re
from functools import lru_cache
from typing import Literal

# A "sure" name makes any value a secret. A "likely" one needs a value that looks made up,
# and a "doubtful" one, which ids and words have too, a long and random one.
Kind = Literal["sure", "likely", "doubtful", "plain"]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\x00-\x7f]+")
_STAGE = re.compile(
    r"(?:_(?:prod|production|dev|test|staging|live|base|value|old|new|v|temp|tmp|initial|x|y)"
    r"|_?(?:初始|临时|明文))+$"
)
_SURE = re.compile(
    r"(?:passw(?:or)?d|passphrase|\wsecret|webhook_?url|auth_?code|授权码|密码|密钥|口令"
    r"|(?:api|access|private|secret|signing|subscription|auth|encryption)_?key"
    r"|(?:access|auth|api|bot|bearer|refresh)_?token"
    r"|(?:db|mysql|redis|smtp|mail|ftp|admin|root)_?(?:pass|pwd)|^pwd)s?$"
)
_LIKELY = r"(?:^|_)(?:(?:app)?key|token|secret|pass|pwd?|auth|authorization|cookie|credentials?)"
_LIKELY_LAST = re.compile(f"{_LIKELY}$")
_LIKELY_SETTING = re.compile(
    rf"(?:{_LIKELY}|password|apikey|(?:^|_)(?:ak|sk|pat|appid|sig|signature|webhook))s?(?:_|$)"
)
_OF_SOMETHING_ELSE = re.compile(
    r"(?:^|_)(?:sort|primary|foreign|partition|cache|public|pub|group|join|index|lookup|row|hash"
    r"|object|file|s|blob|issue|project|idempotency|gpg|pad|eos|bos|unk|sep|cls|mask|stop|page"
    r"|next|start|end|continuation|cursor|sync|pagination)_(?:key|token)"
    r"|_(?:ur[il]|pattern|format)$"
    r"|_(?:file|path|dir|name|type|header|sock|column|field|env|var|endpoint|host|address|id)$"
)
_PLACEHOLDER = re.compile(
    r"(?i:your.*|.*here|x{3,}.*|.*\.\.\.|\W*|none|null|true|false|str|string|text|required|optional"
    r"|password|secret|token|redacted|anything|placeholder|not.needed|empty|dummy"
    r"|pass|pwd|auto|default|test|0x\w{1,8})"
    r"|[<{\[].*[>}\]]|\$\{.*|[$%][A-Z_]+%?|%\(?\w*\)?s|[A-Z]+(?:_[A-Z]+)+"
    r"|(?:/[a-z\d._-]+)+/?|[A-Z]:\\.*|\^.*\$|required\|.*"  # A path, or a rule for a password.
    r"|(?i:(?:u?int|float|datetime|utf)\d+|object)|(?:(?:AES|3?DES|RC|SM|SHA|MD|RSA)[-\d/]*)+"
    r"|\[(?:secret|API).*"
)
_PATH_OR_PATTERN = re.compile(
    r"(?:[~.]*/|[A-Za-z]:\\)[\w .-]{1,24}[/\\].*|.*\.[a-z]{2,7}|.*[\\\[].*"
)
_RANDOM = re.compile(r"(?a)(?<![^\W_])(?=[^\W_]{16})(?:[A-Za-z]*+\d++){3}")
_MADE_UP = re.compile(r"[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}[a-z]|[a-z]{20}|[A-Za-z][-_]?\d{5}")
_TYPED = re.compile(r"\d{6,}|(?=.*\d)(?=.*[A-Za-z])(?!\d{4}-\d\d-)\S{6,}")
_MARKUP = re.compile("</?s(?:u[bp])?>")
_REMARK = re.compile(r"[(（\[【/\n]| [-–—] ")
_ABOUT_A_SECRET = re.compile(
    r"(?i)(?:has|is|needs?|uses?|forgot|reset|changed?|wrong)(?-i:(?![a-z]))|是否|忘记|修改|重置"
)
# In every name of a secret, and far quicker to look for.
_HINT = re.compile("pass|pw|key|token|secret|auth|cookie|credential|webhook|密|口令|授权码")


@lru_cache(4096)
def kind_of(name: str, is_setting: bool) -> Kind:
    """A setting is a variable, a parameter or part of a URL. In data, "key" is mostly no secret."""
    words = _STAGE.sub("", "_".join(_WORD.findall(name)).lower())
    if name == "PWD":  # The working folder.
        return "plain"
    if _SURE.search(words):
        return "sure"
    if _OF_SOMETHING_ELSE.search(words) or (words == "key" and not (is_setting or name.isupper())):
        return "plain"
    if not (_LIKELY_SETTING if is_setting else _LIKELY_LAST).search(words):
        return "plain"
    is_common = words == "token" or words.endswith("_key")
    return "doubtful" if is_common and not (is_setting or name.isupper()) else "likely"


def is_secret(name: str, value: str, is_setting: bool = True) -> bool:
    kind = kind_of(name, is_setting)
    if kind == "plain" or is_placeholder(value) or value.lower() == name.lower():
        return False
    if kind == "doubtful" and not _RANDOM.search(value):
        return False
    return kind == "sure" or (looks_made_up(value) and not _PATH_OR_PATTERN.fullmatch(value))


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def looks_made_up(value: str) -> bool:
    has_both = len(value) >= 16 and re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return len(value) >= 8 and value.isascii() and bool(has_both or _MADE_UP.search(value))


def is_distinctive(value: str) -> bool:
    """Whether it can be removed wherever it stands. A password may be "postgres" or 123456."""
    is_word = value.isalpha() and (value.islower() or value.istitle() or value.isupper())
    return len(value) >= (13 if is_word else 10 if value.isdigit() else 7)


def looks_typed(value: str) -> bool:
    """Whether it is more like a password than like a label, a count or prose."""
    value = unmarked(value)
    return bool(_TYPED.fullmatch(value)) or (" " not in value and looks_made_up(value))


def unmarked(text: str) -> str:
    """Without the tags for raised, lowered and struck text."""
    return _MARKUP.sub("", text)


def may_name_a_secret(text: str) -> bool:
    return bool(_HINT.search(text.lower()))


def secret_names(title: object) -> list[str]:
    """Any level of a title may name a secret, also before a remark, as in "Password (temp)"."""
    levels = map(str, title) if isinstance(title, tuple) else [str(title)]
    texts = [unmarked(level) for level in levels if may_name_a_secret(level)]
    names = [name for text in texts for name in (text, _REMARK.split(text)[0].strip())]
    return [name for name in names if kind_of(name, False) != "plain"]


def holds_only_secrets(title: object) -> bool:
    """As a column of that title does, however short or plain its values. Not `has_password`."""
    names = secret_names(title)
    return any(kind_of(name, False) == "sure" and not _ABOUT_A_SECRET.match(name) for name in names)
