"""`%kimi history`, `tools` and `usage`."""

import json
from collections.abc import Sequence

from ..api.conversation import Conversation
from ..core.messages import Json
from ..core.request import compose
from ..core.text import brief, language_of, plural
from ..core.turn import Turn, Usage
from ..render import html, labels
from ..render.messages import message_rows, messages_text
from ..service import models
from ..tools.registry import Registry
from ..tools.tool import Tool
from . import output

_ROWS_SHOWN = 200
_SEGMENTS = {
    "cached": html.GREEN,
    "other input": html.BLUE,
    "reasoning": html.VIOLET,
    "other output": html.AMBER,
}


def show_history(conversation: Conversation) -> None:
    turns = conversation.turns
    messages = compose(conversation.system_prompt, turns, conversation.tools)
    if not messages:
        output.show("The conversation is empty.")
        return
    first = max(0, len(messages) - _ROWS_SHOWN)
    title = f"{plural(len(messages), 'message')}."
    if any(turn.simulated for turn in turns):
        title += " Holds simulated turns."
    if any(turn.replayed for turn in turns):
        title += " Holds replayed turns."
    if first:
        title += " %kimi history --json shows them all."
    if turns and turns[-1].pending:
        title += " The last calls have no result yet."
    rows = html.div(message_rows(messages, first, language_of("")), "max-height:36em;overflow:auto")
    output.show(
        f"{title}\n{messages_text(messages, first)}", html.div(html.quiet(title) + rows, html.CARD)
    )


def _tokens(declaration: Json) -> int:
    return models.estimate_tokens(
        json.dumps(declaration, ensure_ascii=False, separators=(",", ":"))
    )


def _traits(tool: Tool) -> list[str]:
    traits = {"parallel": tool.parallel, "confirm": tool.needs_approval, "deferred": tool.deferred}
    return [name for name, has in traits.items() if has]


def show_tools(tools: Registry) -> None:
    if not tools:
        output.show("No tool is registered. Put @kimi_nb.tool above a function.")
        return
    sent = sum(map(_tokens, tools.offered()))
    title = f"{plural(len(tools), 'tool')}; about {sent:,} tokens in each request."
    lines, folds = [title], []
    for tool in tools.values():
        cost = f"≈ {_tokens(tool.declaration):,} tokens"
        lines.append(" · ".join([tool.name, cost, *_traits(tool), brief(tool.description)]))
        if not output.in_kernel():
            lines.append(f"  {json.dumps(tool.parameters, ensure_ascii=False)}")
        summary = [html.code(tool.name), *map(html.pill, _traits(tool)), html.quiet(cost)]
        folds.append(html.fold(" ".join(summary), html.pre(html.pretty(tool.declaration))))
    listing = html.div("".join(folds), "max-height:36em;overflow:auto")
    output.show("\n".join(lines), html.div(html.quiet(title) + listing, html.CARD))


def _bar(usage: Usage, largest: int) -> str:
    sizes = (
        usage.cached,
        usage.input - usage.cached,
        usage.reasoning,
        usage.output - usage.reasoning,
    )
    return html.div(
        "".join(
            f'<span style="display:inline-block;height:10px;width:{round(size / largest * 140)}px;'
            f'background-color:rgba({colour},.75)"></span>'
            for size, colour in zip(sizes, _SEGMENTS.values(), strict=True)
        ),
        "text-align:left",
    )


def _cost(turns: Sequence[Turn]) -> str:
    costs = [models.cost(t.model, t.billed, t.settings) for t in turns if t.billed != Usage()]
    if not costs:
        return "–"
    known = labels.dollars(sum(filter(None, costs)))
    if None not in costs:
        return known
    return f"{known} + ?" if any(costs) else "?"


def _figures(turns: Sequence[Turn]) -> list[str]:
    usage = sum((turn.usage for turn in turns), Usage())
    counts = [f"{count:,}" for count in (usage.input, usage.cached, usage.output, usage.reasoning)]
    return [*counts[:2], labels.hit_rate(usage), *counts[2:], _cost(turns)]


def show_usage(conversation: Conversation) -> None:
    turns = [turn for turn in conversation.asked if turn.usages]
    unknown = sum(
        bool(turn.sent and turn.rounds and not turn.usages) for turn in conversation.asked
    )
    left_out = f"The service gave no usage for {plural(unknown, 'turn')}." if unknown else ""
    if not turns:
        output.show(left_out or "No tokens have been used in this kernel.")
        return
    below = [turn for cell in conversation.history.cells_below() for turn in cell.turns]
    kept, shown = {*conversation.turns, *below}, turns[-_ROWS_SHOWN:]
    rows = [["turn", "input", "cached", "hit rate", "output", "reasoning", "cost"]]
    for turn in shown:
        marks = labels.sources(turn, language_of(""))
        if turn not in kept:
            marks.append("not kept")
        rows.append(
            [f"{turn.number} {'(' + ', '.join(marks) + ')' if marks else ''}", *_figures([turn])]
        )
    rows.insert(1, [f"all {len(turns):,}", *_figures(turns)])
    note = f"Cost is an estimate, at prices of {models.PRICES_DATED} or KimiMagics.prices."
    last = next((turn for turn in reversed(conversation.turns) if turn.usages), None)
    if last and (share := models.context_share(last.model, last.usages[-1])):
        note = f"{labels.percent(share)} of the context is in use. {note}"
    note = f"{left_out} {note}".strip()
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    largest = max(turn.usage.input + turn.usage.output for turn in shown) or 1
    bars = ["", "", *(_bar(turn.usage, largest) for turn in shown)]
    table = html.table([[*map(html.prose, row), bar] for row, bar in zip(rows, bars, strict=True)])
    legend = " ".join(html.pill(name, colour) for name, colour in _SEGMENTS.items())
    body = table + html.div(legend) + html.quiet(note)
    output.show("\n".join([*lines, note]), html.div(body, html.CARD))
