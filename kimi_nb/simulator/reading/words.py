"""Cutting English or Chinese text into words, with nothing left over."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from ...tools.search import keywords
from .lexicon import Tags, entries, folded, tags_of_english
from .numerals import numbers_at

_LONGEST_ENTRY = 8  # In atoms: English words, Chinese characters and signs.
_LETTER = "a-zà-öø-ɏ"
_ATOM = re.compile(rf"[{_LETTER}]+(?:'[a-z]+)?|\d+|[^\s]|\n")
_PLAIN_FORMS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
_PLAIN_FORMS |= str.maketrans("’‘−–º˚", "''--°°")
_PLAIN_FORMS |= str.maketrans(  # The traditional characters that questions most often have.
    "會氣嗎麼傘帶溫熱雲陰幾樣請問幫華攝裡邊個這還兒謝換轉萬兩現預報機個說給發訊點鐘寫沒為來對錯",
    "会气吗么伞带温热云阴几样请问帮华摄里边个这还儿谢换转万两现预报机个说给发讯点钟写没为来对错",
)
_CLOCK = (
    r"\d\d?(?::\d\d)? ?[ap]\.?m\b|\d\d?:\d\d"
    r"|[\d一二两三四五六七八九十]{1,3}点(?:半|钟|多(?!少))?(?![\d一二三四五六七八九儿点])"
)
# Read whole, whatever their parts mean.
_PATTERNS = {
    "quote": r""""[^"]+"|“[^”]+”|「[^」]+」|《[^》]+》|`[^`]+`|(?<![a-z\d])'.+?'(?![a-z\d])""",
    "address": r"[a-z\d_.+-]+@[a-z\d.-]+[a-z]",
    "date": r"\d{4}-\d\d-\d\d|[\d一二三四五六七八九十]{1,4}"
    r"(?:[年月]|号(?![楼线宿棚房床馆门机]|大棚|教室)|日(?!元))"
    r"|\d\d?(?:st|nd|rd|th)\b(?! floor)",
    "time.part time.clock": rf"(?!一点(?![钟半]))(?:{_CLOCK})",
    "code": r"(?!pm2|d\d+\b)[a-z]+-?\d[a-z\d]*|0\d+|[a-z\d_/-]+\.(?:txt|csv|md|py|json|pdf)\b",
    "talk.help": r"你[都还]?(?:会|能|可以)(?:帮我)?(?:[干做][些点]?)?(?:什么|啥|嘛)",
    "thing.bus": r"(?<=[\d一二三四五六七八九十])路车?",
    "corrects.any": r"(?<=[,，…。 ])不(?=[,，])",
    "talk.ok": r"^6{3,}(?=[,，!]|$)",  # Praise, in Chinese.
    # A decimal, a thousand or a list?
    "unsure": r"\d+\.\d{3},\d+|\d+/\d+(?= ?[a-z公千度摄])"
    r"|\d+,\d\d,\d{3}|\d+,\d{1,2}(?![\d,])|\d{1,3}，\d{3}(?!\d)|\d{1,3}(?: \d{3})+(?!\d)",
}
_PATTERN = "|".join(f"({pattern})" for pattern in _PATTERNS.values())
_BREAKS = ",，.。;!?:…—\n()"
_TOPICS = ("weather.", "unit.", "action.", "thing.", "operator.", "option.", "language.")


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    start: int
    end: int
    tags: Tags = frozenset()  # Empty if it is not known.
    keys: frozenset[str] = frozenset()  # What it shares with a tool that speaks of the same.
    value: str = ""  # Of a place, a name or a quotation: the text to pass on.
    number: Decimal | None = None

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def reads(self, spellings: str) -> bool:
        """Whether it is one of these, written as in the lexicon."""
        return self.text.lower().replace(" ", "_") in spellings.split()

    def sense(self, table: str) -> str:
        """Its meaning in one table of the lexicon, if it has one."""
        senses = (tag.partition(".") for tag in self.tags)
        return min((name for own, _, name in senses if own == table and name), default="")

    @property
    def is_chinese(self) -> bool:
        return "\u4e00" <= self.text[:1] <= "\u9fff"


NOTHING = Word("\n", 0, 0, frozenset({"break"}))  # Stands before the first word and after the last.


def at(words: Sequence[Word], index: int) -> Word:
    return words[index] if 0 <= index < len(words) else NOTHING


def without_possessive(text: str) -> str:
    return re.sub("['’]s$", "", text)


def tagged(*tags: str) -> Tags:
    return frozenset([*tags, *(tag.partition(".")[0] for tag in tags)])


def joined(text: str, first: Word, last: Word, *tags: str) -> Word:
    """One word for all of `text` from `first` to `last`."""
    whole = text[first.start : last.end]
    return Word(whole, first.start, last.end, tagged(*tags), value=whole)


@lru_cache(maxsize=4096)
def read(text: str, fixed: tuple[Word, ...] = ()) -> tuple[Word, ...]:
    """Of all the ways to cut it, the one with the least unknown, and then the fewest words."""
    plain = "".join(c.lower()[0] for c in text.translate(_PLAIN_FORMS))
    atoms = [found.span() for found in _ATOM.finditer(plain)]
    index_after = {end: index + 1 for index, (_, end) in enumerate(atoms)}
    best: dict[int, tuple[tuple[int, int], tuple[Word, ...]]] = {0: ((0, 0), ())}
    for index, (start, _) in enumerate(atoms):
        if index not in best:
            continue
        (unknown, count), words = best.pop(index)
        limit = min((word.start for word in fixed if word.start > start), default=len(text))
        given = [word for word in fixed if word.start == start]
        for word in given or _candidates(text, plain[:limit], atoms[index:][:_LONGEST_ENTRY]):
            cost, after = (unknown + (not word.tags), count + 1), index_after.get(word.end)
            if after and (after not in best or cost < best[after][0]):
                best[after] = cost, (*words, word)
    return tuple(_with_keys(word, plain) for word in best[len(atoms)][1] if word.tags != {"sign"})


def _candidates(text: str, plain: str, atoms: list[tuple[int, int]]) -> Iterator[Word]:
    start, first_end = atoms[0]

    def word(end: int, tags: Tags, number: Decimal | None = None) -> Word:
        return Word(text[start:end], start, end, tags, number=number)

    if found := re.compile(_PATTERN).match(plain, start):
        tag = list(_PATTERNS)[(found.lastindex or 1) - 1]
        tags = tagged(*tag.split(), *(["thing.book"] if found[0][0] == "《" else []))
        whole = word(found.end(), tags)
        yield replace(whole, value=whole.text[1:-1] if tag == "quote" else whole.text)
        if tag in ("quote", "unsure"):
            return
    for _, end in atoms:
        entry = " ".join(folded(plain[start:end]).replace("st. ", "st ").split())
        if end <= len(plain) and (known := entries().get(entry)):
            yield word(end, known)
    for end, number in numbers_at(plain, start):
        yield word(end, tagged("number"), number)
    atom = plain[start:first_end]
    if atom in _BREAKS:
        yield word(first_end, tagged("break"))
    elif not atom[0].isalnum():
        yield word(first_end, tagged("sign"))  # An emoji, a stray quote or the like.
    elif folded(atom) not in entries():
        yield word(first_end, tags_of_english(folded(atom)))


def _with_keys(word: Word, plain: str) -> Word:
    keys = {tag for tag in word.tags if tag.startswith(_TOPICS)}
    is_phrase = bool(keys) and " " in word.text  # A square root is no square.
    if word.is_chinese and not word.tags:  # A lone character means little: take its pairs.
        keys |= set(keywords(plain[max(word.start - 1, 0) : word.end + 1])) - {word.text}
    elif not (is_phrase or word.has("glue", "break", "quote", "number")):
        keys |= set(keywords(word.text.replace("ying", "y")))
    if word.text in ("?", "？"):
        return replace(word, tags=tagged("break", "asks.any"))
    return replace(word, keys=frozenset(keys))
