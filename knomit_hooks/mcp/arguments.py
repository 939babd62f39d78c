"""What a model sends to a tool, and what a tool remembers between its calls."""

import contextlib
import json
import os
import threading
from typing import Any, Generic, TypeVar

from knomit_hooks.base import jsondata, schema, text
from knomit_hooks.base.errors import KnomitError

T = TypeVar("T")
Fields = dict[str, Any]

# The skills may send these, for newer servers.
_IGNORED = ("distinct_from", "takeover")
_LONGEST_LIST = 400
_SESSIONS_KEPT = 100
# What JSON text may stand for, by the type that a schema asks for.
_QUOTABLE: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "number": (int, float),
    "integer": (int, float),
    "boolean": (bool,),
}


def refusal(problem: str) -> KnomitError:
    """Word the refusal of a tool's arguments."""
    return KnomitError("invalid_arguments", problem)


def checked(value: object, rule: Fields, source: str) -> Fields:
    """Return `value` without its nulls, once it meets the schema `rule` and has no unknown key.

    A misspelt filter that was passed over would match every fact, and a misspelt field be lost.
    """
    value = unquoted(value, rule)
    try:
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise refusal(f"{source}: there is an endless number, or half a surrogate pair") from None
    fields: Fields = _cleaned(value, rule, source)
    schema.validate(fields, rule, source, "invalid_arguments")
    return fields


def unquoted(value: Any, rule: Fields) -> Any:
    """Parse each list, object, number or boolean that came as JSON text, as some clients send them.

    Where the schema `rule` asks for a string, text stays text whatever it looks like.
    """
    for choice in rule.get("anyOf", ()):
        value = unquoted(value, choice)
    if isinstance(value, str) and (wanted := _QUOTABLE.get(str(rule.get("type")))):
        with contextlib.suppress(KnomitError):
            parsed = jsondata.parse(value, "the text")
            value = parsed if parsed is None or type(parsed) in wanted else value
    if isinstance(value, list):
        return [unquoted(item, rule["items"]) for item in value] if "items" in rule else value
    if isinstance(value, dict) and (known := rule.get("properties")):
        return {key: unquoted(child, known.get(key, {})) for key, child in value.items()}
    return value


class Sessions(Generic[T]):
    """What a tool remembers between calls, such as a query's place. `noun` names one.

    The newest values are kept under random ids, until the relay ends.
    """

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._values: dict[str, T] = {}
        self._lock = threading.Lock()

    def add(self, value: T) -> str:
        id = os.urandom(8).hex()
        with self._lock:
            self._values[id] = value
            if len(self._values) > _SESSIONS_KEPT:
                del self._values[next(iter(self._values))]
        return id

    def get(self, id: str) -> T:
        try:
            return self._values[id]
        except KeyError:
            problem = f"this {self._noun} is not known or has ended; start again without it"
            raise refusal(problem) from None

    def end(self, id: str) -> None:
        with self._lock:
            self._values.pop(id, None)


def _cleaned(value: Any, rule: Fields, source: str) -> Any:
    if isinstance(value, list) and "items" in rule:
        if len(value) > _LONGEST_LIST:
            raise refusal(f"{source}: a list holds at most {_LONGEST_LIST} values")
        return [_cleaned(item, rule["items"], source) for item in value]
    if not (isinstance(value, dict) and "properties" in rule):
        return value
    known = rule["properties"]
    given = {key: v for key, v in value.items() if v is not None and key not in _IGNORED}
    if unknown := [key for key in given if key not in known]:
        choices = ", ".join(known) or "none"
        raise refusal(f'{source}: unknown key "{text.one_line(unknown[0], 80)}"; it has {choices}')
    return {key: _cleaned(child, known[key], source) for key, child in given.items()}


def objects_in(value: object) -> list[Fields]:
    """List the objects in a value that no schema has checked, if it is a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def strings_in(value: object) -> list[str]:
    """List the strings in a value that no schema has checked, if it is a list."""
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
