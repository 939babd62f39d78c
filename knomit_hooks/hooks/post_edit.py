"""After an edit: the facts that name the file, and so may no longer be true."""

from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude import output
from knomit_hooks.claude.payload import edited_path
from knomit_hooks.claude.project import names_in_project
from knomit_hooks.hooks.call import Call
from knomit_hooks.hooks.conversation import Conversation
from knomit_hooks.hooks.outcome import Outcome, failed, skipped
from knomit_hooks.knomit import freshness
from knomit_hooks.knomit.binding import Binding, find_binding
from knomit_hooks.knomit.facts import describe, topic_of
from knomit_hooks.knomit.failures import missed_deadline
from knomit_hooks.knomit.index import Index, Status
from knomit_hooks.knomit.index_file import with_index

_HEADING = "knomit: these facts name a file that you have edited, and may no longer hold:"
_CLOSING = (
    "Check each against your change. Run /knomit-update <path> if it has drifted, or "
    "/knomit-retract <path> if it is now wrong. Leave alone what still holds."
)
_GIT_TIMEOUT = 1.0


def respond(call: Call) -> Outcome:
    names = names_in_project(call.project, edited_path(call.payload))
    if not names:
        return skipped(reasons.OUTSIDE_PROJECT, "the edited file is not in this project")
    binding = find_binding(call.project, call.settings)
    return with_index(binding, lambda index: _Lookup(call, binding, index).nudge(names))


def run(call: Call) -> str:
    """Return what `respond` would print, or raise its reason for printing nothing."""
    return respond(call).unwrap(call)


class _Lookup:
    def __init__(self, call: Call, binding: Binding, index: Index) -> None:
        self.call = call
        self.binding = binding
        self.index = index
        self.conversation = Conversation(call)

    def nudge(self, names: list[str]) -> Outcome:
        failure = self._freshen()
        with self.conversation.agent_lock():
            edited, mentioned = self.conversation.load_agent()
            # Earlier files are looked up again, for the facts that have arrived since.
            edited = list(dict.fromkeys(names + edited))
            is_usable = not (failure and reasons.lookup(failure.reason).voids_index)
            due = self._due(edited, set(mentioned)) if is_usable else {}
            shown = output.how_many_fit(_HEADING, list(due.values()), _CLOSING)
            self.conversation.save_agent(edited, mentioned + list(due)[:shown])
        if not due:
            return failed(failure or self._nothing_new(names))
        listing = output.bulleted(_HEADING, list(due.values()), _CLOSING)
        return Outcome(output.tool_context(listing), failure)

    def _freshen(self) -> KnomitError | None:
        """Wait for the server at most once a conversation. Return why the index is behind."""
        status = self.index.status()
        is_first_lookup = self.conversation.recall("index") != [status.id]
        is_in_time = True
        if is_first_lookup and not self._was_refreshed_for_us(status):
            is_in_time = freshness.await_refresh(self.index, self.binding, self.call.seconds_left())
            status = self.index.status()
        else:
            freshness.start_refresh_if_old(self.index, self.binding)
        if is_first_lookup:
            self.conversation.remember("index", [status.id])
        if status.is_underway:
            return KnomitError("index_behind", "the fact index is still being refreshed")
        if not is_in_time or not status.ended_at:
            return missed_deadline(self.binding)
        return status.failure

    def _was_refreshed_for_us(self, status: Status) -> bool:
        started_at = self.conversation.started_at()
        if started_at is None:
            # On a full disk this fails now, rather than after a wait at every edit.
            self.conversation.begin()
            return False
        return status.ended_at >= started_at and not status.failure

    def _due(self, files: list[str], mentioned: set[str]) -> dict[str, str]:
        """Map each fact that is still to be mentioned to its line, invariants first."""
        lines: dict[str, str] = {}
        own_ids = None
        for file in files:
            for path, title, source_id in self.index.facts_naming(file):
                if path in mentioned or path in lines:
                    continue
                if source_id and own_ids is None:
                    own_ids = self._own_source_ids()
                if not source_id or not own_ids or source_id in own_ids:
                    lines[path] = f"{text.one_line(file, 300)}: {describe(path, title)}"
        return dict(sorted(lines.items(), key=lambda line: topic_of(line[0]) != "invariants"))

    def _own_source_ids(self) -> list[str]:
        """Empty where they cannot be known, for then no id is provably another repository's."""
        ids = self.conversation.recall("source-ids")
        if ids is None:
            from knomit_hooks.knomit.source_ids import proven_ids

            checkout = self.call.project.checkout
            ids = proven_ids(checkout.top, _GIT_TIMEOUT) if checkout else []
            self.conversation.remember("source-ids", ids)
        return ids

    def _nothing_new(self, names: list[str]) -> KnomitError:
        _, mentioned = self.conversation.load_agent()
        if any(row[0] in mentioned for name in names for row in self.index.facts_naming(name)):
            return KnomitError("already_mentioned", "this agent has been told of the file's facts")
        return KnomitError("no_facts", "no fact names the file")
