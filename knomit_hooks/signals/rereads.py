"""Files whose same lines the agent reads again and again."""

from __future__ import annotations

import os

from knomit_hooks.base import files
from knomit_hooks.claude import events
from knomit_hooks.signals import redaction
from knomit_hooks.signals.finding import REREAD, TEXT_LENGTH, Finding, remember, short_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    class Read(TypedDict):
        file: str
        path: str
        lines: tuple[int, int]
        row: str
        at: str


_MOST_FILES = 400
_MOST_LOOKS = 8
_WORKTREES = os.path.join(".claude", "worktrees", "")


class Look:
    """Some lines of a file. An edit or a compaction takes them out of the agent's context."""

    def __init__(
        self, first: int, last: int, last_asked: int, count: int, rows: list[str], in_context: bool
    ) -> None:
        self.first = first
        self.last = last
        self.last_asked = last_asked
        self.count = count
        self.rows = rows
        self.in_context = in_context

    def covers_most_of(self, first: int, last: int) -> bool:
        shared = min(last, self.last) - max(first, self.first) + 1
        return 2 * shared > last - first + 1


class Rereads:
    """A read is counted when its result shows that it worked, and which lines it gave."""

    def __init__(
        self, conversation: str, threshold: int, root: str | None, saved: dict[str, Any]
    ) -> None:
        self._conversation = conversation
        self._threshold = threshold
        self._root = root
        self._first_cwd: str = saved.get("first_cwd", "")
        self._looks: dict[str, list[list[Any]]] = dict(saved.get("looks", {}))
        self._awaited: dict[str, Read] = dict(saved.get("awaited", {}))
        self._has_results: bool = saved.get("has_results", False)

    def saved(self) -> dict[str, Any]:
        awaited = {
            call: read | {"path": redaction.excerpt(read["path"], TEXT_LENGTH)}
            for call, read in self._awaited.items()
        }
        return {
            "first_cwd": self._first_cwd,
            "looks": dict(self._looks),
            "awaited": awaited,
            "has_results": self._has_results,
        }

    def observe(self, event: events.Event) -> list[Finding]:
        self._first_cwd = self._first_cwd or event.origin.cwd
        if isinstance(event, events.ToolResult):
            self._has_results = True
            read = self._awaited.pop(event.call_id, None)
            return self._count(read, event.lines) if read and not event.failed else []
        if isinstance(event, events.FileRead):
            return self._await(event)
        if isinstance(event, events.FileEdit):
            found = self.unanswered()
            self._outdate(short_id(self._in_project(event)))
            return found
        if isinstance(event, events.ResultsCleared):
            found = self.unanswered()
            for file in list(self._looks):
                self._outdate(file)
            return found
        return []

    def unanswered(self) -> list[Finding]:
        """Count the reads of a transcript that records no results, taking each to have worked."""
        if self._has_results:
            return []
        reads, self._awaited = self._awaited.values(), {}
        return [finding for read in reads for finding in self._count(read, None)]

    def _await(self, event: events.FileRead) -> list[Finding]:
        is_crowded = event.call_id in self._awaited or len(self._awaited) >= _MOST_FILES
        found = self.unanswered() if is_crowded else []
        path, origin = self._in_project(event), event.origin
        read: Read = {
            "file": short_id(path),
            "path": path,
            "lines": event.lines,
            "row": short_id(origin.uuid or self._conversation, event.call_id),
            "at": origin.at,
        }
        remember(self._awaited, event.call_id, read, _MOST_FILES)
        return found

    def _count(self, read: Read, returned: tuple[int, int] | None) -> list[Finding]:
        looks = [Look(*look) for look in self._looks.get(read["file"], [])]
        look, counts = _next_look(looks, read["lines"], returned)
        if counts:
            look.count += 1
            look.rows = [*look.rows, read["row"]][-self._threshold :]
        others = [other for other in looks if (other.first, other.last) != (look.first, look.last)]
        self._keep(read["file"], [*others, look][-_MOST_LOOKS:])
        if not counts or look.count < self._threshold:
            return []
        key = short_id(self._conversation, REREAD, read["file"])
        path = redaction.excerpt(read["path"], TEXT_LENGTH)
        return [Finding(REREAD, key, path, at=read["at"], count=look.count, evidence=look.rows)]

    def _keep(self, file: str, looks: list[Look]) -> None:
        remember(self._looks, file, [list(vars(look).values()) for look in looks], _MOST_FILES)

    def _outdate(self, file: str) -> None:
        if file in self._looks:
            looks = [Look(*look) for look in self._looks[file]]
            for look in looks:
                look.in_context = False
            self._keep(file, looks)

    def _in_project(self, call: events.ToolCall) -> str:
        """Spell a path so that every checkout of the project spells it alike."""
        path = os.path.normpath(os.path.join(call.origin.cwd, call.subject))
        for root in (self._root, self._first_cwd):
            if root and files.is_inside(path, root):
                path = path[len(root) :].lstrip(os.sep)
                break
        return path.split(os.sep, 3)[-1] if path.startswith(_WORKTREES) else path


def _next_look(
    looks: list[Look], asked: tuple[int, int], returned: tuple[int, int] | None
) -> tuple[Look, bool]:
    """Return the look that a read continues or begins, and whether the read adds to its count."""
    # "File unchanged" names no lines: they are those that the same request gave before.
    same_request = (look for look in looks if (look.first, look.last_asked) == tuple(asked))
    first, last = returned or next(((look.first, look.last) for look in same_request), asked)
    earlier = [look for look in looks if look.covers_most_of(first, last)]
    if not earlier:
        return Look(first, last, asked[1], 0, [], True), True
    most = max(earlier, key=lambda look: look.count)
    counts = any(look.in_context for look in earlier)
    return Look(first, last, asked[1], most.count, most.rows, True), counts
