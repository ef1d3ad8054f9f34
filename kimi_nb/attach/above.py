"""The cells of a live notebook as attachments: one for each cell, and one for each plot."""

from base64 import b64decode
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..core.turn import Turn
from . import images
from .documents import output_text, with_output
from .parts import IMAGE_LIMIT_MB, TEXT_LIMIT, Attachment, admitted

PLOT_LIMIT = 20
_PLOTS = ("image/png", "image/jpeg")


def notebook_cells(page: list[Json], earlier: Sequence[Turn]) -> list[Attachment]:
    """Without any that is the same as when one of the `earlier` turns last attached it."""
    cells = [cell for cell in page if cell["source"].strip()]
    plots = [output for cell in cells for output in cell["outputs"] if _is_plot(output)]
    shown = {id(output) for output in plots[-PLOT_LIMIT:]}
    sent = {label: parts for turn in earlier for label, parts in turn.labelled}
    attachments = [attachment for cell in cells for attachment in _of_cell(cell, shown)]
    new = [each for each in attachments if sent.get(each.label) != list(map(admitted, each.parts))]
    size = sum(len(part.get("text", "")) for each in new for part in each.parts)
    if size > TEXT_LIMIT:
        raise KimiError(
            tr(
                "The cells above have {size:,} characters, past the limit of {limit:,}. "
                "Clear some outputs, or attach the last few cells.",
                size=size,
                limit=TEXT_LIMIT,
            )
        )
    is_trusted = all(cell["trusted"] for cell in page if cell["type"] == "code")
    return [replace(each, is_outside=not is_trusted) for each in new]


def _is_plot(output: Json) -> bool:
    return bool(_plot_kind(output.get("data", {})))


def _plot_kind(data: Json) -> str:
    limit = IMAGE_LIMIT_MB * 1_000_000 * 4 // 3
    return next((kind for kind in _PLOTS if 0 < len(data.get(kind, "")) <= limit), "")


def picture_in(data: Json, label: str) -> Attachment | None:
    """That of an output. It may be a photo, with its position. None if it has no sound one."""
    try:
        held = data[_plot_kind(data)]
        return images.from_bytes(label, b64decode(held) if isinstance(held, str) else held, label)
    except (KimiError, KeyError, ValueError):
        return None


def _of_cell(cell: Json, shown: set[int]) -> Iterator[Attachment]:
    """A cell is named by its id, which stays the same when it moves."""
    label = f"{cell['type']} cell {cell['id'][:8]}"
    texts: list[str] = []
    plots: list[Attachment] = []
    for output in cell["outputs"]:
        name = f"plot {len(plots) + 1} of {label}"
        if plot := id(output) in shown and picture_in(output["data"], name):
            plots.append(plot)
            texts.append("[A plot, attached as an image.]")
        else:
            texts.append(output_text(output))
    yield Attachment.text(label, with_output(cell["source"], texts))
    yield from plots
