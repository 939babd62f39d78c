"""When the index is refreshed. Hooks leave the work to a process of its own."""

from __future__ import annotations

import json
import time

from knomit_hooks.base import files, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.binding import Binding, index_behind, missed_deadline
from knomit_hooks.stores.index import Index, Status, index_folder, with_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.memory.conversation import Conversation

# In seconds.
MAX_AGE = 30
LONGEST_REFRESH = 10 * 60
ORDER_VARIABLE = "_KNOMIT_REFRESH"

_POLL_INTERVAL = 0.01


def refresh_lock(binding: Binding, wait: float) -> files.Lock:
    """Return the lock that is held while the binding's index is refreshed."""
    return state.lock(index_folder(binding), "refresh", wait)


def start_refresh(binding: Binding) -> bool:
    """Start a refresh without waiting for it. Return False if one is running already."""
    try:
        with refresh_lock(binding, wait=0):
            pass
    except KnomitError:
        return False
    from knomit_hooks.base import processes

    scope, address = binding.scope, binding.address
    # An address may hold a password, and arguments are public where the environment is not.
    order = json.dumps(
        [
            [scope.kind, scope.name, scope.written],
            [address.url, address.origin, address.folder, address.variables],
            time.time(),
        ]
    )
    processes.start_detached("knomit_hooks.memory.refresher", {ORDER_VARIABLE: order})
    return True


def start_refresh_unless_done(binding: Binding, since: float) -> None:
    """Start a refresh, without waiting for it, unless one has ended after the time `since`."""
    if not since < with_index(binding, Index.status).ended_at <= time.time():
        start_refresh(binding)


def catch_up(
    index: Index, binding: Binding, conversation: Conversation, deadline: Deadline
) -> KnomitError | None:
    """Refresh the index if that is due, and return why it is behind, if it is.

    A store that is slow to sync is waited for at most once a conversation.
    """
    status = index.status()
    is_first_lookup = conversation.recall("index") != [status.id]
    if is_first_lookup and not _was_refreshed_for(conversation, status):
        is_in_time = _await_refresh(index, binding, deadline)
    elif status.is_underway or not 0 <= time.time() - status.ended_at <= MAX_AGE:
        is_in_time = _refresh_old_index(index, binding, status, deadline)
    else:
        is_in_time = True
    status = index.status()
    if is_first_lookup:
        conversation.remember("index", [status.id])
    if is_in_time and status.ended_at and not status.is_underway:
        return status.failure
    return index_behind() if status.is_underway else missed_deadline(binding)


def _was_refreshed_for(conversation: Conversation, status: Status) -> bool:
    started_at = conversation.started_at()
    if started_at is None:
        # On a full disk this fails now, rather than after a wait at every edit.
        conversation.begin()
        return False
    return status.ended_at >= started_at and not status.failure


def _refresh_old_index(index: Index, binding: Binding, status: Status, deadline: Deadline) -> bool:
    """Start a refresh, wait for it if the store is quick, and say whether any wait was in time."""
    from knomit_hooks.stores.open import is_quick_to_sync, is_unchanged

    # One that is still underway may have been killed.
    if status.is_underway or not is_quick_to_sync(binding):
        start_refresh(binding)
        return True
    if status.ended_at and not status.failure and is_unchanged(binding, index):
        index.record_end(None)
        return True
    return start_refresh(binding) and _await_end(index, status, deadline)


def _await_refresh(index: Index, binding: Binding, deadline: Deadline) -> bool:
    """Have the index refreshed, and say whether that ended, well or badly, by `deadline`."""
    before = index.status()
    # The refresh that holds the lock may be killed before it ends.
    while index.status().ended_at == before.ended_at and not start_refresh(binding):
        if deadline.has_passed():
            return False
        time.sleep(_POLL_INTERVAL)
    return _await_end(index, before, deadline)


def _await_end(index: Index, before: Status, deadline: Deadline) -> bool:
    while index.status().ended_at == before.ended_at:
        if deadline.has_passed():
            return False
        time.sleep(_POLL_INTERVAL)
    return True
