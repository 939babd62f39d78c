"""After an edit, by a tool or through the shell: the facts that the agent is to be told of.

This runs on every edit and every command, so it reads the index and never opens a store, and it
imports what only some changes need when they need it.
"""

from __future__ import annotations

from knomit_hooks.agents.api import CommandRan
from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import topic_of
from knomit_hooks.memory import freshness
from knomit_hooks.memory.conversation import Conversation
from knomit_hooks.memory.watch.changes import FileWatch, locate, names_a_conversion, working_top
from knomit_hooks.memory.watch.sources import OwnSources
from knomit_hooks.stores.index import with_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from knomit_hooks.agents.api import FilesEdited, Workspace
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.facts.verdict import Mark
    from knomit_hooks.memory.alarms import Alarm
    from knomit_hooks.memory.conversation import AgentRecord
    from knomit_hooks.memory.watch.changes import ChangedFile
    from knomit_hooks.memory.watch.guard import Guard
    from knomit_hooks.project.binding import Binding
    from knomit_hooks.project.root import Project
    from knomit_hooks.stores.index import Index

# How a change bears on a fact, the most pressing first. Only the first raises a fact again.
TOUCHED, PERHAPS_TOUCHED, UNTOUCHED = range(3)

# Of the deadline, this many seconds are not spent on waiting for the index.
_KEPT_FOR_GIT = 0.4
# How long a command is taken to have run, where the agent does not say.
_USUAL_SECONDS = 60
# Seconds allowed between the end of a tool call and the start of its hook.
_START_UP = 1.0
# Each of these is looked up again whenever the facts have changed.
_MOST_FILES_REMEMBERED = 200
_DEFERRED = "deferred"
_NO_EDITS = "the command changed no file that a fact is about"


class Notice:
    """One fact that is about one file, and how the change bears on it.

    With `is_unjudged`, it cites lines that could not be followed. `marks` are for its verdict.
    `holds` says whether its checks do, and is None if it has none, or that is not known.
    """

    __slots__ = ("bearing", "file", "holds", "is_unjudged", "marks", "path", "title")

    def __init__(self, file: str, path: str, title: str, bearing: int) -> None:
        self.file = file
        self.path = path
        self.title = title
        self.bearing = bearing
        self.holds: bool | None = None
        self.is_unjudged = False
        self.marks: list[Mark] = []


class Nudge:
    """The `notices` to give the agent. `cause` says why there are none, or may be too few.

    alarms     the rules that the change broke, and then the facts that it contradicted
    unchecked  the changed files that checks could not read, and why
    left_out   the fact files that cannot be read, if the agent has yet to hear of them
    """

    __slots__ = ("alarms", "cause", "left_out", "notices", "unchecked")

    def __init__(self, notices: list[Notice], cause: KnomitError | None) -> None:
        self.notices = notices
        self.cause = cause
        self.alarms: list[Alarm] = []
        self.unchecked: dict[str, str] = {}
        self.left_out: list[str] = []


def after_edit(
    workspace: Workspace,
    event: FilesEdited | CommandRan,
    heard_at: float,
    deadline: Deadline,
    fit: Callable[[Nudge], list[Notice]],
) -> Nudge:
    """Return the facts that are due after `event`, which was heard of at the time `heard_at`.

    `fit` is given a nudge with all the notices that are due, the most pressing first. It returns
    those that the agent will be shown. Only they are remembered as told: the rest come up again
    after the next change.
    """
    project = workspace.project
    reported = [one for edit in event.edits if (one := locate(project, edit.path, edit))]
    if event.edits and not reported:
        return _nothing(reasons.OUTSIDE_PROJECT, "the edited file is not in this project")
    binding = workspace.binding()
    code = [change for change in reported if not change.is_fact_file]
    if len(code) < len(reported):
        freshness.start_refresh(binding)
    if reported and not code:
        return _nothing(reasons.FACT_FILE, "the edited file is a fact, and no code that one cites")
    conversation = Conversation(project, event)

    def look_up(index: Index) -> Nudge:
        behind = freshness.catch_up(
            index, binding, conversation, deadline.earlier_by(_KEPT_FOR_GIT)
        )
        lookup = _Lookup(project, conversation, index, deadline)
        is_void = behind is not None and reasons.lookup(behind.reason).voids_index
        if index.has_checks() and not is_void:
            lookup.stand_guard(code[0].top if code else working_top(project, event.cwd))
        if not behind:
            lookup.judge_the_deferred()
        changes = lookup.real_changes(code, event, heard_at)
        if behind and changes:
            lookup.defer(changes)
        if is_void and changes:
            lookup.put_off(changes)
            return Nudge([], behind)
        nudge = lookup.findings()
        if changes:
            nudge.left_out = lookup.newly_left_out()
            lookup.add_notices(nudge, changes, binding, fit)
        else:
            fit(nudge)
            nudge.cause = KnomitError(reasons.NO_EDITS, _NO_EDITS)
        nudge.cause = behind or lookup.failure or _own_cause(nudge)
        return nudge

    return with_index(binding, look_up)


class _Lookup:
    """The steps from what one agent changed to what it is told, over one open index.

    `failure` is git's, where a step went on without it.
    """

    def __init__(
        self, project: Project, conversation: Conversation, index: Index, deadline: Deadline
    ) -> None:
        self._project = project
        self._conversation = conversation
        self._index = index
        self._deadline = deadline
        self._sources = OwnSources(project, conversation, index, deadline)
        self._guard: Guard | None = None
        self.failure: KnomitError | None = None

    def stand_guard(self, top: str) -> None:
        """Have changes judged by the facts' checks too. The agent is in the checkout at `top`."""
        from knomit_hooks.memory.watch.guard import Guard

        self._guard = Guard(top, self._conversation, self._index, self._deadline)

    def defer(self, changes: list[ChangedFile]) -> None:
        """Keep `changes` to be judged again, by the checks that the index has yet to get."""
        paths = [change.path for change in changes] + (self._conversation.recall(_DEFERRED) or [])
        self._conversation.remember(_DEFERRED, list(dict.fromkeys(paths))[:_MOST_FILES_REMEMBERED])

    def judge_the_deferred(self) -> None:
        """Have the guard compare those files with what it last saw, or else what was committed."""
        if paths := self._conversation.recall(_DEFERRED):
            self._conversation.remember(_DEFERRED, [])
            if self._guard:
                files = [file for path in paths if (file := locate(self._project, path))]
                self._guard.inspect(files, is_command=False)

    def real_changes(
        self, reported: list[ChangedFile], event: FilesEdited | CommandRan, heard_at: float
    ) -> list[ChangedFile]:
        """Return the files that the agent edited, once the guard has seen them."""
        changes = self._all_changes(reported, event, _began_at(event, heard_at))
        if changes and isinstance(event, CommandRan):
            began_at = _began_at(event, heard_at, _USUAL_SECONDS)
            return self._real_edits(changes, event.command, began_at)
        if self._guard:
            self._guard.inspect(changes, is_command=False)
        return changes

    def findings(self) -> Nudge:
        """Return a nudge with what the guard found, and no notices yet."""
        nudge = Nudge([], None)
        if self._guard:
            nudge.alarms, nudge.unchecked = self._guard.alarms, self._guard.unchecked
        return nudge

    def add_notices(
        self,
        nudge: Nudge,
        changes: list[ChangedFile],
        binding: Binding,
        fit: Callable[[Nudge], list[Notice]],
    ) -> None:
        """Give `nudge` the facts that are due and that fit, and remember them as told."""
        revision = self._index.revision()
        current = [notice for change in changes for notice in self._weigh(change)]
        with self._conversation.agent_lock():
            record = self._conversation.agent_record()
            earlier = [] if record.caught_up == revision else self._about_earlier_files(record)
            alarmed = {alarm.fact.path for alarm in nudge.alarms}
            record.mentioned += alarmed
            due = [n for n in _due(current + earlier, record) if n.path not in alarmed]
            if self._guard:
                standing = self._guard.standing(changes[0].top, [notice.path for notice in due])
                for notice in due:
                    notice.holds = standing.get(notice.path)
            nudge.notices = _marked(due, binding, self._index, self._deadline)
            nudge.notices = fit(nudge)
            _remember_files(record, changes)
            _remember_facts(record, due, nudge.notices)
            record.caught_up = revision if len(nudge.notices) == len(due) else ""
            self._conversation.save_agent_record(record)
        nudge.cause = (
            KnomitError(reasons.ALREADY_MENTIONED, "this agent has been told of the file's facts")
            if current
            else KnomitError(reasons.NO_FACTS, "no fact is about the file")
        )

    def newly_left_out(self) -> list[str]:
        """Name each unreadable fact file once. Any of them may be about the files that changed."""
        if not (files := self._index.left_out()):
            return []
        with self._conversation.agent_lock():
            record = self._conversation.agent_record()
            new = [row for row in files if row[0] not in record.warned]
            record.warned += [file for file, _, _ in new]
            self._conversation.save_agent_record(record)
        return [f"{file}, line {line}: {problem}" for file, line, problem in new]

    def put_off(self, changes: list[ChangedFile]) -> None:
        """Say nothing now, but look these files up at the next edit."""
        with self._conversation.agent_lock():
            record = self._conversation.agent_record()
            _remember_files(record, changes)
            record.caught_up = ""
            self._conversation.save_agent_record(record)

    def _all_changes(
        self, reported: list[ChangedFile], event: FilesEdited | CommandRan, began_at: float
    ) -> list[ChangedFile]:
        """Return the `reported` changes or, if there are none, those that files' times show."""
        for top in {change.top for change in reported}:
            names = [name for change in reported if change.top == top for name in change.names]
            FileWatch(self._conversation, top, began_at).dealt_with(names)
        if reported:
            return reported
        watch = FileWatch(self._conversation, working_top(self._project, event.cwd), began_at)
        status = self._index.status()
        is_whole = bool(status.repo and status.ended_at) and not status.is_underway
        command = event if isinstance(event, CommandRan) else None
        noticed = watch.changes(self._index, command, self._deadline, is_index_whole=is_whole)
        self.failure = watch.failure
        if self._guard and watch.failure:
            self._guard.unchecked["whatever the command changed"] = str(watch.failure)
        return [change for change in noticed if not change.is_fact_file]

    def _real_edits(
        self, changes: list[ChangedFile], command: str, began_at: float
    ) -> list[ChangedFile]:
        """Drop the changes that a checkout made, and forget what was known of those files."""
        from knomit_hooks.memory.watch.committed import real_edits

        try:
            edits, failure = real_edits(self._project, changes, command, began_at, self._deadline)
        except KnomitError as too_slow:
            edits, failure = [], too_slow
        self.failure = self.failure or failure
        others = list(set(changes).difference(edits))
        for change in others:
            if self._conversation.ranges_in(change.path):
                self._conversation.save_ranges_in(change.path, {})
        if self._guard and failure:
            self._guard.give_up(changes, str(failure))
        elif self._guard:
            # What is stashed will be back, and is not new then.
            deleted = [] if "git stash" in command else self._guard.forget(others)
            self._guard.inspect(edits + deleted, is_command=True)
            self._follow_renames(self._guard, changes)
        return edits

    def _follow_renames(self, guard: Guard, changes: list[ChangedFile]) -> None:
        gone = (one for one in changes if one.is_deleted and self._index.is_checked(one.names[0]))
        if change := next(gone, None):
            from knomit_hooks.memory.watch.stock import follow_renames

            follow_renames(change.top, guard, self._index, self._deadline.earlier_by(_KEPT_FOR_GIT))

    def _weigh(self, change: ChangedFile) -> list[Notice]:
        """List the facts about a file, each with how `change` bears on it."""
        citing, covering = [], []
        for name in change.names:
            citing += self._notices(name, self._index.facts_citing(name))
            covering += self._notices(name, self._index.facts_covering(name))
        if change.is_deleted:
            for notice in citing:
                notice.bearing = TOUCHED
        elif citing:
            self._weigh_lines(change, citing)
        return citing + covering

    def _weigh_lines(self, change: ChangedFile, notices: list[Notice]) -> None:
        anchors = {notice.path: self._index.anchors_of(notice.path) for notice in notices}
        cited = {
            path: self._sources.refs_to(change.names, path, refs)
            for path, (refs, _) in anchors.items()
        }
        ranges = {ref for refs in cited.values() for ref, is_range in refs.items() if is_range}
        digests = {ref: d for _, known in anchors.values() for ref, d in known.items()}
        touched = self._touched(change, ranges, digests)
        for notice in notices:
            # A ref to the whole file, like one that could not be judged, is not in `touched`.
            verdicts = [touched.get(ref) for ref in cited[notice.path]]
            if any(verdicts):
                notice.bearing = TOUCHED
            elif None in verdicts:
                notice.bearing = PERHAPS_TOUCHED
                notice.is_unjudged = bool(ranges.intersection(cited[notice.path]) - touched.keys())

    def _touched(
        self, change: ChangedFile, ranges: set[str], digests: dict[str, str]
    ) -> dict[str, bool]:
        """Say of each of `ranges` whether `change` touched it. Those in doubt are left out."""
        if not ranges or self._deadline.has_passed():
            return {}
        from knomit_hooks.anchors.digests import RangeTracker

        try:
            on_disk, after, before, committed = self._versions(change)
        except KnomitError:
            return {}
        if after is None:
            return {}
        saved = self._conversation.ranges_in(change.path)
        tracker = RangeTracker(change.top, after, on_disk, digests, saved, self._deadline)
        touched = tracker.touched(ranges, before, committed)
        self._conversation.save_ranges_in(change.path, tracker.to_remember())
        return touched

    def _versions(self, change: ChangedFile) -> list[bytes | None]:
        """Return a file on the disk, after and before `change`, and as committed, where known.

        They are in the form that git stores, since that is what anchors cite.
        """
        report, on_disk = change.report, change.read()
        after = text.encode(report.after) if report and report.after is not None else on_disk
        before = None if after is None else change.text_before(after)
        if on_disk and not text.is_wide(on_disk) and names_a_conversion(change.top, change.names):
            from knomit_hooks.memory.watch.committed import in_stored_form

            # What an agent reports of a file in another encoding is not the file's bytes.
            known = [on_disk, before if after == on_disk else None, change.committed]
            if stored := in_stored_form(change, known, self._deadline):
                return [stored[0], *stored]
        return [on_disk, after, before, change.committed]

    def _about_earlier_files(self, record: AgentRecord) -> list[Notice]:
        """Look earlier files up again, for facts that did not fit or have arrived since."""
        notices = []
        for name in record.edited:
            notices += self._notices(name, self._index.facts_naming(name))
        unchecked = set(record.unchecked)
        for notice in notices:
            if notice.path in unchecked:
                notice.bearing = TOUCHED
        return notices

    def _notices(self, file: str, rows: list[tuple[str, str, str]]) -> list[Notice]:
        return [
            Notice(file, path, title, UNTOUCHED)
            for path, title, source_id in rows
            if self._sources.include(source_id, path)
        ]


def _nothing(reason: str, detail: str) -> Nudge:
    return Nudge([], KnomitError(reason, detail))


def _own_cause(nudge: Nudge) -> KnomitError | None:
    """Return what to record of a nudge: what it could not check, or why it says nothing."""
    if nudge.unchecked:
        name, why = next(iter(nudge.unchecked.items()))
        return KnomitError(reasons.EDIT_UNCHECKED, f"{name}: {why}")
    return None if nudge.notices or nudge.alarms or nudge.left_out else nudge.cause


def _began_at(event: FilesEdited | CommandRan, heard_at: float, assumed: float = 0) -> float:
    """Return a time just before the tool call began. One with no duration took `assumed`."""
    return heard_at - (assumed if event.seconds is None else event.seconds) - _START_UP


def _marked(due: list[Notice], binding: Binding, index: Index, deadline: Deadline) -> list[Notice]:
    """Give notices their marks. Only a fact that cites a missing one makes it open the store."""
    if in_doubt := index.citing_the_absent(notice.path for notice in due):
        from knomit_hooks.memory.retractions import retraction_marks
        from knomit_hooks.stores.open import open_store

        with open_store(binding, deadline.seconds_left()) as store:
            marks = retraction_marks(store, in_doubt, deadline)
        for notice in due:
            notice.marks = marks.get(notice.path, [])
    return due


def _due(notices: list[Notice], record: AgentRecord) -> list[Notice]:
    """Keep the most pressing notice of each fact that is new or touched, invariants first.

    One whose lines could not be followed may have been touched, so it is raised once more. One
    that a read gave is not given again to keep to, but is still to be checked.
    """
    mentioned, pointed_to = set(record.mentioned), set(record.pointed_to)
    notices = [n for n in notices if n.bearing != UNTOUCHED or n.path not in pointed_to]
    fresh = [
        n
        for n in notices
        if n.bearing == TOUCHED
        or n.path not in mentioned
        or (n.is_unjudged and n.path not in record.warned)
    ]
    fresh.sort(key=lambda notice: (notice.bearing, topic_of(notice.path) != "invariants"))
    due: dict[str, Notice] = {}
    for notice in fresh:
        due.setdefault(notice.path, notice)
    return list(due.values())


def _remember_files(record: AgentRecord, changes: list[ChangedFile]) -> None:
    names = [name for change in changes for name in change.names]
    record.edited = list(dict.fromkeys(names + record.edited))[:_MOST_FILES_REMEMBERED]


def _remember_facts(record: AgentRecord, due: list[Notice], shown: list[Notice]) -> None:
    told = {notice.path for notice in shown}
    record.mentioned = sorted(told.union(record.mentioned))
    record.warned = sorted({n.path for n in shown if n.is_unjudged}.union(record.warned))
    record.unchecked = [n.path for n in due if n.bearing != UNTOUCHED and n.path not in told]
