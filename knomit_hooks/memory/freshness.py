"""When the index is refreshed. Hooks leave the work to a process of its own."""

import json
import time

from knomit_hooks.base import files, processes, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.binding import Binding
from knomit_hooks.stores.index import Index, Status, index_folder, with_index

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


def start_refresh_if_old(index: Index, binding: Binding) -> None:
    """Start a refresh, without waiting for it, unless one has ended within MAX_AGE seconds."""
    status = index.status()
    # One that is still underway may have been killed.
    if status.is_underway or _is_old(status):
        start_refresh(binding)


def keep_fresh(index: Index, binding: Binding, seconds: float) -> bool:
    """Refresh an index that is old, and say whether any wait for that ended within `seconds`.

    Changed files are waited for, since reading them is quick. A server is not.
    """
    status = index.status()
    if not binding.address.is_local or status.is_underway or not _is_old(status):
        start_refresh_if_old(index, binding)
        return True
    if status.ended_at and not status.failure and _files_are_as_indexed(index, binding):
        index.record_end(None)
        return True
    return start_refresh(binding) and _await_end(index, status, time.monotonic() + seconds)


def _files_are_as_indexed(index: Index, binding: Binding) -> bool:
    """Look at the fact files here and now, which costs far less than a new process."""
    from knomit_hooks.stores.local.scan import Scan, indexed_stamps, is_as_indexed

    home = binding.address.folder
    return is_as_indexed(home, index) or Scan(home).stamps == indexed_stamps(index)


def _is_old(status: Status) -> bool:
    return not 0 <= time.time() - status.ended_at <= MAX_AGE


def _await_end(index: Index, before: Status, give_up: float) -> bool:
    while index.status().ended_at == before.ended_at:
        if time.monotonic() >= give_up:
            return False
        time.sleep(_POLL_INTERVAL)
    return True


def await_refresh(index: Index, binding: Binding, seconds: float) -> bool:
    """Have the index refreshed, and say whether that ended, well or badly, within `seconds`."""
    give_up = time.monotonic() + seconds
    before = index.status()
    # The refresh that holds the lock may be killed before it ends.
    while index.status().ended_at == before.ended_at and not start_refresh(binding):
        if time.monotonic() >= give_up:
            return False
        time.sleep(_POLL_INTERVAL)
    return _await_end(index, before, give_up)
