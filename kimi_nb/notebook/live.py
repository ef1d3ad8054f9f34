"""A running turn in a notebook: widgets while it lasts, then the saved card."""

import time
from itertools import groupby

from ..core.draft import Draft
from ..core.events import Event, Replied, Running, Started, Streaming, Waiting
from ..core.messages import text_of
from ..core.rounds import Call
from ..core.turn import Turn
from ..render import card, html, labels
from ..render.calls import call_html
from ..render.following import FIELDS, Follower
from . import output
from .growing import GrowingText

_FASTEST, _SLOWEST = 0.1, 1.0  # Seconds between repaints.
_EASING_CHARS = 20_000  # By this length, text is repainted at the slowest.
_BLANK_SECONDS = 0.3  # How long a cell may show nothing while no text has come.
# The fold is a <details> that is never repainted, so it stays as the user leaves it, and works
# by keyboard while the kernel is busy. column-reverse keeps the newest thought in view.
_CSS = f"""
.kimi-live{{{html.CARD}}}
.kimi-live .kimi-thoughts{{flex-direction:column-reverse;max-height:11em;overflow:auto;opacity:.78;
padding-left:14px}}
.kimi-live .kimi-fold:has(details:not([open]))+.kimi-thoughts{{display:none}}
"""


class _Widgets:
    def __init__(self, turn: Turn) -> None:
        self.stage = stage = output.Stage()
        self.reasoning = GrowingText(stage, is_markdown=False)
        self.answer = GrowingText(stage, is_markdown=not turn.response_format, name="kimi-growing")
        self.status = stage.html(name="kimi-status")
        say = labels.language(turn)
        title = html.quiet(say("Reasoning"))
        fold = stage.html(html.fold(title, "", is_open=True), "kimi-fold")
        thoughts = stage.column([self.reasoning.widget], "kimi-thoughts")
        stage.show([fold, thoughts, self.answer.widget, self.status], "kimi-live", _CSS)


class LiveView:
    """Widgets are made only once there is something to wait for."""

    def __init__(self) -> None:
        self.turn: Turn | None = None
        self._widgets: _Widgets | None = None
        self._follower: Follower | None = None  # Of the latest reply that is not yet whole.
        self._backlog: list[tuple[str, str]] = []  # What to paint, and where.
        self._running: list[Call] = []
        self._began = time.monotonic()
        self._next_paint = 0.0

    def __call__(self, event: Event) -> None:
        if isinstance(event, Started):
            self.turn = event.turn
            if self.turn.is_cut:  # The rest may start inside a table or a code block.
                self._backlog.append(("content", text_of(self.turn.rounds[-1].message)))
        assert self.turn
        say = labels.language(self.turn)
        match event:
            case Streaming(draft, ended):
                self._collect(draft, ended)
                lasting = self._backlog or time.monotonic() - self._began > _BLANK_SECONDS
                if lasting and not ended:
                    writing = any(draft.fragments("content")[:9])
                    status = say("Writing…") if writing else say("Thinking…")
                    self._paint(status)
            case Replied():
                self._follower = None
                self._backlog.append(("reasoning_content", "\n\n"))
            case Waiting():
                self._paint(str(event), now=event.first)
            case Running(calls):
                self._running = calls
                rows = "".join(call_html(call, self.turn, running=True) for call in calls)
                self._paint("", rows, now=True)

    def _collect(self, draft: Draft, ended: bool) -> None:
        assert self.turn
        say = labels.language(self.turn)
        self._backlog += [("html", call_html(call, self.turn)) for call in self._running]
        self._running = []
        if not self._follower or draft is not self._follower.draft:
            if not any(any(draft.fragments(field)) for field in FIELDS):
                return  # What a failed attempt had streamed stays until there is something new.
            if self._follower:
                again = html.notice(say("That broke off. Starting again."))
                self._backlog += [("html", again), ("reasoning_content", "\n\n")]
            self._follower = Follower(draft)
        news = self._follower.take(ended)
        self._backlog += news
        if "content" in dict(news) and self._widgets and not self._widgets.answer.length:
            self._next_paint = 0  # Long reasoning must not hold back the answer's first word.

    def _paint(self, status: str, markup: str = "", now: bool = False) -> None:
        assert self.turn
        moment = time.monotonic()
        if moment < self._next_paint and not now:
            return
        widgets = self._widgets = self._widgets or _Widgets(self.turn)
        backlog, self._backlog = self._backlog, []
        for field, group in groupby(backlog, key=lambda item: item[0]):
            text = "".join(piece for _, piece in group)
            if field == "html":
                widgets.answer.insert(text)
            else:
                pane = widgets.answer if field == "content" else widgets.reasoning
                pane.append(text)
                self._next_paint = moment + min(_FASTEST + pane.length / _EASING_CHARS, _SLOWEST)
        pills = card.source_pills(self.turn, labels.language(self.turn))
        widgets.status.value = markup + html.div(pills + html.quiet(status))

    def finish(self) -> Draft | None:
        """Close the widgets, and return the reply that broke off, if one did."""
        if self._widgets:
            self._widgets.stage.close()
        return self._follower.draft if self._follower else None
