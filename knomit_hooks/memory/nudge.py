"""The nudge after an edit: which facts are due, in what order, and in what words."""

from __future__ import annotations

from knomit_hooks.agents.api import Call, Response, skipped
from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import describe, topic_of
from knomit_hooks.facts.refs import files_named, parse_ref
from knomit_hooks.project import activity
from knomit_hooks.stores.index import composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.memory.conversation import AgentRecord, Conversation
    from knomit_hooks.memory.watch import ChangedFile
    from knomit_hooks.stores.index import Index

# How a change bears on a fact, the most pressing first. Only the first raises a fact again.
_TOUCHED, _PERHAPS_TOUCHED, _UNTOUCHED = range(3)

_TO_CHECK = "knomit: these facts are about code that has just changed, and may no longer hold:"
_TO_KEEP = "knomit: keep to these facts about the files that you are working on:"
_CLOSING = (
    "Where the change has made a fact inexact, run /knomit-update <path>; where it has made one "
    "wrong, /knomit-retract <path>. Leave alone what still holds."
)
_GIT_TIMEOUT = 1.0
# Each of these is looked up again whenever the facts have changed.
_MOST_FILES_REMEMBERED = 200


class _Notice:
    """One fact that is about one file."""

    __slots__ = ("bearing", "file", "path", "title")

    def __init__(self, file: str, path: str, title: str, bearing: int) -> None:
        self.file = file
        self.path = path
        self.title = title
        self.bearing = bearing

    def __str__(self) -> str:
        return f"{text.one_line(self.file, 300)}: {describe(self.path, self.title)}"


class Nudge:
    """Works out what to tell one agent about the files that it has changed."""

    def __init__(self, call: Call, conversation: Conversation, index: Index) -> None:
        self._call = call
        self._conversation = conversation
        self._index = index
        self._own_ids: list[str] | None = None

    def after(self, changes: list[ChangedFile]) -> Response:
        """Tell of the facts that are due, and remember having done so."""
        revision = self._index.revision()
        current = [notice for change in changes for notice in self._weigh(change)]
        with self._conversation.agent_lock():
            record = self._conversation.agent_record()
            earlier = [] if record.caught_up == revision else self._about_earlier_files(record)
            due = _due(current + earlier, set(record.mentioned))
            listing, shown = _listing(due, self._call.agent.room)
            _remember_files(record, changes)
            _remember_facts(record, due, shown)
            record.caught_up = revision if len(shown) == len(due) else ""
            self._conversation.save_agent_record(record)
        if shown:
            return Response(listing, told=_counts(shown))
        if current:
            return skipped(
                reasons.ALREADY_MENTIONED, "this agent has been told of the file's facts"
            )
        return skipped(reasons.NO_FACTS, "no fact is about the file")

    def put_off(self, changes: list[ChangedFile]) -> None:
        """Say nothing now, but look these files up at the next edit."""
        with self._conversation.agent_lock():
            record = self._conversation.agent_record()
            _remember_files(record, changes)
            record.caught_up = ""
            self._conversation.save_agent_record(record)

    def _weigh(self, change: ChangedFile) -> list[_Notice]:
        """List the facts about a file, each with how `change` bears on it."""
        citing, covering = [], []
        for name in change.names:
            citing += self._notices(name, self._index.facts_citing(name))
            if change.report:
                covering += self._notices(name, self._index.facts_covering(name))
        if change.is_deleted:
            for notice in citing:
                notice.bearing = _TOUCHED
        elif citing:
            self._weigh_lines(change, citing)
        return citing + covering

    def _weigh_lines(self, change: ChangedFile, notices: list[_Notice]) -> None:
        anchors = {notice.path: self._index.anchors_of(notice.path) for notice in notices}
        cited = {path: self._refs_to(change, refs) for path, (refs, _) in anchors.items()}
        ranges = {ref for refs in cited.values() for ref, is_range in refs.items() if is_range}
        touched: dict[str, bool] = {}
        if ranges and self._call.deadline.seconds_left():
            from knomit_hooks.memory.touched import touched_ranges

            digests = {ref: d for _, known in anchors.values() for ref, d in known.items()}
            touched = touched_ranges(self._call, self._conversation, change, ranges, digests)
        for notice in notices:
            # A ref to the whole file, like one that could not be judged, is not in `touched`.
            verdicts = [touched.get(ref) for ref in cited[notice.path]]
            if any(verdicts):
                notice.bearing = _TOUCHED
            elif None in verdicts:
                notice.bearing = _PERHAPS_TOUCHED

    def _refs_to(self, change: ChangedFile, refs: list[str]) -> dict[str, bool]:
        """Map each of `refs` that cites the changed file to whether it cites a range."""
        names = set(map(composed, change.names))
        return {
            written: ref.lines is not None
            for written in refs
            if (ref := parse_ref(written))
            and any(composed(n) in names and self._is_ours(id) for n, id in files_named(written))
        }

    def _about_earlier_files(self, record: AgentRecord) -> list[_Notice]:
        """Look earlier files up again, for facts that did not fit or have arrived since."""
        notices = []
        for name in record.edited:
            notices += self._notices(name, self._index.facts_naming(name))
        for name in record.noticed:
            notices += self._notices(name, self._index.facts_citing(name))
        unchecked = set(record.unchecked)
        for notice in notices:
            if notice.path in unchecked:
                notice.bearing = _TOUCHED
        return notices

    def _notices(self, file: str, rows: list[tuple[str, str, str]]) -> list[_Notice]:
        return [
            _Notice(file, path, title, _UNTOUCHED)
            for path, title, source_id in rows
            if self._is_ours(source_id)
        ]

    def _is_ours(self, source_id: str) -> bool:
        """Say whether a source id may be this repository's. Where ours are unknown, any may."""
        if source_id and self._own_ids is None:
            self._own_ids = self._conversation.recall("source-ids")
        if source_id and self._own_ids is None:
            self._own_ids = _ask_git_for_ids(self._call)
            self._conversation.remember("source-ids", self._own_ids)
        return not source_id or not self._own_ids or source_id in self._own_ids


def _ask_git_for_ids(call: Call) -> list[str]:
    """List this repository's source ids, or none if git is missing or slow."""
    from knomit_hooks.anchors.worktree import proven_ids
    from knomit_hooks.base import git

    checkout, seconds = call.project.checkout, min(call.deadline.seconds_left(), _GIT_TIMEOUT)
    try:
        with git.time_limit(seconds):
            return proven_ids(checkout.top, seconds) if checkout else []
    except (KnomitError, git.OutOfTimeError):
        return []


def _due(notices: list[_Notice], mentioned: set[str]) -> list[_Notice]:
    """Keep the most pressing notice of each fact that is new or touched, invariants first."""
    fresh = [n for n in notices if n.bearing == _TOUCHED or n.path not in mentioned]
    fresh.sort(key=lambda notice: (notice.bearing, topic_of(notice.path) != "invariants"))
    due: dict[str, _Notice] = {}
    for notice in fresh:
        due.setdefault(notice.path, notice)
    return list(due.values())


def _listing(due: list[_Notice], room: text.Room) -> tuple[str, list[_Notice]]:
    """Return the text of the nudge, and the notices that fitted in it."""
    groups = {
        _TO_CHECK: [notice for notice in due if notice.bearing != _UNTOUCHED],
        _TO_KEEP: [notice for notice in due if notice.bearing == _UNTOUCHED],
    }
    # Enough is held back for the second heading, and for its count of what was left out.
    room = room.after(2 * _CLOSING)
    sections, shown = [], []
    for heading, notices in groups.items():
        if lines := list(map(str, notices)):
            shown += notices[: room.how_many_fit(heading, lines)]
            sections.append(room.bulleted(heading, lines))
            room = room.after(sections[-1])
    return "\n".join([*sections, _CLOSING]), shown


def _remember_files(record: AgentRecord, changes: list[ChangedFile]) -> None:
    def latest(earlier: list[str], *, are_reported: bool) -> list[str]:
        names = [name for c in changes if bool(c.report) == are_reported for name in c.names]
        return list(dict.fromkeys(names + earlier))[:_MOST_FILES_REMEMBERED]

    record.edited = latest(record.edited, are_reported=True)
    record.noticed = latest(record.noticed, are_reported=False)


def _remember_facts(record: AgentRecord, due: list[_Notice], shown: list[_Notice]) -> None:
    told = {notice.path for notice in shown}
    record.mentioned = sorted(told.union(record.mentioned))
    record.unchecked = [n.path for n in due if n.bearing != _UNTOUCHED and n.path not in told]


def _counts(shown: list[_Notice]) -> dict[str, int]:
    return {
        activity.NUDGES: 1,
        activity.FACTS_RAISED: len(shown),
        activity.FACTS_TOUCHED: sum(notice.bearing == _TOUCHED for notice in shown),
    }
