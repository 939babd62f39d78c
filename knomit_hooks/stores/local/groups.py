"""The groups of a review: facts that are alike, and facts that share a tag."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from knomit_hooks.base import state
from knomit_hooks.facts.fact import topic_of
from knomit_hooks.stores.api import DISTILL, FEWEST, PRUNE, Group
from knomit_hooks.stores.local.catalog import DOMAIN, ENTITY, Catalog
from knomit_hooks.stores.local.meaning.model import can_read
from knomit_hooks.stores.local.scoring import ALIKE, Corpus, WordScorer, likeness, weighted_counts
from knomit_hooks.stores.local.terms import function_terms

if TYPE_CHECKING:
    from knomit_hooks.stores.local.meaning.space import Space
    from knomit_hooks.stores.local.meaning.vectors import FactVectors

_LARGEST_GROUP = 12
# A fact is scored against its nearest by meaning, and against a few of the latest that share its
# title, a tag or a rare word. So the work for each does not grow with their number.
_COMPARED = 4
_LATEST = 5
_RARE_WORDS = 8
# Facts whose cosine is lower would have to share many words, and are then found by those.
_NEAR = ALIKE - 0.2
# Facts that share a tag are related at this much less likeness.
_WORTH_OF_SHARING = {ENTITY: 0.25, DOMAIN: 0.1}


class _Profile(NamedTuple):
    """What is compared of a fact: its terms, as a text and as a match, and its tags."""

    id: int
    path: str
    duplicate_key: str
    title: str
    is_legible: bool
    scorer: WordScorer
    counts: dict[str, float]
    length: int
    rare_words: list[str]
    tags: dict[str, set[str]]


def find_groups(catalog: Catalog, vectors: FactVectors, paths: Iterable[str]) -> list[Group]:
    """Group the facts at `paths`, the likeliest duplicates first. Principles stay out."""
    facts = _profiles(catalog, {path for path in paths if topic_of(path) != "principles"})
    alike = _clusters(facts, vectors.space(catalog, urgent=[fact.id for fact in facts]))
    broad = _without_repeats(g for g in _tag_groups(facts) + alike if len(g) >= FEWEST[DISTILL])
    return [_group(PRUNE, group) for group in alike] + [_group(DISTILL, group) for group in broad]


def _without_repeats(groups: Iterable[list[_Profile]]) -> Iterator[list[_Profile]]:
    """Leave out each group whose members an earlier one has all together."""
    earlier: dict[str, set[int]] = defaultdict(set)
    for number, group in enumerate(groups):
        if not set.intersection(*(earlier[fact.path] for fact in group)):
            yield group
            for fact in group:
                earlier[fact.path].add(number)


def _group(type: str, members: list[_Profile]) -> Group:
    key = state.fingerprint(type, *sorted(fact.path + fact.duplicate_key for fact in members))
    return Group(type, [fact.path for fact in members], key)


def _profiles(catalog: Catalog, paths: set[str]) -> list[_Profile]:
    rows = catalog.rows(
        "SELECT id, path, essence, length, title, tags, body, near"
        " FROM files JOIN words ON words.rowid = id ORDER BY path"
    )
    all_counts = [weighted_counts(row[4:]) for row in rows]
    holders = Counter(term for counts in all_counts for term in counts)
    corpus, common, profiles = Corpus(*catalog.size(), holders), function_terms(), {}
    for (id, path, key, length, title, _, body, near), counts in zip(rows, all_counts, strict=True):
        if path in paths:
            words = set(f"{title} {body}".split()) - common
            shared = sorted((holders[word], word) for word in words if holders[word] > 1)
            rare = [word for _, word in shared[:_RARE_WORDS]]
            scorer = WordScorer(words.union(near.split()), corpus)
            tags: dict[str, set[str]] = {ENTITY: set(), DOMAIN: set()}
            about = (id, path, key, title, can_read(f"{title} {body}"))
            profiles[id] = _Profile(*about, scorer, counts, length, rare, tags)
    for kind, name, id in catalog.rows("SELECT kind, name, id FROM tags WHERE name != 'global'"):
        if id in profiles and kind in _WORTH_OF_SHARING:
            profiles[id].tags[kind].add(name)
    return list(profiles.values())


def _clusters(facts: list[_Profile], space: Space | None) -> list[list[_Profile]]:
    """Join related facts, the closest pairs first, for as long as a group has room."""
    pairs = {*_pairs_by_words(facts), *(_pairs_by_meaning(facts, space) if space else ())}
    scored = ((_closeness(facts[a], facts[b], space), a, b) for a, b in sorted(pairs))
    related = sorted((-score, a, b) for score, a, b in scored if score >= 1)
    cluster_of = [[number] for number in range(len(facts))]
    for _, a, b in related:
        first, second = cluster_of[a], cluster_of[b]
        if first is not second and len(first) + len(second) <= _LARGEST_GROUP:
            first += second
            for number in second:
                cluster_of[number] = first
    in_order = {cluster_of[a][0]: cluster_of[a] for _, a, _ in related}.values()
    return [[facts[n] for n in cluster] for cluster in in_order if len(cluster) >= FEWEST[PRUNE]]


def _pairs_by_words(facts: list[_Profile]) -> Iterator[tuple[int, int]]:
    """Pair each fact with the earlier ones that share most with it, as places in `facts`."""
    holders: dict[object, list[int]] = defaultdict(list)
    for number, fact in enumerate(facts):
        tags = [(kind, name) for kind, names in fact.tags.items() for name in sorted(names)]
        sharing = []
        for feature in (("title", fact.title), *fact.rare_words, *tags):
            sharing += holders[feature][-_LATEST:]
            holders[feature].append(number)
        yield from ((other, number) for other, _ in Counter(sharing).most_common(_COMPARED))


def _pairs_by_meaning(facts: list[_Profile], space: Space) -> Iterator[tuple[int, int]]:
    places = {fact.id: number for number, fact in enumerate(facts) if fact.is_legible}
    for first, second in space.neighbours(places, _NEAR):
        yield min(places[first], places[second]), max(places[first], places[second])


def _closeness(first: _Profile, second: _Profile, space: Space | None) -> float:
    """Give 1 or more to facts that are related. Either may be the one that resembles the other."""
    both_ways = ((first, second), (second, first))
    by_words = max(one.scorer.score(other.counts, other.length) for one, other in both_ways)
    shared = (w for kind, w in _WORTH_OF_SHARING.items() if first.tags[kind] & second.tags[kind])
    has_meaning = first.is_legible and second.is_legible
    cosine = space.between(first.id, second.id) if space and has_meaning else None
    return likeness(by_words, cosine) + sum(shared)


def _tag_groups(facts: list[_Profile]) -> list[list[_Profile]]:
    """Group the facts by each domain, by each top-level domain and by each entity."""
    holders: dict[tuple[str, str], list[_Profile]] = defaultdict(list)
    for fact in facts:
        areas = fact.tags[DOMAIN] | {area.partition("/")[0] for area in fact.tags[DOMAIN]}
        for tag in [(DOMAIN, a) for a in areas] + [(ENTITY, e) for e in fact.tags[ENTITY]]:
            holders[tag].append(fact)
    return [
        members[start : start + _LARGEST_GROUP]
        for _, members in sorted(holders.items(), key=lambda pair: pair[0])
        for start in range(0, len(members), _LARGEST_GROUP)
    ]
