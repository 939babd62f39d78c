"""Choosing the store that a binding names, and what can be said of it without opening it.

Hooks import this, so each store, and the interface itself, is loaded only when it is used.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import closing

    from knomit_hooks.project.binding import Binding
    from knomit_hooks.stores.api import Store
    from knomit_hooks.stores.index import Index

_NO_LIMIT = float("inf")


def open_store(binding: Binding, timeout: float = _NO_LIMIT) -> closing[Store]:
    """Open the store for a `with` block. `timeout` bounds each request, and a local `skim`."""
    from contextlib import closing

    return closing(new_store(binding, timeout))


def new_store(binding: Binding, timeout: float = _NO_LIMIT) -> Store:
    """Return the store, for a caller that will close it. Nothing is read or asked yet."""
    if binding.address.is_local:
        from knomit_hooks.stores.local.store import LocalStore

        return LocalStore(binding, timeout)
    from knomit_hooks.stores.server.store import ServerStore

    return ServerStore(binding, timeout)


def is_quick_to_sync(binding: Binding) -> bool:
    """Say whether a sync is worth waiting for. Reading files is, and asking a server is not."""
    return binding.address.is_local


def is_unchanged(binding: Binding, index: Index) -> bool:
    """Say whether the facts are surely as `index` has them. That costs far less than a sync."""
    if not binding.address.is_local:
        return False
    from knomit_hooks.stores.local.scan import Scan, indexed_stamps, is_as_indexed

    home = binding.address.folder
    return is_as_indexed(home, index) or Scan(home).stamps == indexed_stamps(index)
