"""What a prompt rules out, corrects, or says is not wanted."""

from .clauses import DETAILS, FORBIDS, TOPICS, VALUES, Clause, has_topic
from .words import NOTHING, Word, at

_LISTED = ("spot", "option", "number")
_BEFORE_A_DETAIL = "in for the about to check 在 去 问 查 算"


def waives(clause: Clause) -> bool:
    words = [word for word in clause.words if not word.has("break")]
    topics = [word for word in words if word.has(*TOPICS) and not word.has("glue")]
    if (
        not topics
        or clause.has(*VALUES, "quote", "blocks.refusal")
        or clause.words[-1].text in "?？"
    ):
        return False
    leading = [word for word in words if word.start < topics[0].start]
    is_bare = all(word in topics or word.has("glue", "negates") for word in words)
    # "It's not raining, is it?" waives nothing.
    is_firm = any(word.has("negates.next") and not word.has("glue") for word in leading)
    is_forbidden = is_bare and any(word.reads(FORBIDS) and not word.reads("no") for word in leading)
    is_forbidden = is_forbidden or (is_bare and at(leading, len(leading) - 1).reads("no"))
    is_opened = words[0].has("negates.next") and not topics[0].has("weather")
    return _is_called_off(clause) or is_firm or is_forbidden or is_opened


def _is_called_off(clause: Clause) -> bool:
    """As in "Rome doesn't matter" and 上海不要."""
    last = next(
        (word for word in reversed(clause.words) if not word.reads("了 吧 啊 , ， . 。")), NOTHING
    )
    ends_so = last.is_chinese and last.has("negates.next") and not last.reads("不是")
    return clause.has("negates.clause") or (ends_so and not clause.asks)


def denied_words(clauses: list[Clause]) -> list[Word]:
    denied = []
    for clause in clauses:
        words = clause.words
        found = []
        for index, word in enumerate(words):
            after = index + 1 + (at(words, index + 1).reads(_BEFORE_A_DETAIL))
            is_or_not = at(words, index - 1).reads("or 是")
            if word.has("negates.next") and not is_or_not and at(words, after).has(*VALUES, "name"):
                found += [word, *_list_at(words, after)]
            if word.has("leads.from") and _is_moved(words, index + 1):
                found += [word, words[index + 1]]
        is_statement = not clause.asks or (words[0].reads(FORBIDS) and words[0].text != "no")
        is_denial = is_statement and clause.has("negates.plain") and not has_topic(words)
        is_denial = is_denial and not clause.has("quote")
        if not found and (is_denial or _is_called_off(clause)) and clause.has(*VALUES):
            is_bare = all(word.has(*VALUES, "negates", "glue", "break") for word in words)
            spent = "negates" if is_bare and not clause.has("action") else "negates.clause"
            found = [word for word in words if word.has(*VALUES, spent)]
        denied += found
    # What is struck off a list is gone from the list too.
    struck = {_identity(word) for word in denied if word.has(*_LISTED)}
    words = [word for clause in clauses for word in clause.words]
    return denied + [w for w in words if _identity(w) in struck and _is_listed(words, w)]


def _identity(word: Word) -> object:
    return word.text if word.number is None else word.number


def _is_listed(words: list[Word], word: Word) -> bool:
    index = words.index(word)
    return any(
        at(words, index + 2 * step).has(*_LISTED)
        and at(words, index + step).reads("and or , ， 、 和")
        for step in (-1, 1)
    )


def _is_moved(words: list[Word], index: int) -> bool:
    """As in "moved from Saturday to tomorrow"."""
    is_changed = any(word.has("leads.moved") for word in words)
    are_days = all(at(words, index + step).has("day", "weekday") for step in (0, 2))
    return is_changed and are_days


def _list_at(words: list[Word], index: int) -> list[Word]:
    listed = [words[index]]
    while at(words, index + 1).has("glue.link") and at(words, index + 2).has(*DETAILS):
        index += 2
        listed.append(words[index])
    return listed


def corrected_words(clauses: list[Clause], denied: list[Word]) -> list[Word]:
    """In "Sydney, oops, Melbourne", the later place stands for the earlier."""
    words = [word for clause in clauses for word in clause.words]
    corrected = []
    for index, word in enumerate(words):
        leads = at(words, index - 1).has("break", "corrects") or at(words, index - 1).text in "啊哦"
        is_sure = not word.reads("no actually wait sorry 等下 改成")
        later = [other for other in words[index:] if other not in denied]
        adds = any(other.reads("also too 也 还有") for other in later)
        if word.has("corrects") and (leads or is_sure) and not adds:
            for kind in VALUES:
                new = {other.text for other in later if other.has(kind)}
                old = [other for other in words[:index] if other.has(kind)]
                # One of a list that comes again may as well be struck off it.
                if new and not (len(old) > 1 and new <= {other.text for other in old}):
                    corrected += old
    return corrected
