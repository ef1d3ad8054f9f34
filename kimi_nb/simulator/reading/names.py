"""Finding the places in a prompt, those that no list holds too, and other proper names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from .lexicon import entries, folded, unswapped
from .words import Word, at, joined, without_possessive

_PLACE_ENDINGS = "市县区镇乡村州岛山湖江河湾港城关口谷原寨旗堡"
_IN_FOREIGN_NAMES = (
    "阿埃艾爱安奥巴拜班邦保堡贝本比彼宾波伯博布查达戴丹道德登迪蒂丁都杜敦顿多厄恩尔法凡菲费芬佛夫弗福盖冈哥格戈根古瓜圭哈海罕汉豪赫亨胡华怀霍基吉加贾杰金喀卡凯"
    "坎康考科克肯库夸奎拉莱兰朗劳勒雷里利莉林琳隆卢鲁路伦罗洛撒马玛迈麦曼梅蒙米密敏摩莫墨姆穆纳奈南内尼涅宁纽努诺欧帕潘佩彭皮珀普奇齐乔切琴萨塞赛桑瑟森沙莎舍圣什"
    "士斯松苏索塔泰坦汤特提廷图吐托瓦威韦维温沃乌伍西希锡夏谢辛新休逊雅亚扬耶伊因尤约泽扎兹"
)
_TOWN_CALLED = "(?:地方|县城|小城|小镇|村)\\W?叫|叫\\w{2,4}的小?(?:地方|县城|城|镇|村)"
_NEVER_IN_A_NAME = ("day", "time", "weekday", "unit", "language", "number", "story.person")
_WHAT_PEOPLE_DO = "need needs take bring wear wants says said asked asks"
_BEFORE_A_CITY = "new old north south east west san santa saint st port fort lake mount little"
_INSIDE_A_NAME = ("of", "de", "la", "del", "da", "upon", "-")
_INSIDE_A_TITLE = (*_INSIDE_A_NAME, "and", "the", "in", "a", "to", "on", "for", "with", "&")


def with_names(text: str, words: Sequence[Word]) -> list[Word]:
    """A place gets the tag `spot`, with the name to pass on. Another proper name gets `name`."""
    named = _with_chinese_places(text, _with_capitalised(text, list(words)))
    named = [
        place
        for index, word in enumerate(named)
        for place in _as_known_places(word, _is_a_person(named, index))
    ]
    return _with_later_region(_with_regions(text, _with_unlisted_places(named)))


def title_at(text: str, words: Sequence[Word], index: int) -> Word:
    """The name that starts here, with its small words: Pride and Prejudice."""
    last = index
    for ahead in range(index + 1, len(words)):
        if words[ahead].text[:1].isupper() and words[ahead].text != "I":
            last = ahead
        elif words[ahead].text not in _INSIDE_A_TITLE:
            break
    return joined(text, words[index], words[last], "name")


def _is_a_person(words: list[Word], index: int) -> bool:
    """As in "my manager Sofia", "my name is Sydney" and 纽约的外教."""
    follows_person = at(words, index - 1).has("story.person") and not words[index].is_chinese
    owns_person = at(words, index + 1).text == "的" and at(words, index + 2).has("story.person")
    return follows_person or owns_person or _is_introduced(words, index)


def _as_known_places(word: Word, is_person: bool) -> list[Word]:
    if not word.has("place.city", "place.district", "alias"):
        return [word]
    if is_person:
        return [replace(word, tags=frozenset({"name"}), value=word.text)]
    value = word.sense("alias") or without_possessive(word.text)
    names = value.split() if word.is_chinese else [value]  # 北上广 is three.
    return [replace(word, tags=word.tags | {"spot", "place"}, value=name) for name in names]


def _with_capitalised(text: str, words: list[Word]) -> list[Word]:
    if text.isupper():
        return words
    result: list[Word] = []
    index = 0
    while index < len(words):
        last = _end_of_name(words, index)
        run = words[index : last + 1]
        if not run or (len(run) == 1 and run[0].has("place", "alias")):
            result.append(words[index])
        else:
            name = joined(text, run[0], run[-1], "name")
            keys = frozenset().union(*(word.keys for word in run if word.text != "-"))
            is_whole = at(words, last + 1).text == ","  # St John's, Newfoundland
            value = name.text if is_whole else without_possessive(name.text)
            result.append(replace(name, value=value, keys=keys))
        index = max(last, index) + 1
    return result


def _end_of_name(words: list[Word], index: int) -> int:
    """The index of its last word, which is below `index` if no name starts there."""

    def fits(word: Word) -> bool:
        is_marked = word.text[:1].isupper() and word.text != "I" and not word.value
        return is_marked and not word.has(*_NEVER_IN_A_NAME, "opens.statement", "talk", "corrects")

    first, before = words[index], at(words, index - 1)
    starts_sentence = before.has("break") and before.text not in (",", "，", ":")
    is_shouted = first.text.isupper() and first.tags and not first.has("place", "alias")
    is_adjective = first.has("story.manner") and not first.reads("nice")
    is_plain = starts_sentence or (
        (first.has("corrects") or is_adjective) and not before.has("leads.in")
    )
    is_common = first.tags and not first.has("place") and (is_plain or first.has("glue"))
    if not fits(first) or is_shouted or is_common:
        return index - 1
    last = index
    while True:
        after = at(words, last + 1)
        is_abbreviated = after.text == "." and words[last].text in ("St", "Mt", "Mr", "Mrs", "Dr")
        step = 2 if after.text in _INSIDE_A_NAME or is_abbreviated else 1
        if after.text == at(words, last + 3).text == "-":  # Stratford-upon-Avon
            step = 2 if fits(at(words, last + 2)) else 4
        following = at(words, last + step)
        # A sentence's first word has its capital anyway: "Rank Oslo and Bergen".
        could_be_a_verb = starts_sentence and last == index and not first.reads(_BEFORE_A_CITY)
        parts_two_places = following.has("place") and (words[last].has("place") or could_be_a_verb)
        if not fits(following) or parts_two_places or following.has("place.region"):
            return last
        is_owner = words[last].has("place") and words[last].text.endswith(("'s", "’s"))
        if is_owner or (words[last].has("place") and following.has("weather", "thing")):
            return last
        last += step


def _with_chinese_places(text: str, words: list[Word]) -> list[Word]:
    """Chinese marks no names, so an unlisted one must look like a place, between sure bounds."""

    def is_bound(word: Word) -> bool:
        is_sure = len(word.text) > 1 or word.has("leads", "glue.link") or word.text in "的呢吗"
        return not word.is_chinese or (bool(word.tags) and is_sure)

    result: list[Word] = []
    run: list[Word] = []
    for word in [*words, at([], 0)]:
        if not is_bound(word):
            run.append(word)
            continue
        name = "".join(part.text for part in run)
        before = at(result, len(result) - 1)
        if before.has("place") and name in ("市", "省", "县", "区", "州", "旗", "新区"):
            whole = joined(text, before, run[-1])
            result[-1] = replace(whole, tags=before.tags)
        elif any(not part.tags for part in run) and (
            _looks_like_a_place(name, before, text) or _lies_in_a_region(name, result, word)
        ):
            result.append(joined(text, run[0], run[-1], "spot"))
        else:
            result += run
        result.append(word)
        run = []
    return result[:-1]


def _looks_like_a_place(name: str, before: Word, text: str) -> bool:
    is_foreign = len(name) > 2 and sum(c not in _IN_FOREIGN_NAMES for c in name) <= len(name) // 5
    if name[0] in "个一" or (before.has("leads.called") and not re.search(_TOWN_CALLED, text)):
        return False
    if before.has("leads.lives", "leads.called"):
        return 1 < len(name) < 5
    is_led = before.has("break", "leads", "day", "glue.link", "place", "asks")
    is_led = is_led and not entries().get(name[0])
    return is_led and 1 < len(name) < 9 and (is_foreign or name[-1] in _PLACE_ENDINGS)


def _lies_in_a_region(name: str, earlier: list[Word], after: Word) -> bool:
    """As 小樽 does in 日本小樽明天, and 支教 does not in 去新疆支教."""
    first, second, last = (at(earlier, len(earlier) - back) for back in (3, 2, 1))
    lead, region = (first, second) if last.text == "的" else (second, last)
    if not region.has("place.region") or region.has("spot") or not 1 < len(name) < 6:
        return False
    if last.text == "的":
        return all(character in _IN_FOREIGN_NAMES for character in name)
    is_home = after.has("break") and lead.reads("老家 来自 家在 住在 老家在 老家是")
    is_subject = after.has("day", "weather.general") and not lead.has("leads.to", "leads.in")
    return (is_home or is_subject) and not re.search("[部方边地境全各人]", name)


def _with_unlisted_places(words: list[Word]) -> list[Word]:
    """After "in" a name is a place. Elsewhere it is one only in a list, or for want of another."""
    for sure in (True, False, True):
        marks = set() if sure else {"unlisted"}  # Then it is a place only if a tool wants one.
        for index, word in enumerate(words):
            before, after = at(words, index - 1), at(words, index + 1)
            if sure:
                is_place = _surely_a_place(word, before, after) or _in_a_list(words, index)
                # Beside a known place, "in store" is no town.
                is_place = is_place and (word.has("name") or not _has_a_place(words))
                is_place = is_place or _is_given_its_region(words, index)
            else:
                is_led = before.has("leads.near", "leads.to", "leads.called", "compares")
                fits = is_led or after.has("weather.general", "weather.high", "weather.low", "day")
                fits = fits or not before.has("break", "story.person") or after.has("break")
                is_person = after.reads(_WHAT_PEOPLE_DO) or _is_a_person(words, index)
                fits = fits and not (word.text.isupper() and word.text.isascii())
                fits = fits and not (before.has("break") and after.text == ":")  # "Hint: …"
                is_place = word.has("name") and fits and not is_person and not _has_a_place(words)
            if is_place and not word.has("spot") and (meant := _respelt(word.value or word.text)):
                words[index] = replace(word, tags=word.tags | {"spot", "name"} | marks, value=meant)
    return words


def _is_introduced(words: list[Word], index: int) -> bool:
    before = " ".join(word.text.lower() for word in words[max(index - 2, 0) : index])
    return bool(re.search(r"(?:\b(?:i'?m|i am|call me|name is|name's|myself)|我 叫)$", before))


def _has_a_place(words: list[Word]) -> bool:
    denied = [other.text for word, other in pairwise(words) if word.has("negates.next")]
    return any(word.has("spot") and word.text not in denied for word in words)


def _surely_a_place(word: Word, before: Word, after: Word) -> bool:
    if word.has("name") and before.reads("than") and after.has("day", "break"):
        return True
    if not before.has("leads.in"):
        return not word.tags and len(word.text) > 6 and bool(_swapped_cities(word.text))
    is_lower_case = not word.tags and not word.is_chinese and after.has("day", "break")
    return word.has("name") or is_lower_case


def _is_given_its_region(words: list[Word], index: int) -> bool:
    """As in "Cordoba in Argentina, please" and "nuuk greenland weather"."""
    word, link = words[index], at(words, index + 1)
    gap = word.has("name") and (link.text == "," or (link.reads("in") and index == 0))
    region, end = at(words, index + 1 + gap), at(words, index + 2 + gap)
    is_placed = region.has("place.region") and end.has("break", "day", "weather.general")
    is_lower_case = (
        not word.tags and word.text.isascii() and at(words, index - 1).has("break", "leads")
    )
    return is_placed and not region.has("spot") and (word.has("name") or is_lower_case)


def _in_a_list(words: list[Word], index: int) -> bool:
    if at(words, index + 2).reads("than") and at(words, index + 3).has("spot"):
        return words[index].has("name")
    for step in (-1, 1):
        link, other = at(words, index + step), at(words, index + 2 * step)
        has_and = any(word.has("glue.link") for word in words[index:])
        is_linked = link.has("glue.link") or (link.text == "," and has_and)
        if other.has("spot") and (is_linked or (link.reads("to") and step < 0)):
            return words[index].has("name")
    return False


def _respelt(name: str) -> str:
    """Bejing and Edinbrugh are slips for known cities. Empty for what is no place at all."""
    known, plain = entries(), folded(name)
    if "never.place" in known.get(plain, ()):
        return ""
    meant = [
        entry
        for entry, tags in known.items()
        if len(entry) == len(plain) + 1 > 6 and "place.city" in tags
        if any(entry[:cut] + entry[cut + 1 :] == plain for cut in range(1, len(plain)))
    ]
    meant += _swapped_cities(plain) if len(plain) > 5 else []
    return meant[0].title() if len(meant) == 1 else name


def _swapped_cities(name: str) -> list[str]:
    return [each for each in unswapped(name) if "place.city" in entries().get(each, ())]


def _with_regions(text: str, words: list[Word]) -> list[Word]:
    """Paris, Texas is one place, and so are 浙江杭州 and 上海浦东."""
    result: list[Word] = []
    for index, word in enumerate(words):
        gap = at(result, len(result) - 1).text in (",", "，", "in", "的", "那个")
        earlier = at(result, len(result) - 1 - gap)
        is_listed = gap and any(later.has("glue.link") for later in words[index + 1 :])
        if word.is_chinese:
            is_wider = earlier.has("place.region") and not earlier.has("spot")
            is_inside = word.has("place.district") or (word.has("spot") and not word.has("place"))
            joins = (is_wider and word.has("spot")) or (earlier.has("spot") and is_inside)
            joins = joins and result[-1].text not in (",", "，")
        else:
            is_code = gap and bool(re.fullmatch("[A-Z]{2}", word.text))
            is_region = word.has("place.region") and not word.has("spot")
            is_state = gap and folded(word.text) in ("new york", "washington")
            joins = earlier.has("spot") and (is_region or ((is_code or is_state) and not is_listed))
        if joins:
            del result[len(result) - 1 - gap :]
            separator = "" if word.is_chinese else ", "
            name = f"{earlier.value or earlier.text}{separator}{word.text}"
            word = replace(joined(text, earlier, word, "spot"), value=name)
        result.append(word)
    return result


def _with_later_region(words: list[Word]) -> list[Word]:
    """As in "Cordoba tomorrow, the Argentina one" and 抚州，江西那个."""
    for index, word in enumerate(words):
        places = [each for each in words[:index] if each.has("spot")]
        is_region = word.has("place.region") and not word.has("spot")
        if places and is_region and _says_which_one(words, index):
            place = places[-1]
            name = word.text + place.value if place.is_chinese else f"{place.value}, {word.text}"
            words[words.index(place)] = replace(place, value=name)
            return words[:index] + words[index + 1 :]
    return words


def _says_which_one(words: list[Word], index: int) -> bool:
    """Whether its clause is no more than "the X one", "the one in X" or "X那个"."""
    start = max(i for i in range(-1, index) if at(words, i).has("break")) + 1
    end = min(i for i in range(index, len(words) + 1) if at(words, i).has("break"))
    others = [word.text.lower() for word in (*words[start:index], *words[index + 1 : end])]
    return " ".join(others) in ("the one", "the one in", "那个", "是 那个")
