"""Answers as pydantic objects."""

import json
import re
from typing import Any

from pydantic import BaseModel, PydanticUserError, ValidationError

from ..catalogue import tr
from ..core.errors import KimiError, ReplyError
from ..core.messages import Json
from ..core.repair import mended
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

    def fits(self, answer: str, response_format: Json) -> bool:
        try:
            _parsed(answer, response_format, self.class_for(response_format))
        except (ValueError, KimiError):
            return False
        return True


def _response_format(schema: object) -> Json:
    if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        raise KimiError(tr("A schema must be a class that extends pydantic.BaseModel."))
    try:
        described = in_kimi_subset(schema.model_json_schema(), schema.__name__)
    except PydanticUserError:
        problem = tr("{name} has a field that JSON cannot hold. Drop it.", name=schema.__name__)
        raise KimiError(problem) from None
    name = re.sub(r"[^A-Za-z0-9_]", "_", schema.__name__)
    return {
        "type": "json_schema",
        "json_schema": {"name": name, "schema": described, "strict": True},
    }


def parse_answer(turn: Turn) -> object:
    """A turn from a file holds its schema but not the class behind it, so it is only checked."""
    assert turn.response_format
    try:
        return _parsed(turn.answer, turn.response_format, turn.schema)
    except ValueError as error:
        described = turn.response_format.get("json_schema", {})
        name = turn.schema.__name__ if turn.schema else str(described.get("name"))
        faults = problems(error) if isinstance(error, ValidationError) else str(error)
        raise _invalid(turn, name, faults) from None


def _parsed(answer: str, response_format: Json, schema: Any) -> object:
    if schema:
        return schema.model_validate_json(mended(answer))
    described = response_format.get("json_schema", {})
    return json_checker(str(described.get("name")), described.get("schema", {}))(mended(answer))


def _invalid(turn: Turn, name: str, faults: str) -> ReplyError:
    problem = tr(
        "The answer is not a valid {name} ({faults}), so it gives no value.",
        name=name,
        faults=faults,
    )
    if turn.simulated:
        advice = tr(
            "The simulator's limit: its placeholders cannot meet every rule. "
            "Script a valid reply, or go live."
        )
    else:
        advice = tr("Ask again, or describe the fields in the model.")
    return ReplyError(problem, advice)
