"""What review and hypothesize share: choosing facts, and going through items one at a time."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import Generic, TypeVar

from knomit_hooks.bridge.local.arguments import Fields, refusal
from knomit_hooks.knomit.document import Document
from knomit_hooks.knomit.local.catalog import Catalog
from knomit_hooks.knomit.local.search import Query, find

T = TypeVar("T")

_SHOWN = ("path", "title", "body", "type", "domain", "entities", "refs", "confidence", "sources")


class Walk(Generic[T]):
    """A session's items. The first of `waiting` is open, and has the id `item_id`."""

    def __init__(self, items: Iterable[T]) -> None:
        self.waiting = deque(items)
        self.completed = 0
        self.lock = threading.Lock()

    @property
    def item_id(self) -> int:
        return self.completed + 1

    def expect(self, arguments: Fields) -> None:
        """Refuse an answer to any item but the open one."""
        if not self.waiting or arguments.get("item_id", self.item_id) != self.item_id:
            raise refusal(
                f"the open item is {self.item_id}; call with only `session_id` to see it again"
            )

    def advance(self) -> None:
        self.waiting.popleft()
        self.completed += 1

    def progress(self) -> Fields:
        return {"completed": self.completed, "remaining": len(self.waiting)}


def paths_in_scope(catalog: Catalog, arguments: Fields, base: Query) -> list[str]:
    """List the facts of `base` that are in any of the given domains or name any given entity."""
    queries = [base._replace(domain=[area]) for area in arguments.get("domain", [])]
    queries += [base._replace(entities=[name]) for name in arguments.get("entities", [])]
    return list(dict.fromkeys(h.path for query in queries or [base] for h in find(catalog, query)))


def shown(fact: Document) -> Fields:
    """Return a fact as an item shows it."""
    return {name: getattr(fact, name) for name in (*_SHOWN, "origin")}
