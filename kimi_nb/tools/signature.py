"""From a function to its parameters' schema, and from JSON arguments to a checked call."""

import inspect
import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, get_args, get_origin

import docstring_parser
from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.fields import FieldInfo

from ..core.errors import KimiError
from ..core.text import brief
from ..core.turn import Json
from .subset import RESERVED_PROPERTIES, flavored

Bind = Callable[[str], Callable[[], Any]]
_MAX_PROBLEMS = 5


def problems(error: ValidationError) -> str:
    found = error.errors()[:_MAX_PROBLEMS]
    return "; ".join(_problem(problem["loc"], problem["msg"]) for problem in found)


def _problem(path: Any, message: str) -> str:
    return brief(f"{'.'.join(map(str, path))}: {message}" if path else message, 200)


def read_docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The description, and each parameter's."""
    parsed = docstring_parser.parse(inspect.getdoc(function) or "")
    notes = {p.arg_name: p.description for p in parsed.params if p.description}
    return (parsed.description or "").strip(), notes


def from_signature(function: Callable[..., Any], name: str, notes: Json) -> tuple[Json, Bind]:
    try:
        everything = inspect.signature(function, eval_str=True).parameters.values()
    except (NameError, ValueError, TypeError) as error:
        raise KimiError(
            f"Cannot read the parameters of {name} ({error}). Import the types it names, "
            "or wrap it in a function of your own."
        ) from None
    fixed = function.keywords if isinstance(function, partial) else {}
    # Neutral field names, so that parameters such as `json` or `_id` cannot clash with pydantic.
    parameters = {
        f"field_{index}": p
        for index, p in enumerate(everything)
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and p.name not in fixed
    }
    fields: Json = {key: _field(p, notes.get(p.name)) for key, p in parameters.items()}
    try:
        model = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
        schema = model.model_json_schema()
    except PydanticUserError as error:
        raise KimiError(
            f"{name} has a parameter that JSON cannot hold ({brief(error.message.split('. ')[0])})."
            " Use text, numbers, dates, lists, dicts or a pydantic model."
        ) from None

    def bind(arguments: str) -> Callable[[], Any]:
        try:
            checked = model.model_validate_json(arguments)
        except ValidationError as error:
            raise ValueError(problems(error)) from None
        positional, named = [], {}
        for key, p in parameters.items():
            # Left out, a parameter gets the function's own default, not pydantic's copy of it.
            own = p.default is not p.empty and not isinstance(p.default, FieldInfo)
            value = p.default if own and key not in checked.model_fields_set else vars(checked)[key]
            if p.kind is p.POSITIONAL_ONLY:
                positional.append(value)
            else:
                named[p.name] = value
        return partial(function, *positional, **named)

    return flavored(schema, name), bind


def _field(parameter: inspect.Parameter, note: str | None) -> tuple[Any, Any]:
    annotation, default = parameter.annotation, parameter.default
    if annotation is parameter.empty:
        annotation = type(default) if type(default) in (str, bool) else Any
    alias = parameter.name + "_" * (parameter.name in RESERVED_PROPERTIES)
    described = Field(alias=alias, description=note) if note else Field(alias=alias)
    # Ours comes first, so that the user's own Field(…) overrides it.
    kind, *theirs = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    return Annotated[kind, described, *theirs], ... if default is parameter.empty else default


def from_schema(function: Callable[..., Any], name: str, schema: Json) -> tuple[Json, Bind]:
    import jsonschema_rs

    def no_fetching(uri: str) -> Any:
        raise ValueError(f"{uri} is outside the schema")

    # As with a signature, an argument that was not declared is refused.
    closed = {"additionalProperties": False, **schema} if "properties" in schema else schema
    try:
        validator = jsonschema_rs.validator_for(
            closed, retriever=no_fetching, validate_formats=True
        )
    except ValueError as error:
        cause = brief(str(error).splitlines()[0])
        raise KimiError(f"The schema of {name} is not valid JSON Schema: {cause}.") from None

    def bind(arguments: str) -> Callable[[], Any]:
        try:
            values = json.loads(arguments)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Invalid JSON: {error}") from None
        if errors := list(validator.iter_errors(values))[:_MAX_PROBLEMS]:
            raise ValueError("; ".join(_problem(e.instance_path, e.message) for e in errors))
        return partial(function, **values)

    return flavored(schema, name), bind
