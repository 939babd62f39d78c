"""The process that refreshes the index for the hooks, and then is gone."""

import contextlib
import json
import os
import threading
import time

from knomit_hooks.agents.api import agent_named
from knomit_hooks.base import processes
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.memory.freshness import LONGEST_REFRESH, ORDER_VARIABLE, refresh_lock
from knomit_hooks.project.address import Address
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.entries import Scope
from knomit_hooks.stores.index import Index, with_index
from knomit_hooks.stores.index_writer import IndexWriter

_REQUEST_TIMEOUT = 3
_FACTS_AT_ONCE = 500
# A hook takes the lock for an instant, to see whether it is free.
_LOCK_WAIT = 0.1


def main() -> None:
    """Carry out the order that `freshness.start_refresh` left in the environment."""
    (*scope, written), (*address, variables), ordered_at = json.loads(os.environ[ORDER_VARIABLE])
    binding = Binding(Scope(*scope), Address(*address))
    # These keep the values of variables out of the message of a failure.
    binding.scope.written, binding.address.variables = written, variables
    threading.Thread(target=_exit_when_unwanted, daemon=True).start()

    def refresh_unless_done(index: Index) -> None:
        if not ordered_at < index.status().ended_at <= time.time():
            # Imported only now, so that a process with nothing to do is gone quickly.
            from knomit_hooks.stores.open import open_store

            with open_store(binding, _REQUEST_TIMEOUT) as store:
                store.sync(index)
            _derive_digests(IndexWriter(index))

    # A failed refresh is recorded in the index, where the hooks and doctor find it.
    with contextlib.suppress(KnomitError), refresh_lock(binding, _LOCK_WAIT):
        with_index(binding, refresh_unless_done)


def _derive_digests(writer: IndexWriter) -> None:
    """Digest the cited lines of facts that came without, so that post-edit need not ask git."""
    # In a partial clone, git would download every cited version of every file.
    os.environ["GIT_NO_LAZY_FETCH"] = "1"
    while refs_of := writer.lacking_digests(_FACTS_AT_ONCE):
        from knomit_hooks.anchors.digests import range_digests

        refs = [ref for refs in refs_of.values() for ref in refs]
        writer.store_derived_digests(refs_of, range_digests(agent_named().current_project(), refs))


def _exit_when_unwanted() -> None:
    """Exit once the agent has, or after too long. The next refresh resumes the work."""
    client = agent_named().process_id()
    give_up = time.monotonic() + LONGEST_REFRESH
    while time.monotonic() < give_up:
        time.sleep(0.25)
        if client is not None and not processes.is_alive(client):
            break
    os._exit(0)


if __name__ == "__main__":
    main()
