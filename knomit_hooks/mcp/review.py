"""The local store's tools that walk through many facts: review and hypothesize."""

import contextlib
import json
import threading
from collections import Counter, deque
from collections.abc import Iterable
from typing import Generic, TypeVar

from knomit_hooks.base import jsondata, state, text
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.facts.rules import new_path
from knomit_hooks.mcp.arguments import Fields, Sessions, checked, fact_path, refusal
from knomit_hooks.mcp.tools import about, changed
from knomit_hooks.stores.api import DISTILL, FEWEST, PRUNE, Group, Query, changed_meanwhile
from knomit_hooks.stores.local.catalog import Catalog
from knomit_hooks.stores.local.groups import find_groups
from knomit_hooks.stores.local.search import find
from knomit_hooks.stores.local.store import LocalStore
from knomit_hooks.stores.local.writing import Transaction

# What review and hypothesize share: choosing facts, and going through items one at a time.

T = TypeVar("T")

_SHOWN = ("path", "title", "body", "type", "domain", "entities", "refs", "confidence", "sources")


class Walk(Generic[T]):
    """A session's items. The first of `waiting` is open, and has the id `item_id`."""

    def __init__(self, items: Iterable[T]) -> None:
        self.waiting = deque(items)
        self.completed = 0
        self.lock = threading.Lock()

    @property
    def item_id(self) -> int:
        return self.completed + 1

    def expect(self, arguments: Fields) -> None:
        """Refuse an answer to any item but the open one."""
        if not self.waiting or arguments.get("item_id", self.item_id) != self.item_id:
            raise refusal(
                f"the open item is {self.item_id}; call with only `session_id` to see it again"
            )

    def advance(self) -> None:
        self.waiting.popleft()
        self.completed += 1

    def progress(self) -> Fields:
        return {"completed": self.completed, "remaining": len(self.waiting)}


def paths_in_scope(catalog: Catalog, arguments: Fields, base: Query) -> list[str]:
    """List the facts of `base` that are in any of the given domains or name any given entity."""
    queries = [base._replace(domain=[area]) for area in arguments.get("domain", [])]
    queries += [base._replace(entities=[name]) for name in arguments.get("entities", [])]
    return list(dict.fromkeys(h.path for query in queries or [base] for h in find(catalog, query)))


def shown(fact: Fact) -> Fields:
    """Return a fact as an item shows it."""
    return {name: getattr(fact, name) for name in (*_SHOWN, "origin")}


# Turning the answer on a review item into changes. Any fault refuses the whole answer.

OUTCOMES = PRUNED, MERGED, UPDATED, SYNTHESIZED = ("Pruned", "Merged", "Updated", "Synthesized")

Facts = dict[str, Fact]


def prune(changes: Transaction, facts: Facts, answer: Fields) -> Counter[str]:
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
        with about(f"decision {number}"):
            tally.update(_decide(changes, facts[decision["path"]], decision))
    for number, merge in enumerate(merges):
        with about(f"merge {number}"):
            _merge(changes, [facts[path] for path in merge["paths"]], merge["merged"])
    return tally + Counter({MERGED: len(merges)})


def distill(changes: Transaction, facts: Facts, answer: Fields) -> Counter[str]:
    """Collect the new facts and retractions on an item's `facts`, and count them."""
    retracted = answer.get("retract", [])
    _check_paths(retracted, facts)
    for number, fields in enumerate(answer["synthesize"]):
        with about(f"synthesis {number}"):
            cited = [facts[ref] for ref in fields.get("refs", []) if ref in facts]
            # Without a domain, no search of an area would find it.
            blank = Fact(_path_for(fields), "", type="synthesis", domain=_domains(cited))
            changes.save(changed(blank, fields))
    for path in retracted:
        changes.delete(path)
    return Counter({SYNTHESIZED: len(answer["synthesize"]), PRUNED: len(retracted)})


def _check_paths(paths: list[str], facts: Facts) -> None:
    for path, times in Counter(paths).items():
        if path not in facts:
            raise refusal(f"{text.one_line(path, 300)} is not in this item; nothing was written")
        if times > 1:
            raise refusal(f"{text.one_line(path, 300)} is decided twice; nothing was written")


def _decide(changes: Transaction, fact: Fact, decision: Fields) -> list[str]:
    if decision["action"] == "retract":
        changes.delete(fact.path)
        return [PRUNED]
    if decision["action"] == "update":
        if "confidence" not in decision:
            raise refusal("`update` needs a `confidence`")
        changes.save(fact.replace(confidence=decision["confidence"]))
        return [UPDATED]
    return []


def _merge(changes: Transaction, sources: list[Fact], fields: Fields) -> None:
    """Replace `sources` with one fact, which inherits whatever `fields` leaves out."""
    if len(sources) < 2:
        raise refusal("a merge needs two facts or more; change one with knomit_update")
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
    changes.save(changed(inherited, fields), known_refs=inherited.refs)
    for fact in sources:
        changes.delete(fact.path)


def _domains(facts: list[Fact]) -> list[str]:
    return list(dict.fromkeys(area for fact in facts for area in fact.domain))


def _path_for(fields: Fields) -> str:
    """Keep the folder of the path that the model chose. A new name can replace no other fact."""
    names = fact_path(fields["path"]).split("/")
    if len(names) < 3 or names[0] != ROOT:
        raise refusal(f"`path` must have the form {ROOT}/TOPIC/CATEGORY/NAME.md")
    if names[1].strip().lower() == "principles":
        raise refusal("a review writes no principle; the user does, with /knomit-principle")
    return new_path(names[1], "/".join(names[2:-1]) or "general", fields["title"])


# The tool that shows groups of related facts, and applies the model's answer on each.

_ITEMS_IN_A_SESSION = 40
_ITEM_CHARACTERS = 24_000
_EFFORTS = ("normal", "medium", "high")
_PROMPTS = {
    PRUNE: "These facts share a subject. Retract one that is false or wholly covered by another, "
    "update a confidence that is off, and merge those that make the same claim. Facts that "
    "differ in a condition, or that disagree, are not duplicates: check the code. Keep an "
    "incident or a superseded decision, which are history. A merge "
    "replaces its sources, and takes their entities, domains and refs unless you give your own. "
    'To change nothing, answer {"decisions": []}.',
    DISTILL: "If several of these facts together show something that none does alone, write it "
    'as a fact of type "synthesis" with their paths in refs. Retract a source only if the new '
    'fact leaves it nothing to say. To change nothing, answer {"synthesize": []}.',
}


class _Session(Walk[Group]):
    """`facts` are the open item's, as they were shown. `left_out` counts groups, by the cause."""

    def __init__(self, groups: list[Group], left_out: dict[str, int]) -> None:
        super().__init__(groups)
        self.left_out = left_out
        self.facts: list[Fact] = []
        self.tally: Counter[str] = Counter()


class Review:
    def __init__(self, store: LocalStore, schemas: Fields) -> None:
        self._store = store
        self._schemas = schemas
        self._sessions: Sessions[_Session] = Sessions("session")

    def step(self, arguments: Fields) -> Fields:
        """Start a session, or answer its open item. Return the next item."""
        is_answer = "response" in arguments
        if not arguments.get("session_id") and (is_answer or "item_id" in arguments):
            raise refusal("an answer needs the `session_id` that came with its item")
        id = arguments.get("session_id") or self._start(arguments)
        session = self._sessions.get(id)
        with session.lock:
            if is_answer:
                session.expect(arguments)
                self._apply(session, arguments["response"])
            elif "item_id" in arguments and arguments.get("page") != 1:
                raise refusal("`response` is required: a string that holds JSON; there is one page")
            if item := self._open_item(session):
                return {"session_id": id, "item": item, "progress": session.progress()}
            self._sessions.end(id)
            return {"session_id": id, **_ending(session)}

    def _start(self, arguments: Fields) -> str:
        if (effort := arguments.get("effort") or "normal") not in _EFFORTS:
            raise refusal(f"`effort` is one of {', '.join(_EFFORTS)}")
        groups = self._store.consult(
            lambda catalog: find_groups(catalog, paths_in_scope(catalog, arguments, Query()))
        )
        reviewed = state.load(self._store.state, "reviewed")
        due = [group for group in groups if effort != "normal" or group.key not in reviewed]
        # What was never reviewed, and then what was longest ago, so that each gets its turn.
        turns = {key: turn for turn, key in enumerate(reviewed)}
        due.sort(key=lambda group: turns.get(group.key, -1))
        left_out = {
            "unchanged_since_their_last_review": len(groups) - len(due),
            "waiting_for_the_next_review": max(len(due) - _ITEMS_IN_A_SESSION, 0),
        }
        return self._sessions.add(_Session(due[:_ITEMS_IN_A_SESSION], left_out))

    def _open_item(self, session: _Session) -> Fields | None:
        """Read the next group's facts afresh, and pass over a group that has too few left."""
        while session.waiting:
            group = session.waiting[0]
            session.facts = _as_many_as_fit(self._store.readable(group.paths), FEWEST[group.type])
            if len(session.facts) >= FEWEST[group.type]:
                return {
                    "id": session.item_id,
                    "type": group.type,
                    "prompt": _PROMPTS[group.type],
                    "response_schema": json.dumps(self._schemas[group.type]),
                    "facts": [shown(fact) for fact in session.facts],
                    "page": 1,
                    "pages": 1,
                    "more_available": False,
                }
            session.waiting.popleft()
        return None

    def _apply(self, session: _Session, response: str) -> None:
        group = session.waiting[0]
        answer = checked(
            jsondata.parse(response, "response"), self._schemas[group.type], "response"
        )
        facts = {fact.path: fact for fact in session.facts}
        with self._store.transaction() as changes:
            carry_out = prune if group.type == PRUNE else distill
            tally = carry_out(changes, facts, answer)
            for path in changes.changes.keys() & facts.keys():
                if changes.read(path) != facts[path]:
                    raise refusal(
                        f"{changed_meanwhile(path)}: call with only `session_id` to see the item"
                    )
        session.tally += tally
        session.advance()
        self._note_reviewed(group)

    def _note_reviewed(self, group: Group) -> None:
        """Losing this note only means that the group is shown once more."""
        with contextlib.suppress(OSError):
            reviewed = state.load(self._store.state, "reviewed")
            reviewed.pop(group.key, None)
            state.save(self._store.state, "reviewed", reviewed | {group.key: True})


def _as_many_as_fit(facts: Iterable[Fact], fewest: int) -> list[Fact]:
    """A body is never cut, since a merge made from part of it would lose the rest."""
    kept: list[Fact] = []
    room = _ITEM_CHARACTERS
    for fact in facts:
        size = len(json.dumps(shown(fact), ensure_ascii=False))
        if size <= room or len(kept) < fewest:
            kept.append(fact)
            room -= size
    return kept


def _ending(session: _Session) -> Fields:
    left_out = {cause: groups for cause, groups in session.left_out.items() if groups}
    return {
        "done": True,
        "summary": {outcome: session.tally[outcome] for outcome in OUTCOMES},
        "progress": session.progress(),
        **({"groups_left_out": left_out} if left_out else {}),
    }


# The tool that walks the synthesis facts, for the model to draw predictions from.

_SYNTHESES = Query(type=["synthesis"], sort="recent")
_INSTRUCTIONS = (
    "Ask what this fact predicts that nobody has checked. If a prediction would change someone's "
    "work, and you can name an observation that would prove it false, save it with knomit_learn: "
    'type "hypothesis", this fact\'s path in refs, and a confidence below 0.5. Most facts yield '
    "none. Then call knomit_hypothesize with session_id and item_id."
)


class Hypothesize:
    def __init__(self, store: LocalStore) -> None:
        self._store = store
        self._sessions: Sessions[Walk[str]] = Sessions("session")

    def step(self, arguments: Fields) -> Fields:
        """Start a session, or close its open item. Return the next item."""
        id = arguments.get("session_id") or self._start(arguments)
        walk = self._sessions.get(id)
        with walk.lock:
            if arguments.get("session_id") and arguments.keys() & {"item_id", "response"}:
                walk.expect(arguments)
                walk.advance()
            item = self._open_item(walk)
            if item is None:
                self._sessions.end(id)
            rest = {"done": item is None, "progress": walk.progress()}
            return {"session_id": id, **({"item": item} if item else {}), **rest}

    def _start(self, arguments: Fields) -> str:
        paths = self._store.consult(lambda catalog: paths_in_scope(catalog, arguments, _SYNTHESES))
        return self._sessions.add(Walk(paths))

    def _open_item(self, walk: Walk[str]) -> Fields | None:
        while walk.waiting:
            for fact in self._store.readable([walk.waiting[0]]):
                item = {"id": walk.item_id, "type": "hypothesize", "fact": shown(fact)}
                return item | {"instructions": _INSTRUCTIONS}
            walk.waiting.popleft()
        return None
