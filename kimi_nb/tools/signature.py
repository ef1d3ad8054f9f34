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
from ..core.messages import Json
from ..core.text import brief
from ..core.validation import MAX_PROBLEMS, problem_at, problems
from .subset import RESERVED_PROPERTIES, in_kimi_subset

Bind = Callable[[str], Callable[[], Any]]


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

    return in_kimi_subset(schema, name), bind


def _field(parameter: inspect.Parameter, note: str | None) -> tuple[Any, Any]:
    annotation, default = parameter.annotation, parameter.default
    if annotation is parameter.empty:
        annotation = type(default) if type(default) in (str, bool) else Any
    alias = f"{parameter.name}_" if parameter.name in RESERVED_PROPERTIES else parameter.name
    described = Field(alias=alias, description=note) if note else Field(alias=alias)
    # Ours comes first, so that the user's own Field(…) overrides it.
    kind, *theirs = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    return Annotated[kind, described, *theirs], ... if default is parameter.empty else default


def from_schema(function: Callable[..., Any], name: str, schema: Json) -> tuple[Json, Bind]:
    # As with a signature, an argument that was not declared is refused.
    closed = {"additionalProperties": False, **schema} if "properties" in schema else schema
    checked = json_checker(name, closed)
    return in_kimi_subset(schema, name), lambda arguments: partial(function, **checked(arguments))


def json_checker(name: str, schema: Json) -> Callable[[str], Any]:
    """A function that parses JSON text, and raises ValueError unless it fits `schema`."""
    import jsonschema_rs

    def no_fetching(uri: str) -> Any:
        raise ValueError(f"{uri} is outside the schema")

    try:
        validator = jsonschema_rs.validator_for(
            schema, retriever=no_fetching, validate_formats=True
        )
    except ValueError as error:
        cause = brief(str(error).splitlines()[0])
        raise KimiError(f"The schema of {name} is not valid JSON Schema: {cause}.") from None

    def checked(text: str) -> Any:
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Invalid JSON: {error}") from None
        if errors := list(validator.iter_errors(value))[:MAX_PROBLEMS]:
            raise ValueError("; ".join(problem_at(e.instance_path, e.message) for e in errors))
        return value

    return checked
