"""Sum up what a shell tool call reads, edits and searches."""

from __future__ import annotations

from functools import lru_cache

from knomit_hooks.claude.rows import POWERSHELL
from knomit_hooks.signals import file_access, grep
from knomit_hooks.signals.steps import steps_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.claude.events import ShellCommand

_MOST_EXAMINED = 20_000


class Effects:
    """What one command line does to files.

    `edited` is None if any file may have changed. `reads` leaves out the files that are edited
    too. `outputs` are filled with a program's output, and `searches` maps patterns to paths.
    """

    def __init__(self, line: str, folder: str, is_powershell: bool) -> None:
        steps = steps_in(line, folder, is_powershell)
        self.edited = edited = file_access.edits_in(steps, line)
        reads = file_access.reads_in(steps)
        self.reads = [] if edited is None else [read for read in reads if read[0] not in edited]
        self.outputs = file_access.outputs_in(steps)
        self.searches = grep.searches_in(steps)


# Each detector asks about the same call in turn, and an agent runs the same commands many times.
_effects = lru_cache(maxsize=64)(Effects)


def effects_of(call: ShellCommand) -> Effects:
    """Return what `call` does to files. The result is shared, and must not be changed."""
    return _effects(call.subject[:_MOST_EXAMINED], call.origin.cwd, call.tool == POWERSHELL)
