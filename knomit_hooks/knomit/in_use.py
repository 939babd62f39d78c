"""Which knomit entries Claude Code uses in a project, so that the hooks read what the tools write.

It takes servers from three scopes. Under one key, the local scope replaces .mcp.json, which
replaces the user scope unless it is disabled.
"""

from __future__ import annotations

import os

from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import MCP_COMPANION, MCP_JSON
from knomit_hooks.claude.settings import keys_in, refused_servers_in
from knomit_hooks.claude.user_config import UserConfig
from knomit_hooks.knomit.entries import BRIDGE, SERVERS, McpEntry, find_entries, read_config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.claude.project import Project
    from knomit_hooks.claude.settings import Settings

LOCAL_SCOPE = "local"
USER_SCOPE = "user"


def entries_in_use(project: Project, settings: Settings) -> list[McpEntry]:
    """Return the entries that bind `project`: the team's or their replacements, else a person's."""
    return ClientServers(project, settings).in_use()


def same_key(key: str) -> str:
    """Spell a server's key as Claude Code does when it compares two."""
    return "".join(c if c.isascii() and (c.isalnum() or c == "-") else "_" for c in key)


class ClientServers:
    """The MCP servers of one project, at each scope. `shared` are knomit's in .mcp.json."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self._root = project.root
        self._settings = settings
        self.user_config = UserConfig(project)
        path = os.path.join(project.root, MCP_JSON)
        self.config = read_config(path)
        self.shared = find_entries(self.config, path, settings)
        choices = self.user_config.for_project
        self._switched_off = set(map(same_key, keys_in(choices, "disabledMcpServers")))
        refused = (*settings.refused_servers, *refused_servers_in(choices))
        self._refused = set(map(same_key, refused))
        for entry in self.shared:
            entry.is_disabled = same_key(entry.key) in self._refused | self._switched_off

    def in_use(self) -> list[McpEntry]:
        """Prefer entries that are enabled. A disabled one still says which repo is the team's."""
        local = self.user_config.local_servers()
        replacing = {entry.key: local[entry.key] for entry in self.shared if entry.key in local}
        team = [entry for entry in self.shared if entry.key not in local]
        team += self._personal(replacing, LOCAL_SCOPE)
        if enabled := _enabled(team):
            return self._with_teams_scope(enabled)
        if replacing and not team:
            raise self._replaced_by_a_stranger(next(iter(replacing)))
        if not self.shared and not self._may_fall_back():
            return []
        personal = _enabled(self.local_entries()) or _enabled(self.user_entries())
        return self._with_teams_scope(personal) or team or self.local_entries()

    def local_entries(self) -> list[McpEntry]:
        """List knomit's entries at the local scope."""
        return self._personal(self.user_config.local_servers(), LOCAL_SCOPE)

    def user_entries(self) -> list[McpEntry]:
        """List knomit's entries at the user scope, but for those that another scope replaces."""
        loaded = [key for key in self.config.get(SERVERS, {}) if same_key(key) not in self._refused]
        taken = {*loaded, *self.user_config.local_servers()}
        servers = self.user_config.user_servers()
        return self._personal({k: v for k, v in servers.items() if k not in taken}, USER_SCOPE)

    def _source(self, scope: str) -> str:
        return f"Claude Code's {scope} scope ({self.user_config.path})"

    def _personal(self, servers: dict[str, Any], scope: str) -> list[McpEntry]:
        if not servers:
            return []
        entries = find_entries({SERVERS: servers}, self._source(scope), self._settings)
        for entry in entries:
            entry.source = self._source(scope)
            entry.is_disabled = same_key(entry.key) in self._switched_off
        return entries

    def _with_teams_scope(self, entries: list[McpEntry]) -> list[McpEntry]:
        """Give a bridge with no flags the scope in .mcp.json, rather than the folder's name."""
        named = [entry for entry in self.shared if entry.scope]
        is_bare = all(e.program == BRIDGE and not (e.scope or e.unknown_flags) for e in entries)
        if not (entries and named and is_bare):
            return entries
        if len(named) > 1 or not any(entry.url or entry.env for entry in entries):
            return named
        for entry in entries:
            entry.scope = named[0].scope
        return entries

    def _may_fall_back(self) -> bool:
        """Say whether a project with no entry has none on its way. One gone wrong is an error."""
        from knomit_hooks.knomit.near_misses import find_near_miss

        if os.path.lexists(os.path.join(self._root, MCP_COMPANION)):
            return False
        local = {} if self.local_entries() else {SERVERS: self.user_config.local_servers()}
        for config, source in ((self.config, MCP_JSON), (local, self._source(LOCAL_SCOPE))):
            if near_miss := find_near_miss(config, source):
                raise near_miss
        return True

    def _replaced_by_a_stranger(self, key: str) -> KnomitError:
        return KnomitError(
            reasons.UNBOUND,
            f'"{key}" in {self._source(LOCAL_SCOPE)} replaces the entry in {MCP_JSON}, and the '
            f"hooks cannot tell its repo; run `claude mcp remove --scope {LOCAL_SCOPE} {key}`",
        )


def _enabled(entries: list[McpEntry]) -> list[McpEntry]:
    return [entry for entry in entries if not entry.is_disabled]
