"""How alike two facts are in their words, and the facts that a new one resembles."""

from collections.abc import Set

from knomit_hooks.knomit.document import Document
from knomit_hooks.knomit.local.search import sharing_rare_terms
from knomit_hooks.knomit.local.store import LocalStore

_CANDIDATES = 5
_MOST_SIMILAR = 3
_ALIKE = 0.4


def overlap(first: Set[str], second: Set[str]) -> float:
    """Return the Dice coefficient of two sets of terms: 0 if they share none, 1 if all."""
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def similar_facts(store: LocalStore, fact: Document) -> list[Document]:
    """List the few facts whose title, or whole text, shares much of its wording with `fact`."""
    title, whole = _wording(fact)
    paths = store.consult(
        lambda catalog: [
            path
            for terms in (title, whole)
            for path in sharing_rare_terms(catalog, sorted(terms), _CANDIDATES)
        ]
    )
    found = store.readable(path for path in dict.fromkeys(paths) if path != fact.path)
    scores = [(max(map(overlap, (title, whole), _wording(other))), other) for other in found]
    scores.sort(key=lambda scored: -scored[0])
    return [other for score, other in scores[:_MOST_SIMILAR] if score >= _ALIKE]


def _wording(fact: Document) -> tuple[set[str], set[str]]:
    # The stemmers are slow to import, and the relay's first answer must not wait for them.
    from knomit_hooks.knomit.local.terms import telling_terms

    title = set(telling_terms(fact.title).exact)
    return title, title.union(telling_terms(fact.body).exact)
