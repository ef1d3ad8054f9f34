"""Answers as pydantic objects."""

import json
import re

from pydantic import BaseModel, PydanticUserError, ValidationError

from ..core.errors import KimiError, ReplyError
from ..core.messages import Json
from ..core.turn import Turn
from ..core.validation import problems
from .signature import json_checker
from .subset import in_kimi_subset


class Schemas:
    """The classes that were asked for, so that a loaded turn can have its own again."""

    def __init__(self) -> None:
        self._classes: dict[str, object] = {}

    def format_for(self, schema: object) -> Json:
        described = _response_format(schema)
        self._classes[json.dumps(described)] = schema
        return described

    def class_for(self, response_format: Json | None) -> object:
        return self._classes.get(json.dumps(response_format)) if response_format else None


def _response_format(schema: object) -> Json:
    if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        raise KimiError("A schema must be a class that extends pydantic.BaseModel.")
    try:
        described = in_kimi_subset(schema.model_json_schema(), schema.__name__)
    except PydanticUserError:
        raise KimiError(f"{schema.__name__} has a field that JSON cannot hold. Drop it.") from None
    name = re.sub(r"[^A-Za-z0-9_]", "_", schema.__name__)
    return {
        "type": "json_schema",
        "json_schema": {"name": name, "schema": described, "strict": True},
    }


def parse_answer(turn: Turn) -> object:
    try:
        return turn.schema.model_validate_json(turn.answer)
    except ValidationError as error:
        raise _invalid(turn, turn.schema.__name__, problems(error)) from None


def check_answer(turn: Turn) -> None:
    """For a turn from a file, which holds its schema but not the class behind it."""
    assert turn.response_format
    described = turn.response_format.get("json_schema", {})
    name = str(described.get("name"))
    try:
        json_checker(name, described.get("schema", {}))(turn.answer)
    except ValueError as error:
        raise _invalid(turn, name, str(error)) from None


def _invalid(turn: Turn, name: str, faults: str) -> ReplyError:
    advice = "Ask again, or describe the fields in the model."
    return ReplyError(
        f"The answer is not a valid {name} ({faults}), so it gives no value.",
        "The simulator fills no schema: go live." if turn.simulated else advice,
    )
