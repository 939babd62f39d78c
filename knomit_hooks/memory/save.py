"""Changing facts: saving new ones, updating and retracting, and the rules for all of these."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from knomit_hooks.anchors.blobs import is_blob, read_working_file
from knomit_hooks.anchors.digests import find_digest, range_digests
from knomit_hooks.anchors.lines import split_lines
from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import check_checks, read_checks, united
from knomit_hooks.facts.checks_block import lifted
from knomit_hooks.facts.fact import Fact, default_origin, duplicate_key, is_fact_ref
from knomit_hooks.facts.file import tidy_body
from knomit_hooks.facts.refs import SourceRef, parse_ref
from knomit_hooks.facts.retirement import is_retired
from knomit_hooks.facts.rules import check_fact, invalid
from knomit_hooks.facts.screening import visible_fact
from knomit_hooks.memory.named_files import with_files_named
from knomit_hooks.memory.recall import fact_path
from knomit_hooks.memory.retractions import knowing_of
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Changes, Receipt, Store, not_found

if TYPE_CHECKING:
    from knomit_hooks.memory.checks import Matches

    # Raises unless a fact's checks pass, given the fact that it replaces, if any.
    TryOut = Callable[[Fact, Fact | None], Matches | None]

_FIELDS = ("title", "body", "type", "domain", "confidence", "sources", "origin", "entities", "refs")
_TAGS = ("domain", "entities", "refs")


class Saved(NamedTuple):
    """`facts` has, for each draft, the fact that holds it. `new` are those that were added.

    `matches` has, by path, the code that breaks each rule among them.
    """

    facts: list[Fact]
    new: list[Fact]
    receipt: Receipt
    matches: Mapping[str, Matches]


class Updated(NamedTuple):
    """`matches` is the code that breaks the fact, if it is a rule and its checks were given."""

    receipt: Receipt
    matches: Matches | None


class Retracted(NamedTuple):
    """`cited_by` are the facts that cite the retracted one, and so may have fallen with it."""

    cited_by: list[str]
    receipt: Receipt


class DraftError(KnomitError):
    """The refusal of one draft among several. `number` is its place, counted from 0."""

    def __init__(self, number: int, cause: KnomitError) -> None:
        super().__init__(cause.reason, str(cause))
        self.number = number


def save(project: Project, store: Store, drafts: Sequence[Fact], try_out: TryOut) -> Saved:
    """Save each draft that does not repeat a saved fact. If one is refused, none is saved.

    A draft's path starts with ROOT, which gives way to the store's own root. A repeat gives
    the saved fact any checks that it lacks.
    """
    facts: list[Fact] = []
    new: dict[str, Fact] = {}
    written: dict[str, Fact] = {}
    drafts = [with_files_named(project, lifted(visible_fact(draft))) for draft in drafts]
    found = []
    # Reading the code can be slow, so it comes before the transaction.
    for number, draft in enumerate(drafts):
        with _as_draft(number):
            check_fact(draft)
            found.append(try_out(draft, None))
    with store.transaction() as changes:
        for number, draft in enumerate(drafts):
            with _as_draft(number):
                fact = store.placed(draft)
                others = [*written.values(), *store.worded_like(fact)]
                known = next((other for other in others if _repeats(project, fact, other)), None)
                if known:
                    fact = known.replace(checks=united(known.checks, fact.checks))
                if fact != known:
                    put_checked(changes, fact)
                    written[fact.path] = fact
                if not known or fact.path in new:
                    new[fact.path] = fact
                facts.append(fact)
    matches = {fact.path: one for fact, one in zip(facts, found, strict=True) if one}
    return Saved(facts, list(new.values()), changes.receipt, matches)


def update(
    project: Project, store: Store, path: str, fields: Mapping[str, Any], try_out: TryOut
) -> Updated:
    """Change the given fields of the fact at `path`."""
    with store.transaction() as changes:
        if not (before := changes.read(path)):
            raise not_found(path)
        fact = with_files_named(project, visible_fact(with_fields(before, fields)), before.refs)
        matches = try_out(fact, None if "checks" in fields else before)
        put_checked(changes, fact)
    return Updated(changes.receipt, matches)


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
    check_checks(fact.checks, before.checks if before else None)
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
    if "checks" in fields:
        new["checks"] = read_checks(fields["checks"])
    if new.get("type", fact.type) != fact.type:
        new.setdefault("origin", default_origin(new["type"]))
    result = lifted(fact.replace(**new))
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


@contextlib.contextmanager
def _as_draft(number: int) -> Iterator[None]:
    try:
        yield
    except KnomitError as error:
        raise DraftError(number, error) from error


def _repeats(project: Project, fact: Fact, other: Fact) -> bool:
    """Say whether `other` is in force, with the topic, type, text and all the tags of `fact`."""
    if is_retired(other.written):
        return False
    fact = fact.replace(refs=[_as_cited_by(project, other, ref) for ref in fact.refs])
    has_tags = all(set(getattr(fact, name)) <= set(getattr(other, name)) for name in _TAGS)
    return has_tags and duplicate_key(other) == duplicate_key(fact)


def _as_cited_by(project: Project, fact: Fact, written: str) -> str:
    """Return the ref by which `fact` cites the same lines at another commit, or else `written`."""
    if written in fact.refs or not (new := parse_ref(written)) or not new.blob:
        return written
    for known in fact.refs:
        if not (old := parse_ref(known)) or (old.source, old.path) != (new.source, new.path):
            continue
        if old.blob == new.blob:
            is_same = old.lines == new.lines
        else:
            digest = fact.digests.get(known) or range_digests(project, [known]).get(known)
            is_same = bool(digest and _leads_to(project, old, digest, new))
        if is_same:
            return known
    return written


def _leads_to(project: Project, old: SourceRef, digest: str, new: SourceRef) -> bool:
    """Say whether the lines that `old` cites, by their `digest`, now stand where `new` cites."""
    content = read_working_file(project.checkout.top, new.path) if project.checkout else None
    if content is None or not is_blob(content, new.blob):
        return False
    lines = split_lines(content)
    return find_digest(lines, old.lines, digest) == (new.lines or (1, len(lines)))
