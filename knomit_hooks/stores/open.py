"""Choosing the store that a binding names."""

import math
from contextlib import closing

from knomit_hooks.project.binding import Binding
from knomit_hooks.stores.api import Store


def open_store(binding: Binding, timeout: float = math.inf) -> closing[Store]:
    """Open the store for a `with` block. `timeout` bounds each request, and a local `skim`."""
    return closing(new_store(binding, timeout))


def new_store(binding: Binding, timeout: float = math.inf) -> Store:
    """Return the store, for a caller that will close it. Nothing is read or asked yet."""
    # Each store imports libraries that the other would only wait for.
    if binding.address.is_local:
        from knomit_hooks.stores.local.store import LocalStore

        return LocalStore(binding, timeout)
    from knomit_hooks.stores.server.store import ServerStore

    return ServerStore(binding, timeout)
