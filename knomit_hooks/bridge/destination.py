"""Which repo or lens the relay serves, and on which server: the same that the hooks read."""

import os

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import MCP_JSON, Project
from knomit_hooks.claude.settings import Settings, read_settings
from knomit_hooks.knomit.address import Address, resolve_address
from knomit_hooks.knomit.binding import Binding, entry_with_address, find_binding, placed
from knomit_hooks.knomit.entries import Entry, read_entries
from knomit_hooks.knomit.locate import current_project
from knomit_hooks.knomit.scope import Scope


class Destination:
    """`scope` and `address` are what the command line gave, if anything."""

    def __init__(self, scope: Scope | None, address: Address | None) -> None:
        self._scope = scope
        self._address = address
        self._implied: Binding | None = None

    def find(self) -> Binding:
        """Look afresh, as a server that starts later may announce another port."""
        if self._scope and self._address and not self._address.is_local:
            return Binding(self._scope, self._address)
        project = current_project()
        settings = read_settings(project)
        if self._scope:
            address = self._address or _address_of(self._scope, project, settings)
            return Binding(self._scope, placed(address, self._scope, project))
        found = find_binding(project, settings)
        # Whatever becomes of .mcp.json, one conversation never writes to two repos.
        if self._implied is None or self._implied.scope == found.scope:
            self._implied = found
        scope = self._implied.scope
        if self._address:
            return Binding(scope, placed(self._address, scope, project))
        return Binding(scope, self._implied.address)


def _address_of(scope: Scope, project: Project, settings: Settings) -> Address:
    entry = _own_entry(scope, project, settings)
    url, env = (entry.url, entry.env) if entry else (None, {})
    return resolve_address(url, env, settings)


def _own_entry(scope: Scope, project: Project, settings: Settings) -> Entry | None:
    """We inherit our entry's `env`, but only the file tells it from the rest, which ranks lower."""
    try:
        entries = read_entries(os.path.join(project.root, MCP_JSON), settings)
    except KnomitError:
        # The relay may have been registered elsewhere, and its flag says enough.
        return None
    twins = [entry for entry in entries if entry.scope == scope]
    try:
        return entry_with_address(twins)
    except KnomitError:
        if ours := [entry for entry in twins if _could_have_started_us(entry)]:
            return entry_with_address(ours)
        raise


def _could_have_started_us(entry: Entry) -> bool:
    return entry.url is None and entry.env.items() <= os.environ.items()
