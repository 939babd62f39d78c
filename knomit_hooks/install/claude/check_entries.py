"""Claude Code's MCP entries: whether ours is approved, replaced or one of several."""

import shlex
from collections.abc import Iterator

from knomit_hooks.agents.claude.config import (
    LOCAL_SCOPE,
    USER_SCOPE,
    ClientServers,
    UserConfig,
    same_key,
)
from knomit_hooks.agents.claude.settings import keys_in, refused_servers_in
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.claude.check_settings import Files
from knomit_hooks.project.entries import SERVERS, McpEntry, misplaced_servers
from knomit_hooks.project.root import MCP_JSON, Project
from knomit_hooks.project.settings import Settings


def check_entries(
    project: Project, settings: Settings, files: Files, used: McpEntry | None
) -> Iterator[Diagnosis]:
    """Check the entries at each of Claude Code's scopes. `used` is the one that the hooks read."""
    try:
        servers = ClientServers(project, settings)
    except KnomitError:
        # The binding's own row has this error.
        return
    if misplaced := misplaced_servers(servers.config):
        keys = ", ".join(f'"{key}"' for key in misplaced)
        detail = f'{MCP_JSON} has {keys} outside "{SERVERS}", where Claude Code does not look'
        yield Diagnosis("entries", Level.WARNING, detail, f'move them into "{SERVERS}" to use them')
    replaced = servers.user_config.local_servers()
    loaded = [entry for entry in servers.shared if entry.key not in replaced]
    if chosen := [entry for entry in loaded if used and entry.key == used.key] or loaded:
        yield _check_approval(project, files, chosen[0].key)
    for scope, read in ((LOCAL_SCOPE, servers.local_entries), (USER_SCOPE, servers.user_entries)):
        try:
            yield from (_check_personal(entry, scope, servers.shared, used) for entry in read())
        except KnomitError as error:
            yield Diagnosis("entries", Level.WARNING, str(error))


def _check_personal(
    entry: McpEntry, scope: str, shared: list[McpEntry], used: McpEntry | None
) -> Diagnosis:
    """Name an entry that `claude mcp add` has made, and say what it does to the team's."""
    named = f"{entry}, for {_scope_of(entry)},"
    remove = f"claude mcp remove --scope {scope} {shlex.quote(entry.key)}"
    if entry.is_disabled:
        return Diagnosis("entries", Level.NOTE, f"{named} is disabled")
    if not shared:
        return Diagnosis("entries", Level.NOTE, f"{named} is yours alone; teammates do not have it")
    teams = f"the one in {MCP_JSON}, for {_scope_of(shared[0])}"
    is_used = used is not None and (used.key, used.source) == (entry.key, entry.source)
    if is_used or (scope == LOCAL_SCOPE and any(entry.key == one.key for one in shared)):
        detail = f"{named} takes the place of {teams}"
    else:
        detail = f"{named} gives Claude a second set of tools beside {teams}"
    if (entry.scope, entry.url, entry.env) == (shared[0].scope, shared[0].url, shared[0].env):
        return Diagnosis("entries", Level.NOTE, detail)
    return Diagnosis("entries", Level.WARNING, detail, remove)


def _scope_of(entry: McpEntry) -> str:
    return str(entry.scope or "no named repo")


def _check_approval(project: Project, files: Files, key: str) -> Diagnosis:
    """Check that the user lets Claude Code run the entry `key` of .mcp.json."""
    config = UserConfig(project)
    sources = files | {config.path: config.for_project}

    def listed_in(field: str) -> list[str]:
        lists = {name: keys_in(content, field) for name, content in sources.items()}
        return [name for name, keys in lists.items() if same_key(key) in map(same_key, keys)]

    disabled = f'the MCP server "{key}" is disabled'
    if refusals := listed_in("disabledMcpjsonServers"):
        fix = f"remove it from disabledMcpjsonServers in {refusals[0]}"
        return Diagnosis("approval", Level.WARNING, disabled, fix)
    if listed_in("disabledMcpServers"):
        return Diagnosis("approval", Level.WARNING, disabled, "enable it with /mcp in Claude Code")
    if denials := [name for name in files if key in refused_servers_in(files[name])]:
        fix = f"remove it from deniedMcpServers in {denials[0]}"
        return Diagnosis("approval", Level.WARNING, disabled, fix)
    approves_all = any(content.get("enableAllProjectMcpServers") for content in sources.values())
    if approves_all or listed_in("enabledMcpjsonServers"):
        return Diagnosis("approval", Level.OK, f'the MCP server "{key}" is approved')
    return Diagnosis(
        "approval",
        Level.WARNING,
        f'the MCP server "{key}" is not approved yet, so the skills have no tools',
        "start `claude` here and approve it when asked; the default answer is no",
    )
