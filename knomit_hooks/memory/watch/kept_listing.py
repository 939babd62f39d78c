"""The files in the folders that facts cover, kept from one shell command to the next.

Starting git costs more than all the rest of a hook. So its listing stands for as long as nothing
that went into it has changed: the names in each folder, git's index, and what git ignores.
"""

from __future__ import annotations

import os

from knomit_hooks.base import state
from knomit_hooks.base.stamps import entries_in, mark_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.memory.conversation import Conversation


def files_below(
    top: str, folders: set[bytes], conversation: Conversation, deadline: Deadline
) -> set[bytes]:
    """List the files that are in `folders`, or were when the conversation last asked."""
    record, roots = f"files-{state.fingerprint(top)}", sorted(map(os.fsdecode, folders))
    kept = conversation.load(record)
    match kept:
        case {"names": str(names), "folders": dict(seen), "inputs": dict(inputs)} if kept.get(
            "roots"
        ) == roots and _still_stands(top, seen, inputs):
            return _split(names)
    from knomit_hooks.memory.watch.listing import list_again

    fresh, earlier = list_again(top, roots, kept, deadline)
    if fresh != kept:
        conversation.save(record, fresh)
    return _split(fresh["names"]) | _split(earlier)


def _still_stands(top: str, folders: dict[str, object], inputs: dict[str, object]) -> bool:
    return all(mark_of(path) == mark for path, mark in inputs.items()) and all(
        _has_same_names(f"{top}/{folder}", seen) for folder, seen in folders.items()
    )


def _has_same_names(folder: str, seen: object) -> bool:
    match seen:
        # Saving a file by renaming a draft over it moves the folder's time, but adds no name.
        case [mark, digest]:
            return bool(mark_of(folder) == mark or state.fingerprint(*entries_in(folder)) == digest)
    return False


def _split(names: str) -> set[bytes]:
    found = set(os.fsencode(names).split(b"\0"))
    found.discard(b"")
    return found
