"""A tool's return value as what the model reads and sees, taken only as far as the limit."""

import copy
import dataclasses
import inspect
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Set, ValuesView
from dataclasses import dataclass, field, replace
from operator import is_
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from ..attach import images
from ..attach.parts import Attachment
from ..core.arrays import describe_array
from ..core.libraries import is_frame, is_from
from ..core.messages import Json
from ..core.rounds import Source, Status
from ..core.secret_cells import hides_beside
from ..core.tables import describe_frame
from ..core.text import SECRET_REMOVED, shorten
from .search import Found

MAX_IMAGES = 8
_MAX_ROWS = 200
_MAX_CELLS = 2000
_MAX_DEPTH = 100
_TOO_MANY_IMAGES = f"[An image, left out: a result holds at most {MAX_IMAGES}.]"
_NO_PICTURES = (str, int, float, dict, list, tuple, type(None))
_LISTS = (list, tuple, Set, deque, ValuesView, Iterator)

Hidden = dict[Any, Any]  # What to leave out, in the form of pydantic's `exclude`.


@dataclass(frozen=True)
class Result:
    """What becomes of a call. Our own tools return one."""

    text: str
    status: Status = "done"
    is_cut: bool = False
    images: list[Json] = field(default_factory=list)
    traceback: str = ""
    found: list[str] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    worked: str = ""

    def within(self, limit: int) -> "Result":
        if self.is_cut or len(self.text) <= limit:
            return self
        return replace(self, text=shorten(self.text, limit), is_cut=True)


class Pictures:
    """The images of one result. They follow its text, which names each in its place."""

    def __init__(self) -> None:
        self.parts: list[Json] = []

    def add_value(self, value: Any) -> str:
        """Returns nothing if it is no picture."""
        if len(self.parts) >= MAX_IMAGES and images.figures_in(value):  # Drawing it is slow.
            return _TOO_MANY_IMAGES
        picture = images.from_value("image", value)
        return self.add(picture) if picture else ""

    def add(self, picture: Attachment) -> str:
        """Returns the words that stand for it."""
        names = " ".join(self._named(part) for part in picture.parts if "image_url" in part)
        return f"{names} ({picture.caveat})" if picture.caveat else names

    def _named(self, part: Json) -> str:
        if part not in self.parts:
            if len(self.parts) >= MAX_IMAGES:
                return _TOO_MANY_IMAGES
            self.parts.append(part)
        return f"[Image {self.parts.index(part) + 1}]"


def result_of(value: Any, limit: int) -> Result:
    if isinstance(value, Result):
        return value
    if isinstance(value, Found):
        return Result(str(value), found=[tool.name for tool in value])
    if isinstance(value, str):
        return Result(value)
    if is_frame(value) and not images.figures_in(value):
        return Result(describe_frame(value, _MAX_ROWS))
    reader = _Reader(limit)
    start, hidden = reader.read(value, ())
    if isinstance(start, str) and reader.pictures.parts:
        return Result(start, images=reader.pictures.parts)
    return reader.written(start, hidden)


async def collected(stream: AsyncIterator[Any], limit: int) -> Result:
    """What it yields, as a list."""
    reader = _Reader(limit)
    items: dict[Any, Any] = {}
    hidden: Hidden = {}
    try:
        async for item in stream:
            if not reader.add(len(items), item, items, hidden, ()):
                break
    finally:
        if inspect.isasyncgen(stream):
            await stream.aclose()
    return reader.written(list(items.values()), hidden)


class _Reader:
    """Copies the start of a value. Types stay, so that a model's own serialisers still apply."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._size = 0  # Never more than the characters that were read.
        self._has_stopped = False
        self.pictures = Pictures()

    def written(self, start: Any, hidden: Hidden) -> Result:
        try:
            text = to_json(start, exclude=hidden, fallback=_plain, inf_nan_mode="strings").decode()
        except PydanticSerializationError:  # Bytes that are not text, for one.
            text = repr(start)
        if self._has_stopped:
            text = text[: self._limit]
            text += f"\n[Shortened: the first {len(text):,} characters. There are more.]"
        return Result(text, is_cut=self._has_stopped, images=self.pictures.parts)

    def read(self, value: Any, within: tuple[int, ...]) -> tuple[Any, Hidden]:
        if not isinstance(value, _NO_PICTURES):
            value = self.pictures.add_value(value) or value
        if isinstance(value, str | bytes | bytearray):
            return self._text(value), {}
        self._size += 1
        if value is None or isinstance(value, int | float):
            return value, {}
        if id(value) in within or len(within) > _MAX_DEPTH:
            return "[It holds itself, or is nested too deeply.]", {}
        within = (*within, id(value))
        if isinstance(value, AsyncIterator) or inspect.isawaitable(value):
            raise TypeError("its result holds something that was not awaited")
        if isinstance(value, Mapping):
            items, hidden = self._items(value.items(), within)
            return value if type(value) is dict and _same(value.values(), items) else items, hidden
        if isinstance(value, BaseModel) or _is_dataclass(value):
            return self._record(value, within)
        if isinstance(value, _LISTS):
            items, hidden = self._items(enumerate(value), within)
            is_kept = isinstance(value, list | tuple | set | frozenset) and _same(value, items)
            is_kept = is_kept and not (hidden and isinstance(value, Set))
            return value if is_kept else list(items.values()), hidden
        if is_frame(value) or hasattr(value, "dtype") or type(value).__name__ == "NaTType":
            return self.read(_plain(value), within)
        return value, {}

    def _text(self, text: Any) -> Any:
        self._size += len(text) + 1
        if len(text) <= self._limit:
            return text
        self._has_stopped = True
        if isinstance(text, str):
            return text[: self._limit]
        return bytes(text[: self._limit * 4]).decode(errors="backslashreplace")

    def _items(
        self, pairs: Iterable[tuple[Any, Any]], within: tuple[int, ...]
    ) -> tuple[dict[Any, Any], Hidden]:
        items: dict[Any, Any] = {}
        hidden: Hidden = {}
        for key, item in pairs:
            if not self.add(key, item, items, hidden, within):
                break
        return items, hidden

    def add(
        self, key: Any, item: Any, items: dict[Any, Any], hidden: Hidden, within: tuple[int, ...]
    ) -> bool:
        """False if there is no room for it."""
        if self._size > self._limit:
            self._has_stopped = True
            return False
        self._size += len(key) if isinstance(key, str) else 1
        if isinstance(key, str) and isinstance(item, list | tuple) and hides_beside(key, item):
            item = SECRET_REMOVED  # The door would find only the first.
        items[key], inner = self.read(item, within)
        if inner:
            hidden[key] = inner
        return True

    def _record(self, record: Any, within: tuple[int, ...]) -> tuple[Any, Hidden]:
        shown, hidden = _fields(record)
        changes = {}
        for name in shown:
            value = getattr(record, name, None)
            start, inner = self.read(value, within)
            if inner:
                hidden[name] = inner
            if start is not value:
                changes[name] = start
        if changes and isinstance(record, BaseModel):
            return record.model_copy(update=changes), hidden
        twin = copy.copy(record) if changes else record
        for name, start in changes.items():
            object.__setattr__(twin, name, start)  # It may be frozen.
        return twin, hidden


def _is_dataclass(value: Any) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def _same(values: Any, items: dict[Any, Any]) -> bool:
    return len(values) == len(items) and all(map(is_, values, items.values()))


def _fields(record: Any) -> tuple[list[str], Hidden]:
    """The fields to read, and those marked `repr=False`."""
    described = getattr(type(record), "__pydantic_fields__", None)
    if described is None:
        described = {field.name: field for field in dataclasses.fields(record)}
    computed = getattr(type(record), "__pydantic_computed_fields__", {})
    hidden = {name: True for name, field in (described | computed).items() if not field.repr}
    shown = [name for name, field in described.items() if not getattr(field, "exclude", False)]
    extra = getattr(record, "__pydantic_extra__", None) or {}
    return [name for name in [*shown, *extra] if name not in hidden], hidden


def _plain(value: Any) -> Any:
    if is_frame(value):
        return describe_frame(value, _MAX_ROWS)
    if hasattr(value, "tolist") and isinstance(getattr(value, "size", None), int):
        if value.size > _MAX_CELLS:
            return describe_array(value.to_numpy() if hasattr(value, "to_numpy") else value)
        return _listed(value)
    text, name = str(value), type(value).__name__
    return f"<a {name}, which has no text or JSON form>" if text == object.__repr__(value) else text


def _listed(array: Any) -> Any:
    """`tolist` alone would give dates and durations as bare numbers."""
    if not is_from(array, "numpy", "ndarray", "generic"):
        return array.tolist()
    if array.dtype.names:
        return [
            _listed(array[key]) for key in (range(len(array)) if array.ndim else array.dtype.names)
        ]
    if array.dtype.kind in "Mm":
        return list(map(_listed, array)) if array.ndim else str(array)
    return array.tolist()
