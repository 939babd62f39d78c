"""Noticing a shell command's edits from the cited files' own times.

This runs after every shell command, so it only asks the system for times, and starts no process.
"""

from __future__ import annotations

import os
import stat
import time

from knomit_hooks.hooks.changes import ChangedFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from knomit_hooks.hooks.call import Call
    from knomit_hooks.hooks.conversation import Conversation
    from knomit_hooks.knomit.index import Index

_RECORD = "watch"
# In seconds. The clock that stamps files can lag the one that we read.
_CLOCK_LAG = 0.01
# The stamp of a file that is not there.
_GONE = 0.0


class FileWatch:
    """When a conversation last looked at the cited files, and which changes it has dealt with."""

    def __init__(self, call: Call, conversation: Conversation) -> None:
        self._call = call
        self._conversation = conversation

    def begin(self) -> None:
        """Start afresh: nothing that was done before now is the conversation's doing."""
        project = self._call.project
        top = project.checkout.top if project.checkout else project.root
        record = {"since": self._call.started_at, "stamps": {}, "listings": {top: _listing(top)}}
        self._conversation.save(_RECORD, record)

    def dealt_with(self, changes: list[ChangedFile]) -> None:
        """Keep changes that the client has reported from being noticed a second time."""
        with self._conversation.lock(_RECORD):
            record = self._load()
            for change in changes:
                for name in change.names:
                    path = f"{change.top}/{name}"
                    record["stamps"][path] = _stamp(path)
            self._conversation.save(_RECORD, record)

    def changes(self, index: Index, top: str, *, is_index_whole: bool) -> list[ChangedFile]:
        """List the cited files below `top` that have changed or gone since the last look."""
        with self._conversation.lock(_RECORD):
            record, now = self._load(), time.time()
            since, stamps = record["since"], record["stamps"]
            listing = _listing(top)
            outermost = _changed(top, {*listing, *record["listings"].get(top, ())}, since)
            recent = {name: stamp for name, stamp in outermost if index.facts_citing(name)}
            recent.update(_changed_nested(top, index.nested_files(), since))
            found = [name for name, stamp in recent.items() if stamps.get(f"{top}/{name}") != stamp]
            # Until the index is whole, the next look must cover this stretch of time again.
            if is_index_whole:
                record["since"] = since = max(since, now - _CLOCK_LAG)
                record["listings"][top] = listing
            stamps.update((f"{top}/{name}", stamp) for name, stamp in recent.items())
            record["stamps"] = {p: at for p, at in stamps.items() if at > since or at == _GONE}
            self._conversation.save(_RECORD, record)
        return [ChangedFile(top, [name]) for name in sorted(found)]

    def _load(self) -> dict[str, Any]:
        record = self._conversation.load(_RECORD)
        match record:
            case {"since": float(), "stamps": dict(), "listings": dict()}:
                return record
        # Session start has not run, so only this tool call is known to be the conversation's.
        return {"since": self._call.tool_began_at(), "stamps": {}, "listings": {}}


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
