"""Which repo or lens the relay serves, and on which server: the same that the hooks read."""

import functools
import os

from knomit_hooks.agents.api import Workspace, agent_named
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import Address
from knomit_hooks.project.binding import (
    Binding,
    address_of,
    check_variables,
    entry_with_address,
    resolve_local_folder,
)
from knomit_hooks.project.entries import McpEntry, Scope
from knomit_hooks.project.root import Project


class Destination:
    """Where the relay sends. `scope` and `address` are what its command line gave, if anything."""

    def __init__(self, scope: Scope | None, address: Address | None) -> None:
        self._scope = scope
        self._address = address
        self._implied: Binding | None = None

    def find(self) -> Binding:
        """Work out the binding afresh, as a server that starts later may announce another port."""
        if self._scope and self._address and not self._address.is_local:
            return Binding(self._scope, self._address)
        workspace = agent_named().workspace()
        project, settings = workspace.project, workspace.settings
        if self._scope:
            twins = _entries_for(self._scope, workspace)
            address = self._address or address_of(_own_entry(twins), settings)
            return Binding(self._scope, resolve_local_folder(address, self._scope, project))
        found = workspace.binding()
        # Whatever becomes of .mcp.json, one conversation never writes to two repos.
        if self._implied is None or self._implied.scope == found.scope:
            self._implied = found
        scope = self._implied.scope
        if self._address:
            return Binding(scope, resolve_local_folder(self._address, scope, project))
        return Binding(scope, self._implied.address)

    def followed(self, local: Binding) -> Binding:
        """Return a binding to the local store, moved to the worktree that the agent is in now."""
        address = resolve_local_folder(local.address, local.scope, self.project())
        return Binding(local.scope, address)

    def project(self) -> Project:
        """Return the project, with the worktree that the agent is in now."""
        return agent_named().follow(self._first_project)

    @functools.cached_property
    def _first_project(self) -> Project:
        return agent_named().current_project()


def _entries_for(scope: Scope, workspace: Workspace) -> list[McpEntry]:
    try:
        twins = [entry for entry in workspace.entries() if entry.scope == scope]
    except KnomitError:
        # The relay may have been registered elsewhere, and its flag says enough.
        return []
    for entry in twins:
        check_variables(entry, workspace.settings)
    return twins


def _own_entry(twins: list[McpEntry]) -> McpEntry | None:
    """Find the entry that started us. We inherit its `env`, but mixed with weaker variables."""
    try:
        return entry_with_address(twins)
    except KnomitError:
        if ours := [entry for entry in twins if _could_have_started_us(entry)]:
            return entry_with_address(ours)
        raise


def _could_have_started_us(entry: McpEntry) -> bool:
    return entry.url is None and entry.env.items() <= os.environ.items()
