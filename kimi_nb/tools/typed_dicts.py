"""Before Python 3.12, pydantic takes only the TypedDict of typing_extensions."""

import sys
import types
from typing import (
    Annotated,
    Any,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import typing_extensions


def for_pydantic(annotation: Any) -> Any:
    return annotation if sys.version_info >= (3, 12) else _converted(annotation, {})


def _converted(annotation: Any, twins: dict[type, Any]) -> Any:
    if is_typeddict(annotation):
        return twins.get(annotation) or _twin(annotation, twins)
    origin, arguments = get_origin(annotation), get_args(annotation)
    converted = tuple(_converted(argument, twins) for argument in arguments)
    if all(new is old for new, old in zip(converted, arguments, strict=True)):
        return annotation
    generic: Any = Union if origin is types.UnionType else origin
    return generic[converted if len(converted) > 1 or origin is Annotated else converted[0]]


def _twin(original: Any, twins: dict[type, Any]) -> Any:
    make: Any = typing_extensions.TypedDict
    twin = twins[original] = make(original.__name__, {})  # Known now, for one that holds itself.
    twin.__doc__ = original.__doc__
    hints = get_type_hints(original, localns={original.__name__: original}, include_extras=True)
    for name, hint in hints.items():
        wrapper: Any = Required if name in original.__required_keys__ else NotRequired
        is_marked = get_origin(hint) in (Required, NotRequired)
        twin.__annotations__[name] = _converted(hint if is_marked else wrapper[hint], twins)
    twin.__required_keys__ = frozenset(
        name for name, hint in twin.__annotations__.items() if get_origin(hint) is Required
    )
    return twin
