"""The re-read signal: files whose same lines the agent reads again and again."""

from __future__ import annotations

from functools import lru_cache

from knomit_hooks.agents import events
from knomit_hooks.agents.effects import Places, effects_of, located
from knomit_hooks.base import secrets
from knomit_hooks.lessons.signals.finding import (
    REREAD,
    TEXT_LENGTH,
    Detector,
    Finding,
    Signal,
    Watch,
    remember,
    short_id,
)
from knomit_hooks.project.settings import REREAD_THRESHOLD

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
_MOST_READS_A_CALL = 20

_file_id = lru_cache(maxsize=_MOST_FILES)(short_id)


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
        """Say whether more than half of the lines from `first` to `last` are among these."""
        shared = min(last, self.last) - max(first, self.first) + 1
        return 2 * shared > last - first + 1


class Rereads(Detector):
    """Count reads of the same lines. A read counts once its result shows that it worked."""

    def __init__(self, watch: Watch) -> None:
        saved = watch.saved
        self._conversation = watch.conversation
        self._threshold = watch.threshold
        self._places = Places(watch.root, saved.get("first_cwd", ""))
        self._looks: dict[str, list[list[Any]]] = dict(saved.get("looks", {}))
        self._awaited: dict[str, list[Read]] = dict(saved.get("awaited", {}))
        self._has_results: bool = saved.get("has_results", False)

    def saved(self) -> dict[str, Any]:
        awaited = {
            call: [read | {"path": secrets.excerpt(read["path"], TEXT_LENGTH)} for read in reads]
            for call, reads in self._awaited.items()
        }
        return {
            "first_cwd": self._places.first_cwd,
            "looks": dict(self._looks),
            "awaited": awaited,
            "has_results": self._has_results,
        }

    def observe(self, event: events.Event) -> list[Finding]:
        cwd = event.origin.cwd
        self._places.first_cwd = self._places.first_cwd or cwd
        if isinstance(event, events.ToolResult):
            return self._follow_result(event)
        if isinstance(event, events.FileRead):
            return self._await(event, [(located(cwd, event.subject), event.lines)])
        if isinstance(event, events.FileEdit):
            return self._outdate([located(cwd, event.subject)])
        if isinstance(event, events.ShellCommand):
            effects = effects_of(event)
            return self._outdate(effects.edited) + self._await(event, effects.reads)
        if isinstance(event, events.ResultsCleared):
            return self._outdate(None)
        return []

    def finish(self) -> list[Finding]:
        return self._count_unanswered()

    def _count_unanswered(self) -> list[Finding]:
        """Count the reads of a transcript that records no results, taking each to have worked."""
        if self._has_results:
            return []
        calls, self._awaited = self._awaited.values(), {}
        return [found for reads in calls for read in reads for found in self._count(read, None)]

    def _follow_result(self, result: events.ToolResult) -> list[Finding]:
        self._has_results = True
        if result.changed:
            self._outdate([located(result.origin.cwd, path) for path in result.changed])
        reads = self._awaited.pop(result.call_id, None)
        if result.failed or not reads:
            return []
        return [found for read in reads for found in self._count(read, result.lines)]

    def _await(
        self, call: events.ToolCall, asked: list[tuple[str, tuple[int, int]]]
    ) -> list[Finding]:
        """Hold the reads that `call` asks for until its result comes."""
        if not asked:
            return []
        origin = call.origin
        reads: list[Read] = [
            {
                "file": _file_id(name),
                "path": name,
                "lines": lines,
                "row": short_id(origin.uuid or self._conversation, call.call_id),
                "at": origin.at,
            }
            for path, lines in dict.fromkeys(asked[:_MOST_READS_A_CALL])
            if (name := self._places.name_of(path))
        ]
        if not reads:
            return []
        is_crowded = call.call_id in self._awaited or len(self._awaited) >= _MOST_FILES
        found = self._count_unanswered() if is_crowded else []
        remember(self._awaited, call.call_id, reads, _MOST_FILES)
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
        path = secrets.excerpt(read["path"], TEXT_LENGTH)
        return [Finding(REREAD, key, path, at=read["at"], count=look.count, evidence=look.rows)]

    def _keep(self, file: str, looks: list[Look]) -> None:
        remember(self._looks, file, [list(vars(look).values()) for look in looks], _MOST_FILES)

    def _outdate(self, paths: list[str] | None) -> list[Finding]:
        """Take `paths`, or with None every file, out of the agent's context."""
        if paths == []:
            return []
        found = self._count_unanswered()
        names = (self._places.name_of(path) or "" for path in paths or ())
        for file in list(self._looks) if paths is None else map(_file_id, names):
            if file in self._looks:
                self._looks[file] = [[*look[:-1], False] for look in self._looks[file]]
        return found


def _next_look(
    looks: list[Look], asked: tuple[int, int], returned: tuple[int, int] | None
) -> tuple[Look, bool]:
    """Return the look that a read continues or begins, and whether the read adds to its count."""
    # "File unchanged" and `cat` name no lines: they are those that the same request gave before.
    same_request = (look for look in looks[::-1] if (look.first, look.last_asked) == tuple(asked))
    first, last = returned or next(((look.first, look.last) for look in same_request), asked)
    earlier = [look for look in looks if look.covers_most_of(first, last)]
    if not earlier:
        return Look(first, last, asked[1], 0, [], True), True
    most = max(earlier, key=lambda look: look.count)
    counts = any(look.in_context for look in earlier)
    return Look(first, last, asked[1], most.count, most.rows, True), counts


SIGNAL = Signal(
    REREAD,
    heading="Re-reads",
    definition="The same lines of a project file, read again and again",
    meaning="Structure: the agent kept going back to the same lines of these files.",
    home="knowledge/, or the module's own context file",
    detector=Rereads,
    subject="path",
    verb="Read",
    threshold=REREAD_THRESHOLD,
)
