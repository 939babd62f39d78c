"""Noticing a shell command's edits from the cited files' own times.

This runs after every shell command, so it only asks the system for times, and starts no process.
"""

from __future__ import annotations

import os
import stat
import time

from knomit_hooks.base import state
from knomit_hooks.claude.payload import working_folder
from knomit_hooks.hooks.changes import ChangedFile, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from knomit_hooks.hooks.call import Call
    from knomit_hooks.hooks.conversation import Conversation
    from knomit_hooks.knomit.index import Index

# In seconds. The clock that stamps files can lag the one that we read.
_CLOCK_LAG = 0.01
# The stamp of a file that is not there.
_GONE = 0.0


class FileWatch:
    """When a conversation last looked at one checkout, and which changes there it has dealt with.

    Each worktree has its own, since subagents work in several at once.
    """

    def __init__(self, call: Call, conversation: Conversation, top: str) -> None:
        self._call = call
        self._conversation = conversation
        self._top = top
        self._name = f"watch-{state.fingerprint(top)}"

    def begin(self) -> None:
        """Start afresh: nothing that was done before now is the conversation's doing."""
        record = {"since": self._call.started_at, "stamps": {}, "listing": _listing(self._top)}
        self._conversation.save(self._name, record)

    def dealt_with(self, names: list[str]) -> None:
        """Keep changes that the client has reported from being noticed a second time."""
        with self._conversation.lock(self._name):
            record = self._load()
            record["stamps"].update((name, _stamp(f"{self._top}/{name}")) for name in names)
            self._conversation.save(self._name, record)

    def changes(self, index: Index, *, is_index_whole: bool) -> list[ChangedFile]:
        """List the cited files that have changed or gone since the last look."""
        top = self._top
        with self._conversation.lock(self._name):
            record, now = self._load(), time.time()
            since, stamps = record["since"], record["stamps"]
            listing = _listing(top)
            outermost = _changed(top, {*listing, *record["listing"]}, since)
            recent = {name: stamp for name, stamp in outermost if index.facts_citing(name)}
            recent.update(_changed_nested(top, index.nested_files(), since))
            found = [name for name, stamp in recent.items() if stamps.get(name) != stamp]
            # Until the index is whole, the next look must cover this stretch of time again.
            if is_index_whole:
                record["since"] = since = max(since, now - _CLOCK_LAG)
                record["listing"] = listing
            stamps.update(recent)
            record["stamps"] = {n: at for n, at in stamps.items() if at > since or at == _GONE}
            self._conversation.save(self._name, record)
        return [ChangedFile(top, [name]) for name in sorted(found)]

    def _load(self) -> dict[str, Any]:
        record = self._conversation.load(self._name)
        match record:
            case {"since": float(), "stamps": dict(), "listing": list()}:
                return record
        # No session has started here, so only this tool call is known to be the conversation's.
        return {"since": self._call.tool_began_at(), "stamps": {}, "listing": []}


def working_top(call: Call) -> str:
    """Return the top of the checkout that the agent is in, which may be another worktree."""
    project = call.project
    here = locate(project, os.path.join(working_folder(call.payload) or "", "file"))
    return here.top if here else project.checkout.top if project.checkout else project.root


def _changed(top: str, names: set[str], since: float) -> Iterator[tuple[str, float]]:
    """Yield each of `names` that has changed or gone, with its stamp."""
    for name in names:
        stamp = _stamp(f"{top}/{name}")
        if stamp > since or (stamp == _GONE and not os.path.lexists(f"{top}/{name}")):
            yield name, stamp


def _changed_nested(top: str, names: list[bytes], since: float) -> Iterator[tuple[str, float]]:
    """Do the same for thousands of names, some of which never were files."""
    prefix = os.fsencode(top) + b"/"
    recent, missing = [], []
    for name in names:
        try:
            status = os.stat(prefix + name)
        except (OSError, ValueError):
            missing.append(name)
            continue
        if status.st_ctime > since or status.st_mtime > since:
            recent.append(name)
    folders: dict[bytes, float] = {}
    # Deleting a file changes its folder, or the nearest one that is left.
    recent += [name for name in missing if _folder_stamp(prefix, name, folders) > since]
    return _changed(top, {name.decode("utf-8", "replace") for name in recent}, since)


def _folder_stamp(prefix: bytes, name: bytes, known: dict[bytes, float]) -> float:
    parts = name.split(b"/")[:-1]
    for depth in range(len(parts), -1, -1):
        folder = b"/".join(parts[:depth])
        if folder not in known:
            known[folder] = _stamp(prefix + folder, stat.S_IFDIR)
        if known[folder] != _GONE:
            break
    return known[folder]


def _stamp(path: str | bytes, kind: int = stat.S_IFREG) -> float:
    """Return when a file of this kind last changed. `mv` and `cp -p` move only its ctime."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return _GONE
    return max(status.st_ctime, status.st_mtime) if stat.S_IFMT(status.st_mode) == kind else _GONE


def _listing(top: str) -> list[str]:
    try:
        return os.listdir(top)
    except OSError:
        return []
