"""After an edit, by a tool or the shell: the rules that it broke, and the facts on its files."""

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
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import describe
from knomit_hooks.memory.watch.edits import TOUCHED, UNTOUCHED, Notice, Nudge, after_edit
from knomit_hooks.project import activity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.memory.alarms import Alarm

_BROKEN = "knomit: the change that you have just made breaks a rule of this project:"
_ABOUT_BROKEN = (
    "Change the code to keep to the rule. If this is a deliberate exception, tell the user, and "
    "give the reason in a comment with `knomit: allow` on that line or the one above."
)
_PERHAPS_ANOTHERS = "If someone else wrote it since your last command, leave it and tell the user."
_CONTRADICTED = "knomit: these facts are contradicted by the change that you have just made:"
_UNCHECKED = "knomit: these were not checked against the project's rules and facts:"
_HOLDING = "knomit: code that these facts cite has just changed, but their checks still hold:"
_TO_CHECK = "knomit: these facts are about code that has just changed, and may no longer hold:"
_TO_KEEP = "knomit: keep to these facts about the files that you are working on:"
_CLOSING = (
    "Where the change has made a fact inexact, run /knomit-update <path>; where it has made one "
    "wrong, /knomit-retract <path>. Leave alone what still holds."
)
_FILE_LENGTH = 300


def respond(call: Call, event: FilesEdited | CommandRan | WorktreeSwitched) -> Response:
    """List the broken rules, the facts to check against the change, and then those to keep to."""
    if isinstance(event, WorktreeSwitched):
        return skipped(reasons.NO_EDITS, "the agent moved to another checkout")
    listing = _Listing(call.agent.room, is_by_times=not event.edits)
    nudge = after_edit(call, event, call.started_at, call.deadline, listing.fit)
    response = Response(listing.text, cause=nudge.cause, told=_counts(nudge))
    return _with_titles(call, event, response) if isinstance(event, CommandRan) else response


def _with_titles(call: Call, event: CommandRan, nudge: Response) -> Response:
    """Add what post-read says of the files that the command printed."""
    from knomit_hooks.agents.printers import may_print_a_file

    if not may_print_a_file(event.command):
        return nudge
    from knomit_hooks.hooks.post_read import respond_to_command

    try:
        titles = respond_to_command(
            call, event, call.agent.room.after(f"{nudge.for_model}\n\n").size
        )
    except KnomitError as failure:
        titles = Response(cause=failure)
    if titles is None:
        return nudge
    words = text.paragraphs(nudge.for_model, titles.for_model)
    causes = [cause for cause in (nudge.cause, titles.cause) if cause]
    fault = next((cause for cause in causes if not reasons.is_routine(cause.reason)), None)
    cause = fault or (None if words else nudge.cause)
    return Response(words, cause=cause, told=nudge.told | titles.told)


class _Listing:
    """The `text` of a nudge, which must fit in the agent's room.

    With `is_by_times`, only the files' times show what changed, and not who changed it.
    """

    def __init__(self, room: text.Room, *, is_by_times: bool) -> None:
        self._room = room
        self._advice = f"{_ABOUT_BROKEN} {_PERHAPS_ANOTHERS}" if is_by_times else _ABOUT_BROKEN
        self.text = ""

    def fit(self, nudge: Nudge) -> list[Notice]:
        """Word the alarms and as many of the notices as fit, and return those notices."""
        left_out = _left_out(nudge.left_out)
        # Enough is held back for each later heading, and for its count of what was left out.
        room = self._room.after(4 * _CLOSING + left_out)
        opening = _alarm_sections(nudge, room.of(room.size // 3), self._advice)
        room = room.after("\n".join(opening))
        groups: dict[str, list[Notice]] = {_TO_CHECK: [], _HOLDING: [], _TO_KEEP: []}
        for notice in sorted(nudge.notices, key=lambda notice: notice.holds is not False):
            changed = _HOLDING if notice.holds else _TO_CHECK
            groups[_TO_KEEP if notice.bearing == UNTOUCHED else changed].append(notice)
        sections, shown = [], []
        for heading, notices in groups.items():
            if lines := list(map(_line, notices)):
                shown += notices[: room.how_many_fit(heading, lines)]
                sections.append(room.bulleted(heading, lines))
                room = room.after(sections[-1])
        if sections or any(not alarm.fact.is_rule for alarm in nudge.alarms):
            sections.append(_CLOSING)
        self.text = text.paragraphs("\n".join(opening + sections), left_out)
        return shown


def _alarm_sections(nudge: Nudge, room: text.Room, advice: str) -> list[str]:
    """Word what the checks found and what they could not read, each list within `room`."""
    broken = [_alarm_line(alarm) for alarm in nudge.alarms if alarm.fact.is_rule]
    contradicted = [_alarm_line(alarm) for alarm in nudge.alarms if not alarm.fact.is_rule]
    unchecked = [text.one_line(f"{name}: {why}", 500) for name, why in nudge.unchecked.items()]
    lists = [
        (_BROKEN, broken, advice),
        (_CONTRADICTED, contradicted, ""),
        (_UNCHECKED, unchecked, "`knomit-hooks check` has no time limit, and says more."),
    ]
    return [room.bulleted(heading, lines, closing) for heading, lines, closing in lists if lines]


def _alarm_line(alarm: Alarm) -> str:
    place = f"{text.one_line(alarm.file, _FILE_LENGTH)}:{alarm.line}"
    return f"{place}: {describe(alarm.fact.path, alarm.fact.title)}\n    {alarm.text}"


def _line(notice: Notice) -> str:
    line = f"{text.one_line(notice.file, _FILE_LENGTH)}: {describe(notice.path, notice.title)}"
    if notice.holds is False:
        line += " [contradicted]"
    if not notice.marks:
        return line
    from knomit_hooks.facts.verdict import Verdict

    return f"{line} [{Verdict(notice.marks).in_words(most=1)}]"


def _left_out(files: list[str]) -> str:
    if not files:
        return ""
    from knomit_hooks.facts.verdict import left_out_in_words

    return left_out_in_words(files)


def _counts(nudge: Nudge) -> dict[str, int]:
    if not (nudge.notices or nudge.alarms):
        return {}
    alarmed = {alarm.fact.path: alarm.fact.is_rule for alarm in nudge.alarms}
    return {
        activity.NUDGES: 1,
        activity.FACTS_RAISED: len(nudge.notices) + len(alarmed),
        activity.FACTS_TOUCHED: sum(notice.bearing == TOUCHED for notice in nudge.notices),
        activity.RULES_BROKEN: sum(alarmed.values()),
        activity.FACTS_CONTRADICTED: len(alarmed) - sum(alarmed.values()),
    }
