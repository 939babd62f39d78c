"""Saving new facts."""

from collections.abc import Sequence
from typing import NamedTuple

from knomit_hooks.facts.fact import ROOT, Fact, topic_of
from knomit_hooks.facts.rules import check_fact
from knomit_hooks.stores.api import Change, Store

_LIKELY_REPEATS = 10


class Saved(NamedTuple):
    """`facts` has, for each draft, the fact that holds it. `new` are those that were written."""

    facts: list[Fact]
    new: list[Fact]


def save(store: Store, drafts: Sequence[Fact]) -> Saved:
    """Save each draft, unless a fact already holds all that it does."""
    saved = Saved([], [])
    for draft in drafts:
        check_fact(draft)
        fact = draft.replace(path=store.root() + draft.path.removeprefix(ROOT))
        others = store.search(fact.title, _LIKELY_REPEATS)
        if not (known := next((other for other in others if _repeats(fact, other)), None)):
            store.write([Change(None, fact)])
            saved.new.append(fact)
        saved.facts.append(known or fact)
    return saved


def _repeats(fact: Fact, other: Fact) -> bool:
    first, second = ((topic_of(f.path), f.type, f.title, f.body) for f in (fact, other))
    lists = ((getattr(fact, n), getattr(other, n)) for n in ("domain", "entities", "refs"))
    return first == second and all(set(new) <= set(old) for new, old in lists)
