"""The tool that shows groups of related facts, and applies the model's answer on each."""

import contextlib
import json
from collections import Counter
from collections.abc import Iterable

from knomit_hooks.base import jsondata, state
from knomit_hooks.bridge.local import answers
from knomit_hooks.bridge.local.arguments import Fields, checked, refusal
from knomit_hooks.bridge.local.sessions import Sessions
from knomit_hooks.bridge.local.walk import Walk, paths_in_scope, shown
from knomit_hooks.knomit.document import Document
from knomit_hooks.knomit.local.groups import DISTILL, FEWEST, PRUNE, Group, find_groups
from knomit_hooks.knomit.local.search import Query
from knomit_hooks.knomit.local.store import LocalStore
from knomit_hooks.knomit.store import changed_meanwhile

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
        self.facts: list[Document] = []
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
            carry_out = answers.prune if group.type == PRUNE else answers.distill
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


def _as_many_as_fit(facts: Iterable[Document], fewest: int) -> list[Document]:
    """A body is never cut, since a merge made from part of it would lose the rest."""
    kept: list[Document] = []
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
        "summary": {outcome: session.tally[outcome] for outcome in answers.OUTCOMES},
        "progress": session.progress(),
        **({"groups_left_out": left_out} if left_out else {}),
    }
