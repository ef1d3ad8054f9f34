import datetime
import json
import re
import uuid
from decimal import Decimal
from typing import Annotated, Literal

import openai
import pytest
from pydantic import BaseModel, Field, HttpUrl, create_model, field_validator

import kimi_nb
from kimi_nb.simulator import script
from kimi_nb.simulator.examples import NoExample, example_of
from kimi_nb.weather import get_weather


class Advice(BaseModel):
    city: str
    umbrella: bool
    rain_chance: int = Field(ge=0, le=100)


class Folder(BaseModel):
    folders: list["Folder"]


class Chain(BaseModel):
    next: "Chain | None"


@pytest.fixture(autouse=True)
def offline():
    kimi_nb.offline()


def create(response_format):
    messages = [{"role": "user", "content": "Describe Oslo."}]
    reply = kimi_nb.client().chat.completions.create(
        model="kimi-k3", messages=messages, response_format=response_format
    )
    return reply.choices[0].message


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        (str | None, "simulated"),
        (Annotated[str, Field(max_length=3)], "sim"),
        (Annotated[str, Field(min_length=14)], "simulated simu"),
        (Annotated[str, Field(pattern="^[A-Z]+$")], "SIMULATED"),
        (Literal["dry", "wet"], "dry"),
        (Annotated[int, Field(gt=7, multiple_of=7)], 14),
        (Annotated[int, Field(lt=-2)], -3),
        (Annotated[float, Field(gt=0, lt=1)], 0.5),
        (Decimal, 0),
        (datetime.date | None, datetime.date(1970, 1, 1)),
        (uuid.UUID, uuid.UUID("00000000-0000-4000-8000-000000000000")),
        (HttpUrl, HttpUrl("https://simulated.invalid/")),
        (tuple[int, str], (0, "simulated")),
        (Annotated[set[str], Field(min_length=2)], {"simulated", "simulated 2"}),
        (list[Advice], [Advice(city="simulated", umbrella=False, rain_chance=0)]),
        (Folder, Folder(folders=[Folder(folders=[])])),
        (Chain, Chain(next=Chain(next=None))),
    ],
)
def test_a_model_is_filled_with_placeholders(hint, expected):
    model = create_model("Model", field=(hint, Field(description="One field, of any kind")))
    assert kimi_nb.ask("Describe Oslo.", schema=model).value.field == expected


@pytest.mark.parametrize(
    "pattern",
    [
        r"^1[3-9]\d{9}$",
        r"^([01]\d|2[0-3]):[0-5]\d$",
        r"^[\w.+-]+@[\w-]+\.[a-z]{2,}$",
        r"^(?:#[0-9a-f]{3}){2}$",
        r"^[\u4e00-\u9fa5]{2,4}$",
        r"^-?\d+(\.\d)?°C$",
    ],
)
def test_common_patterns(pattern):
    assert re.search(pattern, example_of({"type": "string", "pattern": pattern}))


def test_a_part_of_a_schema_finds_its_definitions():
    root = {"$defs": {"Day": {"allOf": [{"type": "integer"}, {"minimum": 3}]}}}
    assert example_of({"$ref": "#/$defs/Day"}, root) == 3


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "minimum": 2, "maximum": 1},
        {"type": "string", "minLength": 10**9},
        {"type": "string", "pattern": "("},
        {"type": "string", "not": {"type": "string"}},
        {"type": "array", "items": {"type": "boolean"}, "minItems": 3, "uniqueItems": True},
        {"type": "object", "properties": {"self": {"$ref": "#"}}, "required": ["self"]},
    ],
)
def test_it_gives_no_value_that_does_not_fit(schema):
    with pytest.raises(NoExample):
        example_of(schema)


def test_calls_come_first_and_the_reasoning_owns_up():
    kimi_nb.tool(get_weather)
    turn = kimi_nb.ask("明天北京要不要带伞？", schema=Advice)
    assert [made.name for made in turn.calls] == ["get_weather"]
    assert turn.value.city == "simulated" and "占位值" in turn.reasoning


def test_json_through_the_sdk():
    message = create({"type": "json_object"})
    assert json.loads(message.content) == {"simulated": True}
    assert "placeholders" in message.reasoning_content
    age = {"type": "integer", "minimum": 9, "maximum": 1}
    schema = {"type": "object", "properties": {"age": age}, "required": ["age"]}
    with pytest.raises(openai.BadRequestError, match=r"fits age\. This is its own limit"):
        create({"type": "json_schema", "json_schema": {"name": "person", "schema": schema}})


def test_a_validator_meets_the_simulators_limit_and_a_script_gets_past_it():
    class Capital(BaseModel):
        city: str

        @field_validator("city")
        @classmethod
        def known(cls, city):
            assert city == "Oslo"
            return city

    with pytest.raises(kimi_nb.ReplyError, match="simulator's limit"):
        kimi_nb.ask("Name a capital.", schema=Capital)
    script('{"city": "Oslo"}')
    assert kimi_nb.ask("Name a capital.", schema=Capital).value.city == "Oslo"
