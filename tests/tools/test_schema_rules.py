import pytest

from kimi_nb import KimiError
from kimi_nb.tools.schema_rules import schema_fault
from kimi_nb.tools.subset import in_kimi_subset
from kimi_nb.tools.tool import make_tool

TEXT = {"type": "string"}
SELF, DAY = {"$ref": "#"}, {"$ref": "#/$defs/Day"}


def fields(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def with_day(field, day=TEXT):
    return fields(when=field) | {"$defs": {"Day": day}}


def nested(levels):
    return fields(inner=nested(levels - 1)) if levels else TEXT


def choice_of(count):
    return TEXT | {"enum": [f"c{number}" for number in range(count)]}


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (fields(city={"type": "str"}), "At path 'properties.city': 'str' is not a type"),
        (fields(city="string"), "property 'city' must be an object"),
        (fields(city=TEXT | {"required": True}), "required must be of type array"),
        (fields(city=TEXT) | {"required": ["town"]}, "'town', which is not in properties"),
        (fields(city=TEXT, required=["city"]), "cannot be named 'required'"),
        (fields(city=TEXT | {"description": None}), "description must be of type string"),
        (fields(days={"type": "array", "items": "string"}), "items must be of type object"),
        (fields(day={"enum": ["today"]}), "an enum needs a type"),
        (fields(day=TEXT | {"enum": ["today", 1]}), "value 1 is not of type string"),
        (fields(day={"type": ["integer", "null"], "enum": [1, None]}), "null is not of type"),
        (fields(day={"type": ["string", "integer"], "enum": [1]}), "an enum takes one type"),
        (fields(day={"type": ["string", "null"], "default": None}), "beside several types"),
        (fields(day=TEXT | {"anyOf": [TEXT]}), "type cannot stand beside anyOf"),
        (fields(day={"anyOf": [TEXT | {"default": ""}], "default": ""}), "both beside anyOf"),
        (fields(day=DAY), "must be # or name a schema"),
        (with_day(DAY | {"default": 1}, TEXT | {"default": 2}), "both beside $ref"),
        (with_day({"not": DAY}), "cannot stand in not"),
        (with_day(DAY, fields(**{"km/h": TEXT})), "slash"),
        (fields(**{"{day}": choice_of(1)}), "braces"),
        (fields(parts={"type": "array", "items": SELF}), "never ends"),
        (nested(31), "more than 30 deep"),
        (with_day(DAY, fields(a=nested(29), b=DAY)), "more than 30 deep"),
        (fields(day=choice_of(1001)), "from 1 to 1000"),
        (fields(**{f"f{number}": {} for number in range(3001)}), "3000 properties"),
        (fields() | {"description": "<" * 20_000}, "longer than"),
    ],
)
def test_what_moonshot_refuses(schema, words):
    assert words in schema_fault(schema)


@pytest.mark.parametrize(
    "schema",
    [
        fields(anything={}, day=TEXT | {"format": "date", "oneOf": 1, "minLength": "two"}),
        fields(day={"type": ["null", "integer"], "enum": [1.0, None]}),
        with_day(DAY | {"description": "When"}, TEXT | {"description": "A day"}),
        fields(name=TEXT, parts={"type": "array", "items": SELF}),
        fields(day=choice_of(1000)),
        nested(30),
    ],
)
def test_what_moonshot_takes(schema):
    assert schema_fault(schema) is None


def test_a_list_that_may_be_empty_ends_a_recursion():
    rewritten = in_kimi_subset(fields(parts={"type": "array", "items": SELF}), "f")
    parts = rewritten["$defs"]["root"]["properties"]["parts"]
    assert {"type": "array", "maxItems": 0} in parts["anyOf"]
    with pytest.raises(KimiError, match="never ends"):
        in_kimi_subset(fields(again=SELF), "f")


def test_the_rewriting_stays_within_the_limits():
    assert in_kimi_subset(fields(day=choice_of(1001)), "f") == fields(day=TEXT)
    shared = fields(**dict.fromkeys("abc", DAY)) | {
        "$defs": {"Day": TEXT | {"enum": ["x" * 50_000]}}
    }
    assert in_kimi_subset(shared, "f") == shared
    with pytest.raises(KimiError, match="more than 30 deep"):
        in_kimi_subset(nested(31), "f")


def test_an_id_with_a_fragment_is_no_obstacle():
    tool = make_tool(print, schema=with_day(DAY) | {"$id": "#forecast"})
    assert tool.parameters == fields(when=TEXT)
