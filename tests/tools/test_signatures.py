"""Parameters that are easy to lose: *args, **kwargs, TypedDict and allOf."""

import json
from typing import Annotated, NotRequired, Optional, Required, TypedDict, Unpack

import pytest
from pydantic import Field

import kimi_nb
from kimi_nb import Conversation, KimiError
from kimi_nb.tools.schema_rules import schema_fault
from kimi_nb.tools.tool import make_tool


def run(function, **arguments):
    return make_tool(function, name="f").bind_as_meant(json.dumps(arguments))()


def test_args_are_a_list():
    def total(start: int, step: int = 1, *numbers: float, unit: str = "m"):
        """Add up.

        Args:
            *numbers: The terms.
        """
        return start, step, numbers, unit

    assert make_tool(total).parameters["properties"]["numbers"] == {
        "type": "array",
        "items": {"type": "number"},
        "description": "The terms.",
    }
    assert run(total, start=5, numbers=[1, 2.5], unit="km") == (5, 1, (1, 2.5), "km")
    assert run(total, start=5) == (5, 1, (), "m")
    assert run(lambda *words: words, words=["a", 1]) == ("a", 1)


class Stop(TypedDict):
    """A place on the way."""

    city: Annotated[str, Field(min_length=2)]
    nights: NotRequired[int]
    then: NotRequired["list[Stop]"]


class Options(TypedDict, total=False):
    speed: Required[int]
    via: Stop


def test_kwargs_are_offered_only_with_a_type():
    def filtered(table: str, **equal: int):
        return equal

    def unpacked(**options: Unpack[Options]):
        return options

    assert make_tool(filtered).parameters["additionalProperties"] == {"type": "integer"}
    assert run(filtered, table="t", year="2026") == {"year": 2026}
    assert make_tool(unpacked).parameters["required"] == ["speed"]
    assert run(unpacked, speed=1) == {"speed": 1}
    assert run(unpacked, speed=1, via={"city": "Oslo"}) == {"speed": 1, "via": {"city": "Oslo"}}
    with pytest.raises(ValueError, match="verify"):
        run(lambda url, **options: options, url="a", verify=False)
    with pytest.raises(KimiError, match=r"functools\.wraps"):
        make_tool(lambda *args, **kwargs: 0, name="f")


@pytest.mark.parametrize(
    ("annotation", "wrap"),
    [
        (Stop, lambda stop: stop),
        (Stop | None, lambda stop: stop),
        (Optional[list[Stop]], lambda stop: [stop]),  # noqa: UP045
        (Annotated[dict[str, Stop], Field(description="By day")], lambda stop: {"a": stop}),
        (Options, lambda stop: {"speed": 1, "via": stop}),
    ],
)
def test_typed_dicts_of_the_standard_library(annotation, wrap):
    def plan(value: annotation):
        return value

    good = wrap({"city": "Oslo", "then": [{"city": "Lima", "nights": 2}]})
    parameters = make_tool(plan).parameters
    assert run(plan, value=good) == good and not schema_fault(parameters)
    assert '"required": ["city"]' in json.dumps(parameters) and "on the way" in str(parameters)
    for bad in ({"nights": 1}, {"city": "O"}, {"city": "Oslo", "then": [{}]}):
        with pytest.raises(ValueError, match="city"):
            run(plan, value=wrap(bad))


def test_two_tools_of_one_name_are_refused():
    def made():
        def look(): ...

        return look

    one = made()
    assert list(Conversation(tools=[one, one]).tools) == ["look"]
    with pytest.raises(KimiError, match="Two different tools are called look"):
        Conversation(tools=[one, made()])
    assert list(Conversation(tools=[kimi_nb.tool(made(), name="peek"), one]).tools) == [
        "peek",
        "look",
    ]


def having(*names, **more):
    return {"properties": {name: {"type": "string"} for name in names}, **more}


DEFS = {"A": having("a", required=["a"]), "Alias": {"$ref": "#/$defs/A"}}
DEFS["AB"] = {"allOf": [{"$ref": "#/$defs/Alias"}, having("b")]}
COMBINED = {
    "beside properties": having("b", "c", allOf=[having("a", required=["a"])]),
    "required comes first": {"allOf": [{"required": ["a"]}, having("a", "b", "c", required=[])]},
    "nested twice": {
        "allOf": [{"allOf": [DEFS["A"], having("b")]}, {"allOf": [having("c"), True]}]
    },
    "through references": {"allOf": [{"$ref": "#/$defs/AB"}, having("c")]},
    "a reference beside allOf": {"$ref": "#/$defs/AB", "allOf": [having("c")]},
    "one field in two parts": {
        "allOf": [DEFS["A"], having("b", "c"), {"properties": {"a": {"minLength": 1}}}]
    },
    "with cases": {"allOf": [DEFS["A"], {"anyOf": [having("b"), having("c")]}]},
    "two sets of cases": {"allOf": [DEFS["A"], {"anyOf": [having("b")]}, {"anyOf": [having("c")]}]},
    "with a condition": {
        "allOf": [DEFS["A"], {"if": {}, "then": having("b"), "else": having("c")}]
    },
}


@pytest.mark.parametrize("schema", COMBINED.values(), ids=COMBINED)
@pytest.mark.parametrize("nested", [False, True])
def test_all_of_loses_no_field(schema, nested):
    given, schema = dict.fromkeys("abc", "x"), {"type": "object", **schema}
    if nested:
        given, schema = {"inner": given}, {"type": "object", "properties": {"inner": schema}}
    tool = make_tool(lambda **given: given, name="f", schema=schema | {"$defs": DEFS})
    offered = tool.parameters["properties"]["inner"] if nested else tool.parameters
    types = {name: field["type"] for name, field in offered["properties"].items()}
    assert (types, offered["required"]) == (dict.fromkeys("abc", "string"), ["a"])
    assert tool.bind(json.dumps(given))() == given and not schema_fault(tool.parameters)
