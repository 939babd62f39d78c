"""Facts that are alike: those that a new one resembles, and the groups of a review."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from knomit_hooks.base import state
from knomit_hooks.facts.fact import Fact, topic_of
from knomit_hooks.stores.api import DISTILL, FEWEST, PRUNE, Group
from knomit_hooks.stores.local.catalog import DOMAIN, ENTITY, Catalog
from knomit_hooks.stores.local.search import sharing_rare_terms
from knomit_hooks.stores.local.terms import function_terms, telling_terms

_CANDIDATES = 5
_MOST_SIMILAR = 3
_ALIKE = 0.4
_LARGEST_GROUP = 12
# A fact is compared only with this many of those that share a tag or a rare word with it, which
# keeps the work in proportion to the number of facts.
_NEIGHBOURS = 5
_RARE_WORDS = 4
_RELATED = 0.4
_WORTH_OF_SHARING = {ENTITY: 0.3, DOMAIN: 0.1}


class _Profile(NamedTuple):
    """What is compared of a fact: its terms, and its entities and domains."""

    path: str
    duplicate_key: str
    title: frozenset[str]
    words: frozenset[str]
    tags: dict[str, set[str]]


def likely_similar(catalog: Catalog, fact: Fact) -> list[str]:
    """List the other facts that share rare words with the title, or the whole text, of `fact`."""
    found = (sharing_rare_terms(catalog, sorted(terms), _CANDIDATES) for terms in _wording(fact))
    return list(dict.fromkeys(path for paths in found for path in paths if path != fact.path))


def most_similar(fact: Fact, others: list[Fact]) -> list[Fact]:
    """Pick the few of `others` whose title, or whole text, shares much wording with `fact`."""
    wording = _wording(fact)
    scores = [(max(map(_overlap, wording, _wording(other))), other) for other in others]
    scores.sort(key=lambda scored: -scored[0])
    return [other for score, other in scores[:_MOST_SIMILAR] if score >= _ALIKE]


def find_groups(catalog: Catalog, paths: Iterable[str]) -> list[Group]:
    """Group the facts at `paths`, the likeliest duplicates first. Principles stay out."""
    facts = _profiles(catalog, {path for path in paths if topic_of(path) != "principles"})
    alike = _clusters(facts)
    broad = _without_repeats(g for g in _tag_groups(facts) + alike if len(g) >= FEWEST[DISTILL])
    return [_group(PRUNE, group) for group in alike] + [_group(DISTILL, group) for group in broad]


def _overlap(first: Set[str], second: Set[str]) -> float:
    """Return the Dice coefficient of two sets of terms: 0 if they share none, 1 if all."""
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _wording(fact: Fact) -> tuple[set[str], set[str]]:
    title = set(telling_terms(fact.title).exact)
    return title, title.union(telling_terms(fact.body).exact)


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
    common = function_terms()
    profiles = {}
    for id, path, key, title, body in catalog.rows(
        "SELECT id, path, essence, title, body FROM files JOIN words ON words.rowid = id"
        " ORDER BY path"
    ):
        if path in paths:
            in_title = frozenset(title.split()) - common
            words = in_title.union(body.split()) - common
            profiles[id] = _Profile(path, key, in_title, words, {ENTITY: set(), DOMAIN: set()})
    for kind, name, id in catalog.rows("SELECT kind, name, id FROM tags WHERE name != 'global'"):
        if id in profiles and kind in _WORTH_OF_SHARING:
            profiles[id].tags[kind].add(name)
    return list(profiles.values())


def _clusters(facts: list[_Profile]) -> list[list[_Profile]]:
    """Join related facts, the closest pairs first, for as long as a group has room."""
    scored = ((_closeness(facts[a], facts[b]), a, b) for a, b in set(_pairs(facts)))
    related = sorted((-score, a, b) for score, a, b in scored if score >= _RELATED)
    cluster_of = [[number] for number in range(len(facts))]
    for _, a, b in related:
        first, second = cluster_of[a], cluster_of[b]
        if first is not second and len(first) + len(second) <= _LARGEST_GROUP:
            first += second
            for number in second:
                cluster_of[number] = first
    in_order = {cluster_of[a][0]: cluster_of[a] for _, a, _ in related}.values()
    return [[facts[n] for n in cluster] for cluster in in_order if len(cluster) >= FEWEST[PRUNE]]


def _pairs(facts: list[_Profile]) -> Iterator[tuple[int, int]]:
    """Yield the pairs that are worth comparing, as places in `facts`."""
    counts = Counter(word for fact in facts for word in fact.words)
    holders: dict[object, list[int]] = defaultdict(list)
    for number, fact in enumerate(facts):
        shared = sorted((counts[word], word) for word in fact.words if counts[word] > 1)
        tags = [(kind, name) for kind, names in fact.tags.items() for name in names]
        for feature in (fact.title, *shared[:_RARE_WORDS], *tags):
            yield from ((other, number) for other in holders[feature][-_NEIGHBOURS:])
            holders[feature].append(number)


def _closeness(first: _Profile, second: _Profile) -> float:
    wording = max(_overlap(first.title, second.title), _overlap(first.words, second.words))
    shared = (w for kind, w in _WORTH_OF_SHARING.items() if first.tags[kind] & second.tags[kind])
    return wording + sum(shared)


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
