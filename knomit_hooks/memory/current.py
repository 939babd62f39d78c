"""Every fact that a store holds now, for a command that can wait for the index."""

import contextlib

from knomit_hooks.facts.fact import Fact
from knomit_hooks.memory.freshness import LONGEST_REFRESH, refresh_lock
from knomit_hooks.project.binding import Binding
from knomit_hooks.stores.api import Progress, Store, no_progress
from knomit_hooks.stores.index import Index, with_any_index


def current_facts(
    binding: Binding, store: Store, progress: Progress = no_progress, wait: float = LONGEST_REFRESH
) -> list[Fact]:
    """Sync the index and list its facts. `wait` is for a refresh that is running already."""

    def sync_and_read(index: Index) -> list[Fact]:
        store.sync(index, progress)
        return index.facts()

    with contextlib.ExitStack() as held:
        # Where there can be no lock, there is no index on disk to share either.
        with contextlib.suppress(OSError):
            held.enter_context(refresh_lock(binding, wait))
        return with_any_index(binding, sync_and_read)
