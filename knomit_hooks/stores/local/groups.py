"""The groups of a review: facts that are alike, and facts that share a tag."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from knomit_hooks.base import state
from knomit_hooks.facts.fact import topic_of
from knomit_hooks.stores.api import DISTILL, FEWEST, PRUNE, Group
from knomit_hooks.stores.local.catalog import DOMAIN, ENTITY, Catalog
from knomit_hooks.stores.local.meaning.model import can_read
from knomit_hooks.stores.local.scoring import ALIKE, Corpus, WordScorer, likeness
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
    """What is compared of a fact. `columns` stay text, which takes a tenth of the memory."""

    id: int
    path: str
    duplicate_key: str
    length: int
    columns: Sequence[str]
    is_legible: bool
    tags: Sequence[tuple[str, str]]

    def words(self) -> set[str]:
        """Return the telling terms of its title and body."""
        title, _, body, _ = self.columns
        return set(f"{title} {body}".split()) - function_terms()


def find_groups(catalog: Catalog, vectors: FactVectors, paths: Iterable[str]) -> list[Group]:
    """Group the facts at `paths`, the likeliest duplicates first. Principles stay out."""
    wanted = {path for path in paths if topic_of(path) != "principles"}
    everything = _profiles(catalog)
    holders = Counter(chain.from_iterable(set(" ".join(f.columns).split()) for f in everything))
    facts = [fact for fact in everything if fact.path in wanted]
    space = vectors.space(catalog, urgent=[fact.id for fact in facts])
    alike = _clusters(facts, _related(facts, Corpus(*catalog.size(), holders), space))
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


def _profiles(catalog: Catalog) -> list[_Profile]:
    tags = defaultdict(list)
    for kind, name, id in catalog.rows("SELECT kind, name, id FROM tags WHERE name != 'global'"):
        if kind in _WORTH_OF_SHARING:
            tags[id].append((kind, name))
    rows = catalog.rows(
        "SELECT id, path, essence, length, title, tags, body, near"
        " FROM words CROSS JOIN files ON words.rowid = id"
    )
    profiles = (
        _Profile(id, path, key, length, columns, can_read(columns[0] + columns[2]), tags[id])
        for id, path, key, length, *columns in rows
    )
    return sorted(profiles, key=lambda fact: fact.path)


def _related(facts: list[_Profile], corpus: Corpus, space: Space | None) -> list[tuple[int, int]]:
    """List the pairs that are related, as places in `facts`, the closest first."""
    pairs = chain(_pairs_by_words(facts, corpus), _pairs_by_meaning(facts, space) if space else ())
    # The shorter fact is scored as the text, since the longer may say all of it and more.
    matches = defaultdict(set)
    for pair in pairs:
        shorter, longer = sorted(pair, key=lambda place: (facts[place].length, place))
        matches[shorter].add(longer)
    scored = []
    for a, others in matches.items():
        scorer = WordScorer(facts[a].words().union(facts[a].columns[3].split()), corpus)
        for b in others:
            if (score := _closeness(scorer, facts[a], facts[b], space)) >= 1:
                scored.append((-round(score, 6), min(a, b), max(a, b)))
    return [(a, b) for _, a, b in sorted(scored)]


def _clusters(facts: list[_Profile], related: list[tuple[int, int]]) -> list[list[_Profile]]:
    """Join related facts, the closest pairs first, for as long as a group has room."""
    cluster_of = [[number] for number in range(len(facts))]
    for a, b in related:
        first, second = cluster_of[a], cluster_of[b]
        if first is not second and len(first) + len(second) <= _LARGEST_GROUP:
            first += second
            for number in second:
                cluster_of[number] = first
    in_order = {cluster_of[a][0]: cluster_of[a] for a, _ in related}.values()
    return [[facts[n] for n in cluster] for cluster in in_order if len(cluster) >= FEWEST[PRUNE]]


def _pairs_by_words(facts: list[_Profile], corpus: Corpus) -> Iterator[tuple[int, int]]:
    """Pair each fact with the earlier ones that share most with it."""
    latest: dict[object, tuple[int, ...]] = {}
    for place, fact in enumerate(facts):
        shared = sorted(word for word in fact.words() if corpus.holders[word] > 1)
        rare = sorted(shared, key=corpus.holders.__getitem__)[:_RARE_WORDS]
        sharing: list[int] = []
        for feature in (("title", fact.columns[0]), *rare, *fact.tags):
            earlier = latest.get(feature, ())
            sharing += earlier
            latest[feature] = (place, *earlier[: _LATEST - 1])
        yield from ((other, place) for other, _ in Counter(sharing).most_common(_COMPARED))


def _pairs_by_meaning(facts: list[_Profile], space: Space) -> Iterator[tuple[int, int]]:
    places = {fact.id: place for place, fact in enumerate(facts) if fact.is_legible}
    return ((places[first], places[second]) for first, second in space.neighbours(places, _NEAR))


def _closeness(scorer: WordScorer, first: _Profile, second: _Profile, space: Space | None) -> float:
    """Give 1 or more to facts that are related. `scorer` has the terms of the first."""
    has_meaning = first.is_legible and second.is_legible
    cosine = space.between(first.id, second.id) if space and has_meaning else None
    shared = {kind for kind, _ in set(first.tags).intersection(second.tags)}
    worth = sum(_WORTH_OF_SHARING[kind] for kind in shared)
    return likeness(scorer.score(second.columns, second.length), cosine) + worth


def _tag_groups(facts: list[_Profile]) -> list[list[_Profile]]:
    """Group the facts by each domain, by each top-level domain and by each entity."""
    holders: dict[tuple[str, str], list[_Profile]] = defaultdict(list)
    for fact in facts:
        tops = [(kind, name.partition("/")[0]) for kind, name in fact.tags if kind == DOMAIN]
        for tag in {*fact.tags, *tops}:
            holders[tag].append(fact)
    return [
        members[start : start + _LARGEST_GROUP]
        for _, members in sorted(holders.items(), key=lambda pair: pair[0])
        for start in range(0, len(members), _LARGEST_GROUP)
    ]
