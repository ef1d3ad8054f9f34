"""Reading an English or Chinese question: its cities, its days and what it is about."""

import re
from dataclasses import dataclass, field

from .open_meteo import CITIES

WEATHER = re.compile(
    r"\b(?:weather|forecasts?|rain\w*|umbrellas?|temperatures?|snow\w*|sunny|cloudy|hot(?:ter)?"
    r"|cold(?:er)?|warm(?:er)?|jacket|coat)\b|天气|气温|温度|预报|[伞雨雪冷热暖晴]|几度|多少(?:[华摄]氏)?度|外套",
    re.IGNORECASE,
)
# The other words of WEATHER mean weather only beside a place or a day: not in "a cold start".
_SURELY_WEATHER = re.compile(
    r"(?i)weather|umbrella|\brain|jacket|\bcoat|天气|气温|伞|下[雨雪]|外套"
)
OTHER_DAY = re.compile(
    r"(?i:day after tomorrow|yesterday|(?:next|last|this) (?:week|month|year)|weekend"
    r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day)|[后昨前]天|[下上这]个?(?:周|星期|月)|周[末一二三四五六日]"
)
_DAYS = {
    "today": r"today|tonight|\bnow\b|今天|今日|今晚|现在",
    "tomorrow": r"tomorrow|明天|明日|明早",
}
_ELLIPTICAL = re.compile(r"^\W*(?:and|what about|how about)\b|^\W*那|呢\W*$", re.IGNORECASE)

BY_NAME = {
    name.casefold(): city
    for city in CITIES
    for name in (city["name"], city["name"].replace("'", ""), city["name_zh"].removesuffix("市"))
}
_LATIN = "|".join(name for name in BY_NAME if name.islower())
_CHINESE = "|".join(name for name in BY_NAME if not name.islower())
# Only a name in Latin letters needs word boundaries.
_KNOWN = re.compile(rf"(?<![a-z])(?:{_LATIN})(?![a-z])|{_CHINESE}", re.IGNORECASE)
_PROPER = r"[A-ZÀ-Þ][\w'-]+(?: (?:de |la )?[A-ZÀ-Þ][\w'-]+)*"
_NAMED = re.compile(
    rf"(?:\b(?i:in|for|at|about|and|or|compare)|,) ({_PROPER})|({_PROPER})(?:'s)? weather"
)
_LOWERCASE = re.compile(r"\bin ([a-z]{3,})(?= (?:today|tomorrow)|\W*$)")
_NOT_PLACES = re.compile(
    r"(?i)celsius|fahrenheit|english|chinese|python|json|to(?:day|morrow)(?:'s)?|the|what(?:'s)?"
    r"|general|detail|short|mom|mum|dad|\w+day"
)
# Chinese marks no names, so a place is what is left once the everyday words are gone.
_EVERYDAY = re.compile(
    "[今明后昨前][天日早晚]|现在|早上|上午|中午|下午|晚上|天气|气温|温度|预报|概率|情况|怎么样|怎样|如何|要不要|会不会"
    "|是不是|用不用|有没有|需不需要|需要|应该|可能|多少度|多少|几度|请问|帮我|告诉|查询|一下|看看|比较|对比|知道|出门|出差"
    "|旅游|打算|还是|哪[个里儿]|那么|什么|我们|你好|谢谢|分别|最[高低]|[华摄]氏度?|下[雨雪]|暖和|雨伞|外套|适合|城市|这[个里]"
    "|[请查我你想要会去在到的呢吗吧啊呀了是有和跟与或更很都也不那带打用穿伞雨雪冷热暖晴]|[^\u4e00-\u9fff]"
)


@dataclass
class Question:
    text: str = ""
    topic: str = ""  # The words that say what is wanted. A follow-up borrows them.
    cities: list[str] = field(default_factory=list)
    days: list[str] = field(default_factory=list)
    names_city: bool = False
    about_weather: bool = False


def understand(prompts: list[str]) -> Question:
    """The last prompt, read in the light of those before it."""
    question = subject = Question()
    for text in prompts:
        question = _read(text, subject)
        if question.about_weather or question.names_city:  # "Thanks" changes no subject.
            subject = question
    return question


def _read(text: str, before: Question) -> Question:
    days = [day for day, words in _DAYS.items() if re.search(words, text, re.IGNORECASE)]
    placed = (
        days or _KNOWN.search(text) or _NAMED.search(text) or re.search(r"(?i)there|那[里边]", text)
    )
    own_weather = bool(_SURELY_WEATHER.search(text) or (placed and WEATHER.search(text)))
    elliptical = bool(_ELLIPTICAL.search(text))
    cities = _cities(text, guess=own_weather or elliptical)
    only_names = len(re.findall(r"[A-Za-z]+|\w", _KNOWN.sub("", text))) <= 2
    new_details = cities or days or OTHER_DAY.search(text)
    follows_up = new_details and not own_weather and (elliptical or (cities and only_names))
    return Question(
        text,
        topic=before.topic if follows_up else text,
        cities=cities or before.cities,
        days=days or (before.days if elliptical or not cities or follows_up else []),
        names_city=bool(cities),
        about_weather=before.about_weather if follows_up else own_weather,
    )


def _cities(text: str, guess: bool) -> list[str]:
    found = {match.start(): match[0] for match in _KNOWN.finditer(text)}
    rest = _KNOWN.sub(lambda match: "-" * len(match[0]), text)
    if guess or " in " in text:
        for match in [*_NAMED.finditer(rest), *_LOWERCASE.finditer(rest)]:
            name = (match[1] or match[2]).removesuffix("'s")
            country = match[0].startswith(",") and any(name == c["country"] for c in CITIES)
            if not country and not _NOT_PLACES.fullmatch(name):
                found[match.start()] = name
    if guess:
        rest = OTHER_DAY.sub(lambda match: "-" * len(match[0]), rest)
        words = _EVERYDAY.sub(lambda match: " " * len(match[0]), rest)
        for match in re.finditer(r"(?<!\S)\S{2,4}(?!\S)", words):
            listed = re.search("-[和跟与、]$", rest[: match.start()]) or re.match(
                "[和跟与、]-", rest[match.end() :]
            )
            if listed or not found:
                found[match.start()] = match[0]
    return list(dict.fromkeys(found[position] for position in sorted(found)))
