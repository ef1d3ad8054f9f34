"""A repr of bounded length, at a cost that does not grow with the value.

reprlib and pprint sort or reflow what they show, and reprlib cuts text in the middle, which could
leave half a key. A class with a `__repr__` of its own is never looked into: it may hide a secret.
"""

import re
import sys
from array import array
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from decimal import Decimal
from itertools import islice
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel

from ..core.arrays import array_repr
from ..core.libraries import is_frame, is_from
from ..core.secret_cells import hides_beside
from ..core.secret_names import holds_only_secrets, is_placeholder, secret_names
from ..core.tables import describe_frame, whole_frame
from ..core.text import SECRET_REMOVED, plural, shorten
from .frames import wrapped_frame
from .parts import EXCERPT_LIMIT

_MAX_DEPTH = 200
_MIN_TEXT = 100
_NESTED_ROWS = 10
_NAMED_TUPLE_REPR = namedtuple("_", []).__repr__.__code__
_DICT_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_CUT_BY_LIBRARY = re.compile(r"\.\.|…")
_FRACTION = re.compile(r"\d+\.\d+")


def bounded_repr(value: Any, name: str = "") -> str:
    """The whole repr if it fits. Else the longest parts give way, so short ones are not lost."""
    leaves: dict[int, tuple[Any, str]] = {}
    most = EXCERPT_LIMIT
    while True:
        writer = _Writer(most, leaves)
        try:
            writer.write(value, name if holds_only_secrets(name) else "")
        except _Full:
            if most > 1:
                most = most * 2 // 3
                continue
            return f"{''.join(writer.pieces)}\n[Shortened: the rest is left out.]"
        return "".join(writer.pieces)


class _Full(Exception):
    pass


@dataclass
class _Container:
    opening: str
    items: Iterable[Any]
    closing: str
    length: int


@dataclass
class _Entry:
    key: Any
    value: Any


@dataclass
class _Field:
    name: str | None
    value: Any


class _Writer:
    """One try, with at most `most` items of each container and characters of each text."""

    def __init__(self, most: int, leaves: dict[int, tuple[Any, str]]) -> None:
        self.pieces: list[str] = []
        self._most, self._leaves = most, leaves
        self._room = EXCERPT_LIMIT
        self._open: list[int] = []

    def write(self, value: Any, within: object = "") -> None:
        """`within` is the name of a secret that holds the value."""
        if type(value) is _Entry:
            self.write(value.key)
            self._add(": ")
            self._write_named(value.key, value.value, within)
        elif type(value) is _Field:
            self._add(f"{value.name}=" if value.name else "")
            self._write_named(value.name, value.value, within)
        elif container := _container(value):
            self._write_container(container, id(value), within)
        elif within and hides_beside(within, value):
            self._add(repr(SECRET_REMOVED))
        else:
            self._add(self._leaf(value))

    def _write_named(self, name: object, value: Any, within: object) -> None:
        # By itself, a phrase or a placeholder is mostly no secret. The door judges those.
        is_plain = isinstance(value, str) and (" " in value or is_placeholder(value))
        is_name = isinstance(name, str | tuple) and not is_plain and secret_names(name)
        self.write(value, name if is_name and not holds_only_secrets(within) else within)

    def _write_container(self, container: _Container, identity: int, within: object) -> None:
        self._add(container.opening)
        if identity in self._open:
            self._add("...")
        else:
            shown = self._most if len(self._open) < _MAX_DEPTH else 0
            self._open.append(identity)
            for index, item in enumerate(islice(container.items, shown)):
                self._add(", " if index else "")
                self.write(item, within)
            self._open.pop()
            if container.length > shown:
                self._add(f" [Shortened: {plural(container.length - shown, 'more item')}.]")
        self._add(container.closing)

    def _leaf(self, value: Any) -> str:
        limit = max(self._most, _MIN_TEXT)
        stock = _repr_method(value)
        if stock is str.__repr__:
            return repr(shorten(value, limit))
        if stock in (bytes.__repr__, bytearray.__repr__) and len(value) > limit:
            return shorten(repr(value[:limit]), limit, len(value))
        if id(value) not in self._leaves:  # A slow repr runs once. Holding the value holds its id.
            self._leaves[id(value)] = value, _own_repr(value)
        return shorten(self._leaves[id(value)][1], limit)

    def _add(self, text: str) -> None:
        self._room -= len(text)
        if self._room < 0:
            raise _Full
        self.pieces.append(text)


def _repr_method(value: Any) -> object:
    return type(value).__repr__


def _own_repr(value: Any) -> str:
    try:
        if type(value) is int:  # repr refuses one of over 4,300 digits.
            fits = value.bit_length() < EXCERPT_LIMIT * 4
            return str(Decimal(value)) if fits else f"[Shortened: {value.bit_length():,} bits.]"
        if is_from(value, "numpy", "ndarray"):
            return array_repr(value, EXCERPT_LIMIT)
        if wrapped := wrapped_frame(value):
            return f"{wrapped[0]}\n{_frame_repr(wrapped[1])}"
        if _is_index_of_secrets(value):
            return _frame_repr(value.to_frame(index=False))
        if is_from(value, "numpy", "void") and secret_names(
            value.dtype.names
        ):  # One row of a record array.
            return array_repr(sys.modules["numpy"].asarray(value), EXCERPT_LIMIT)
        return _frame_repr(value) if is_frame(value) else repr(value)
    except Exception as error:
        return f"<its repr raised {type(error).__name__}>"


def _frame_repr(frame: Any) -> str:
    """Its own repr, unless that drops rows, columns or digits, or shows a secret."""
    own, whole = repr(frame), whole_frame(frame, EXCERPT_LIMIT // 2)
    if whole is None:
        return describe_frame(frame, _NESTED_ROWS)
    exact = all(number in own for number in _FRACTION.findall(whole))
    is_sound = exact and SECRET_REMOVED not in whole and not _CUT_BY_LIBRARY.search(own)
    return own if is_sound else whole


def _is_index_of_secrets(value: Any) -> bool:
    return is_from(value, "pandas", "Index") and bool(secret_names(tuple(value.names)))


def _container(value: Any) -> _Container | None:
    """The parts of a value whose repr is a standard one, which can be written piece by piece."""
    try:
        return _sequence(value) or _mapping(value) or _record(value)
    except Exception:  # Such as a field that was never set. Its repr will say so.
        return None


def _sequence(value: Any) -> _Container | None:
    stock, name = _repr_method(value), type(value).__name__
    items = value
    if stock is list.__repr__:
        opening, closing = "[", "]"
    elif stock is tuple.__repr__:
        opening, closing = "(", ",)" if len(value) == 1 else ")"
    elif stock in (set.__repr__, frozenset.__repr__) and value:
        opening, closing = ("{", "}") if type(value) is set else (f"{name}({{", "})")
        if len(value) <= EXCERPT_LIMIT:
            with suppress(Exception):  # Unsorted, the order would differ in each kernel.
                items = sorted(value)
    elif stock is deque.__repr__ or type(value) in _DICT_VIEWS or _is_cut_by_pandas(value):
        opening, closing = f"{name}([", "])"
    elif stock is array.__repr__ and value:
        opening, closing = f"{name}({value.typecode!r}, [", "])"
    else:
        return None
    return _Container(opening, items, closing, len(value))


def _is_cut_by_pandas(value: Any) -> bool:
    is_column = is_from(value, "pandas", "Index") or is_from(
        value, "pandas.api.extensions", "ExtensionArray"
    )
    return is_column and not _is_index_of_secrets(value) and "..." in repr(value)


def _mapping(value: Any) -> _Container | None:
    if not isinstance(value, dict) or not value:
        return None
    stock, name = _repr_method(value), type(value).__name__
    items: Iterable[tuple[Any, Any]] = value.items()
    if stock is dict.__repr__:
        opening, closing = "{", "}"
    elif isinstance(value, defaultdict) and stock is defaultdict.__repr__:
        opening, closing = f"{name}({value.default_factory!r}, {{", "})"
    elif isinstance(value, Counter) and stock is Counter.__repr__:
        opening, closing = f"{name}({{", "})"
        items = _commonest(value)
    elif stock is OrderedDict.__repr__:
        if sys.version_info < (3, 12):
            return _Container(f"{name}([", items, "])", len(value))
        opening, closing = f"{name}({{", "})"
    else:
        return None
    return _Container(opening, (_Entry(*item) for item in items), closing, len(value))


def _commonest(counter: Counter[Any]) -> Iterable[tuple[Any, int]]:
    return counter.most_common(EXCERPT_LIMIT // 5)  # No more could fit.


def _record(value: Any) -> _Container | None:
    kind = type(value)
    stock, name = _repr_method(value), kind.__name__
    pairs: Iterable[tuple[str | None, Any]]
    if getattr(stock, "__code__", None) is _NAMED_TUPLE_REPR:
        pairs = zip(value._fields, value, strict=True)
    elif kind is SimpleNamespace:
        name, pairs = "namespace", vars(value).items()
    elif stock is BaseModel.__repr__ and kind.__repr_str__ is BaseModel.__repr_str__:
        name, pairs = value.__repr_name__(), value.__repr_args__()
    elif is_dataclass(kind) and "__create_fn__" in repr(getattr(stock, "__wrapped__", None)):
        # The repr was generated, perhaps for a parent, which knows only its own fields.
        owner = next(parent for parent in kind.__mro__ if "__repr__" in vars(parent))
        name = kind.__qualname__
        pairs = [(each.name, getattr(value, each.name)) for each in fields(owner) if each.repr]
    else:
        return None
    shown = [_Field(*pair) for pair in pairs]
    return _Container(f"{name}(", shown, ")", len(shown))
