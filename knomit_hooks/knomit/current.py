"""Every fact that a store holds now, for a command that can wait for the index."""

import contextlib

from knomit_hooks.knomit.binding import Binding
from knomit_hooks.knomit.facts import Fact
from knomit_hooks.knomit.freshness import LONGEST_REFRESH, refresh_lock
from knomit_hooks.knomit.index import Index
from knomit_hooks.knomit.index_file import with_any_index
from knomit_hooks.knomit.store import Progress, Store, no_progress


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
