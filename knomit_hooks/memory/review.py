"""Going through many facts: a review of related ones, and the syntheses to draw predictions from.

A review shows one group of facts at a time, and applies the answer on it. Any fault in an answer
refuses the whole of it.
"""

import contextlib
import json
import threading
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from knomit_hooks.base import state, text
from knomit_hooks.facts.checks import as_data
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.facts.inheriting import bequests, with_checks_of
from knomit_hooks.facts.retirement import retires_at, retiring_keys
from knomit_hooks.facts.rules import invalid, new_path
from knomit_hooks.memory.recall import fact_path
from knomit_hooks.memory.save import naming_part, put_checked, with_fields
from knomit_hooks.stores.api import FEWEST, PRUNE, Changes, Group, Query, Store, changed_meanwhile

T = TypeVar("T")
# An answer, or a part of one, that has met its group's schema in schemas/tools.schema.json.
Answer = Mapping[str, Any]

OUTCOMES = PRUNED, MERGED, UPDATED, SYNTHESIZED = ("Pruned", "Merged", "Updated", "Synthesized")

_ITEMS_IN_A_REVIEW = 40
_ITEM_CHARACTERS = 24_000
_SYNTHESES = Query(type=["synthesis"], sort="recent")
_SHOWN = (
    *("path", "title", "body", "type", "domain"),
    *("entities", "refs", "confidence", "sources", "origin"),
)


class Focus(NamedTuple):
    """The facts that are in any of `domains` or name any of `entities`. With neither, all."""

    domains: Sequence[str] = ()
    entities: Sequence[str] = ()

    def paths(self, store: Store, base: Query) -> list[str]:
        """List the facts of `base` that are in focus."""
        queries = [base._replace(domain=[area]) for area in self.domains]
        queries += [base._replace(entities=[name]) for name in self.entities]
        hits = (hit for query in queries or [base] for hit in store.find(query))
        return list(dict.fromkeys(hit.path for hit in hits))


class Walk(Generic[T]):
    """Items that are taken one at a time. The first of `waiting` is open.

    Threads that share a walk hold its `lock` from looking at an item until they have closed it.
    """

    def __init__(self, items: Iterable[T]) -> None:
        self.waiting = deque(items)
        self.completed = 0
        self.lock = threading.Lock()

    @property
    def item_id(self) -> int:
        """The number of the open item, counted from 1."""
        return self.completed + 1

    def advance(self) -> None:
        """Close the open item."""
        self.waiting.popleft()
        self.completed += 1


class Syntheses(Walk[str]):
    """The synthesis facts, newest first."""

    def __init__(self, store: Store, focus: Focus) -> None:
        super().__init__(focus.paths(store, _SYNTHESES))
        self._store = store

    def open_item(self) -> Fact | None:
        """Read the next fact afresh, passing over any that has gone. Return None at the end."""
        while self.waiting:
            if facts := self._store.readable([self.waiting[0]]):
                return facts[0]
            self.waiting.popleft()
        return None


class ReviewItem(NamedTuple):
    """Facts to judge together. `type` is their group's: PRUNE or DISTILL."""

    type: str
    facts: list[Fact]


class Review(Walk[Group]):
    """The groups of related facts that are due. With `again`, so are those reviewed as they are.

    `tally` counts what the answers did, by outcome. `unchanged` and `postponed` count the groups
    that were left out: as not due, and for lack of room.
    """

    def __init__(self, store: Store, focus: Focus, *, again: bool) -> None:
        groups = store.groups(focus.paths(store, Query()))
        reviewed = state.load(store.state, "reviewed")
        due = [group for group in groups if again or group.key not in reviewed]
        # What was never reviewed, and then what was longest ago, so that each gets its turn.
        turns = {key: turn for turn, key in enumerate(reviewed)}
        due.sort(key=lambda group: turns.get(group.key, -1))
        super().__init__(due[:_ITEMS_IN_A_REVIEW])
        self.tally: Counter[str] = Counter()
        self.unchanged = len(groups) - len(due)
        self.postponed = len(due) - len(self.waiting)
        self._store = store
        self._shown: dict[str, Fact] = {}

    def open_item(self) -> ReviewItem | None:
        """Read the next group afresh, passing over any with too few facts left. None at the end."""
        while self.waiting:
            group = self.waiting[0]
            facts = _as_many_as_fit(self._store.readable(group.paths), FEWEST[group.type])
            if len(facts) >= FEWEST[group.type]:
                self._shown = {fact.path: fact for fact in facts}
                return ReviewItem(group.type, facts)
            self.waiting.popleft()
        return None

    def apply(self, answer: Answer) -> None:
        """Carry out the answer on the open item, and close it.

        It is refused if it would change a fact that is no longer as the item showed it.
        """
        group = self.waiting[0]
        collect = _prune if group.type == PRUNE else _distill
        with self._store.transaction() as changes:
            tally = collect(changes, self._shown, answer)
            for path in changes.paths:
                if path in self._shown and changes.read(path) != self._shown[path]:
                    raise changed_meanwhile(path)
        self.tally += tally
        self.advance()
        self._note_reviewed(group)

    def _note_reviewed(self, group: Group) -> None:
        """Record that the group was reviewed. Losing this only means that it is shown once more."""
        with contextlib.suppress(OSError):
            reviewed = state.load(self._store.state, "reviewed")
            reviewed.pop(group.key, None)
            state.save(self._store.state, "reviewed", reviewed | {group.key: True})


def shown_fields(fact: Fact) -> dict[str, object]:
    """Return the fields of a fact that an item shows, and that count towards its size."""
    checks = {"checks": as_data(fact.checks)} if fact.checks else {}
    return {name: getattr(fact, name) for name in _SHOWN} | checks


def _as_many_as_fit(facts: Iterable[Fact], fewest: int) -> list[Fact]:
    """Pick the facts that fit in an item, and at least `fewest`.

    A body is never cut, since a merge made from part of it would lose the rest.
    """
    kept: list[Fact] = []
    room = _ITEM_CHARACTERS
    for fact in facts:
        size = len(json.dumps(shown_fields(fact), ensure_ascii=False))
        if size <= room or len(kept) < fewest:
            kept.append(fact)
            room -= size
    return kept


def _prune(changes: Changes, facts: Mapping[str, Fact], answer: Answer) -> Counter[str]:
    """Collect the decisions and merges on an item's `facts`, and count them."""
    merges = answer.get("merges", [])
    merged_away = [path for merge in merges for path in merge["paths"]]
    # To retract the source of a merge says the same thing twice, which does no harm.
    decisions = [
        decision
        for decision in answer["decisions"]
        if not (decision["action"] == "retract" and decision["path"] in merged_away)
    ]
    _check_paths([decision["path"] for decision in decisions] + merged_away, facts)
    tally: Counter[str] = Counter()
    for number, decision in enumerate(decisions):
        with naming_part(f"decision {number}"):
            tally.update(_decide(changes, facts[decision["path"]], decision))
    for number, merge in enumerate(merges):
        with naming_part(f"merge {number}"):
            _merge(changes, [facts[path] for path in merge["paths"]], merge["merged"])
    return tally + Counter({MERGED: len(merges)})


def _distill(changes: Changes, facts: Mapping[str, Fact], answer: Answer) -> Counter[str]:
    """Collect the new facts and retractions on an item's `facts`, and count them."""
    retracted = answer.get("retract", [])
    _check_paths(retracted, facts)
    refs = [fields.get("refs", []) for fields in answer["synthesize"]]
    with naming_part("retract"):
        shares = bequests([facts[path] for path in retracted], refs)
    for number, fields in enumerate(answer["synthesize"]):
        with naming_part(f"synthesis {number}"):
            cited = [facts[ref] for ref in fields.get("refs", []) if ref in facts]
            # Without a domain, no search of an area would find it.
            blank = Fact(_path_for(fields), "", type="synthesis", domain=_domains(cited))
            heir = with_checks_of(shares[number], with_fields(blank, fields), fields.get("type"))
            put_checked(changes, heir)
    for path in retracted:
        changes.delete(path)
    return Counter({SYNTHESIZED: len(answer["synthesize"]), PRUNED: len(retracted)})


def _check_paths(paths: list[str], facts: Mapping[str, Fact]) -> None:
    for path, times in Counter(paths).items():
        if path not in facts:
            raise invalid(f"{text.one_line(path, 300)} is not in this item; nothing was written")
        if times > 1:
            raise invalid(f"{text.one_line(path, 300)} is decided twice; nothing was written")


def _decide(changes: Changes, fact: Fact, decision: Answer) -> list[str]:
    if decision["action"] == "retract":
        changes.delete(fact.path)
        return [PRUNED]
    if decision["action"] == "update":
        if "confidence" not in decision:
            raise invalid("`update` needs a `confidence`")
        put_checked(changes, fact.replace(confidence=decision["confidence"]))
        return [UPDATED]
    return []


def _merge(changes: Changes, sources: list[Fact], fields: Answer) -> None:
    """Replace `sources` with one fact, which inherits whatever `fields` leaves out."""
    if len(sources) < 2:
        raise invalid("a merge needs two facts or more; change one with knomit_update")
    _check_retire_together(sources)
    own_paths = {fact.path for fact in sources}
    inherited = Fact(
        _path_for(fields),
        "",
        type=sources[0].type,
        confidence=max(fact.confidence for fact in sources),
        sources=sum(fact.sources for fact in sources),
        domain=_domains(sources),
        entities=list(dict.fromkeys(name for fact in sources for name in fact.entities)),
        refs=list(dict.fromkeys(r for fact in sources for r in fact.refs if r not in own_paths)),
        digests={ref: digest for fact in sources for ref, digest in fact.digests.items()},
        written={key: lines for fact in sources[::-1] for key, lines in fact.written.items()},
    )
    heir = with_checks_of(sources, with_fields(inherited, fields), fields.get("type"))
    put_checked(changes, heir, known_refs=inherited.refs)
    for fact in sources:
        changes.delete(fact.path)


def _check_retire_together(sources: list[Fact]) -> None:
    """Refuse a merge whose heir, having the keys of all its sources, would retire one early."""
    first, *_, last = sorted(sources, key=lambda fact: retires_at(fact.written))
    if retires_at(first.written) != retires_at(last.written):
        keys = text.one_line(", ".join(f"`{key}`" for key in retiring_keys(first.written)), 200)
        raise invalid(
            f"{text.one_line(first.path, 300)} has {keys}, which would retire the merged fact "
            "too; keep the facts apart, or retract that one"
        )


def _domains(facts: list[Fact]) -> list[str]:
    return list(dict.fromkeys(area for fact in facts for area in fact.domain))


def _path_for(fields: Answer) -> str:
    """Give a new fact the folder that the answer chose, and a name that replaces no other."""
    names = fact_path(fields["path"]).split("/")
    if len(names) < 3 or names[0] != ROOT:
        raise invalid(f"`path` must have the form {ROOT}/TOPIC/CATEGORY/NAME.md")
    if names[1].strip().lower() == "principles":
        raise invalid("a review writes no principle; the user does, with /knomit-principle")
    return new_path(names[1], "/".join(names[2:-1]) or "general", fields["title"])
