"""`%kimi steps`: a widget that walks through a turn, one hop at a time."""

from collections import deque
from itertools import pairwise

from ..api.conversation import Conversation
from ..api.turn import Turn
from ..catalogue import Speaker
from ..core.messages import Json
from ..core.request import compose
from ..core.text import digest
from ..render import card, html, labels
from ..render.messages import message_rows
from ..render.steps import Actor, Step, actor_name, hop, steps_fold, steps_of
from ..tools.registry import Registry
from . import output
from .page import Page

_KEPT_ALIVE = 10
_EARLIER_SHOWN = 12
_DETAIL_CHARS = 6000
_CENTRES: dict[Actor, tuple[int, int]] = {
    "you": (46, 26),
    "code": (190, 26),
    "model": (334, 26),
    "tool": (190, 108),
}
_COLOURS = {"you": html.BLUE, "code": html.AMBER, "model": html.VIOLET, "tool": html.GREEN}
# Each arrow's start, and the way it points in degrees.
_ARROWS = {
    ("you", "code"): (96, 19, 0),
    ("code", "you"): (140, 33, 180),
    ("code", "model"): (240, 19, 0),
    ("model", "code"): (284, 33, 180),
    ("code", "tool"): (180, 48, 90),
    ("tool", "code"): (200, 86, 270),
}
_CSS = f"""
.kimi-stepper{{{html.CARD}}}
.kimi-panes{{display:flex;flex-wrap:wrap;gap:10px 22px;margin-top:8px;min-height:21em}}
.kimi-panes>div{{flex:1 1 300px;min-width:0}}
.kimi-list{{display:flex;flex-direction:column-reverse;max-height:26em;overflow:auto}}
.kimi-panes pre{{max-height:16em!important}}
"""

_alive: deque["_Stepper"] = deque()


def _diagram(step: Step, say: Speaker) -> str:
    route: list[Actor] = list(dict.fromkeys([step.source, step.target]))
    if len(route) == 2 and "code" not in route:  # Everything passes through your code.
        route.insert(1, "code")
    lit, shapes = list(pairwise(route)), []
    for ends, (x, y, angle) in _ARROWS.items():
        length = 38 if angle % 180 else 44
        look = f'stroke="rgb({_COLOURS[step.source]})" stroke-width="3"'
        shapes.append(
            f'<path d="M0 0H{length}m-7 -5l7 5l-7 5" '
            f'transform="translate({x} {y}) rotate({angle})" '
            'fill="none" stroke-linecap="round" stroke-linejoin="round" '
            + (look if ends in lit else 'stroke="currentColor" opacity=".2"')
            + "/>"
        )
    for actor, (x, y) in _CENTRES.items():
        colour = _COLOURS[actor] if actor in route else html.GREY
        shapes.append(
            f'<g opacity="{1 if actor in route else 0.55}">'
            f'<rect x="{x - 44}" y="{y - 17}" width="88" height="34" rx="10" '
            f'fill="rgba({colour},.16)" stroke="rgb({colour})" '
            f'stroke-width="{2 if actor in route else 0.5}"/>'
            f'<text x="{x}" y="{y + 5}" font-size="14" '
            f'text-anchor="middle" fill="currentColor">{actor_name(actor, say)}</text></g>'
        )
    return (
        f'<svg viewBox="0 0 380 130" role="img" aria-label="{hop(step, say)}" '
        f'style="display:block;width:100%;max-width:400px;margin:0 auto 6px">'
        f"{''.join(shapes)}</svg>"
    )


def _panes(step: Step, messages: list[Json], start: int, say: Speaker) -> str:
    """`messages` ends with the turn's own, which begin at `start`."""
    own = [i for i in range(start, len(messages)) if "tools" not in messages[i]]
    end = own[step.messages - 1] + 1 if step.messages else start
    if step.target == "model":  # Found tools are declared just before the request.
        end = next((index for index in own if index >= end), len(messages))
    new = end - 1 if step.adds_message else None
    rows = message_rows(messages[:end], max(0, start - _EARLIER_SHOWN), say, new)
    story = (
        _diagram(step, say)
        + html.div(
            f"<b>{html.prose(step.title)}</b> {html.quiet(hop(step, say))}", name="kimi-title"
        )
        + html.div(html.prose(step.explanation))
        + (html.pre(step.detail, _DETAIL_CHARS) if step.detail else "")
    )
    heading = html.code("messages") + " " + html.quiet(say("Open a row for its JSON"))
    listing = html.div(heading, "margin-bottom:4px") + html.div(html.div(rows), name="kimi-list")
    return html.div(html.div(story) + html.div(listing), name="kimi-panes")


def show_stepper(conversation: Conversation, turn: Turn, page: Page) -> None:
    say = labels.language(turn)
    if output.in_kernel():
        stepper = _Stepper(turn, _sent_before(conversation, turn), conversation.tools)
        page.add(stepper, page.here)
        _alive.append(stepper)
        if len(_alive) > _KEPT_ALIVE:
            _alive.popleft().close()
    lines = [f"{n}. {step.title} ({hop(step, say)})" for n, step in enumerate(steps_of(turn), 1)]
    saved = steps_fold(turn, card.source_pills(turn, say))
    output.show("\n".join([*lines, *labels.sources(turn, say)]), saved)


def _sent_before(conversation: Conversation, turn: Turn) -> list[Json]:
    """The messages ahead of the turn's own: as they were sent, if this kernel sent them."""
    if turn.sent and turn.opening:
        messages = turn.sent[0].messages()
        starts = [i for i, message in enumerate(messages) if message == turn.opening[0]]
        if starts:
            return messages[: starts[-1]]
    system, turns = conversation.system_prompt, conversation.turns
    if turn.system_digest == digest(""):
        system = ""
    elif turn.system_digest not in ("", digest(system)):
        say = labels.language(turn)
        system = say("[It was sent another system prompt than today's, and that one is not kept.]")
    return compose(system, turns[: turns.index(turn)], conversation.tools)


class _Stepper:
    def __init__(self, turn: Turn, before: list[Json], tools: Registry) -> None:
        self._turn, self._before, self._tools = turn, before, tools
        self._steps = steps_of(turn)
        say, self._stage = labels.language(turn), output.Stage()
        stage = self._stage
        layout = stage.layout(flex="1 1 100px", width="auto", min_width="100px", margin="2px 10px")
        self._slider = stage.make(
            stage.kinds.IntSlider, 1, min=1, max=len(self._steps), readout=False, layout=layout
        )
        self._position, self._panes = stage.html(name="kimi-position"), stage.html()
        self._slider.observe(self._paint, "value")
        self._paint()
        previous = stage.button(say("Previous"), lambda: self._move(-1))
        following = stage.button(say("Next"), lambda: self._move(1), primary=True)
        controls = stage.row([previous, following, self._slider, self._position])
        instead = html.quiet(say("Run this cell again for the buttons."))
        stage.show([controls, self._panes], "kimi-stepper", _CSS, instead)

    @property
    def id(self) -> str:
        return self._stage.id

    def refresh(self) -> bool:
        if self.id and (steps := steps_of(self._turn)) != self._steps:
            self._steps, self._slider.max = steps, len(steps)
            self._paint()
        return bool(self.id)

    def close(self) -> None:
        self._stage.close()

    def _move(self, by: int) -> None:
        self._slider.value += by  # The slider clamps it. A disabled button would drop the focus.

    def _paint(self, _: object = None) -> None:
        turn, say, number = self._turn, labels.language(self._turn), self._slider.value
        place = html.quiet(f"{number} / {len(self._steps)}")
        self._position.value = card.source_pills(turn, say) + place
        messages = [*self._before, *compose("", [turn], self._tools)]
        self._panes.value = _panes(self._steps[number - 1], messages, len(self._before), say)
