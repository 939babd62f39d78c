"""Putting back the checks that a server drops when it merges facts by itself."""

from collections.abc import Iterable, Sequence

from knomit_hooks.facts.checks import united
from knomit_hooks.facts.fact import Fact
from knomit_hooks.stores.api import Query, Store, not_found

_NEIGHBOURS_READ = 500
_LIKELY_HEIRS = 10


def checked_in(store: Store, folders: Iterable[str]) -> list[Fact]:
    """Read the facts with checks in `folders`, which are named from the root."""
    if not store.find(Query(sort="recent"), 1):
        return []
    queries = (Query(path=f"{store.root()}/{folder}", sort="recent") for folder in folders)
    paths = {hit.path for query in queries for hit in store.find(query, _NEIGHBOURS_READ)}
    return [fact for fact in store.readable(sorted(paths)) if fact.checks]


def heirs(store: Store, before: Sequence[Fact], now: Sequence[Fact]) -> list[tuple[str, Fact]]:
    """Pair each fact of `before` that has lost checks with the path where they now belong.

    For a fact that has gone, that is a changed one which cites it or is worded most like it.
    """
    dates = {fact.path: fact.committed_at for fact in before}
    present = {fact.path: fact for fact in now}
    changed = [fact.path for fact in now if dates.get(fact.path) != fact.committed_at]

    def heir_of(gone: Fact) -> str:
        citing = [fact.path for fact in store.readable(changed) if gone.path in fact.refs]
        alike = (hit.path for hit in store.find(Query(text=gone.title), _LIKELY_HEIRS))
        return next(iter(citing or [path for path in alike if path in changed]), gone.path)

    return [
        (fact.path if fact.path in present else heir_of(fact), fact)
        for fact in before
        if not set(fact.checks) <= set(present[fact.path].checks if fact.path in present else ())
    ]


def keep_checks(store: Store, path: str, source: Fact) -> None:
    """See that the fact at `path` has the checks of `source`, and is a rule if that was one."""
    with store.transaction() as changes:
        if not (fact := changes.read(path)):
            raise not_found(path)
        fact = fact.replace(checks=united(fact.checks, source.checks))
        changes.put(fact.replace(type="policy", origin="authored") if source.is_rule else fact)
