"""A process that nobody waits for, which embeds the facts that a clone or a large pull brought.

It uses the model that is there, and downloads nothing.
"""

import contextlib
import os

from knomit_hooks.base import state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import LOCAL, Address
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.entries import Scope
from knomit_hooks.stores.local.meaning.vectors import BACKLOG_HOME, BACKLOG_REPO
from knomit_hooks.stores.local.store import LocalStore


def main() -> None:
    """Embed what is missing, unless another such process is doing so."""
    address = Address(LOCAL, "a search", os.environ[BACKLOG_HOME])
    store = LocalStore(Binding(Scope("repo", os.environ[BACKLOG_REPO]), address))
    if hasattr(os, "nice"):
        os.nice(19)
    # The next search that finds a backlog says so, and starts another.
    with contextlib.suppress(KnomitError, OSError), state.lock(store.state, "backlog", wait=0):
        store.embed()


if __name__ == "__main__":
    main()
