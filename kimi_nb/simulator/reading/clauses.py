"""Parting what a prompt asks from the story round it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .words import Word, at

# The kinds of value that a tool may be given. Words of these kinds always matter.
DETAILS = ("spot", "day", "weekday", "number")
VALUES = (*DETAILS, "option")
_QUESTION_START = (
    r"what'?s |what is|how (?:many|much|far)|(?:can|could) you|(?:will|is) it|(?:do|should) i$"
)
_AUXILIARIES = "is are will do does did can could should would any"
_KEYWORDS = (
    *DETAILS,
    "glue",
    "weather",
    "unit",
    "time",
    "compares",
    "negates",
    "refers.each",
    "talk",
)
_VERBS = (
    "came",
    "got",
    "is",
    "are",
    "was",
    "were",
    "has",
    "have",
    "says",
    "said",
    "wants",
    "keeps",
    "takes",
    "lives",
)
TOPICS = ("weather", "thing", "unit", "action")
FORBIDS = "no don't dont 别 不用 不要"


@dataclass
class Clause:
    words: list[Word]
    asks: bool  # If not, it is a statement, whose unknown words change no request.

    def has(self, *tags: str) -> bool:
        return any(word.has(*tags) for word in self.words)


def clauses_of(words: Sequence[Word]) -> list[Clause]:
    clauses: list[Clause] = []
    for part in _parts(words):
        has_asked = any(clause.asks for clause in clauses)
        clauses.append(Clause(part, _asks(part) or (has_asked and _adds_to_question(part))))
    return clauses


def _parts(words: Sequence[Word]) -> list[list[Word]]:
    parts: list[list[Word]] = [[]]
    for index, word in enumerate(words):
        before, after = at(words, index - 1), at(words, index + 1)
        is_purpose = word.text.lower() == "for" and (
            (after.reads("my our") and has_topic(parts[-1]))
            or (after.reads("the") and before.has("number"))
        )
        if (
            word.has("opens.aside", "opens.turn")
            or is_purpose
            or (parts[-1] and _runs_on(parts[-1], word, after))
        ):
            parts.append([])
        parts[-1].append(word)
        in_a_list = word.text in ",，" and any(before.has(k) and after.has(k) for k in DETAILS)
        in_a_list = in_a_list and before.has("in.people") == after.has("in.people")
        is_dash = word.text == "-" and before.end < word.start and word.end < after.start
        if is_dash and not (before.has("number") and after.has("number")):
            parts[-1].pop()
            parts.append([])
        elif word.has("break") and not in_a_list:
            parts.append([])
    return [part for part in parts if any(not word.has("break") for word in part)]


def _runs_on(part: list[Word], word: Word, after: Word) -> bool:
    """Whether a new sentence starts here, with no mark before it."""
    if word.is_chinese:
        has_ended = part[-1].text in ("吗", "呢") and not word.has("glue.follow")
        return has_ended or (word.text in ("我", "帮我") and part[-1].text in ("吗", "呢", "了"))
    pair = f"{word.text} {after.text}".lower()
    starts_question = bool(re.match(_QUESTION_START, pair))
    is_result = word.reads("so") and (
        after.has("number") or after.reads("make_it it's its they're i'm we're now")
    )
    return (
        is_result
        or pair in ("and i", "and we")
        or (starts_question and not _asks(part) and len(part) > 1)
    )


def has_topic(words: list[Word]) -> bool:
    return any(word.has("weather", "thing", "unit", "in") for word in words)


def _asks(words: list[Word]) -> bool:
    content = [word for word in words if not word.has("break")]
    if not content:
        return False
    if words[0].has("opens.aside") or words[0].text.lower() == "for":
        return any(word.has("asks") for word in content) or _is_short(words) or _wants(words)
    if words[-1].has("asks") and words[-1].has("break"):
        return True
    if _only_mentions_a_question(words):
        return False
    if any(word.is_chinese for word in content):
        return _asks_in_chinese(words, content)
    return _asks_in_english(content)


def _only_mentions_a_question(words: list[Word]) -> bool:
    """As "We get crowds when it does", 我还没定去哪儿 and 樱桃正开花呢 do."""
    if any(word.has(*VALUES, *TOPICS, "name", "quote") and not word.has("glue") for word in words):
        return False
    markers = [word for word in words if word.has("asks")]
    if [word.text for word in markers] == ["呢"]:
        return len(words) > 5 and words[0].text != "那"
    is_undecided = words[0].text == "我" and any(word.reads("没 没有") for word in words)
    is_embedded = all(
        word.reads("when where why who which how what 哪 哪儿 哪里 啥 什么") for word in markers
    )
    return is_embedded and (words[0].has("opens.statement") or is_undecided)


def _adds_to_question(words: list[Word]) -> bool:
    """After a question, "pollen too" is no story."""
    adds = ("too", "also", "as well", "and", "plus", "还有", "以及", "也要", "还要")
    has_subject = any(word.has("opens.statement") or word.text == "我" for word in words[:2])
    return not has_subject and any(word.text.lower() in adds for word in words)


def _asks_in_chinese(words: list[Word], content: list[Word]) -> bool:
    markers = [word.text for word in words if word.has("asks.any")]
    is_ongoing = markers == ["呢"] and words[-1].text in ",，" and content[0].text != "那"
    if is_ongoing and not any(word.has(*DETAILS) for word in words):  # 玩飞行棋呢，…
        return False
    first = next((word for word in content if not word.has("glue")), content[0])
    is_terse = _is_terse(content) and any(word.has("weather.general") for word in content)
    if content[0].reads(FORBIDS) and markers in ([], ["给我"]):
        return False
    is_order = first.has("asks.order", "action", "address") and not content[0].reads("我 要 想")
    ends_in_doubt = content[-1].text in ("不", "没", "没有", "吧")
    return bool(markers) or ends_in_doubt or is_terse or is_order


def _asks_in_english(content: list[Word]) -> bool:
    openers = ("talk", "corrects", "opens.turn", "glue.link")
    start = next((i for i, w in enumerate(content) if not w.has(*openers)), len(content))
    words = content[start:]
    if not words:
        return False
    if words[0].reads(_AUXILIARIES) or words[0].has("asks", "action"):
        return True
    for index, word in enumerate(words):
        is_verb = word.reads("tell give show check help why")
        is_request = at(words, index - 1).reads("you u just now then so")
        if word.has("asks.any") and (is_request or not is_verb):
            return True
    if _wants(words):
        return True
    if (
        at(words, 1).reads("weather forecast")
        and _is_terse(words)
        and not any(w.reads("is was") for w in words)
    ):
        return True  # "The weather in Rome tomorrow"
    has_subject = words[0].has("opens.statement", "story.person") or any(
        word.text.lower() in ("i", "i'm", "i've", "we", *_VERBS) for word in words
    )
    is_command = words[0].has("thing") and at(words, 1).has(
        "glue.follow", "number", "quote", "break"
    )
    names_weather = any(word.reads("weather forecast") for word in words)
    return not has_subject and (_is_terse(words) or names_weather or is_command)


def _wants(words: list[Word]) -> bool:
    wants = any(word.reads("need want like") for word in words)
    return wants and any(word.has("weather", "unit") for word in words)


def _is_terse(words: list[Word]) -> bool:
    """Keywords alone, with no story."""
    return all(word.has(*_KEYWORDS) for word in words)


def _is_short(words: list[Word]) -> bool:
    """Such as "For Paris?", which is a question of its own."""
    return all(word.has("glue", "break", *DETAILS) for word in words)
