"""A value that fits a JSON Schema, made of placeholders so that nobody takes it for an answer."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from itertools import islice
from typing import Any

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..core.repair import JSON_TYPES
from ..core.text import brief
from ..tools.schema_graph import target_of
from ..tools.signature import json_checker
from ..tools.subset import both, keywords_in_words
from .patterns import WORD, texts_for

_FORMATS = {
    "date": "1970-01-01",
    "date-time": "1970-01-01T00:00:00Z",
    "time": "00:00:00Z",
    "duration": "PT0S",
    "email": "simulated@example.com",
    "name-email": "simulated@example.com",
    "hostname": "simulated.invalid",
    "uri": "https://simulated.invalid/",
    "ipv4": "0.0.0.0",
    "ipvanyaddress": "0.0.0.0",
    "ipv6": "::",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "uuid4": "00000000-0000-4000-8000-000000000000",
}
_BOUNDS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum")
_NUMERIC = (*_BOUNDS, "multipleOf")
# Kimi lets any of these have a value of the wrong type, which then asks for nothing.
_KEYWORD_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(_NUMERIC, (int, float)),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems", "minProperties"), (int,)),
    **dict.fromkeys(("format", "pattern", "description", "$ref"), (str,)),
    **dict.fromkeys(("enum", "required", "prefixItems", "allOf", "anyOf", "oneOf"), (list,)),
    **dict.fromkeys(("properties", "items", "additionalProperties"), (dict,)),
    "uniqueItems": (bool,),
    "type": (str, list),
    "const": tuple(JSON_TYPES),
}
_OF_SCALARS = (*_NUMERIC, "type", "minLength", "maxLength", "format", "pattern")
_IMPLIED_TYPES = {"properties": "object", "required": "object", "items": "array"}
# Both count values. Past the first, only what is required is filled in.
_ROOMY, _MAX_VALUES = 150, 5000
_CHARACTERS_A_VALUE = 50


class NoExample(KimiError):
    def __init__(self, path: str) -> None:
        super().__init__(
            tr(
                "The simulator cannot make up a value that fits {field}. This is its own limit, "
                "not a refusal by Kimi: script a reply, or go live.",
                field=brief(path.lstrip(".")) or tr("the schema"),
            )
        )


def example_of(schema: Json, root: Json | None = None) -> Any:
    """Raises NoExample if it finds none. `root` holds the $defs, if `schema` is a part of it."""
    try:
        value = _Maker(root or schema).value(schema, _Place())
    # Kimi does not look inside keywords such as allOf, so they may hold anything.
    except (RecursionError, TypeError, ValueError, AttributeError, ArithmeticError):
        raise NoExample("") from None
    # Keywords such as `not` are only checked, and only where the schema is standard.
    if root is None and (fits := _test_for(schema)) and not fits(value):
        raise NoExample("")
    return value


@dataclass(frozen=True)
class _Place:
    path: str = ""
    inside: tuple[str, ...] = ()  # A smallest value never needs a reference within itself.
    variant: int = 0  # Which of the values that fit, where items must differ.


class _Maker:
    def __init__(self, root: Json) -> None:
        self._root, self._made = root, 0

    def value(self, schema: Any, at: _Place) -> Any:
        self._spend(1 + at.variant, at)
        if schema is False:
            raise NoExample(at.path)
        node = _understood(schema)
        if reference := node.pop("$ref", None):
            target = target_of(reference, self._root)
            if target is None or reference in at.inside:
                raise NoExample(at.path)
            return self.value(both(target, node), replace(at, inside=(*at.inside, reference)))
        if parts := node.pop("allOf", None):
            return self.value(reduce(both, map(self._followed, parts), node), at)
        if cases := node.pop("anyOf", None) or node.pop("oneOf", None):
            return self._first([both(node, _understood(case)) for case in cases], at)
        if "const" in node or "enum" in node:
            return _pick([node["const"]] if "const" in node else node["enum"], node, at)
        return self._typed(node, at)

    def _followed(self, schema: Any) -> Json:
        node = _understood(schema)
        return both(_understood(target_of(node.pop("$ref", None), self._root)), node)

    def _spend(self, values: int, at: _Place) -> None:
        self._made += values
        if self._made > _MAX_VALUES:
            raise NoExample(at.path)

    def _first(self, cases: list[Json], at: _Place) -> Any:
        """Null shows nothing of the shape, so it comes last while there is room."""
        roomy = self._made < _ROOMY
        for case in sorted(cases, key=lambda case: (case.get("type") == "null") == roomy):
            with suppress(NoExample):
                return self.value(case, at)
        raise NoExample(at.path)

    def _typed(self, node: Json, at: _Place) -> Any:
        implied = (kind for keyword, kind in _IMPLIED_TYPES.items() if keyword in node)
        match node.get("type") or next(implied, "string" if at.path else "object"):
            case list(kinds):
                return self._first([node | {"type": kind} for kind in kinds], at)
            case "object":
                return self._object(node, at)
            case "array":
                return self._array(node, at)
            case "string":
                self._spend(max(0, node.get("minLength", 0)) // _CHARACTERS_A_VALUE, at)
                return _pick(_texts(node, at.variant), node, replace(at, variant=0))
            case "integer" | "number":
                return _pick(_numbers(node, at.variant), node, at)
            case kind:
                return _pick([None] if kind == "null" else [False, True], node, at)

    def _object(self, node: Json, at: _Place) -> Json:
        fields, required = node.get("properties", {}), node.get("required", [])
        others, fewest = node.get("additionalProperties", {}), node.get("minProperties", 0)
        made: Json = {}

        def fill(name: str) -> None:
            place = replace(at, path=f"{at.path}.{name}")
            made[name] = self.value(fields.get(name, others), place)

        for name in dict.fromkeys([*fields, *required]):
            if name in required:
                fill(name)
            elif self._made < _ROOMY:
                with suppress(NoExample):
                    fill(name)
        for number in range(len(made), fewest):
            fill(f"{WORD}_{number + 1}")
        return made

    def _array(self, node: Json, at: _Place) -> list[Any]:
        leading, rest = node.get("prefixItems", []), node.get("items", {})
        fewest = node.get("minItems", 0)
        wanted = max(len(leading), self._made < _ROOMY)
        # A tuple reaches Kimi as a list of fixed length, with its types as cases, in order.
        is_tuple = rest.keys() == {"anyOf"} and fewest == node.get("maxItems")
        kinds = rest["anyOf"] if is_tuple else [rest]
        made: list[Any] = []
        for index in range(max(fewest, min(wanted, node.get("maxItems", wanted)))):
            item = leading[index] if index < len(leading) else kinds[index % len(kinds)]
            variant = at.variant + index * node.get("uniqueItems", False)
            place = replace(at, path=f"{at.path}[{index}]", variant=variant)
            try:
                made.append(self.value(item, place))
            except NoExample:
                if index < fewest:
                    raise
                break
        return made


def _understood(schema: Any) -> Json:
    node = schema if isinstance(schema, dict) else {}
    node = keywords_in_words(str(node.get("description", ""))) | node
    return {k: v for k, v in node.items() if type(v) in _KEYWORD_TYPES.get(k, ())}


def _test_for(schema: Json) -> Callable[[Any], bool] | None:
    try:
        checked = json_checker("", schema)
    except KimiError:
        return None

    def fits(value: Any) -> bool:
        try:
            checked(json.dumps(value, allow_nan=False))
        except ValueError:
            return False
        return True

    return fits


def _pick(candidates: Iterable[Any], node: Json, at: _Place) -> Any:
    fits = _test_for({keyword: node[keyword] for keyword in _OF_SCALARS if keyword in node})
    found = list(islice(filter(fits, candidates), at.variant + 1)) if fits else []
    if not found:
        raise NoExample(at.path)
    return found[at.variant % len(found)]


def _texts(node: Json, variant: int) -> Iterator[str]:
    shortest, longest = node.get("minLength", 0), node.get("maxLength")
    if node.get("format") in _FORMATS:
        yield _FORMATS[node["format"]]
    word = f"{WORD} {variant + 1}" if variant else WORD
    yield (word + f" {WORD}" * (shortest // len(WORD)))[: max(shortest, len(word))]
    yield word[:longest] if not variant else word[-(longest or 0) :]
    if "pattern" in node:
        for text in texts_for(node["pattern"], shortest):
            yield from (text, text + WORD, text.ljust(shortest, "x"))


def _numbers(node: Json, variant: int) -> Iterator[float]:
    """Those nearest to zero first."""
    exact = {keyword: Fraction(str(node[keyword])) for keyword in _NUMERIC if keyword in node}
    low = max((exact[k] for k in _BOUNDS[:2] if k in exact), default=None)
    high = min((exact[k] for k in _BOUNDS[2:] if k in exact), default=None)
    step = exact.get("multipleOf") or Fraction(1)
    if node["type"] == "integer":
        step = Fraction(step.numerator)
    nearest = round(min(max(0, low or 0), math.inf if high is None else high) / step)
    away = -1 if high is not None and high <= 0 else 1
    values = [(nearest + away * steps) * step for steps in range(variant + 3)]
    if low is not None and high is not None:
        values.append((low + high) / 2)
    for value in dict.fromkeys(values):
        yield int(value) if value.denominator == 1 else float(value)
