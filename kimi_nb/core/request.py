"""The request for a list of turns."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol

from .errors import KimiError
from .messages import Json, text_of, text_part, without_name
from .rounds import Call
from .settings import extra_body_fault
from .turn import Turn

CHOICES = ("auto", "none", "required")


class Toolbox(Protocol):
    """What requests and the engine need to know of the tools."""

    def offered(self) -> list[Json]: ...
    def declaration(self, name: str) -> Json: ...
    def declare(self, found: Iterable[str], declared: set[str]) -> list[Json]: ...
    def with_secrets_removed(self) -> list[str]: ...
    def guarded(self, calls: list[Call]) -> list[str]: ...
    def objections(self, calls: list[Call]) -> list[str]: ...


def compose(system: str, turns: Sequence[Turn], tools: Toolbox) -> list[Json]:
    """The messages for `turns`. Calls that a later prompt overtook are answered as not run."""
    messages: list[Json] = [{"role": "system", "content": system}] if system else []
    declared: set[str] = set()
    for turn in turns:
        messages += turn.opening
        for round in turn.rounds:
            said = round.messages(abandoned=turn is not turns[-1])
            # The simulator needs no names, and saved lessons show its results without them.
            is_plain = round.calls and (turn.simulated or not turn.settings.name_results)
            messages += map(without_name, said) if is_plain else said
            if round.calls:
                found = (name for call in round.calls for name in call.found)
                messages += tools.declare(found, declared)
    return messages


@dataclass(frozen=True)
class Context:
    """All that a turn's requests hold, apart from the turn."""

    system: str
    earlier: Sequence[Turn]
    tools: Toolbox
    cache_key: str

    def messages(self, turn: Turn) -> list[Json]:
        return compose(self.system, [*self.earlier, turn], self.tools)

    def request(self, turn: Turn) -> Json:
        tools, choice = self.tools.offered(), turn.tool_choice
        if turn.rounds and choice != "none":
            choice = "auto"
        messages = self.messages(turn)
        if turn.is_cut:
            messages[-1] = messages[-1] | {"partial": True}
        if choice not in CHOICES:  # Kimi refuses a named function while thinking.
            tools, choice = [self.tools.declaration(choice)], "required"
            messages = _without_declarations(messages)
        elif not turn.model.startswith("kimi"):  # Other servers refuse tools in a message.
            tools += [tool for message in messages for tool in message.get("tools", [])]
            messages = _without_declarations(messages)
        if not turn.model.startswith("kimi"):
            messages = _with_images_apart(messages)
        if fault := extra_body_fault(turn.settings.extra_body):  # It can be changed in place.
            raise KimiError(fault)
        fields = {
            "stream_options": {"include_usage": True},
            "prompt_cache_key": self.cache_key,
            **deepcopy(turn.settings.extra_body),
            "model": turn.model,
            "stream": True,
            "reasoning_effort": turn.effort,
            "max_completion_tokens": turn.settings.max_completion_tokens,
            # A schema would make the rest of a cut answer start its object again.
            "response_format": None if turn.is_cut else turn.response_format,
            "tool_choice": choice if tools and choice != "auto" else None,
            "tools": tools or None,
            "messages": messages,
        }
        return {name: value for name, value in fields.items() if value is not None}


def _without_declarations(messages: list[Json]) -> list[Json]:
    return [message for message in messages if "tools" not in message]


def _with_images_apart(messages: list[Json]) -> list[Json]:
    """Other servers take images only from the user, so they follow their round's results."""
    moved: list[Json] = []
    for is_result, group in groupby(messages, key=lambda message: message["role"] == "tool"):
        shown: list[Json] = []
        for message in group:
            parts = message["content"] if is_result and type(message.get("content")) is list else []
            if images := [part for part in parts if "image_url" in part]:
                shown += [text_part(f"The images of result {message['tool_call_id']}:"), *images]
                texts = [part for part in parts if "image_url" not in part]
                message = message | {"content": text_of({"content": texts})}
            moved.append(message)
        if shown:
            moved.append({"role": "user", "content": shown})
    return moved
