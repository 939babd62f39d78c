"""After an edit, by a tool or through the shell: the facts about the files that changed."""

from __future__ import annotations

from knomit_hooks.agents.api import Call, CommandRan, FilesEdited, Response, failed, skipped
from knomit_hooks.base import reasons
from knomit_hooks.memory import freshness
from knomit_hooks.memory.conversation import Conversation
from knomit_hooks.memory.watch import ChangedFile, FileWatch, locate, working_top
from knomit_hooks.stores.index import with_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.errors import KnomitError
    from knomit_hooks.project.binding import Binding
    from knomit_hooks.stores.index import Index, Status

# Of the hook's deadline, this many seconds are not spent on waiting for the index.
_KEPT_FOR_GIT = 0.4


def respond(call: Call, event: FilesEdited | CommandRan) -> Response:
    """List the facts to check against the change, and then those to keep to."""
    is_shell, reports = isinstance(event, CommandRan), event.edits
    located = (locate(call.project, report.path, report) for report in reports)
    reported = list(filter(None, located))
    if reports and not reported:
        return skipped(reasons.OUTSIDE_PROJECT, "the edited file is not in this project")
    binding = call.binding()
    changes = [change for change in reported if not change.is_fact_file]
    if len(changes) < len(reported):
        freshness.start_refresh(binding)
    if reported and not changes:
        return skipped(reasons.FACT_FILE, "the edited file is a fact, and no code that one cites")
    return with_index(
        binding, lambda index: _Lookup(call, binding, index).answer(changes, is_shell)
    )


class _Lookup:
    def __init__(self, call: Call, binding: Binding, index: Index) -> None:
        self.call = call
        self.binding = binding
        self.index = index
        self.conversation = Conversation(call)

    def answer(self, changes: list[ChangedFile], is_shell: bool) -> Response:
        """Respond to `changes` or, if the client reported none, to those that files' times show."""
        failure = self._freshen()
        for top in {change.top for change in changes}:
            names = [name for change in changes if change.top == top for name in change.names]
            FileWatch(self.call, self.conversation, top).dealt_with(names)
        changes = changes or self._unreported_changes()
        if changes and is_shell:
            changes = self._real_edits(changes)
        if not changes:
            nothing = "the command changed no file that a fact is about"
            return failed(failure) if failure else skipped(reasons.NO_EDITS, nothing)
        return self._nudge(changes, failure)

    def _unreported_changes(self) -> list[ChangedFile]:
        watch = FileWatch(self.call, self.conversation, working_top(self.call))
        status = self.index.status()
        is_whole = bool(status.repo and status.ended_at) and not status.is_underway
        changes = watch.changes(self.index, is_index_whole=is_whole)
        return [change for change in changes if not change.is_fact_file]

    def _real_edits(self, changes: list[ChangedFile]) -> list[ChangedFile]:
        # Most shell commands change nothing, and are spared these imports.
        from knomit_hooks.memory.committed import real_edits
        from knomit_hooks.memory.touched import forget_ranges

        edits = real_edits(self.call, changes)
        for change in set(changes).difference(edits):
            forget_ranges(self.conversation, change)
        return edits

    def _nudge(self, changes: list[ChangedFile], failure: KnomitError | None) -> Response:
        from knomit_hooks.memory.nudge import Nudge

        nudge = Nudge(self.call, self.conversation, self.index)
        if failure and reasons.lookup(failure.reason).voids_index:
            nudge.put_off(changes)
            return failed(failure)
        response = nudge.after(changes)
        response.cause = failure or self.call.partial_failure or response.cause
        return response

    def _freshen(self) -> KnomitError | None:
        """Refresh the index if that is due, and return why it is behind, if it is.

        A server is waited for at most once a conversation.
        """
        status = self.index.status()
        seconds = self.call.deadline.seconds_left() - _KEPT_FOR_GIT
        is_first_lookup = self.conversation.recall("index") != [status.id]
        if is_first_lookup and not self._was_refreshed_for_us(status):
            is_in_time = freshness.await_refresh(self.index, self.binding, seconds)
        else:
            is_in_time = freshness.keep_fresh(self.index, self.binding, seconds)
        status = self.index.status()
        if is_first_lookup:
            self.conversation.remember("index", [status.id])
        if is_in_time and status.ended_at and not status.is_underway:
            return status.failure
        from knomit_hooks.project.binding import index_behind, missed_deadline

        return index_behind() if status.is_underway else missed_deadline(self.binding)

    def _was_refreshed_for_us(self, status: Status) -> bool:
        started_at = self.conversation.started_at()
        if started_at is None:
            # On a full disk this fails now, rather than after a wait at every edit.
            self.conversation.begin()
            return False
        return status.ended_at >= started_at and not status.failure
