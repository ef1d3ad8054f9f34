"""The simulator's next message: scripted, a round of calls, or an answer."""

import re

from ..core.messages import Json, prompt_of, text_of
from ..core.text import Say, as_object, brief, language_of
from ..tools import search
from . import choosing
from .protocol import offered_functions
from .questions import OTHER_DAY, understand
from .reporting import Outcome, comparison, report
from .scripts import Scripted, ToolCall, call

_REMEMBERED_MESSAGES = 100
_READ_CHARS = 1000

Plan = tuple[str, str | list[ToolCall]]  # The reasoning; then the answer, or the calls.


def reply_to(request: Json, scripted: Scripted | None) -> Json:
    if scripted is not None:
        if isinstance(scripted, dict):
            return {"role": "assistant", "content": "", "reasoning_content": ""} | scripted
        calls = [scripted] if isinstance(scripted, ToolCall) else scripted
        return _message("(Simulated) This reply follows a script.", calls)
    thinker = _Thinker(request)
    thought, outcome = thinker.plan()
    label = thinker.say("(Simulated) ", "（模拟）")
    answer = label + outcome if isinstance(outcome, str) else outcome
    return _message(label + thinker.at_effort(thought), answer)


def _message(reasoning: str, outcome: str | list[ToolCall]) -> Json:
    if isinstance(outcome, str):
        return {"role": "assistant", "content": outcome, "reasoning_content": reasoning}
    calls = [
        {"id": f"{c.name}_{i}", "type": "function", "function": vars(c).copy()}
        for i, c in enumerate(outcome)
    ]
    return _message(reasoning, "") | {"tool_calls": calls}


def _outcomes(messages: list[Json]) -> list[Outcome]:
    outcomes = []
    functions: dict[str | None, Json] = {}
    for message in messages:
        functions |= {c["id"]: c["function"] for c in message.get("tool_calls") or []}
        if function := functions.get(message.get("tool_call_id")):
            arguments = as_object(function.get("arguments") or "")
            outcomes.append(Outcome.of(function["name"], arguments, text_of(message)))
    return outcomes


class _Thinker:
    def __init__(self, request: Json) -> None:
        messages = request["messages"][-_REMEMBERED_MESSAGES:]
        asked_at = [i for i, message in enumerate(messages) if message["role"] == "user"]
        self.prompts = [prompt_of(messages[i])[:_READ_CHARS] for i in asked_at]
        self.question = understand(self.prompts)
        self.say: Say = language_of(self.question.text)
        start = asked_at[-1] if asked_at else 0
        self.earlier, self.outcomes = _outcomes(messages[:start]), _outcomes(messages[start:])
        self.effort = request.get("reasoning_effort")
        self.choice = request.get("tool_choice")
        functions = offered_functions(request)
        self.weather_tools = {f["name"] for f in functions if choosing.is_weather_tool(f)}
        self.functions = [] if self.choice == "none" else functions

    def at_effort(self, thought: str) -> str:
        if self.effort == "low":
            return re.split(r"(?<=\.) |(?<=。)", thought)[0]
        if self.effort == "high":
            return thought
        return thought + self.say(
            " One last check: I should state only what this conversation supports.",
            "最后再检查一遍：只说对话里有依据的内容。",
        )

    def plan(self) -> Plan:
        forced, say = self.choice == "required", self.say
        if not forced and not self.outcomes:
            if talk := self._small_talk():
                return say(
                    "This needs no tool. I can answer directly.", "这不需要工具。可以直接回答。"
                ), talk
            if self.question.about_weather and OTHER_DAY.search(self.question.text):
                return self._beyond_me()
        results = [outcome for outcome in self.outcomes if outcome.name != search.NAME]
        if forced or not any(outcome.failure for outcome in results):
            try:
                if calls := self._next_calls(forced):
                    return calls
            except choosing.Unfillable as missing:
                if not results:
                    return self._ask_for(str(missing))
        if results:
            return (
                say(
                    "The results are in the conversation now. I will answer from them alone.",
                    "工具的结果已经在对话里了。我只根据这些结果回答。",
                ),
                report(results, self.weather_tools, self.question.topic, say),
            )
        return self._without_tool() if self.question.about_weather else self._beyond_me()

    def _next_calls(self, forced: bool) -> Plan | None:
        question, say = self.question, self.say
        used = {outcome.name for outcome in self.outcomes}
        wanted = choosing.wanted(question, self.functions)
        unused = [function for function in wanted if function["name"] not in used]
        if not wanted and search.NAME in {f["name"] for f in self.functions} - used:
            return (
                say(
                    "None of my tools fits. I will search for one.",
                    "手头的工具都不合适。我先搜索一下。",
                ),
                [call(search.NAME, query=brief(choosing.search_query(question), 200))],
            )
        function = next(iter(unused or (wanted + self.functions if forced else [])), None)
        if function is None:
            return None
        forecasts = [o for o in self.outcomes or self.earlier[-1:] if o.name in self.weather_tools]
        known = " ".join(f"{outcome.where}: {outcome.details(say)}" for outcome in forecasts)
        name = function["name"]
        calls = [call(name, **a) for a in choosing.arguments_for(function, question, known, forced)]
        if not unused:
            thought = say(
                f"I must call a tool. I will use {name}.", f"我必须调用工具。那就用 {name}。"
            )
        elif name in self.weather_tools and question.cities:
            places = say(" and ", "和").join(question.cities)
            thought = say(
                f"The user wants the weather in {places}. I cannot know that from memory, "
                f"but {name} can look it up.",
                f"用户想知道{places}的天气。我凭记忆无法知道，但 {name} 可以查到。",
            )
        else:
            thought = say(
                f"{name} fits this request. I will call it.", f"{name} 适合这个请求。我来调用它。"
            )
        if len(calls) > 1:
            thought += say(
                " The calls are independent, so I make them together.",
                "这些调用互不依赖，可以一起发出。",
            )
        return thought, calls

    def _small_talk(self) -> str:
        text, say = self.question.text.strip(), self.say
        introductions = re.findall(
            r"(?i:my name is|call me) (\w+)|我叫(?!什么)(\w+)", "\n".join(self.prompts)
        )
        name = "".join(introductions[-1]) if introductions else ""
        if re.search(r"(?i)what(?:'s| is) my name|who am i|我叫什么|我的名字是什么", text):
            if name:
                return say(f"Your name is {name}.", f"你叫{name}。")
            return say("You have not told me your name.", "你还没有告诉我你的名字。")
        if re.search(r"(?i)what did i (?:just )?(?:ask|say)|which city did|我刚才(?:问|说)", text):
            if len(self.prompts) > 1:
                return say("You said: “{}”", "你刚才说：“{}”").format(brief(self.prompts[-2], 200))
            return say("This is the first message I can see.", "这是我能看到的第一条消息。")
        if not self.question.names_city and (verdict := comparison(self.earlier, text, say)):
            return verdict
        if self.question.about_weather or choosing.wanted(self.question, self.functions):
            return ""
        if name and re.search("(?i)my name is|call me|我叫", text):
            return say(f"Nice to meet you, {name}!", f"很高兴认识你，{name}！")
        if re.fullmatch(r"(?i)(?:thanks?|thank you|谢谢|多谢).{0,12}", text):
            return say("You're welcome!", "不客气！")
        greeting = r"(?:hi|hello|hey|good \w+)\b.{0,8}|[你您早]上?好.{0,4}|嗨\W*"
        if re.fullmatch(f"(?i){greeting}|.{{0,8}}(?:(?:who|how) are you|你是谁).{{0,8}}", text):
            return say(
                "Hello! I am a simulator that stands in for Kimi. Ask me about the weather.",
                "你好！我是代替 Kimi 的模拟器。可以问我天气。",
            )
        return ""

    def _ask_for(self, parameter: str) -> Plan:
        return (
            self.say(
                "A required argument is missing. I should ask.", "缺少必填参数。我应该先问清楚。"
            ),
            self.say(
                f"Which `{parameter}` do you mean? I am a simulator: say it plainly, or in quotes.",
                f"`{parameter}` 应该填什么？我是模拟器，请直接写出来，或者加上引号。",
            ),
        )

    def _without_tool(self) -> Plan:
        return (
            self.say(
                "The user asks about the weather. My knowledge stops at my training, and I have "
                "no tool to look it up. Guessing would mislead.",
                "用户在问天气。我的知识停留在训练的时候，也没有可以查询的工具。乱猜会误导用户。",
            ),
            self.say(
                "I can't know that: I have no live data, and no weather tool to call.",
                "我无法知道：我没有实时数据，也没有可以调用的天气工具。",
            ),
        )

    def _beyond_me(self) -> Plan:
        return (
            self.say(
                "My rules do not cover this. I should say so.",
                "我的规则处理不了这个问题。应该如实说明。",
            ),
            self.say(
                "I am a rule-based simulator, not Kimi. I understand greetings, today's and "
                "tomorrow's weather, and plain requests for your tools. For anything else, run "
                "`kimi_nb.login()`, or set `MOONSHOT_API_KEY` and run `kimi_nb.live()`.",
                "我是基于规则的模拟器，不是 Kimi。我只懂问候、今明两天的天气，"
                "以及对工具的简单请求。"
                "其他问题请运行 `kimi_nb.login()`，"
                "或者设置 `MOONSHOT_API_KEY` 后运行 `kimi_nb.live()`。",
            ),
        )
