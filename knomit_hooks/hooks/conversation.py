"""What post-edit remembers about each agent of a conversation."""

from __future__ import annotations

import contextlib
import time

from knomit_hooks.base import files, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.hooks.call import Call


class Conversation:
    def __init__(self, call: Call) -> None:
        session = call.payload.get("session_id") or ""
        self._folder = state.entry("conversations", call.project.shared_root, session)
        # A subagent has a context of its own, so what its parent was told does not count.
        self._agent = "agent-" + state.fingerprint(call.payload.get("agent_id") or "")

    def begin(self) -> None:
        state.save(self._folder, "start", {"at": time.time()})

    def started_at(self) -> float | None:
        at = state.load(self._folder, "start").get("at")
        return at if isinstance(at, float) else None

    def recall(self, name: str) -> list[str] | None:
        """Return a list that holds for every agent of the conversation, if it has been saved."""
        return _strings(state.load(self._folder, name).get("values"))

    def remember(self, name: str, values: list[str]) -> None:
        state.save(self._folder, name, {"values": values})

    def agent_lock(self) -> files.Lock:
        return state.lock(self._folder, self._agent)

    def load_agent(self) -> tuple[list[str], list[str]]:
        """Return the files that this agent has edited, and the facts that it has been told of."""
        record = state.load(self._folder, self._agent)
        return _strings(record.get("edited")) or [], _strings(record.get("mentioned")) or []

    def save_agent(self, edited: list[str], mentioned: list[str]) -> None:
        state.save(self._folder, self._agent, {"edited": edited, "mentioned": mentioned})


def forget_mentions(call: Call) -> None:
    """Compaction drops our nudges from the context, so they are due again."""
    conversation = Conversation(call)
    # State that cannot be written must not cost the caller its output.
    with contextlib.suppress(OSError, KnomitError), conversation.agent_lock():
        conversation.save_agent([], [])


def _strings(value: object) -> list[str] | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return value
    return None
