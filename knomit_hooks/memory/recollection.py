"""A whole recall: an area's principles, the facts about some files, and the best matches."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from knomit_hooks.facts.fact import PRESSING_TOPICS, Fact, topic_of
from knomit_hooks.facts.refs import composed, files_named
from knomit_hooks.facts.verdict import RETIRED
from knomit_hooks.stores.api import Listings, Query

if TYPE_CHECKING:
    from knomit_hooks.memory.recall import Marked
    from knomit_hooks.stores.api import Store, Unreadable

MATCHES = 8
# Of each kind, more than can be shown. The rest are only counted, and so need not be read.
_MOST_READ = 24
# So many of the first matches, and of the first facts about the files, say what the area is.
_TELLING_THE_AREA = 3
_GLOBAL = "global"


class Selection(NamedTuple):
    """Whole facts, the most useful first, and how many `more` there are."""

    facts: Sequence[Marked] = ()
    more: int = 0


class Recollection(NamedTuple):
    """What a recall found. No fact is in it twice."""

    principles: Selection
    about_files: Selection
    matches: Selection
    unreadable: Sequence[Unreadable]


def recollect(
    store: Store,
    mark: Callable[[Sequence[Fact]], list[Marked]],
    words: str,
    matches: Sequence[Marked],
    names: Sequence[str],
    about_files: Sequence[Fact],
) -> Recollection:
    """Rank, read and mark what is known of the files with these `names`, and of `words`.

    `matches` are those of the words, and `about_files` come newest first.
    """

    def select(paths: list[str]) -> Selection:
        marked = mark(store.readable(paths[:_MOST_READ]))
        in_force = [m for m in marked if m.verdict.grade is not RETIRED and not m.fact.expired]
        return Selection(in_force, len(paths[_MOST_READ:]))

    ranked = _closest_first(about_files, names, [match.fact.path for match in matches])
    on_files = select([path for path in ranked if not _is_a_principle(path)])
    telling = [*on_files.facts[:_TELLING_THE_AREA], *matches[:_TELLING_THE_AREA]]
    areas = {area for fact, _ in telling for area in _areas_of(fact)} - {_GLOBAL}
    principles = store.skim(_principles_in)
    found = filter(_is_a_principle, [*ranked, *(match.fact.path for match in matches)])
    if words or names:
        own = [f.path for f in principles if _bears_on(f, areas, " ".join([words, *names]))]
    else:
        own = [fact.path for fact in principles]
    everywhere = [fact.path for fact in principles if _GLOBAL in _areas_of(fact)]
    leading = select(list(dict.fromkeys([*own, *found, *everywhere])))
    given = {fact.path for fact, _ in [*leading.facts, *on_files.facts]}
    others = Selection([match for match in matches if match.fact.path not in given])
    counted_twice = sum(match.fact.path in ranked for match in others.facts)
    on_files = on_files._replace(more=max(on_files.more - counted_twice, 0))
    return Recollection(leading, on_files, others, store.unreadable())


def _closest_first(facts: Sequence[Fact], names: Sequence[str], matches: list[str]) -> list[str]:
    """Put first the facts that name a file; of those as close, the pressing, and then matches."""
    wanted = set(map(composed, names))

    def rank(fact: Fact) -> tuple[bool, bool, int]:
        written = [*fact.entities, *fact.refs, *(p for check in fact.checks for p in check.within)]
        names_one = any(composed(file) in wanted for w in written for file, _ in files_named(w))
        is_pressing = fact.is_rule or topic_of(fact.path) in PRESSING_TOPICS
        place = matches.index(fact.path) if fact.path in matches else len(matches)
        return not names_one, not is_pressing, place

    return [fact.path for fact in sorted(facts, key=rank)]


def _principles_in(listings: Listings) -> list[Fact]:
    every = Query(path=f"{listings.root()}/principles/", sort="recent")
    return [fact for fact in listings.facts(every) if not fact.expired]


def _is_a_principle(path: str) -> bool:
    return topic_of(path) == "principles"


def _areas_of(fact: Fact) -> list[str]:
    """List a fact's domains or, if it has none, the category in its path."""
    category = fact.path.partition(f"/{topic_of(fact.path)}/")[2].rpartition("/")[0]
    return [area.casefold().strip("/") for area in fact.domain or [category] if area.strip("/")]


def _bears_on(principle: Fact, areas: Iterable[str], asked: str) -> bool:
    """Say whether a principle's area is one of `areas`, is above one, or is named in `asked`."""
    words = set(_words_in(asked))
    return any(
        any(f"{area}/".startswith(f"{own}/") for area in areas)
        or any(words.issuperset(_words_in(part) or [part]) for part in own.split("/"))
        for own in _areas_of(principle)
    )


def _words_in(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold())]
