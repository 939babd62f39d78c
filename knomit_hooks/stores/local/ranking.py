"""Ranking facts against a query's text, or against a new fact.

FTS5 and the vectors each put forward their best, and all of those get the whole score.
"""

import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.stores.api import Hit, Query
from knomit_hooks.stores.local.catalog import NO_SEARCH, Catalog
from knomit_hooks.stores.local.meaning.vectors import FactVectors
from knomit_hooks.stores.local.scoring import COLUMN_WEIGHTS, Corpus, WordScorer, likeness
from knomit_hooks.stores.local.search import Condition, filters_of
from knomit_hooks.stores.local.terms import is_name, telling_terms

_RANK = f"bm25(words, {', '.join(map(str, COLUMN_WEIGHTS))})"
_MOST_TERMS = 100
# BM25 counts a repeated term again. So `IT` in a body outweighs a mere `it` in a title.
_NAME_REPEATS = 3
_FEWEST_CANDIDATES = 100
# Once the rarer terms have put forward this many facts for each that is wanted, the commoner
# ones only add to the scores of those. Ranking all that hold them would be slow.
_PLENTY = 4
_CANDIDATES_FOR_SIMILAR = 25
_MOST_SIMILAR = 3
# A little less than a review asks for: a title costs a glance, and a missed repeat stays for good.
_SIMILAR = 0.62
# Every fact has a cosine. In order of date, one that shares no word needs this much to be listed.
_ON_THE_SUBJECT = 0.3
_PEERS = 10
# An imported fact ends with where it came from, which it shares with facts on any subject.
_SOURCE_LINE = re.compile(r"(?m)^Source: \S+(?: at [0-9a-f]+)?\.?\s*\Z")


class _Scored(NamedTuple):
    """A fact, and the two parts of its score. `cosine` is None if it has no vector."""

    path: str
    date: float
    by_words: float
    cosine: float | None


def find_by_text(
    catalog: Catalog, vectors: FactVectors, query: Query, limit: int | None
) -> list[Hit]:
    """List the facts that best match the query's text, among those that pass its filters."""
    if not catalog.can_search:
        raise KnomitError("no_text_search", NO_SEARCH)
    if not (terms := _terms(query.text)):
        return []
    wanted = max(limit or catalog.count(), _FEWEST_CANDIDATES)
    vector = vectors.of_text(query.text)
    found = _score(catalog, vectors, terms, vector, filters_of(query), wanted)
    usual = _usual_cosine(found)
    scored = [(one.by_words + (usual if one.cosine is None else one.cosine), one) for one in found]
    scored.sort(key=lambda pair: (-pair[0], -pair[1].date, pair[1].path))
    if query.sort == "recent":
        scored = [pair for pair in scored if pair[1].by_words or pair[0] >= _ON_THE_SUBJECT][:limit]
        scored.sort(key=lambda pair: (-pair[1].date, pair[1].path))
    hits = [Hit(one.path, round(100 * score, 1)) for score, one in scored[:limit]]
    return [hit for hit in hits if hit.score >= query.min_score] if query.min_score else hits


def most_similar(catalog: Catalog, vectors: FactVectors, fact: Fact) -> list[str]:
    """List the few other facts that are alike enough to `fact`, the likest first."""
    if not catalog.can_search:
        return []
    terms = _terms(f"{fact.title}\n{_SOURCE_LINE.sub('', fact.body)}")
    vector = vectors.of_fact(fact)
    found = _score(catalog, vectors, terms, vector, None, _CANDIDATES_FOR_SIMILAR)
    others = (one for one in found if one.path != fact.path)
    ranked = sorted((-likeness(one.by_words, one.cosine, _SIMILAR), one.path) for one in others)
    return [path for score, path in ranked[:_MOST_SIMILAR] if -score >= 1]


def _terms(text: str) -> list[str]:
    exact, near = telling_terms(text)
    terms = list(dict.fromkeys(exact[:_MOST_TERMS] + near[:_MOST_TERMS]))
    return terms + list(filter(is_name, terms)) * _NAME_REPEATS


def _score(
    catalog: Catalog,
    vectors: FactVectors,
    terms: list[str],
    vector: bytes | None,
    filters: Condition | None,
    wanted: int,
) -> list[_Scored]:
    """Score the `wanted` best facts by words, and as many by meaning."""
    count = "SELECT count(*) FROM words WHERE words MATCH ?"
    holders = {term: catalog.rows(count, _any_of([term]))[0][0] for term in set(terms)}
    leading = terms if filters else _rarest(terms, holders, wanted * _PLENTY)
    ids = _best_by_words(catalog, leading, filters, wanted)
    cosines: dict[int, float] = {}
    if vector and (space := vectors.space(catalog, urgent=ids)):
        cosines = space.cosines(vector, ids, wanted, _passing(catalog, filters))
    scorer = WordScorer(terms, Corpus(*catalog.size(), holders))
    candidates = ",".join(map(str, {*ids, *cosines}))
    rows = catalog.rows(
        "SELECT id, path, date, length, title, tags, body, near FROM files"
        f" CROSS JOIN words ON words.rowid = id WHERE id IN ({candidates})"
    )
    return [
        _Scored(path, date, scorer.score(columns, length), cosines.get(id))
        for id, path, date, length, *columns in rows
    ]


def _rarest(terms: list[str], holders: dict[str, int], enough: int) -> list[str]:
    """Keep the rarest of `terms`, until `enough` facts hold them."""
    kept = set()
    for term in sorted(holders, key=lambda term: (holders[term], term)):
        if enough > 0:
            kept.add(term)
            enough -= holders[term]
    return [term for term in terms if term in kept]


def _best_by_words(
    catalog: Catalog, terms: list[str], filters: Condition | None, limit: int
) -> list[int]:
    if not terms:
        return []
    where, values = filters or ("1", ())
    # Most matches do not make the cut, so they are joined to `files` only for a filter.
    source = "words CROSS JOIN files ON files.id = words.rowid" if filters else "words"
    sql = f"SELECT words.rowid FROM {source} WHERE words MATCH ? AND {where} ORDER BY {_RANK}"
    return [id for (id,) in catalog.rows(f"{sql} LIMIT ?", _any_of(terms), *values, limit)]


def _passing(catalog: Catalog, filters: Condition | None) -> list[int] | None:
    if not filters:
        return None
    return [id for (id,) in catalog.rows(f"SELECT id FROM files WHERE {filters[0]}", *filters[1])]


def _usual_cosine(found: list[_Scored]) -> float:
    """Guess the cosine of a fact that has no vector yet, from the best of the others by words."""
    peers = sorted((o.by_words, o.cosine) for o in found if o.by_words and o.cosine is not None)
    return statistics.median(cosine for _, cosine in peers[-_PEERS:]) if peers else 0


def _any_of(terms: Sequence[str]) -> str:
    """Write an FTS5 query for any of `terms`. None holds a quote, so none is taken for syntax."""
    return " OR ".join(f'"{term}"' for term in terms)
