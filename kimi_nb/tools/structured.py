"""Answers as pydantic objects."""

import re

from pydantic import BaseModel, PydanticUserError, ValidationError

from ..core.errors import KimiError
from ..core.turn import Json, Turn
from .signature import problems
from .subset import flavored


def response_format(schema: object) -> Json:
    if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        raise KimiError("A schema must be a class that extends pydantic.BaseModel.")
    try:
        described = flavored(schema.model_json_schema(), schema.__name__)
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
        fix = "Ask again, or describe the fields in the model."
        raise KimiError(
            f"The answer is not a valid {turn.schema.__name__} ({problems(error)}), so nothing "
            f"was stored. {'The simulator fills no schema: go live.' if turn.simulated else fix}"
        ) from None
