"""Taking stock of a checkout for the guard: what was renamed, and what forbidden text is old.

This needs git, which is too slow for every edit. So it is done when a conversation starts, and
after a command that has removed a file which checks read.
"""

from __future__ import annotations

import contextlib
import os

from knomit_hooks.base import git
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.memory.conversation import Conversation
from knomit_hooks.memory.watch.changes import ChangedFile
from knomit_hooks.project.binding import Binding
from knomit_hooks.stores.index import Index, with_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.memory.watch.guard import Guard


def take_stock(top: str, binding: Binding, conversation: Conversation, deadline: Deadline) -> None:
    """Record what the checks find in uncommitted files, so that no later edit is blamed for it."""

    def look(index: Index) -> None:
        if index.has_checks():
            from knomit_hooks.memory.watch.guard import Guard

            guard = Guard(top, conversation, index, deadline)
            # Uncommitted files matter more, and a first search for renames walks all the history.
            with contextlib.suppress(git.OutOfTimeError), git.time_limit(deadline):
                guard.take_stock(_uncommitted(top))
            follow_renames(top, guard, index, deadline)

    with_index(binding, look)


def follow_renames(top: str, guard: Guard, index: Index, deadline: Deadline) -> None:
    """Have checks follow the paths that were renamed. What a file took along is old there."""
    with contextlib.suppress(KnomitError, git.OutOfTimeError), git.time_limit(deadline):
        earlier, moves = index.moves, _moves(top, index)
        guard.follow(moves)
        if places := tuple(f"{new}/" for old, new in moves.items() if earlier.get(old) != new):
            moved = [file for file in _uncommitted(top) if f"{file.names[0]}/".startswith(places)]
            guard.take_stock(moved)


def _moves(top: str, index: Index) -> dict[str, str]:
    missing = {path for path in index.paths_in_checks() if not os.path.lexists(f"{top}/{path}")}
    if not missing:
        return {}
    from knomit_hooks.anchors.check_moves import moves_of
    from knomit_hooks.anchors.checked_files import Files

    return moves_of(Files.at_top(top), missing)


def _uncommitted(top: str) -> list[ChangedFile]:
    from knomit_hooks.memory.watch.listing import uncommitted_files

    return [ChangedFile(top, [name]) for name in uncommitted_files(top)]
