"""After an edit, by a tool or through the shell: the facts about the files that changed."""

from __future__ import annotations

from knomit_hooks.agents.api import (
    Call,
    CommandRan,
    FilesEdited,
    Response,
    WorktreeSwitched,
    skipped,
)
from knomit_hooks.base import reasons, text
from knomit_hooks.facts.fact import describe
from knomit_hooks.memory.edits import TOUCHED, UNTOUCHED, Notice, after_edit
from knomit_hooks.project import activity

_TO_CHECK = "knomit: these facts are about code that has just changed, and may no longer hold:"
_TO_KEEP = "knomit: keep to these facts about the files that you are working on:"
_CLOSING = (
    "Where the change has made a fact inexact, run /knomit-update <path>; where it has made one "
    "wrong, /knomit-retract <path>. Leave alone what still holds."
)
_FILE_LENGTH = 300


def respond(call: Call, event: FilesEdited | CommandRan | WorktreeSwitched) -> Response:
    """List the facts to check against the change, and then those to keep to."""
    if isinstance(event, WorktreeSwitched):
        return skipped(reasons.NO_EDITS, "the agent moved to another checkout")
    listing = _Listing(call.agent.room)
    nudge = after_edit(call, event, call.started_at, call.deadline, listing.fit)
    if not nudge.notices:
        return Response(_left_out(nudge.left_out), cause=nudge.cause)
    return Response(
        text.paragraphs(listing.text, _left_out(nudge.left_out)),
        cause=nudge.cause,
        told=_counts(nudge.notices),
    )


class _Listing:
    """The `text` of a nudge, which must fit in the agent's room."""

    def __init__(self, room: text.Room) -> None:
        self._room = room
        self.text = ""

    def fit(self, due: list[Notice], left_out: list[str]) -> list[Notice]:
        """Word as many of the notices as fit, and return those."""
        groups = {
            _TO_CHECK: [notice for notice in due if notice.bearing != UNTOUCHED],
            _TO_KEEP: [notice for notice in due if notice.bearing == UNTOUCHED],
        }
        # Enough is held back for the second heading, and for its count of what was left out.
        room = self._room.after(2 * _CLOSING + _left_out(left_out))
        sections, shown = [], []
        for heading, notices in groups.items():
            if lines := list(map(_line, notices)):
                shown += notices[: room.how_many_fit(heading, lines)]
                sections.append(room.bulleted(heading, lines))
                room = room.after(sections[-1])
        self.text = "\n".join([*sections, _CLOSING])
        return shown


def _line(notice: Notice) -> str:
    line = f"{text.one_line(notice.file, _FILE_LENGTH)}: {describe(notice.path, notice.title)}"
    if not notice.marks:
        return line
    from knomit_hooks.facts.verdict import Verdict

    return f"{line} [{Verdict(notice.marks).in_words(most=1)}]"


def _left_out(files: list[str]) -> str:
    if not files:
        return ""
    from knomit_hooks.facts.verdict import left_out_in_words

    return left_out_in_words(files)


def _counts(shown: list[Notice]) -> dict[str, int]:
    return {
        activity.NUDGES: 1,
        activity.FACTS_RAISED: len(shown),
        activity.FACTS_TOUCHED: sum(notice.bearing == TOUCHED for notice in shown),
    }
