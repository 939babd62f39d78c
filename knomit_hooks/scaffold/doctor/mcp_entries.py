"""The MCP entries around the binding: whether ours is approved, replaced or one of several."""

import shlex
from collections.abc import Iterator

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import MCP_JSON, Project
from knomit_hooks.claude.settings import Settings
from knomit_hooks.knomit.entries import SERVERS, McpEntry
from knomit_hooks.knomit.in_use import LOCAL_SCOPE, USER_SCOPE, ClientServers
from knomit_hooks.knomit.near_misses import misplaced_servers
from knomit_hooks.scaffold.doctor.check import Check, Level
from knomit_hooks.scaffold.doctor.client_settings import Files, check_approval


def check_entries(
    project: Project, settings: Settings, files: Files, used: McpEntry | None
) -> Iterator[Check]:
    """Check the entries at each of Claude Code's scopes. `used` is the one that the hooks read."""
    try:
        servers = ClientServers(project, settings)
    except KnomitError:
        # The binding's own row has this error.
        return
    if misplaced := misplaced_servers(servers.config):
        keys = ", ".join(f'"{key}"' for key in misplaced)
        detail = f'{MCP_JSON} has {keys} outside "{SERVERS}", where Claude Code does not look'
        yield Check("entries", Level.WARNING, detail, f'move them into "{SERVERS}" to use them')
    replaced = servers.user_config.local_servers()
    loaded = [entry for entry in servers.shared if entry.key not in replaced]
    if chosen := [entry for entry in loaded if used and entry.key == used.key] or loaded:
        yield check_approval(project, files, chosen[0].key)
    for scope, read in ((LOCAL_SCOPE, servers.local_entries), (USER_SCOPE, servers.user_entries)):
        try:
            yield from (_check_personal(entry, scope, servers.shared, used) for entry in read())
        except KnomitError as error:
            yield Check("entries", Level.WARNING, str(error))


def _check_personal(
    entry: McpEntry, scope: str, shared: list[McpEntry], used: McpEntry | None
) -> Check:
    """Name an entry that `claude mcp add` has made, and say what it does to the team's."""
    named = f"{entry}, for {_scope_of(entry)},"
    remove = f"claude mcp remove --scope {scope} {shlex.quote(entry.key)}"
    if entry.is_disabled:
        return Check("entries", Level.NOTE, f"{named} is disabled")
    if not shared:
        return Check("entries", Level.NOTE, f"{named} is yours alone; teammates do not have it")
    teams = f"the one in {MCP_JSON}, for {_scope_of(shared[0])}"
    is_used = used is not None and (used.key, used.source) == (entry.key, entry.source)
    if is_used or (scope == LOCAL_SCOPE and any(entry.key == one.key for one in shared)):
        detail = f"{named} takes the place of {teams}"
    else:
        detail = f"{named} gives Claude a second set of tools beside {teams}"
    if (entry.scope, entry.url, entry.env) == (shared[0].scope, shared[0].url, shared[0].env):
        return Check("entries", Level.NOTE, detail)
    return Check("entries", Level.WARNING, detail, remove)


def _scope_of(entry: McpEntry) -> str:
    return str(entry.scope or "no named repo")
