"""From a function to its parameters' schema, and from JSON arguments to a checked call."""

import inspect
import json
from collections.abc import Callable, Iterator
from functools import partial
from inspect import Parameter
from types import GenericAlias
from typing import Annotated, Any, Unpack, get_args, get_origin, get_type_hints

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.fields import FieldInfo

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.messages import Json
from ..core.text import brief
from ..core.validation import MAX_PROBLEMS, problem_at, problems
from ..system.secrets import note_setting
from .schema_rules import RESERVED_PROPERTIES
from .subset import in_kimi_subset
from .typed_dicts import for_pydantic

Bind = Callable[[str], Callable[[], Any]]
_ABSENT = object()  # A keyword that is left out altogether.
_WRAPPER = [(Parameter.VAR_POSITIONAL, Parameter.empty), (Parameter.VAR_KEYWORD, Parameter.empty)]


def read_docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The description, and each parameter's."""
    parsed = docstring_parser.parse(inspect.getdoc(function) or "")
    notes = {p.arg_name.lstrip("\\*"): p.description for p in parsed.params if p.description}
    return (parsed.description or "").strip(), notes


def from_signature(function: Callable[..., Any], name: str, notes: Json) -> tuple[Json, Bind]:
    fixed = function.keywords if isinstance(function, partial) else {}
    try:
        offered, others = _offered(function, name, fixed)
        # Neutral field names, so that a parameter such as `json` cannot clash with pydantic.
        parameters = {f"field_{index}": p for index, p in enumerate(offered)}
        fields: Json = {key: _field(p, notes.get(p.name)) for key, p in parameters.items()}
    except (NameError, ValueError, TypeError) as error:
        raise KimiError(
            tr(
                "Cannot read the parameters of {name} ({error}). "
                "Import the types it names, or wrap it in a function of your own.",
                name=name,
                error=error,
            )
        ) from None
    try:
        model = create_model("Arguments", __base__=_base(others), **fields)
        schema = model.model_json_schema()
    except PydanticUserError as error:
        raise KimiError(
            tr(
                "{name} has a parameter that JSON cannot hold ({cause}). "
                "Use text, numbers, dates, lists, dicts or a pydantic model.",
                name=name,
                cause=brief(error.message.split(". ")[0]),
            )
        ) from None
    takes_many = any(p.kind is p.VAR_POSITIONAL for p in offered)

    def bind(arguments: str) -> Callable[[], Any]:
        try:
            checked = model.model_validate_json(arguments)
        except ValidationError as error:
            raise ValueError(problems(error)) from None
        positional, named = [], dict(checked.model_extra or {})
        if taken := named.keys() & fixed.keys():
            raise ValueError(f"{min(taken)}: Extra inputs are not permitted")
        for key, p in parameters.items():
            # Left out, a parameter gets the function's own default, not pydantic's copy of it.
            own = p.default is not p.empty and not isinstance(p.default, FieldInfo)
            value = p.default if own and key not in checked.model_fields_set else vars(checked)[key]
            if p.kind is p.VAR_POSITIONAL:
                positional += value
            elif p.kind is p.POSITIONAL_ONLY or (takes_many and p.kind is p.POSITIONAL_OR_KEYWORD):
                positional.append(value)
            elif value is not _ABSENT:
                named[p.name] = value
        return partial(function, *positional, **named)

    return in_kimi_subset(schema, name), bind


def _offered(function: Callable[..., Any], name: str, fixed: Json) -> tuple[list[Parameter], Any]:
    """The parameters that the model may fill, and the type of any others that it may add."""
    everything = list(inspect.signature(function, eval_str=True).parameters.values())
    if inspect.isfunction(function) and [(p.kind, p.annotation) for p in everything] == _WRAPPER:
        raise KimiError(
            tr(
                "{name} takes only *args and **kwargs, so the model cannot tell what to give it.",
                name=name,
            ),
            tr("Put @functools.wraps(function) on the wrapper, or give schema=."),
        )
    for key, value in fixed.items():
        note_setting(key, value)
    offered: list[Parameter] = []
    others = None
    for p in everything:
        if p.kind is p.VAR_KEYWORD and get_origin(p.annotation) is Unpack:
            offered += _unpacked(*get_args(p.annotation))
        elif p.kind is p.VAR_KEYWORD:
            # Untyped, it mostly passes options on, which the model must not set.
            others = None if p.annotation in (p.empty, Any, object) else p.annotation
        else:
            offered.append(p)
    return [p for p in offered if p.name not in fixed], others


def _unpacked(typed_dict: Any) -> Iterator[Parameter]:
    for name, hint in get_type_hints(typed_dict).items():
        default = Parameter.empty if name in typed_dict.__required_keys__ else _ABSENT
        yield Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=hint)


class _Closed(BaseModel, extra="forbid"):
    pass


def _base(others: Any) -> type[BaseModel]:
    if others is None:
        return _Closed
    extra = GenericAlias(dict, (str, for_pydantic(others)))
    namespace = {"__annotations__": {"__pydantic_extra__": extra}, "__module__": __name__}
    return type("Open", (BaseModel,), namespace | {"model_config": ConfigDict(extra="allow")})


def _field(parameter: Parameter, note: str | None) -> tuple[Any, Any]:
    annotation, default = for_pydantic(parameter.annotation), parameter.default
    if annotation is parameter.empty:
        annotation = type(default) if type(default) in (str, bool) else Any
    if parameter.kind is parameter.VAR_POSITIONAL:
        annotation, default = GenericAlias(list, annotation), Field(default_factory=list)
    elif default is _ABSENT:
        default = Field(default_factory=lambda: _ABSENT)
    note_setting(parameter.name, default)
    alias = f"{parameter.name}_" if parameter.name in RESERVED_PROPERTIES else parameter.name
    described = Field(alias=alias, description=note) if note else Field(alias=alias)
    # Ours comes first, so that the user's own Field(…) overrides it.
    kind, *theirs = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    return Annotated[kind, described, *theirs], ... if default is parameter.empty else default


def from_schema(function: Callable[..., Any], name: str, schema: Json) -> tuple[Json, Bind]:
    checked, parameters = json_checker(name, schema), in_kimi_subset(schema, name)
    is_open = schema.keys() & {"additionalProperties", "patternProperties"}
    is_closed = "properties" in schema and not is_open

    def bind(arguments: str) -> Callable[[], Any]:
        given = checked(arguments)
        if not isinstance(given, dict):
            raise ValueError("The arguments must be an object")
        # As with a signature, an argument that was not declared is refused.
        if is_closed and (unknown := given.keys() - parameters["properties"].keys()):
            first = brief(repr(min(unknown)))
            raise ValueError(f"Additional properties are not allowed ({first} was unexpected)")
        return partial(function, **given)

    return parameters, bind


def json_checker(name: str, schema: Json) -> Callable[[str], Any]:
    """A function that parses JSON text, and raises ValueError unless it fits `schema`."""
    import jsonschema_rs

    def no_fetching(uri: str) -> Any:
        raise ValueError(f"{uri} is outside the schema")

    if "#" in str(schema.get("$id")):  # Kimi takes such an id, and the standard does not.
        schema = {keyword: value for keyword, value in schema.items() if keyword != "$id"}
    try:
        validator = jsonschema_rs.validator_for(
            schema, retriever=no_fetching, validate_formats=True
        )
    except ValueError as error:
        cause = brief(str(error).splitlines()[0])
        raise KimiError(
            tr("The schema of {name} is not valid JSON Schema: {cause}.", name=name, cause=cause)
        ) from None

    def checked(text: str) -> Any:
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Invalid JSON: {error}") from None
        if errors := list(validator.iter_errors(value))[:MAX_PROBLEMS]:
            raise ValueError("; ".join(problem_at(e.instance_path, e.message) for e in errors))
        return value

    return checked
