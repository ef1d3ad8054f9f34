"""Arguments that no prompt gave: for a forced call, or to show how a tool is called."""

from ..core.messages import Json
from .examples import NoExample, example_of
from .planning.abilities import ability_of

_LIKELY = {"place": "Beijing", "number": 2}  # A tool may not take "simulated", or 0.


def invented_arguments(function: Json) -> Json:
    try:
        arguments: Json = example_of(function["parameters"])
    except NoExample:
        return {}
    schemas = function["parameters"].get("properties", {})
    for parameter in ability_of(function).parameters:
        is_free = schemas[parameter.name].keys() <= {"type", "description", "title"}
        if parameter.role in _LIKELY and parameter.is_required and is_free:
            arguments[parameter.name] = _LIKELY[parameter.role]
    return arguments
