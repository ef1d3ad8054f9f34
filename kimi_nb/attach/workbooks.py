"""An Excel workbook as text: every sheet, whole if there is room."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import ParseError

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.tables import MAX_CELL_CHARS
from ..core.text import plural, shorten
from ..system.collector import collector_paused
from . import office
from .grids import sampled_grid, whole_grid
from .parts import TEXT_LIMIT, Attachment
from .rows import letters
from .xlsx import MAX_CELLS, Sheet, TooManyCells, Workbook

UNPACKED_LIMIT_MB = 100
_LISTED = 500  # Of a sheet's merged ranges, hidden rows or comments.
_KEY = (
    "Each sheet is given as CSV, under its column letters and after its row numbers; blank rows "
    "are left out. Values are as Excel shows them, so code that reads the file gets them "
    "unformatted and unrounded."
)


@collector_paused()  # Cells make no cycles, and looking for some would take half of the time.
def from_file(label: str, path: Path) -> Attachment:
    sheets, from_1904 = _read(path)
    dates = " Its dates count from 1904." if from_1904 else ""
    opening = f"Excel workbook of {plural(len(sheets), 'sheet')}.{dates} {_KEY}"
    heads = ["\n".join(_head(n, sheet)) for n, sheet in enumerate(sheets, 1)]
    room = TEXT_LIMIT - len(opening) - sum(len(head) + 3 for head in heads)
    grids, sampled = _grids(sheets, room)
    texts = (f"{head}\n{grid}" if grid else head for head, grid in zip(heads, grids, strict=True))
    uncalculated = sum(sheet.uncalculated for sheet in sheets)
    hidden = sum(sheet.is_hidden for sheet in sheets)
    notes = {
        tr("{count:,} sheet{count:s} profiled and sampled", count=sampled): sampled,
        tr("with {count:,} hidden sheet{count:s}", count=hidden): hidden,
        tr("{count:,} formula{count:s} without a saved result", count=uncalculated): uncalculated,
        tr("without charts, pictures and text boxes"): any(
            sheet.has_drawings or sheet.kind == "chartsheet" for sheet in sheets
        ),
    }
    attachment = Attachment.text(label, "\n\n".join([opening, *texts]))
    return attachment.noting(*(note for note, applies in notes.items() if applies))


def _read(path: Path) -> tuple[list[Sheet], bool]:
    data = office.read_archive(path, UNPACKED_LIMIT_MB)
    try:
        workbook = Workbook(data)
    except (ParseError, ValueError, LookupError):
        raise office.damaged(path) from None
    sheets: list[Sheet] = []
    try:
        for sheet in workbook.sheets():
            sheets.append(sheet)
    except (ParseError, ValueError, LookupError, OverflowError):
        raise KimiError(
            tr(
                "Sheet {number} of {path} is damaged or missing. "
                "Open the file in Excel, which may mend it, and save it again.",
                number=len(sheets) + 1,
                path=path,
            )
        ) from None
    except TooManyCells:
        raise KimiError(
            tr(
                "The values in {path} are spread over more than {limit:,} cells. "
                "Save a part of it as a new file.",
                path=path,
                limit=MAX_CELLS,
            )
        ) from None
    return sheets, workbook.from_1904


def _grids(sheets: list[Sheet], room: int) -> tuple[list[str], int]:
    """The text of each sheet's cells, and how many had to be sampled: the longest ones."""
    sizes = [sum(len(cells) for _, cells in sheet.rows) for sheet in sheets]
    grids, whole, left = [""] * len(sheets), list[int](), room
    waiting = sorted((n for n, size in enumerate(sizes) if size), key=sizes.__getitem__)
    sampled = 0
    for n in waiting:
        if grid := whole_grid(sheets[n].rows, left):
            whole.append(n)
        else:
            grid, sampled = sampled_grid(sheets[n].rows, is_of_sheet=True), sampled + 1
        grids[n], left = grid, left - len(grid)
    for n in sorted(whole, key=lambda n: -len(grids[n])):  # The samples need room too.
        if left < 0 and len(grid := sampled_grid(sheets[n].rows, is_of_sheet=True)) < len(grids[n]):
            grids[n], left, sampled = grid, left + len(grids[n]) - len(grid), sampled + 1
    return grids, sampled


def _head(number: int, sheet: Sheet) -> Iterator[str]:
    yield f'## Sheet {number}: "{sheet.name}"{" (hidden)" * sheet.is_hidden}'
    if sheet.kind != "worksheet":
        yield f"A {sheet.kind}, which is left out."
    elif not sheet.rows:
        yield "No cell has a value."
    if sheet.has_drawings:
        yield "Its charts, pictures and text boxes are left out."
    if sheet.uncalculated:
        yield f"The file holds no sure result for {plural(sheet.uncalculated, 'formula')}."
    formats = {
        form: f"{form.code} in {', '.join(_runs(sorted(columns), letters))}"
        for form, columns in sheet.formats.items()
        if form.code.lower() not in ("general", "@")
    }
    comments = [
        f"{at} {shorten(text, 5 * MAX_CELL_CHARS)!r}" for at, text in sheet.comments.items()
    ]
    lists = {
        "Merged, with the value in the first cell": sheet.merged,
        "Hidden or filtered rows, included": _runs(sheet.hidden_rows, str),
        "Hidden columns, included": sheet.hidden_columns,
        "Number formats": [text for form, text in formats.items() if form.is_known],
        "Formats not applied, so values are plain": [
            text for form, text in formats.items() if not form.is_known
        ],
        "Comments": comments,
    }
    for title, items in lists.items():
        if items:
            more = f" | and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
            yield f"{title}: {' | '.join(items[:_LISTED])}{more}"


def _runs(numbers: Sequence[int], name: Callable[[int], str]) -> list[str]:
    """1, 2, 3 and 7 are 1:3 and 7."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return [":".join(map(name, dict.fromkeys([run[0], run[-1]]))) for run in runs]
