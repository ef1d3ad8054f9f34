"""Answers that need no tool: greetings, and what the conversation itself holds."""

import re

from ..catalogue import Speaker
from ..core.text import brief
from .planning.understanding import is_small_talk
from .reading.clauses import DETAILS, Clause
from .reading.prompts import Prompt, parse
from .reading.words import Word, read

_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶"
    "程魏苏吕丁沈姚卢姜崔钟陆汪范金石廖贾夏方白邹孟秦小阿老"
)
_INTRODUCTION = re.compile(
    r"(?i:\b(?:my name is|my name's|name's|myself|calls? me|i am called|i'm called))"
    r" (\w+(?: [A-Z]\w+)?)"
    r"|\b(?i:i'm|i am|im|this is) ([A-Z][a-z]+(?: [A-Z]\w+)?)"
    r"|(?:(?<!叫)我叫|我的名字[是叫]|我名字叫)(?!什么|啥) ?(\w{1,4}?|[A-Za-z]+)(?=\W|$|[啊呀哦])"
    r"|叫我 ?(\w{1,4}?|[A-Za-z]+) ?(?:就行|就好|就可以|好了|吧)|(?:都|[，,] ?)叫我(\w{1,4})(?=\W|$)"
    rf"|我是([{_SURNAMES}]\w{{1,2}})(?<![生人的师员白手])(?=\W|$)"
)
_ASKS_NAME = re.compile(
    r"(?i)(?:what(?:'?s| is| was)|remember|know|say|tell me|recall) my (?:first )?name"
    r"|who am i(?! \w)|who i am|(?:what|how) (?:am i|i'?m|i am) called|what my name (?:is|was)"
    r"|did i say my name|what (?:should|do|will|are) you [a-z ]*call me"
    r"|我叫(?:什么|啥)|我的?名字(?:是什么|叫什么|是啥|叫啥|吗|不|么)|我是谁|怎么称呼我|叫我什么"
)
_ASKS_PROMPT = re.compile(
    r"(?i)(?:what|which \w+|which)(?: was it)? (?:did|have|was|were)? ?(?:i|we) (?:just |first )?"
    r"(?:ask|say|said|talk|mention|type)"
    r"|what \w+ my (?:last|first|previous) (?:question|message)"
    r"|刚才我(?:问|说|查)|我们?(?:刚才|刚刚|刚|之前|前面|一开始|最开始|最先)(?:问|说|查|聊)|(?:刚才|刚刚)(?:问|查)的是"
    r"|(?:上一|第一)个?(?:问题|句话?)"
)
_ABOUT_ME = re.compile(r"(?i)\b(?:i|my|i'm|im)\b|我")
_ASKS_MEMORY = re.compile(
    r"(?i)remember|remind me|again|did i (?:say|tell)|^\W*(?:what|whats|where|how old)\b"
    r".*\b(?:do i|am i|my)\b"
    r"|\b(?:am|do) i\W*$|back to me|记得|说过|来着|^我.*(?:哪|什么|啥|多大|几)"
)


def recollection(prompts: list[str], say: Speaker) -> str:
    """An answer to a question about the conversation, which no tool should be asked."""
    *earlier, text = [prompt.replace("’", "'") for prompt in prompts]
    if parse(text).has("weather", "in", "option") or re.search("(?i)tomorrow|明天", text):
        return ""
    if _ASKS_NAME.search(text):
        if name := _name_in([*earlier, text]):
            return say("Your name is {name}.", name=name)
        if earlier:
            return say("I found no name in what you said. Tell me like this: “My name is Lin.”")
        return say("You have not told me your name.")
    if _ASKS_PROMPT.search(text) and re.search("(?i)what|which|[?？什啥哪几吗]|来着", text):
        if not earlier:
            return say("This is the first message I can see.")
        if quoted := quotation(prompts, say):
            return quoted
        if re.search(r"(?i)\bsay (?:i|my)\b|说过?我", text):
            return ""
        if re.search("(?i)first|第一|开始|最先", text):
            return say("Your first message was: “{text}”", text=brief(earlier[0], 200))
        about_place = re.search("(?i)city|place|城市|地方|哪", text)
        placed = [each for each in earlier if about_place and parse(each).has("spot")]
        return say("You said: “{text}”", text=brief((placed or earlier)[-1], 200))
    return ""


def small_talk(text: str, tools: list[str], say: Speaker) -> str:
    """For a prompt that asks nothing of a tool. Empty if it is not understood."""
    prompt = parse(text)
    is_chat = is_small_talk(prompt) or all(map(_is_pleasantry, prompt.asked))
    if is_chat and (name := _name_in([text.replace("’", "'")])):
        return say("Nice to meet you, {name}!", name=name)
    is_chat = is_chat and not (prompt.has("asks") and prompt.has(*DETAILS))
    is_chat = is_chat and any(map(_is_courteous, prompt.clauses))
    is_chat = is_chat and not any(w.has("name") and not w.reads("kimi") for w in prompt.asked)
    if is_chat and (answer := _pleasantry(prompt, tools, say)):
        return answer
    if (
        not prompt.asked
        and not prompt.has("weather", "unit")
        and _ABOUT_ME.match(text)
        and not _ASKS_MEMORY.search(text)
    ):
        return say("Noted. As a simulator I cannot discuss it, but it stays in our conversation.")
    return ""


def _is_pleasantry(word: Word) -> bool:
    return word.has("talk", "glue", "break", "name") or bool(
        re.fullmatch("(?i)call|name", word.text)
    )


def _is_courteous(clause: Clause) -> bool:
    """早 is a greeting on its own, and not in 早不早."""
    if any(word.has("talk") and word.text[0] == "在" for word in clause.words[1:]):
        return clause.words[0].text == "你"  # 两本书都在不在
    is_sure = any(word.has("talk") and len(word.text) > 1 for word in clause.words)
    return is_sure or (clause.has("talk") and all(map(_is_pleasantry, clause.words)))


def _pleasantry(prompt: Prompt, tools: list[str], say: Speaker) -> str:
    if prompt.has("talk.help"):
        if not tools:
            return say("I am a simulator. I can call tools for you, but I have been given none.")
        names = ", ".join(f"`{name}`" for name in tools[:10])
        return say("I am a simulator. I can call these tools for you: {names}.", names=names)
    if prompt.has("talk.bye"):
        return say("Goodbye!")
    if prompt.has("talk.thanks"):
        return say("You're welcome!")
    if prompt.has("talk.hello", "talk.who", "talk.well"):
        return say("Hello! I am a simulator that stands in for Kimi. Ask me about the weather.")
    if prompt.has("talk.ok") and not prompt.has("asks"):
        return say("All right. Ask me something else whenever you like.")
    return ""


def _name_in(prompts: list[str]) -> str:
    names = ["".join(groups) for text in prompts for groups in _INTRODUCTION.findall(text)]
    never = ("day", "time", "place.region", "language", "talk", "weather", "story.manner")
    sure = [
        name
        for name in names
        if not re.search("了$|外卖|^[车他她你]", name)
        if not all(word.has(*never, "glue", "story") for word in read(name)) or name[0] in _SURNAMES
    ]
    return sure[-1] if sure else ""


def quotation(prompts: list[str], say: Speaker) -> str:
    """What the user once said on the matter that they now ask about, in their own words."""
    *earlier, question = prompts
    if not (_ABOUT_ME.search(question) and _ASKS_MEMORY.search(question)):
        return ""
    keys = frozenset().union(*(word.keys for word in read(question)))
    asks_where = re.search("(?i)where|country|哪[儿里]", question)
    is_about_said = re.search("(?i)did i (?:say|tell)|说过|(?:之前|前面|刚才)我?说", question)
    told = [text for text in earlier if _ABOUT_ME.search(text) and not parse(text).asked]
    for text in reversed(earlier):
        statement = parse(text)
        is_placed = asks_where and statement.has("spot") and statement.has("leads")
        is_same = any(word.keys & keys for word in statement.told)
        is_same = is_same or (len(told) == 1 and not statement.asked and bool(is_about_said))
        if _ABOUT_ME.search(text) and (is_same or (is_placed and not statement.asked)):
            return say("You said: “{text}”", text=brief(text, 200))
    return ""
