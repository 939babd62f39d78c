"""What a tool remembers between calls: a query's place, or a review's."""

import os
import threading
from typing import Generic, TypeVar

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.bridge.local.arguments import refusal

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
