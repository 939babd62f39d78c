"""Why a fact is believed: its revisions, and the facts that it cites."""

import contextlib
from typing import NamedTuple

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import is_local_ref
from knomit_hooks.memory.recall import Dated, date_and_mark
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Commit, Store, not_found

_REVISIONS = 3
_CITED_FACTS = 25


class FactRevision(NamedTuple):
    """One version of a fact, with its confidence and that of the version before, where known."""

    commit: Commit
    confidence: float | None
    earlier_confidence: float | None


class Missing(NamedTuple):
    """A cited fact that cannot be read. With no `problem`, it was retracted."""

    path: str
    problem: str = ""


class Explanation(NamedTuple):
    """A fact, its latest `revisions` with the newest first, and the facts that it cites."""

    subject: Dated
    revisions: list[FactRevision]
    has_older_revisions: bool
    cited: list[Dated | Missing]


def explain(project: Project, store: Store, path: str, commit: str) -> Explanation:
    """Explain the fact at `path` as it is or, with `commit`, as it was then."""
    if not (fact := store.read(path, commit)):
        raise not_found(f"{path} in commit {commit}" if commit else path)
    cited_paths = list(dict.fromkeys(filter(is_local_ref, fact.refs)))[:_CITED_FACTS]
    moves = _moves(store, fact, cited_paths)
    cited_paths = list(dict.fromkeys(moves.get(other, other) for other in cited_paths))
    subject, *others = date_and_mark(project, store, [fact, *store.readable(cited_paths)])
    readable = {other.marked.fact.path: other for other in others}
    cited = [readable.get(other) or _missing(store, other) for other in cited_paths]
    revisions = _revisions(store, fact, commit)
    return Explanation(subject, revisions[:_REVISIONS], len(revisions) > _REVISIONS, cited)


def _moves(store: Store, fact: Fact, cited: list[str]) -> dict[str, str]:
    """Map each of the `cited` paths whose file has been renamed to its new path."""
    moves = {}
    for _, path in store.dangling_refs([fact.replace(refs=cited)]):
        with contextlib.suppress(KnomitError):
            moves[path] = store.departure(path).moved_to or path
    return moves


def _missing(store: Store, path: str) -> Missing:
    try:
        store.read(path)
    except KnomitError as error:
        return Missing(path, str(error))
    return Missing(path)


def _revisions(store: Store, fact: Fact, start: str) -> list[FactRevision]:
    """List more revisions than are shown, since each is compared with the one before it."""
    commits = store.history(fact.path, _REVISIONS + 1, start)
    confidences = [
        _confidence_at(store, fact.path, commit.id) if commit.id else fact.confidence
        for commit in commits
    ]
    steps = zip(commits, confidences, [*confidences[1:], None], strict=False)
    return [FactRevision(*step) for step in steps]


def _confidence_at(store: Store, path: str, commit: str) -> float | None:
    try:
        fact = store.read(path, commit)
    except KnomitError:
        return None
    return fact.confidence if fact else None
