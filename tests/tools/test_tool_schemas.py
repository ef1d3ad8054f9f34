import datetime
import enum
import functools
import socket
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field

import kimi_nb
from kimi_nb import KimiError
from kimi_nb.tools.schema_rules import schema_fault
from kimi_nb.tools.tool import make_tool


class Unit(enum.Enum):
    C = "c"
    F = "f"


class Stop(BaseModel):
    """One stop."""

    title: str


class Tree(BaseModel):
    children: list["Tree"] = []


STOP = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
NULL, TEXT, WHOLE = {"type": "null"}, {"type": "string"}, {"type": "integer"}


def taking(annotation):
    def function(x):
        return x

    function.__annotations__ = {"x": annotation}
    return make_tool(function)


@pytest.mark.parametrize(
    ("annotation", "schema", "sent", "received"),
    [
        (int | None, {"anyOf": [WHOLE, NULL]}, "null", None),
        (Literal["a"], TEXT | {"enum": ["a"]}, '"a"', "a"),
        (Literal["a", None], {"anyOf": [TEXT | {"enum": ["a"]}, NULL]}, "null", None),
        (Literal["a", 1], {"anyOf": [TEXT | {"enum": ["a"]}, WHOLE | {"enum": [1]}]}, "1", 1),
        (Unit, TEXT | {"enum": ["c", "f"]}, '"f"', Unit.F),
        (
            datetime.date,
            TEXT | {"description": '(format: "date")'},
            '"2027-01-02"',
            datetime.date(2027, 1, 2),
        ),
        (
            tuple[int, str],
            {"type": "array", "minItems": 2, "maxItems": 2, "items": {"anyOf": [WHOLE, TEXT]}},
            '[1, "a"]',
            (1, "a"),
        ),
        (
            list[Stop],
            {"type": "array", "items": STOP | {"description": "One stop."}},
            '[{"title": "A"}]',
            [Stop(title="A")],
        ),
        (
            Annotated[Stop, Field(description="Where")],
            STOP | {"description": "Where"},
            '{"title": "A"}',
            Stop(title="A"),
        ),
        (
            Annotated[int, Field(ge=1, description="N")],
            WHOLE | {"minimum": 1, "description": "N"},
            "2",
            2,
        ),
        (dict[str, int], {"type": "object", "additionalProperties": WHOLE}, '{"a": 1}', {"a": 1}),
        (
            Annotated[Stop | None, Field(description="Where.")],
            {"anyOf": [STOP, NULL], "description": "Where. One stop."},
            "null",
            None,
        ),
        ("int", WHOLE, "3", 3),
    ],
)
def test_a_hint_becomes_a_schema_and_an_argument(annotation, schema, sent, received):
    tool = taking(annotation)
    assert tool.parameters["properties"]["x"] == schema
    assert tool.bind(f'{{"x": {sent}}}')() == received


@pytest.mark.parametrize("annotation", [Tree, Any, set[Unit] | None, Stop | Tree | None, list])
def test_awkward_hints_give_schemas_that_kimi_takes(annotation):
    parameters = taking(annotation).parameters
    assert not schema_fault(parameters)
    assert ("$ref" in str(parameters)) == ("Tree" in parameters.get("$defs", {}))


@pytest.mark.parametrize(
    "details",
    [
        "Args:\n    city: A 城市.",
        "Parameters\n----------\ncity : str\n    A 城市.",
        ":param city: A 城市.",
    ],
)
def test_docstring_styles(details):
    def weather(city: str): ...

    weather.__doc__ = f"The weather.\n\nUse it for rain.\n\n{details}"
    tool = make_tool(weather)
    assert tool.description == "The weather.\n\nUse it for rain."
    assert tool.parameters["properties"]["city"]["description"] == "A 城市."


def test_awkward_parameters_and_defaults():
    shared_list = []

    def odd(
        json: int,
        /,
        _id: str,
        *rest,
        required: bool,
        log: list = shared_list,
        n: int = Field(4),
        **more,
    ):
        return json, _id, required, log is shared_list, n

    tool = make_tool(odd)
    assert tool.parameters["required"] == ["json", "_id", "required_"]
    assert tool.bind('{"json": 1, "_id": "a", "required_": true}')() == (1, "a", True, True, 4)


def test_a_users_own_alias_or_description_still_works():
    def mail(sender: Annotated[str, Field(alias="from", description="Who")]):
        return sender

    tool = make_tool(mail)
    assert tool.parameters["properties"] == {"from": TEXT | {"description": "Who"}}
    assert tool.bind('{"from": "Lin"}')() == "Lin"


def test_methods_and_partials_hide_what_is_bound():
    class Shop:
        def price(self, item: str, tax: float):
            return item, tax

    assert list(make_tool(Shop().price).parameters["properties"]) == ["item", "tax"]
    tool = make_tool(functools.partial(Shop().price, tax=0.2))
    assert (tool.name, tool.bind('{"item": "tea"}')()) == ("price", ("tea", 0.2))
    with pytest.raises(ValueError, match="tax"):
        tool.bind('{"item": "tea", "tax": 0}')


def test_a_hand_written_schema_is_rewritten_and_enforced():
    schema = {
        "type": "object",
        "properties": {
            "a": {"$ref": "#/definitions/small"},
            "b": {"type": "string", "anyOf": [{"minLength": 2}, {"enum": ["x"]}]},
        },
        "definitions": {"small": {"type": ["integer", "null"], "maximum": 9}},
    }
    tool = make_tool(lambda **values: values, name="f", schema=schema)
    assert tool.parameters["properties"] == {
        "a": {"anyOf": [WHOLE | {"maximum": 9}, NULL]},
        "b": {"anyOf": [TEXT | {"minLength": 2}, TEXT | {"enum": ["x"]}]},
    }
    assert tool.bind('{"a": 9}')() == {"a": 9}
    for wrong in ('{"a": 10}', '{"c": 1}', "[]", "{"):
        with pytest.raises(ValueError):
            tool.bind(wrong)


def test_what_kimi_would_refuse_is_refused_at_registration(service):
    class Form(BaseModel):
        required: bool

    def 查天气(): ...

    remote = {"type": "object", "properties": {"a": {"$ref": service.url}}}
    cases = {
        'name="get_weather"': lambda: kimi_nb.tool(查天气),
        "'<lambda>' cannot": lambda: kimi_nb.tool(lambda: 1),
        "'search_tools' cannot": lambda: kimi_nb.tool(查天气, name="search_tools"),
        "field called 'required'": lambda: taking(Form),
        "JSON cannot hold": lambda: taking(socket.socket),
        "Import the types": lambda: taking("Missing"),
        '"type": "object"': lambda: kimi_nb.tool(print, schema={"type": "string"}),
        "not valid JSON Schema": lambda: kimi_nb.tool(print, schema=remote),
    }
    for fix, register in cases.items():
        with pytest.raises(KimiError, match=fix):
            register()
    assert not kimi_nb.current().tools and not service.requests


def test_redefinition_replaces_a_tool_in_place():
    first = kimi_nb.tool(lambda: 1, name="a")
    kimi_nb.tool(name="b")(first)
    kimi_nb.tool(lambda: 2, name="a")
    assert first() == 1 and [tool.function() for tool in kimi_nb.current().tools.values()] == [2, 1]
