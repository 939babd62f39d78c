"""What the hooks remember about a conversation, and about each of its agents."""

from __future__ import annotations

import time

from knomit_hooks.base import files, state
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.agents.api import HookEvent
    from knomit_hooks.project.root import Project

_RANGES = "ranges"


class AgentRecord:
    """What one agent has done and heard since its last compaction.

    edited     the files that it has changed, the latest first
    briefed    the facts that the briefing gave it
    pointed_to the facts that reads gave it, which took `spent_on_reads` characters
    mentioned  the facts that nudges gave it
    unchecked  the facts that it is to check, but which did not fit in a nudge
    warned     the unreadable fact files, and the facts whose lines could not be followed, that it
               has been told of
    caught_up  the revision of the index at which it had been told of every fact of those files
    """

    def __init__(self, saved: dict[str, Any]) -> None:
        self.edited = _strings(saved.get("edited")) or []
        self.briefed = _strings(saved.get("briefed")) or []
        self.pointed_to = _strings(saved.get("pointed_to")) or []
        spent = saved.get("spent_on_reads")
        self.spent_on_reads = spent if isinstance(spent, int) else 0
        self.mentioned = _strings(saved.get("mentioned")) or []
        self.unchecked = _strings(saved.get("unchecked")) or []
        self.warned = _strings(saved.get("warned")) or []
        self.caught_up = str(saved.get("caught_up", ""))


class Conversation:
    """A conversation's entry in the state directory, as one agent of it sees that."""

    def __init__(self, project: Project, event: HookEvent) -> None:
        self._folder = state.entry("conversations", project.shared_root, event.conversation)
        # A subagent has a context of its own, so what its parent was told does not count.
        self._agent = "agent-" + state.fingerprint(event.subagent)

    def begin(self) -> None:
        """Note that the conversation starts, or starts again, now."""
        self.save("start", {"at": time.time()})

    def started_at(self) -> float | None:
        """Return the time of the last `begin`."""
        at = self.load("start").get("at")
        return at if isinstance(at, float) else None

    def recall(self, name: str) -> list[str] | None:
        """Return a list that holds for every agent of the conversation, if it has been saved."""
        return _strings(self.load(name).get("values"))

    def remember(self, name: str, values: list[str]) -> None:
        """Save a list for `recall`."""
        self.save(name, {"values": values})

    def load(self, name: str) -> dict[str, Any]:
        """Return a record that every agent shares. One that was never saved is empty."""
        return state.load(self._folder, name)

    def save(self, name: str, record: dict[str, Any]) -> None:
        """Replace a record that every agent shares."""
        state.save(self._folder, name, record)

    def save_locked(self, name: str, record: dict[str, Any]) -> None:
        """Do the same, more quickly, for one that is only ever loaded under its `lock`."""
        state.save_locked(self._folder, name, record)

    def lock(self, name: str) -> files.Lock:
        """Return the lock on a shared record."""
        return state.lock(self._folder, name)

    def ranges_in(self, path: str) -> dict[str, Any]:
        """Return where the cited ranges of the file at `path` were last seen."""
        with self.lock(_RANGES):
            return self.load(f"{_RANGES}-{state.fingerprint(path)}")

    def save_ranges_in(self, path: str, ranges: dict[str, Any]) -> None:
        """Replace what `ranges_in` gives."""
        with self.lock(_RANGES):
            self.save_locked(f"{_RANGES}-{state.fingerprint(path)}", ranges)

    def agent_lock(self) -> files.Lock:
        """Return the lock on this agent's record."""
        return self.lock(self._agent)

    def agent_record(self) -> AgentRecord:
        """Load this agent's record, under `agent_lock`."""
        return AgentRecord(self.load(self._agent))

    def save_agent_record(self, record: AgentRecord) -> None:
        """Replace this agent's record, under `agent_lock`."""
        self.save_locked(self._agent, vars(record))

    def note_briefing(self, paths: list[str]) -> None:
        """Remember the facts that this agent has been briefed on, if state can be written."""
        try:
            with self.agent_lock():
                record = self.agent_record()
                record.briefed = sorted({*record.briefed, *paths})
                self.save_agent_record(record)
        except (OSError, KnomitError):
            return

    def forget_mentions(self) -> None:
        """Forget what this agent was told, since a compaction drops our nudges from its context."""
        try:
            with self.agent_lock():
                self.save_agent_record(AgentRecord({}))
        except (OSError, KnomitError):
            # State that cannot be written must not cost the caller its output.
            return


def _strings(value: object) -> list[str] | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return value
    return None
