"""What a model sends to a tool, and what a tool remembers between its calls."""

import json
import os
import threading
from typing import Any, Generic, TypeVar

from knomit_hooks.base import schema, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import LOCAL_FOLDER

# Checking what a model sends to a tool.

Fields = dict[str, Any]

# The skills may send these, for newer servers.
_IGNORED = ("distinct_from", "takeover")
_LONGEST_LIST = 400


def refusal(problem: str) -> KnomitError:
    return KnomitError("invalid_arguments", problem)


def checked(value: object, rule: Fields, source: str) -> Fields:
    """Return `value` without its nulls, once it meets the schema `rule` and has no unknown key.

    A misspelt filter that was passed over would match every fact, and a misspelt field be lost.
    """
    try:
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise refusal(f"{source}: there is an endless number, or half a surrogate pair") from None
    fields: Fields = _cleaned(value, rule, source)
    schema.validate(fields, rule, source, "invalid_arguments")
    return fields


def fact_path(given: str) -> str:
    """Return a fact's path, which may have been given as its file's, in full or in part."""
    return f"/{given.strip()}".partition(f"/{LOCAL_FOLDER}/")[2] or given.strip().removeprefix("./")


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


# What a tool remembers between calls: a query's place, or a review's.

T = TypeVar("T")

_KEPT = 100


class Sessions(Generic[T]):
    """Keeps the newest values under random ids, until the relay ends. `noun` names one."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._values: dict[str, T] = {}
        self._lock = threading.Lock()

    def add(self, value: T) -> str:
        id = os.urandom(8).hex()
        with self._lock:
            self._values[id] = value
            if len(self._values) > _KEPT:
                del self._values[next(iter(self._values))]
        return id

    def get(self, id: str) -> T:
        try:
            return self._values[id]
        except KeyError:
            raise self._unknown() from None

    def end(self, id: str) -> None:
        with self._lock:
            self._values.pop(id, None)

    def _unknown(self) -> KnomitError:
        return refusal(f"this {self._noun} is not known or has ended; start again without it")
