"""Which requests a recording answers, which replies it keeps, and why one is missing."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import httpx2
from pydantic_core import from_json

from ..catalogue import later, tr
from ..core.draft import as_delta
from ..core.errors import KimiError, ServiceError
from ..core.messages import Json, text_of
from ..core.text import brief
from ..system import files
from ..system.keys import redact
from .chains import Link, chain, contrast, essence
from .tap import Reply, tapped, tapped_chat
from .tape import Entry, Found, Plain, Tape
from .web_api import WebEndpoint, is_lasting_refusal, object_in, web_endpoint
from .wire import REPLAYED, SIMULATED, VIA, completion_response, is_chat

_ASK_THE_SAME = later("Ask what was recorded, or use live() or offline().")
_INCIDENTAL = ("messages", "stream", "stream_options", "prompt_cache_key")

Send = Callable[[httpx2.Request], httpx2.Response]


@dataclass(frozen=True)
class Slot:
    """A request's place in a recording: the reply that it has, or the way to store one."""

    replayed: httpx2.Response | None = None
    recording: Callable[[httpx2.Response], httpx2.Response] = lambda response: response


class Recording:
    """`fits` says whether an answer is valid for a `response_format`."""

    def __init__(
        self, path: files.StrPath, read_only: bool, fits: Callable[[str, Json], bool]
    ) -> None:
        self._tape, self._fits = Tape(path, read_only), fits
        self.name, self.read_only = self._tape.name, read_only
        self._formats: dict[str, Json | None] = {}  # The rest of a cut answer is asked without.

    @property
    def exchanges(self) -> int:
        return len(self._tape.replies)

    def weather(self, request: httpx2.Request, send: Send, simulated: bool) -> httpx2.Response:
        url = str(request.url)
        if found := self._tape.find(url, "", simulated):
            return _plain(found)
        if self.read_only:
            raise KimiError(
                tr(
                    "{name} has no reply for {url}. Ask for a recorded place.",
                    name=self.name,
                    url=url,
                )
            )
        response = send(request)
        response.read()
        with suppress(ValueError):  # An outage is not worth keeping.
            reply = Plain.model_validate({"status": response.status_code, "body": response.json()})
            self._tape.store(Entry(request=url, simulated=simulated, reply=reply))
        return response

    def slot(self, request: httpx2.Request, simulated: bool) -> Slot:
        if is_chat(request):
            return self._chat(request, simulated)
        if endpoint := web_endpoint(request):
            return self._web(endpoint, object_in(request.content), simulated)
        if self.read_only:
            raise KimiError(
                tr("A recording holds only chat replies, searches and fetched pages."),
                tr("live() asks the service."),
            )
        return Slot()

    def _web(self, endpoint: WebEndpoint, body: Json, simulated: bool) -> Slot:
        asked = redact(f"{endpoint.path} {json.dumps(body, sort_keys=True, ensure_ascii=False)}")
        if found := self._tape.find(asked, "", simulated):
            return Slot(replayed=_marked(_plain(found), found))
        if self.read_only:
            # The file's name is left out: this is a tool's result, and goes to the model.
            subject = brief(redact(str(body.get(endpoint.asks, ""))), 200)
            raise ServiceError(
                tr("The recording has no reply for “{subject}”.", subject=subject),
                tr(_ASK_THE_SAME),
            )

        def keep(status: int, content: bytes) -> bool:
            reply = object_in(content)
            lasts = endpoint.is_reply(reply) if status == 200 else is_lasting_refusal(status, reply)
            if lasts:
                plain = Plain.model_validate({"status": status, "body": reply})
                self._tape.store(Entry(request=asked, simulated=simulated, reply=plain))
            return lasts

        def recording(response: httpx2.Response) -> httpx2.Response:
            if response.is_success:
                return tapped(response, partial(keep, response.status_code))
            keep(response.status_code, response.content)
            return response

        return Slot(recording=recording)

    def _chat(self, request: httpx2.Request, simulated: bool) -> Slot:
        body = from_json(request.content)
        options = {name: value for name, value in body.items() if name not in _INCIDENTAL}
        [settings] = chain("settings", [options])
        messages = chain("", list(map(essence, body["messages"])))
        last = messages[-1].id if messages else ""
        self._formats[last] = body.get("response_format")
        found = self._tape.find(last, settings.id, simulated)
        if found and (self.read_only or self._will_do(found.reply, messages)):
            return Slot(replayed=_replayed(body, found))
        if self.read_only:
            difference = self._difference(options, messages)
            if self._tape.damaged:
                difference = tr(
                    "{difference}. It has {count:,} damaged line{count:s}",
                    difference=difference,
                    count=self._tape.damaged,
                )
            raise KimiError(
                tr(
                    "{name} has no reply for this request: {difference}.",
                    name=self.name,
                    difference=difference,
                ),
                tr(_ASK_THE_SAME),
            )

        def keep(reply: Reply) -> None:
            links = [(link.id, link.before, link.value) for link in [settings, *messages]]
            self._tape.store(
                Entry(
                    request=last,
                    settings=settings.id,
                    simulated=simulated,
                    links=links,
                    reply=reply,
                )
            )

        return Slot(recording=partial(tapped_chat, keep=keep))

    def _will_do(self, reply: Json, messages: list[Link]) -> bool:
        """An answer that missed its schema is asked for again, not replayed for ever."""
        message, last = reply["message"], messages[-1]
        prefix = text_of(last.value) if last.value.get("partial") else ""
        wanted = self._formats.get(last.before if prefix else last.id)
        is_answer = not message.get("tool_calls") and reply["finish_reason"] != "length"
        if not (is_answer and wanted and wanted.get("type") != "text"):
            return True
        return self._fits(prefix + text_of(message), wanted)

    def _difference(self, options: Json, messages: list[Link]) -> str:
        for number, link in enumerate(messages, 1):
            if link.id not in self._tape.links:
                recorded = [
                    self._tape.links[other] for other in self._tape.after.get(link.before, [])
                ]
                role = link.value.get("role")
                subject = tr("message {number} ({role})", number=number, role=role)
                return contrast(subject, link.value, recorded)
        for key in self._tape.replies:
            if messages and key.request == messages[-1].id:
                recorded_options = self._tape.links.get(key.settings, {})
                names = sorted(options.keys() | recorded_options.keys())
                changed = [n for n in names if options.get(n) != recorded_options.get(n)]
                return "; ".join(
                    contrast(n, options.get(n), [recorded_options.get(n)]) for n in changed
                )
        return tr("it stops earlier than the recorded ones")


def _replayed(request: Json, found: Found) -> httpx2.Response:
    delta = as_delta(found.reply["message"])
    fingerprint = "replayed-simulator" if found.simulated else "replayed"
    return _marked(completion_response(request, found.reply, [delta], fingerprint), found)


def _plain(found: Found) -> httpx2.Response:
    content, headers = json.dumps(found.reply["body"]), {"content-type": "application/json"}
    return httpx2.Response(found.reply["status"], headers=headers, content=content)


def _marked(response: httpx2.Response, found: Found) -> httpx2.Response:
    response.headers.update({VIA: "The recording", REPLAYED: "1"})
    if found.simulated:
        response.headers[SIMULATED] = "1"
    return response
