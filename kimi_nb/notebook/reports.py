"""`%kimi history`, `tools` and `usage`."""

import json
from collections.abc import Sequence

from ..api.conversation import Conversation
from ..catalogue import chosen_speaker, later, tr
from ..core.messages import Json
from ..core.request import compose
from ..core.text import brief, padded, sentences, width_of
from ..core.turn import Turn, Usage
from ..render import html, labels
from ..render.messages import message_rows, messages_text
from ..service import models
from ..tools.registry import Registry
from ..tools.tool import Tool
from . import output

_ROWS_SHOWN = 200
_COLUMNS = (
    later("turn"),
    later("input"),
    later("cached"),
    later("hit rate"),
    later("output"),
    later("reasoning"),
    later("cost"),
)
_SEGMENTS = {
    later("cached"): html.GREEN,
    later("other input"): html.BLUE,
    later("reasoning"): html.VIOLET,
    later("other output"): html.AMBER,
}


def show_history(conversation: Conversation) -> None:
    turns = conversation.turns
    messages = compose(conversation.system_prompt, turns, conversation.tools)
    if not messages:
        output.show(tr("The conversation is empty."))
        return
    first = max(0, len(messages) - _ROWS_SHOWN)
    said = [tr("{count:,} message{count:s}.", count=len(messages))]
    if any(turn.simulated for turn in turns):
        said.append(tr("Holds simulated turns."))
    if any(turn.replayed for turn in turns):
        said.append(tr("Holds replayed turns."))
    if first:
        said.append(tr("%kimi history --json shows them all."))
    if turns and turns[-1].pending:
        said.append(tr("The last calls have no result yet."))
    title, say = sentences(*said), chosen_speaker()
    rows = html.div(message_rows(messages, first, say), "max-height:36em;overflow:auto")
    output.show(
        f"{title}\n{messages_text(messages, first, say)}",
        html.div(html.quiet(title) + rows, html.CARD),
    )


def _tokens(declaration: Json) -> int:
    return models.estimate_tokens(
        json.dumps(declaration, ensure_ascii=False, separators=(",", ":"))
    )


def _traits(tool: Tool) -> list[str]:
    traits = {
        tr("parallel"): tool.parallel,
        tr("confirm"): tool.needs_approval,
        tr("deferred"): tool.deferred,
    }
    return [name for name, has in traits.items() if has]


def show_tools(tools: Registry) -> None:
    if not tools:
        output.show(tr("No tool is registered. Put @kimi_nb.tool above a function."))
        return
    sent = sum(map(_tokens, tools.offered()))
    title = tr(
        "{count:,} tool{count:s}; about {tokens:,} tokens in each request.",
        count=len(tools),
        tokens=sent,
    )
    lines, folds = [title], []
    for tool in tools.values():
        cost = tr("≈ {count:,} tokens", count=_tokens(tool.declaration))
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
    left_out = (
        tr("The service gave no usage for {count:,} turn{count:s}.", count=unknown)
        if unknown
        else ""
    )
    if not turns:
        output.show(left_out or tr("No tokens have been used in this kernel."))
        return
    below = [turn for cell in conversation.history.cells_below() for turn in cell.turns]
    kept, shown = {*conversation.turns, *below}, turns[-_ROWS_SHOWN:]
    compacted = conversation.history.compacted()
    rows = [list(map(tr, _COLUMNS))]
    for turn in shown:
        marks = labels.sources(turn, chosen_speaker())
        if turn.summarises:
            marks.append(tr("summary"))
        if turn not in kept:
            marks.append(tr("compacted") if turn in compacted else tr("not kept"))
        rows.append(
            [f"{turn.number} {'(' + ', '.join(marks) + ')' if marks else ''}", *_figures([turn])]
        )
    rows.insert(1, [tr("all {count:,}", count=len(turns)), *_figures(turns)])
    note = tr(
        "Cost is an estimate, at prices of {date} or KimiMagics.prices.",
        date=tr(models.PRICES_DATED),
    )
    last = next((turn for turn in reversed(conversation.turns) if turn.usages), None)
    if last and (share := labels.context_share(last)):
        note = sentences(tr("{share} of the context is in use.", share=labels.percent(share)), note)
    if web := labels.web_counts(sum((turn.usage for turn in turns), Usage()), chosen_speaker()):
        note = sentences(note, tr("It leaves out web fees ({web}).", web=", ".join(web)))
    note = sentences(left_out, note)
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(padded, row, widths)).rstrip() for row in rows]
    largest = max(turn.usage.input + turn.usage.output for turn in shown) or 1
    bars = ["", "", *(_bar(turn.usage, largest) for turn in shown)]
    table = html.table([[*map(html.prose, row), bar] for row, bar in zip(rows, bars, strict=True)])
    legend = " ".join(html.pill(tr(name), colour) for name, colour in _SEGMENTS.items())
    body = table + html.div(legend) + html.quiet(note)
    output.show("\n".join([*lines, note]), html.div(body, html.CARD))
