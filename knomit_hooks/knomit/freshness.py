"""When the index is refreshed. Hooks leave the work to a process of its own."""

import json
import time

from knomit_hooks.base import files, processes, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.binding import Binding
from knomit_hooks.knomit.index import Index
from knomit_hooks.knomit.index_file import index_folder

MAX_AGE = 30
LONGEST_REFRESH = 10 * 60
ORDER_VARIABLE = "_KNOMIT_REFRESH"

_POLL_INTERVAL = 0.01


def refresh_lock(binding: Binding, wait: float) -> files.Lock:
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
        [scope.kind, scope.name, address.url, address.origin, address.folder, time.time()]
    )
    processes.start_detached("knomit_hooks.knomit.refresher", {ORDER_VARIABLE: order})
    return True


def start_refresh_if_old(index: Index, binding: Binding) -> None:
    status = index.status()
    # One that is still underway may have been killed.
    if status.is_underway or not 0 <= time.time() - status.ended_at <= MAX_AGE:
        start_refresh(binding)


def await_refresh(index: Index, binding: Binding, seconds: float) -> bool:
    """Have the index refreshed, and say whether that ended, well or badly, within `seconds`."""
    give_up = time.monotonic() + seconds
    previous_end = index.status().ended_at
    is_started = False
    while index.status().ended_at == previous_end:
        is_started = is_started or start_refresh(binding)
        if time.monotonic() >= give_up:
            return False
        time.sleep(_POLL_INTERVAL)
    return True
