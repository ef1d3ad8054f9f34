"""The simulator's next message: scripted, a round of calls, or an answer."""

import re

from ..catalogue import tr
from ..core.builtin import is_builtin
from ..core.messages import Json, prompt_of, text_of
from ..core.text import as_object, brief, language_of
from ..tools import search
from . import talk
from .builtin_tools import Builtins
from .declining import declined
from .inventing import invented_arguments
from .outcomes import Outcome, outcomes_in
from .planning.abilities import ability_of
from .planning.plans import Call, Plan, Unclear
from .planning.understanding import understand
from .protocol import offered_functions
from .reading.words import read
from .reporting import report, weather_line
from .scripts import Scripted, ToolCall, call
from .summarising import asks_for_summary, summary_of

MAX_PROMPT_CHARS = 500
_REMEMBERED_MESSAGES = 100
_ASKS_ONLY_BREVITY = re.compile(
    r"(?i)(?:\W|answer|reply|be|keep|it|please|brief(?:ly)?|short|concise(?:ly)?|you are an?"
    r"|helpful|assistant|请|简[短洁要]地?|回答)*"
)

Thought = tuple[str, str | list[ToolCall]]  # The reasoning; then the answer, or the calls.


def reply_to(request: Json, scripted: Scripted | None) -> Json:
    if scripted is not None:
        if isinstance(scripted, dict):
            return {"role": "assistant", "content": "", "reasoning_content": ""} | scripted
        calls = [scripted] if isinstance(scripted, ToolCall) else scripted
        return _message(tr("(Simulated) This reply follows a script."), calls)
    if asks_for_summary(request):
        say, summary = summary_of(text_of(request["messages"][-1]))
        label = say("(Simulated) ")
        reasoning = say("I am asked for a summary, which takes a real model.")
        return _message(label + reasoning, label + summary)
    thinker = _Thinker(request)
    reasoning, outcome = thinker.think()
    label = thinker.say("(Simulated) ")
    answer = label + thinker.with_caveats(outcome) if isinstance(outcome, str) else outcome
    return _message(label + thinker.at_effort(reasoning), answer)


def _message(reasoning: str, outcome: str | list[ToolCall]) -> Json:
    if isinstance(outcome, str):
        return {"role": "assistant", "content": outcome, "reasoning_content": reasoning}
    calls = [
        {"id": f"{c.name}_{i}", "type": "function", "function": vars(c).copy()}
        for i, c in enumerate(outcome)
    ]
    return _message(reasoning, "") | {"tool_calls": calls}


class _Thinker:
    def __init__(self, request: Json) -> None:
        messages = request["messages"][-_REMEMBERED_MESSAGES:]
        asked_at = [i for i, message in enumerate(messages) if message["role"] == "user"]
        prompts = [prompt_of(messages[i]).strip() for i in asked_at] or [""]
        self.text = prompts[-1]
        # What is too long to read leaves nothing to lean on.
        self.prompts = [text if len(text) <= MAX_PROMPT_CHARS else "…" for text in prompts]
        self.say = language_of(self.text)
        start = asked_at[-1] if asked_at else 0
        self.earlier, self.outcomes = outcomes_in(messages[:start]), outcomes_in(messages[start:])
        self.thoughts = [text_of(message, "reasoning_content") for message in messages[start:]]
        self.system = " ".join(text_of(m) for m in request["messages"] if m["role"] == "system")
        self.effort = request.get("reasoning_effort")
        self.is_forced = request.get("tool_choice") == "required"
        offered = offered_functions(request)
        ours = [function["name"] for function in offered if is_builtin(function)]
        others = [function for function in offered if function["name"] not in ours]
        may_call = request.get("tool_choice") != "none"
        self.builtins = Builtins(ours if may_call else [], self.text, self.say)
        self.builtin_results = [outcome for outcome in self.outcomes if outcome.name in ours]
        self.weather_tools = {f["name"] for f in others if ability_of(f).is_weather}
        callable_ = others if may_call else []
        self.functions = [function for function in callable_ if function["name"] != search.NAME]
        self.can_search = len(callable_) > len(self.functions) and not self._of(search.NAME)

    def _of(self, name: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.name == name]

    def at_effort(self, reasoning: str) -> str:
        if self.effort == "low":
            return re.split(r"(?<=\.) |(?<=。)", reasoning)[0]
        if self.effort == "high":
            return reasoning
        return reasoning + self.say(
            " One last check: I should state only what this conversation supports."
        )

    def with_caveats(self, answer: str) -> str:
        if any(self._forced_note() in thought for thought in self.thoughts):
            answer += "\n\n" + self.say("I had to call a tool, so I made its arguments up.")
        if len(self.system) > MAX_PROMPT_CHARS or not _ASKS_ONLY_BREVITY.fullmatch(self.system):
            answer += "\n\n" + self.say("As a simulator, I did not follow the system message.")
        return answer

    def think(self) -> Thought:
        say = self.say
        if self.builtin_results and not self.is_forced:
            return self._from_results(self.builtins.answer(self.builtin_results))
        if calls := self.builtins.code_calls():
            return say("The prompt holds code. I will run it as it stands."), calls
        results = [outcome for outcome in self.outcomes if outcome.name != search.NAME]
        plan, unclear, chat = None, None, talk.recollection(self.prompts, say)
        try:
            if not chat:
                plan = understand(self.prompts, [ability_of(each) for each in self.functions])
        except Unclear as error:
            unclear = error
        is_read = len(self.text) <= MAX_PROMPT_CHARS
        if is_read and not (plan or chat) and self._may_be_talk(unclear):
            names = [function["name"] for function in self.functions] + self.builtins.names
            is_for_a_tool = unclear and unclear.tool
            chat = "" if is_for_a_tool else talk.quotation(self.prompts, say)
            chat = chat or talk.small_talk(self.text, names, say)
        has_failed = any(outcome.failure for outcome in results)
        if plan and not has_failed and (calls := self._next_calls(plan)):
            return self._calling(calls), calls
        if not (plan or chat or results) and self.can_search:
            query = brief(_search_query(self.prompts[-1]), 200)
            return say("None of my tools fits. I will search for one."), [
                call(search.NAME, query=query)
            ]
        if not (plan or results) and (calls := self.builtins.web_calls()):
            return say("I cannot answer this myself. I will try the web."), calls
        if self.is_forced:
            return self._forced(plan)
        if results or plan:
            return self._from_results(self._report(plan or Plan([]), results))
        if chat:
            return say("This needs no tool. I can answer directly."), chat
        return self._declining(unclear or Unclear("words", self.text))

    def _from_results(self, answer: str) -> Thought:
        reasoning = self.say(
            "The results are in the conversation now. I will answer from them alone."
        )
        return reasoning, answer

    def _may_be_talk(self, unclear: Unclear | None) -> bool:
        """Thanks beside a request that was not followed get no "You're welcome"."""
        if unclear is None:
            return True
        has_value = any(word.has("place", "number", "day") for word in read(self.text))
        return unclear.reason == "words" and not (unclear.tool and has_value)

    def _recalled(self, plan: Plan) -> list[Outcome]:
        found = (self._earlier_result(planned) for planned in plan.calls)
        return [outcome for outcome in found if outcome]

    def _earlier_result(self, planned: Call) -> Outcome | None:
        for outcome in reversed(self.earlier if planned.is_recalled else []):
            if (outcome.name, outcome.arguments) == (planned.name, planned.arguments):
                return None if outcome.failure else outcome
        return None

    def _forecasts(self, plan: Plan) -> list[Outcome]:
        known = [*self._recalled(plan), *self.outcomes]
        return [outcome for outcome in known if outcome.name in self.weather_tools]

    def _next_calls(self, plan: Plan) -> list[ToolCall]:
        """All that wait for no other, and after their results the rest."""
        left = [c for c in plan.calls if not self._of(c.name) and not self._earlier_result(c)]
        if ready := [planned for planned in left if not planned.waits]:
            return [call(planned.name, **planned.arguments) for planned in ready]
        calls = []
        for planned in left:
            filled: list[Json]
            if planned.forecast_as:
                lines = [weather_line(each, False, self.say) for each in self._forecasts(plan)]
                filled = [{planned.forecast_as: " ".join(lines)}]
            else:
                filled = [{planned.temperature_as: value} for value in self._temperatures(plan)]
            calls += [call(planned.name, **planned.arguments | each) for each in filled]
        return calls

    def _temperatures(self, plan: Plan) -> list[float]:
        """In Celsius, and none unless every forecast says that it is."""
        values = []
        for forecast in self._forecasts(plan):
            ends = {"low": forecast.low, "high": forecast.high}
            asked = [ends[end] for end in ends if end in plan.aspects]
            keys = asked or [key for key in ends.values() if key] or [forecast.temperature]
            if not all(key and forecast.is_celsius(key) for key in keys):
                return []
            values += [forecast.facts[key] for key in keys]
        return list(dict.fromkeys(values))

    def _report(self, plan: Plan, results: list[Outcome]) -> str:
        answer = report([*self._recalled(plan), *results], self.weather_tools, plan, self.say)
        has_failed = any(outcome.failure for outcome in results)
        if not has_failed and any(c.temperature_as and not self._of(c.name) for c in plan.calls):
            answer += "\n\n" + self.say(
                "The result does not say a temperature in Celsius, under a key such as `high_c`, "
                "so I converted none."
            )
        return answer

    def _calling(self, calls: list[ToolCall]) -> str:
        say, name = self.say, calls[0].name
        planned = [Outcome.of(each.name, as_object(each.arguments), "") for each in calls]
        places = dict.fromkeys(each.where for each in planned if each.name == name)
        if name in self.weather_tools and all(places):
            reasoning = say(
                "The user wants the weather in {places}. I cannot know that from memory, "
                "but {name} can look it up.",
                places=("和" if say.language == "zh" else " and ").join(places),
                name=name,
            )
        else:
            reasoning = say("{name} fits this request. I will call it.", name=name)
        if len(calls) > 1:
            reasoning += say(" The calls are independent, so I make them together.")
        return reasoning

    def _forced_note(self) -> str:
        return self.say("I must call a tool, and the prompt gives me no arguments for one.")

    def _forced(self, plan: Plan | None) -> Thought:
        if plan and not plan.calls[0].waits:
            calls = [call(plan.calls[0].name, **plan.calls[0].arguments)]
            return self._calling(calls), calls
        function = self.functions[0] if self.functions else None
        if function is None and self.builtins.names:
            return self._forced_note(), [self.builtins.invented_call()]
        if function is None:
            return self._forced_note(), [call(search.NAME, query=brief(self.text, 200))]
        return self._forced_note(), [call(function["name"], **invented_arguments(function))]

    def _declining(self, unclear: Unclear) -> Thought:
        say = self.say
        reasoning = say("I did not understand all of this. I should say so, and not guess.")
        no_code = self.builtins.cannot_write_code()
        if no_code and unclear.reason == "words" and not unclear.tool:  # No other tool came near.
            return reasoning, no_code
        if len(self.text) > MAX_PROMPT_CHARS:
            answer = say(
                "I could not follow that: as a simulator, I read at most {limit} characters.",
                limit=MAX_PROMPT_CHARS,
            )
        elif unclear.reason == "no weather tool":
            reasoning = say(
                "The user asks about the weather. My knowledge stops at my training, and I have "
                "no tool to look it up. Guessing would mislead."
            )
            answer = say("I can't know that: I have no live data, and no weather tool to call.")
        else:
            answer = declined(unclear, self.text, self.functions, say)
        return reasoning, "\n\n".join(filter(None, [answer, no_code]))


def _search_query(text: str) -> str:
    """With the English for what Chinese words are about, since most tools are named in English."""
    words = read(text)
    tables = ("thing", "unit", "action")
    topics = [word.sense(table) for word in words if word.is_chinese for table in tables]
    weather = ["weather 天气"] if any(word.has("weather") for word in words) else []
    return " ".join([text, *dict.fromkeys(filter(None, topics)), *weather])
