"""Validation against schemas/.

jsonschema is the authority, but importing it costs several times what a whole hook may take.
So `accepts` passes good input by itself, and jsonschema judges and words whatever is left.
"""

from __future__ import annotations

import json
import os

from knomit_hooks.base import files, text
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jsonschema import ValidationError

_TYPES: dict[type, str] = {
    dict: "object",
    list: "array",
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
}
_ANNOTATIONS = {"$schema", "$defs", "title", "description", "default"}


def load(name: str, part: str | None = None) -> dict[str, Any]:
    """Return schemas/`name`.schema.json, or the `part` of its `$defs`."""
    with open(os.path.join(files.BUNDLE, "schemas", f"{name}.schema.json"), "rb") as file:
        whole = json.loads(file.read())
    chosen: dict[str, Any] = whole["$defs"][part] if part else whole
    return chosen


def validate(value: object, schema: dict[str, Any], source: str, reason: str) -> None:
    """Raise an error with `reason` unless `value`, which came from `source`, meets `schema`."""
    if accepts(value, schema):
        return
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    error = best_match(Draft202012Validator(schema).iter_errors(value))
    if error is not None:
        raise KnomitError(reason, f"{source}: {_describe(error)}")


def accepts(value: object, schema: dict[str, Any]) -> bool:
    """Say whether `value` surely meets `schema`. A keyword unknown here is never a yes."""
    return all(
        keyword in _ANNOTATIONS or (keyword in _RULES and _RULES[keyword](value, rule, schema))
        for keyword, rule in schema.items()
    )


def _has_type(value: object, rule: str | list[str], _: object) -> bool:
    allowed = [rule] if isinstance(rule, str) else rule
    return _TYPES.get(type(value)) in allowed or (type(value) is int and "integer" in allowed)


def _has_required(value: object, rule: list[str], _: object) -> bool:
    return not isinstance(value, dict) or all(key in value for key in rule)


def _has_properties(value: object, rule: dict[str, Any], _: object) -> bool:
    return not isinstance(value, dict) or all(
        accepts(value[key], schema) for key, schema in rule.items() if key in value
    )


def _has_other_properties(value: object, rule: dict[str, Any], schema: dict[str, Any]) -> bool:
    named = schema.get("properties", ())
    return not isinstance(value, dict) or all(
        accepts(child, rule) for key, child in value.items() if key not in named
    )


def _has_items(value: object, rule: dict[str, Any], _: object) -> bool:
    return not isinstance(value, list) or all(accepts(item, rule) for item in value)


_RULES: dict[str, Callable[[object, Any, dict[str, Any]], bool]] = {
    "type": _has_type,
    "required": _has_required,
    "properties": _has_properties,
    "additionalProperties": _has_other_properties,
    "items": _has_items,
    "anyOf": lambda value, rule, _: any(accepts(value, choice) for choice in rule),
    "enum": lambda value, rule, _: isinstance(value, str) and value in rule,
    "minLength": lambda value, rule, _: not isinstance(value, str) or len(value) >= rule,
}


def _describe(error: ValidationError) -> str:
    # jsonschema quotes the rejected value, which can be a whole file or hold a secret.
    message = error.message.replace(repr(error.instance), "the value", 1)
    return text.one_line(f"at {error.json_path}, {message}", 300)
