"""Changing facts: saving new ones, updating and retracting, and the rules for all of these."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact, default_origin, duplicate_key, is_fact_ref
from knomit_hooks.facts.file import tidy_body
from knomit_hooks.facts.rules import check_fact, invalid
from knomit_hooks.facts.screening import visible_fact
from knomit_hooks.memory.recall import fact_path
from knomit_hooks.memory.retractions import knowing_of
from knomit_hooks.stores.api import Changes, Receipt, Store, not_found

_FIELDS = ("title", "body", "type", "domain", "confidence", "sources", "origin", "entities", "refs")
_TAGS = ("domain", "entities", "refs")


class Saved(NamedTuple):
    """`facts` has, for each draft, the fact that holds it. `new` are those that were written."""

    facts: list[Fact]
    new: list[Fact]
    receipt: Receipt


class Retracted(NamedTuple):
    """`cited_by` are the facts that cite the retracted one, and so may have fallen with it."""

    cited_by: list[str]
    receipt: Receipt


class DraftError(KnomitError):
    """The refusal of one draft among several. `number` is its place, counted from 0."""

    def __init__(self, number: int, cause: KnomitError) -> None:
        super().__init__(cause.reason, str(cause))
        self.number = number


def save(store: Store, drafts: Sequence[Fact]) -> Saved:
    """Save each draft that does not repeat a saved fact. If one is refused, none is saved.

    A draft's path starts with ROOT, which gives way to the store's own root.
    """
    facts: list[Fact] = []
    new: list[Fact] = []
    with store.transaction() as changes:
        for number, draft in enumerate(map(visible_fact, drafts)):
            try:
                check_fact(draft)
                fact = store.placed(draft)
                others = store.worded_like(fact) + new
                if not (known := next((other for other in others if _repeats(fact, other)), None)):
                    put_checked(changes, fact)
                    new.append(fact)
            except KnomitError as error:
                raise DraftError(number, error) from error
            facts.append(known or fact)
    return Saved(facts, new, changes.receipt)


def update(store: Store, path: str, fields: Mapping[str, Any]) -> Receipt:
    """Change the given fields of the fact at `path`."""
    with store.transaction() as changes:
        if not (fact := changes.read(path)):
            raise not_found(path)
        put_checked(changes, with_fields(fact, fields))
    return changes.receipt


def retract(store: Store, path: str) -> Retracted:
    """Delete the fact at `path`."""
    with store.transaction() as changes:
        changes.delete(path)
        cited_by = store.citing(path)
    return Retracted(cited_by, changes.receipt)


def put_checked(changes: Changes, fact: Fact, known_refs: Sequence[str] = ()) -> None:
    """Add or replace a fact, once it has met the rules and the facts that it cites exist.

    The refs that it had before, and `known_refs`, are not checked again. Invisible text is dropped.
    """
    fact = visible_fact(fact)
    before = changes.read(fact.path)
    known = [*known_refs, *(before.refs if before else ())]
    check_fact(fact, fact.replace(refs=known))
    for ref in filter(is_fact_ref, fact.refs):
        if ref not in known and not changes.can_cite(ref):
            raise invalid(f'the ref "{text.one_line(ref, 200)}" names no fact, past or present')
    added = [ref for ref in fact.refs if is_fact_ref(ref) and ref not in [*known, *changes.paths]]
    changes.put(knowing_of(fact, [ref for ref in added if _has_gone(changes, ref)]))


def _has_gone(changes: Changes, path: str) -> bool:
    try:
        return changes.read(path) is None
    except KnomitError:
        return False


def with_fields(fact: Fact, fields: Mapping[str, Any]) -> Fact:
    """Return `fact` with the given fields, tidied. A new type brings its usual origin."""
    new = {name: fields[name] for name in _FIELDS if name in fields}
    if "title" in new:
        new["title"] = new["title"].strip()
    if "body" in new:
        new["body"] = tidy_body(new["body"])
    if "sources" in new:
        new["sources"] = int(new["sources"])
    if "refs" in new:
        new["refs"] = [fact_path(ref) if is_fact_ref(ref) else ref for ref in new["refs"]]
    if new.get("type", fact.type) != fact.type:
        new.setdefault("origin", default_origin(new["type"]))
    result = fact.replace(**new)
    if (kind := fields.get("kind", result.kind)) != result.kind:
        raise invalid(
            f"kind {kind} does not go with the type {result.type}; "
            "policy and heuristic are pragmatic, and the other types epistemic"
        )
    return result


@contextlib.contextmanager
def naming_part(part: str) -> Iterator[None]:
    """Say in any refusal which part of a request caused it."""
    try:
        yield
    except KnomitError as error:
        raise refused_part(part, error) from error


def refused_part(part: str, error: KnomitError) -> KnomitError:
    """Word the refusal of a whole request for the sake of one part."""
    return KnomitError(error.reason, f"{part}: {error}; nothing was written")


def _repeats(fact: Fact, other: Fact) -> bool:
    """Say whether `other` has the topic, type and text of `fact`, and all of its tags."""
    has_tags = all(set(getattr(fact, name)) <= set(getattr(other, name)) for name in _TAGS)
    return has_tags and duplicate_key(other) == duplicate_key(fact)
