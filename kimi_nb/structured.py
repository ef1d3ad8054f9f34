"""Answers as pydantic objects."""

import re

from pydantic import BaseModel, PydanticUserError, ValidationError

from .errors import KimiError
from .tools.flavor import flavored
from .tools.signature import problems
from .turn import Json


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


def parse_answer(answer: str, schema: type[BaseModel]) -> BaseModel:
    try:
        return schema.model_validate_json(answer)
    except ValidationError as error:
        raise KimiError(
            f"The answer is not a valid {schema.__name__} ({problems(error)}), so nothing was "
            "stored. Ask again, or describe the fields in the model."
        ) from None
