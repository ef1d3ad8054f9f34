"""What a sheet and a CSV file have in common: numbered rows of cells."""

from collections.abc import Sequence

from .number_formats import NumberFormat

Cell = str | tuple[float, NumberFormat]  # Formatting is slow, so it waits until a cell is shown.
Row = tuple[int, Sequence[Cell]]


def shown(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell[1](cell[0])


def letters(column: int) -> str:
    """A for column 0, and AA for 26."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
