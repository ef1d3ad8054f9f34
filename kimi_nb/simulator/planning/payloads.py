"""The part of a prompt that is to be passed on as it is, such as a message and its recipient."""

import re
from dataclasses import replace

from ..reading.words import Word, at, read, tagged
from .abilities import Ability

_COLON = r"(?<!\d)[:：]\s*|[:：](?!\d)\s*"
_BEFORE_A_MESSAGE = re.compile(
    rf"{_COLON}|,? (?:saying|that says|to say|and say|and tell (?:him|her|them)|know|that)\b"
    r"(?: that\b)?[:,]? | (?=(?:I|we|it's|the \w+ (?:is|are|has|have|was|were|will))\b)"
    r"|(?:就说|说(?:一声|一下|声)?|告诉[他她]们?|内容(?:就?是|[写为])|内容(?=[：:“\"]))[，,：: ]*"
    r"""| (?=["“])"""
    r"|(?<=[一-鿿])(?=我)",
    re.IGNORECASE,
)
_BEFORE_A_TASK = re.compile(_COLON)
_AROUND_A_TASK = re.compile(
    r"\b(?:add|put) (.+?) (?:to|on|onto) (?:my|the|our)\b|把(.+?)(?:加到|加入|加进|记到|添加到)"
    r"|\bremind(?:er| me)\b[^.?!]*? to (.+?)(?= in [\w -]+ (?:min|hour|sec)|\W*$)"
    r"|(?:后提醒我|(?:备注|标签)[写是叫为])(.+?)\W*$"
    r"|\b(?:(?:call|label|name) it|called|labell?ed) (?!off|a day)([a-z ]+?)(?: please)?\W*$",
    re.IGNORECASE,
)
_ANOTHER_REQUEST = re.compile(
    r"(?i)\b(?:and|then|also) (?:check|tell|send|text|what|get|convert|to \w+ saying)"
    r"|然后|再帮|顺便|再查|再给"
)
_CHINESE_RECIPIENTS = re.compile(
    r"(?:给|跟|向|告诉|通知)(?:一下)?(?:我的|我们)?([^\W给]{1,12}?(?:、\w{1,4}?)*)\s*"
    r"(?=也|再|都|发|说|留|捎|一声|我|吧|[，,：:。“\"「]|$)"
)
_PRONOUNS = ("me", "us", "我", "我们", "你", "他", "她", "他们", "她们", "谁")


def fixed_words(text: str, abilities: list[Ability]) -> tuple[Word, ...]:
    sends = any(ability.taking("recipient") for ability in abilities)
    takers = [ability for ability in abilities if ability.taking("text", "name", "expression")]
    if sends and (message := _rest(text, _BEFORE_A_MESSAGE, None)):
        return (*_recipients(text[: message.end - len(message.text)]), message)
    if inner := _inner_text(text, [each for each in takers if each.taking("text")]):
        return (inner,)
    if takers and (task := _rest(text, _BEFORE_A_TASK, takers)):
        return (task,)
    recipients = _recipients(re.split('["“「]', text)[0]) if sends else ()
    return recipients or _chinese_options(text, abilities) or _own_verb(text, abilities)


def _own_verb(text: str, abilities: list[Ability]) -> tuple[Word, ...]:
    """In "Water Fern", the first capital belongs to the tool's name, and not to the plant's."""
    first = at(read(text), 0)
    is_own = any(first.keys & word.keys for each in abilities for word in each.title)
    return (
        (replace(first, tags=tagged("asks.any")),)
        if is_own and not first.tags and not first.is_chinese
        else ()
    )


def _chinese_options(text: str, abilities: list[Ability]) -> tuple[Word, ...]:
    """A tool's own options are words, whether or not the lexicon has them."""
    options = {str(o) for each in abilities for p in each.taking("option") for o in p.options}
    unknown = [o for o in options if not o.isascii() and o in text and len(read(o)) > 1]
    found = re.finditer("|".join(map(re.escape, sorted(unknown, key=len, reverse=True))), text)
    return tuple(
        Word(each[0], *each.span(), tagged("option"), value=each[0]) for each in found if each[0]
    )


def _inner_text(text: str, takers: list[Ability]) -> Word | None:
    found = _AROUND_A_TASK.search(text)
    if not found or re.search(
        r"""["“「《]|^(?:it|that|this|them|它|这个?|那个?)$""", found[found.lastindex or 0]
    ):
        return None
    task, (start, end) = found[found.lastindex or 0], found.span(found.lastindex or 0)
    outside = [*read(text[:start]), *read(text[end:])]
    is_asked = any(
        word.keys & each.cues for word in outside for each in takers if not each.taking("recipient")
    )
    is_several = re.search(r"\d|\band\b|[,，、和跟]", task)
    return (
        Word(task, start, end, tagged("quote"), value=task) if is_asked and not is_several else None
    )


def _rest(text: str, markers: re.Pattern[str], takers: list[Ability] | None) -> Word | None:
    """All that follows the first marker which a request for such a tool stands before."""
    for marker in markers.finditer(text):
        before, rest = read(text[: marker.start()]), text[marker.end() :].strip()
        is_quoted = re.search(r"""["“「《]|(?<!\w)'""", text[: marker.start()])
        if not rest or is_quoted or _ANOTHER_REQUEST.search(rest):
            return None
        if takers is None:
            is_asked = _addresses_someone(text[: marker.end()], before)
        else:
            cues = frozenset().union(*(a.cues for a in takers if not a.taking("recipient")))
            is_asked = any(word.keys & cues and not word.has("glue") for word in before)
        if is_asked:
            words = [word for word in read(rest) if not word.has("break")]
            value = words[0].value if words and words[0].has("quote") else rest
            if value != rest and len(words) > 1:
                return None
            tags = tagged("quote", "message") if takers is None else tagged("quote")
            start = marker.start() + len(marker[0]) - len(marker[0].lstrip())
            return Word(rest, start, len(text.rstrip()), tags, value=value)
    return None


def _addresses_someone(text: str, words: tuple[Word, ...]) -> bool:
    if _recipients(text):
        return True
    verbs = [index for index, word in enumerate(words) if word.has("action.send")]
    later = words[verbs[0] + 1 :] if verbs else ()
    names = [
        w for w in later if not w.is_chinese and (not w.tags or w.has("story.person", "address"))
    ]
    return bool(names) and at(later, 0).text.lower() not in _PRONOUNS


def _recipients(text: str) -> tuple[Word, ...]:
    """Chinese ones. In English a name shows by its capital."""
    if not re.search("发|说|告诉|通知|留言", text):
        return ()
    for found in _CHINESE_RECIPIENTS.finditer(text):
        names = list(re.finditer("[^和、跟]+", found[1]))
        if names and all(_could_be_a_person(name[0]) for name in names):
            starts = [(name[0], found.start(1) + name.start()) for name in names]
            return tuple(
                Word(name, start, start + len(name), tagged("address"), value=name)
                for name, start in starts
            )
    return ()


def _could_be_a_person(name: str) -> bool:
    words = read(name)
    if (
        name in _PRONOUNS
        or len(name) > 6
        or (name[0] == "我" and not words[-1].has("story.person"))
    ):
        return False
    if len(name) == 2 and name[0] in "小老阿":
        return True
    is_ordinary = [w for w in words if len(w.text) > 1 and w.tags and not w.has("story.person")]
    return not is_ordinary and any(not word.tags or word.has("story.person") for word in words)
