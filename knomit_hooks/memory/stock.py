"""Noting, when a conversation starts, the forbidden text that is there but in no commit yet."""

from __future__ import annotations

import contextlib

from knomit_hooks.base import git
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.memory.changes import ChangedFile
from knomit_hooks.memory.conversation import Conversation
from knomit_hooks.project.binding import Binding
from knomit_hooks.stores.index import Index, with_index


def take_stock(top: str, binding: Binding, conversation: Conversation, deadline: Deadline) -> None:
    """Record what the checks find in uncommitted files, so that no later edit is blamed for it."""

    def look(index: Index) -> None:
        if index.has_checks():
            from knomit_hooks.memory.guard import Guard
            from knomit_hooks.memory.listing import uncommitted_files

            changes = [ChangedFile(top, [name]) for name in uncommitted_files(top)]
            Guard(conversation, index, deadline).take_stock(changes)

    with contextlib.suppress(git.OutOfTimeError), git.time_limit(deadline):
        with_index(binding, look)
