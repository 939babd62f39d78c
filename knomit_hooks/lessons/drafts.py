"""A review's draft: what it proposes for each lesson, which waits for the person's answer.

A draft that passed its trial is kept in the state directory under the hash of its text, so that
what is applied is what the person was shown, and need not be typed twice.
"""

import json
from typing import Any, NamedTuple

from knomit_hooks.base import jsondata, schema, state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.dispositions import ARCHIVED, DISCARDED, PROMOTED
from knomit_hooks.lessons.folder import ProposalFolder
from knomit_hooks.lessons.grouping import Item
from knomit_hooks.lessons.queue import Queue
from knomit_hooks.lessons.signals.finding import short_id

_SOURCE = "the draft"
_INVALID = "invalid_draft"
_DROPS = {"archive": ARCHIVED, "discard": DISCARDED}


class Proposed(NamedTuple):
    """What to do with one item. `facts` are as the draft has them, and `to` is a place or ""."""

    item: Item
    decision: str
    facts: list[dict[str, Any]]
    to: str


def parse_draft(data: bytes | str) -> dict[str, Any]:
    """Return the draft in `data`, checked against its schema."""
    draft: dict[str, Any] = jsondata.parse(data, _SOURCE, _INVALID)
    schema.validate(draft, schema.load("review-draft", "given"), _SOURCE, _INVALID)
    return draft


def proposed_in(draft: dict[str, Any], queue: Queue, left_out: list[str]) -> list[Proposed]:
    """Pair each lesson of a draft with its item, but for those whose ids are `left_out`."""
    proposed: dict[str, Proposed] = {}
    for number, lesson in enumerate(draft["lessons"]):
        where, item = f"{_SOURCE}: at $.lessons[{number}]", queue.find(lesson["id"])
        facts, to = lesson.get("facts", []), text.one_line(lesson.get("to", ""))
        if bool(facts or to) == ("drop" in lesson):
            raise KnomitError(_INVALID, f"{where}, give `facts` or `to`, or else `drop`")
        if item.id in proposed:
            raise KnomitError(_INVALID, f"{where}, {item.id} is there twice; give all in one")
        proposed[item.id] = Proposed(item, _DROPS.get(lesson.get("drop"), PROMOTED), facts, to)
    for identifier in {queue.find(each).id for each in left_out}:
        if not proposed.pop(identifier, None):
            raise KnomitError(_INVALID, f"{identifier} is not in the draft, so nothing was done")
    return list(proposed.values())


def keep_draft(folder: ProposalFolder, draft: dict[str, Any]) -> str | None:
    """Keep a draft and return its id, or None if the state directory cannot be written."""
    identifier = short_id(json.dumps(draft))
    try:
        state.save(state.entry("drafts", folder.path, identifier), "draft", draft)
    except OSError:
        return None
    return identifier


def kept_draft(folder: ProposalFolder, identifier: str) -> dict[str, Any]:
    """Return the draft that was kept under an id."""
    content = json.dumps(state.load(state.entry("drafts", folder.path, identifier), "draft"))
    if short_id(content) != identifier:
        problem = f'no draft "{text.one_line(identifier, 40)}" is kept here'
        raise KnomitError("unknown_draft", f"{problem}; run `knomit-hooks proposals draft` again")
    return parse_draft(content)
