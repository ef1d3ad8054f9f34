"""Numbered rows as text: all of them, or a sample and a profile of each column."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from ..core.secret_cells import is_hidden, is_secret_pair, named_secrets
from ..core.secret_names import (
    looks_made_up,
    looks_typed,
    secret_names,
)
from ..core.tables import MAX_CELL_CHARS, MAX_COLUMNS, csv_line
from ..core.text import SECRET_REMOVED, brief, plural, shorten
from .headers import LOOKED_AT, footer_length, header_place, rival_header
from .profiles import profile_lines
from .rows import Row, letters, shown
from .tallies import Tally

_ENDS = 10  # Rows shown from each end.
_BETWEEN = 20
_STEP = 37  # Those are picked from every so many rows: a prime, to miss a table's own period.
_BATCH = 400  # Few enough to stay in the processor's cache.
_ESTIMATED_FROM = 2000  # Rows.


def whole_grid(rows: Sequence[Row], limit: int) -> str:
    """Empty if it is past `limit` characters."""
    if (
        len(rows) > _ESTIMATED_FROM
        and sum(map(len, _lines(rows[_STEP::_STEP], None, limit))) * _STEP > limit * 1.3
    ):
        return ""  # Far too long to be worth formatting.
    place = header_place(rows)
    lines, size = [], 0
    for line in _lines(rows, place, limit):
        lines.append(line)
        if (size := size + len(line)) > limit:
            return ""
    return "".join(lines).rstrip("\n")


def _lines(rows: Sequence[Row], place: int | None, cell_chars: int) -> Iterator[str]:
    columns: Sequence[int] = range(max(len(cells) for _, cells in rows))
    if is_sparse := len(columns) > MAX_COLUMNS:  # One stray value can be 16,000 columns out.
        columns = sorted({n for _, cells in rows for n, cell in enumerate(cells) if cell})
    yield csv_line(["row", *map(letters, columns)])
    for number, texts in _without_secrets(rows, place):
        if max(map(len, texts)) > cell_chars:
            texts = [shorten(text, cell_chars) for text in texts]
        if is_sparse:
            texts = [texts[n] for n in columns if n < len(texts)]
        yield csv_line([number, *texts])


def _without_secrets(rows: Sequence[Row], place: int | None) -> Iterator[tuple[int, list[str]]]:
    """`place` is that of the header. A summary above it may have one of its own."""
    upper = header_place(rows[:place]) if place else None
    guarded: dict[int, str] = {}
    doubtful: set[int] = set()  # Columns whose title may be the name of one value instead.
    for at, (number, cells) in enumerate(rows):
        texts = list(map(shown, cells))
        filled = [n for n, text in enumerate(texts) if text]
        hidden = set(named_secrets(texts))
        if at == place:  # A title such as "address1" may follow "password".
            hidden = {n for n in hidden if n == filled[1] or looks_made_up(texts[n])}
        else:
            if len(filled) == 2 and is_secret_pair(*(texts[n] for n in filled)):
                hidden.add(filled[1])
            for n in guarded.keys() & filled:
                if is_hidden(guarded[n], texts[n]) and (n not in doubtful or looks_typed(texts[n])):
                    hidden.add(n)
        if at in (upper, place):
            guarded = {n: texts[n] for n in filled if n not in hidden and secret_names(texts[n])}
            doubtful = set(filled[:1]) if hidden.intersection(filled[1:2]) else set()
        yield number, [SECRET_REMOVED if n in hidden else text for n, text in enumerate(texts)]


def sampled_grid(source: Iterable[Row], is_of_sheet: bool) -> str:
    """In one pass over rows that are not blank, of which there is at least one."""
    rows = iter(source)
    first = list(islice(rows, LOOKED_AT))
    place = header_place(first)
    header, start = (None, 0) if place is None else (first[place], place + 1)
    top = [texts for _, texts in _without_secrets(first, place)]
    titles = [] if place is None else [text.strip() for text in top[place]]
    body = _Body()
    rows, last = chain(first[start:], rows), list[Row]()
    while batch := list(islice(rows, _BATCH)):
        batch = last + batch
        body.add(batch[:-_ENDS])
        last = batch[-_ENDS:]  # Held back, since they may not be part of the table.
    end = len(last) - footer_length(last, first[start:-_ENDS])
    body.add(last[:end])

    spread = body.kept[:: len(body.kept) // _BETWEEN + 1]
    sample = sorted(dict([*first[: start + _ENDS], *spread, *last]).items())
    sample = [(number, cells[:MAX_COLUMNS]) for number, cells in sample]
    width = max([len(titles), *body.widths])
    titles += [""] * (width - len(titles))
    body.tallies += [Tally() for _ in range(min(width, MAX_COLUMNS) - len(body.tallies))]
    labels = [f"{letters(n)} {brief(title)}".strip() for n, title in enumerate(titles)]
    profiles = [
        tally.profile(title, label, body.count, is_of_sheet)
        for tally, title, label in zip(body.tallies, titles, labels, strict=False)
    ]
    for _, cells in [*first[start:], *sample[start:]]:
        for n in named_secrets(list(map(shown, cells[:MAX_COLUMNS]))):
            profiles[n].is_withheld = True
    return "\n".join(
        [
            f"Too long to send whole: {plural(body.count, 'row')} × {plural(width, 'column')}.",
            *_layout(header, first, start, body, last[end:]),
            *([] if is_of_sheet else _raggedness(body)),
            *profile_lines(profiles, body.count, labels[MAX_COLUMNS:]),
            "",
            "A sample: the first and last rows, and some at even steps between them.",
            *[f"Shortened to the first {MAX_COLUMNS} columns."] * (width > MAX_COLUMNS),
            "".join(_lines(sample, place, MAX_CELL_CHARS)).rstrip("\n"),
        ]
    )


class _Body:
    """The rows between the header and the footer."""

    def __init__(self) -> None:
        self.count = self.first = self.last = 0
        self.tallies: list[Tally] = []
        self.kept: list[Row] = []
        self.widths: Counter[int] = Counter()
        self.first_of_width: dict[int, int] = {}

    def add(self, rows: list[Row]) -> None:
        if not rows:
            return
        numbers, table = zip(*rows, strict=True)
        self.kept += rows[-self.count % _STEP :: _STEP]
        self.count += len(rows)
        self.first, self.last = self.first or numbers[0], numbers[-1]
        widths = list(map(len, table))
        self.widths.update(widths)
        for width in self.widths.keys() - self.first_of_width.keys():
            self.first_of_width[width] = numbers[widths.index(width)]
        for n, cells in enumerate(islice(zip_longest(*table, fillvalue=""), MAX_COLUMNS)):
            if n == len(self.tallies):
                self.tallies.append(Tally())
            self.tallies[n].add(cells)


def _layout(
    header: Row | None, first: list[Row], start: int, body: _Body, footer: list[Row]
) -> Iterator[str]:
    if header:
        above = " The rows above it are in the sample." if start > 1 else ""
        yield f"Row {header[0]} was taken for the header.{above}"
    else:
        yield "No row looks like a header, so the first is counted as data."
    if rival := rival_header(first, start):
        yield f"Row {rival} follows a blank row, and may be the header instead."
    if body.count:
        blank = body.last - body.first + 1 - body.count
        without = f", without {plural(blank, 'blank row')}" if blank else ""
        yield f"The figures are of rows {body.first} to {body.last}{without}."
    if footer:
        yield f"From row {footer[0][0]} on, rows were taken for totals or notes, and not counted."


def _raggedness(body: _Body) -> Iterator[str]:
    if len(body.widths) > 1:
        groups = (
            f"{plural(count, 'row')} of {width} (first row {body.first_of_width[width]})"
            for width, count in body.widths.most_common(_ENDS)
        )
        more = ", and others" * (len(body.widths) > _ENDS)
        yield (
            f"Rows differ in their number of fields: {', '.join(groups)}{more}. "
            "Fields are counted from the left, so some may be in the wrong column."
        )
