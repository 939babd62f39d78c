"""The tools that go through many facts, one item to a call: review and hypothesize."""

import json
from collections.abc import Sequence
from typing import Any

from knomit_hooks.base import jsondata
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.mcp.arguments import Fields, Sessions, checked, refusal
from knomit_hooks.memory.api import Memory
from knomit_hooks.memory.review import (
    OUTCOMES,
    Focus,
    Review,
    ReviewItem,
    Syntheses,
    Walk,
    shown_fields,
)
from knomit_hooks.stores.api import DISTILL, PRUNE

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
_HYPOTHESIZE = (
    "Ask what this fact predicts that nobody has checked. If a prediction would change someone's "
    "work, and you can name an observation that would prove it false, save it with knomit_learn: "
    'type "hypothesis", this fact\'s path in refs, and a confidence below 0.5. Most facts yield '
    "none. Then call knomit_hypothesize with session_id and item_id."
)


class ReviewTools:
    """The two tools, with their open sessions. `schemas` holds those of a review's answers."""

    def __init__(self, memory: Memory, schemas: Fields) -> None:
        self._memory = memory
        self._schemas = schemas
        self._reviews: Sessions[Review] = Sessions("session")
        self._syntheses: Sessions[Syntheses] = Sessions("session")

    def review(self, arguments: Fields) -> Fields:
        """Start a session, or answer its open item. Return the next item."""
        is_answer = "response" in arguments
        if not arguments.get("session_id") and (is_answer or "item_id" in arguments):
            raise refusal("an answer needs the `session_id` that came with its item")
        id = arguments.get("session_id") or self._start_review(arguments)
        review = self._reviews.get(id)
        with review.lock:
            if is_answer:
                _expect_open_item(review, arguments)
                self._answer(review, arguments["response"])
            elif "item_id" in arguments and arguments.get("page") != 1:
                raise refusal("`response` is required: a string that holds JSON; there is one page")
            if item := review.open_item():
                shown = self._shown(review.item_id, item)
                return {"session_id": id, "item": shown, "progress": _progress(review)}
            self._reviews.end(id)
            return {"session_id": id, **_ending(review)}

    def hypothesize(self, arguments: Fields) -> Fields:
        """Start a session, or close its open item. Return the next item."""
        given = arguments.get("session_id")
        id = given or self._syntheses.add(self._memory.syntheses(_focus(arguments)))
        walk = self._syntheses.get(id)
        with walk.lock:
            if given and arguments.keys() & {"item_id", "response"}:
                _expect_open_item(walk, arguments)
                walk.advance()
            if not (fact := walk.open_item()):
                self._syntheses.end(id)
                return {"session_id": id, "done": True, "progress": _progress(walk)}
            item = {
                "id": walk.item_id,
                "type": "hypothesize",
                "fact": self._with_verdicts([fact])[0],
                "instructions": _HYPOTHESIZE,
            }
            return {"session_id": id, "item": item, "done": False, "progress": _progress(walk)}

    def _start_review(self, arguments: Fields) -> str:
        if (effort := arguments.get("effort") or "normal") not in _EFFORTS:
            raise refusal(f"`effort` is one of {', '.join(_EFFORTS)}")
        return self._reviews.add(self._memory.review(_focus(arguments), again=effort != "normal"))

    def _answer(self, review: Review, response: str) -> None:
        rule = self._schemas[review.waiting[0].type]
        try:
            review.apply(checked(jsondata.parse(response, "response"), rule, "response"))
        except KnomitError as error:
            if error.reason != "fact_changed":
                raise
            raise refusal(f"{error}: call with only `session_id` to see the item") from error

    def _with_verdicts(self, facts: Sequence[Fact]) -> list[Fields]:
        marked = self._memory.mark_briefly(facts)
        return [shown_fields(fact) | verdict.as_json() for fact, verdict in marked]

    def _shown(self, id: int, item: ReviewItem) -> Fields:
        return {
            "id": id,
            "type": item.type,
            "prompt": _PROMPTS[item.type],
            "response_schema": json.dumps(self._schemas[item.type]),
            "facts": self._with_verdicts(item.facts),
            "page": 1,
            "pages": 1,
            "more_available": False,
        }


def _focus(arguments: Fields) -> Focus:
    return Focus(arguments.get("domain", ()), arguments.get("entities", ()))


def _expect_open_item(walk: Walk[Any], arguments: Fields) -> None:
    """Refuse an answer to any item but the open one."""
    if not walk.waiting or arguments.get("item_id", walk.item_id) != walk.item_id:
        raise refusal(
            f"the open item is {walk.item_id}; call with only `session_id` to see it again"
        )


def _progress(walk: Walk[Any]) -> Fields:
    return {"completed": walk.completed, "remaining": len(walk.waiting)}


def _ending(review: Review) -> Fields:
    causes = {
        "unchanged_since_their_last_review": review.unchanged,
        "waiting_for_the_next_review": review.postponed,
    }
    left_out = {cause: groups for cause, groups in causes.items() if groups}
    return {
        "done": True,
        "summary": {outcome: review.tally[outcome] for outcome in OUTCOMES},
        "progress": _progress(review),
        **({"groups_left_out": left_out} if left_out else {}),
    }
