"""The simulator's side of the HTTP exchange: usage, the prefix cache and streaming."""

import re
from collections.abc import Callable, Iterator

import httpx2
from pydantic_core import from_json, to_json

from ..catalogue import tr
from ..core.messages import Json, prompt_of, text_of
from ..core.text import language_of
from ..service.models import CONTEXT_TOKENS, PRICES, estimate_tokens, prompt_parts
from ..service.route import Route
from ..service.web_api import web_endpoint
from ..service.wire import completion_response, is_chat
from . import open_meteo, protocol, web
from .examples import NoExample, example_of
from .replies import reply_to

WATCHABLE_DELAY = 0.03
_MAX_PACED_SECONDS = 10
_PIECE = re.compile(r"\s*[!-~]{1,12}|\s*\S{1,2}|\s+")


class Simulator:
    """One Kimi's stand-in for the service and for Open-Meteo."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._cached_prefixes: set[int] = set()
        self._cut_answers: dict[str, str] = {}  # By the part that was sent.
        self.listeners: list[Callable[[Json], None]] = []  # Exercise checks watch what is sent.

    @property
    def city_count(self) -> int:
        return len(open_meteo.cities())

    def weather(self, request: httpx2.Request) -> httpx2.Response:
        return open_meteo.respond(request)

    def chat(self, request: httpx2.Request, shown: bool) -> httpx2.Response:
        try:
            if request.url.path.endswith("/models"):
                models = [{"id": id, "object": "model", "owned_by": "simulator"} for id in PRICES]
                return httpx2.Response(200, json={"object": "list", "data": models})
            if endpoint := web_endpoint(request):
                return httpx2.Response(200, json=web.respond(endpoint, request.content))
            if not is_chat(request):
                raise protocol.Refused(
                    tr("The simulator has only chat completions, search and fetch"),
                    404,
                    "not_found",
                )
            return self._complete(_parsed(request.content), shown)
        except protocol.Refused as refusal:
            error = {"message": str(refusal), "type": refusal.kind}
            return httpx2.Response(refusal.status, json={"error": error})

    def _complete(self, request: Json, shown: bool) -> httpx2.Response:
        for listener in self.listeners:
            listener(request)
        protocol.check(request)
        if effort := (request.get("thinking") or {}).get("effort"):
            request = request | {"reasoning_effort": effort}
        prompt, cached = self._prompt_tokens(request)
        if prompt > CONTEXT_TOKENS:
            raise protocol.Refused(f"Your request exceeded model token limit: {CONTEXT_TOKENS}")
        message = whole = self._message_for(request)
        finish_reason = "tool_calls" if message.get("tool_calls") else "stop"
        cap = request.get("max_completion_tokens") or request.get("max_tokens")
        if cap and sum(_completion_tokens(message)) > cap:
            message, finish_reason = _cut(message, cap), "length"
            prefix = _prefix(request)
            self._cut_answers[prefix + text_of(message)] = prefix + text_of(whole)
        usage = _usage(prompt, cached, message)
        reply = {"message": message, "finish_reason": finish_reason, "usage": usage}
        deltas = list(_deltas(message))
        delay = self._delay(len(deltas), shown)
        return completion_response(request, reply, deltas, "simulator", delay)

    def _message_for(self, request: Json) -> Json:
        script, prefix = self._route.script, _prefix(request)
        if script:
            return reply_to(request, script.popleft())
        if not prefix:
            return _unscripted(request)
        whole = self._cut_answers.get(prefix) or text_of(
            _unscripted(request | {"messages": request["messages"][:-1]})
        )
        if not whole.startswith(prefix):
            raise protocol.Refused(tr("The simulator can continue only an answer of its own"))
        return {"role": "assistant", "content": whole[len(prefix) :], "reasoning_content": ""}

    def _prompt_tokens(self, request: Json) -> tuple[int, int]:
        """All of them, and how many began an earlier request too."""
        prefix = hash((request["model"], request.get("reasoning_effort") or "max"))
        total = cached = 0
        for index, part in enumerate(prompt_parts(request)):
            total += part.tokens
            prefix = hash((prefix, part.text))
            is_no_tools = index == 0 and not request.get("tools")
            if prefix in self._cached_prefixes and not is_no_tools:
                cached = total
            self._cached_prefixes.add(prefix)
        return total, cached

    def _delay(self, chunks: int, shown: bool) -> float:
        chosen: float | None = self._route.settings.simulator_delay
        if chosen is not None:
            return chosen
        watched = shown and self._route.watched
        return min(WATCHABLE_DELAY, _MAX_PACED_SECONDS / chunks) if watched else 0


def _parsed(body: bytes) -> Json:
    try:
        request = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise protocol.Refused(f"Invalid request: the body is not JSON: {error}") from None
    if not isinstance(request, dict):
        raise protocol.Refused("Invalid request: the body must be an object")
    return request


def _unscripted(request: Json) -> Json:
    """Calls come first. Then, if JSON was asked for, placeholders stand in for the answer."""
    message, wanted = reply_to(request, None), request.get("response_format") or {"type": "text"}
    if message.get("tool_calls") or wanted["type"] == "text":
        return message
    value: object = {"simulated": True}
    if wanted["type"] == "json_schema":
        try:
            value = example_of(wanted["json_schema"]["schema"])
        except NoExample as error:
            raise protocol.Refused(str(error)) from None
    prompts = [prompt_of(each) for each in request["messages"] if each["role"] == "user"]
    say = language_of("".join(prompts[-1:]))
    reasoning = say(
        "(Simulated) The reply must be JSON. I am a simulator, so its values are placeholders: "
        "they have the right form, and do not answer the question."
    )
    content = to_json(value).decode()
    return message | {"content": content, "reasoning_content": reasoning, "placeholders": True}


def _prefix(request: Json) -> str:
    """In partial mode, the text that the reply goes on from."""
    last = request["messages"][-1]
    return text_of(last) if last.get("partial") else ""


def _usage(prompt: int, cached: int, message: Json) -> Json:
    reasoning, rest = _completion_tokens(message)
    usage: Json = {
        "prompt_tokens": prompt,
        "completion_tokens": reasoning + rest,
        "total_tokens": prompt + reasoning + rest,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    if cached:
        usage["prompt_tokens_details"] = {"cached_tokens": cached}
    return usage


def _completion_tokens(message: Json) -> tuple[int, int]:
    calls = [to_json(call["function"]).decode() for call in message.get("tool_calls") or []]
    rest = "".join([text_of(message), *calls])
    return estimate_tokens(text_of(message, "reasoning_content")), estimate_tokens(rest)


def _cut(message: Json, cap: int) -> Json:
    reasoning = text_of(message, "reasoning_content").encode()[: cap * 4]
    content = text_of(message).encode()[: cap * 4 - len(reasoning)]
    return {
        "role": "assistant",
        "content": content.decode(errors="ignore"),
        "reasoning_content": reasoning.decode(errors="ignore"),
    }


def _deltas(message: Json) -> Iterator[Json]:
    streamed = ("reasoning_content", "content", "tool_calls")
    yield {"role": "assistant", "content": ""} | {
        key: value for key, value in message.items() if key not in streamed
    }
    for piece in [*_PIECE.findall(text_of(message, "reasoning_content")), ""]:
        yield {"reasoning_content": piece}
    for piece in _PIECE.findall(text_of(message)):
        yield {"content": piece}
    for index, call in enumerate(message.get("tool_calls") or []):
        function = call["function"]
        yield {"tool_calls": [{"index": index, **call, "function": function | {"arguments": ""}}]}
        for piece in _PIECE.findall(function["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
