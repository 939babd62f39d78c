"""From the MCP entry, through the relay, to the store."""

import shlex
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from knomit_hooks.agents.api import Workspace, agent_named
from knomit_hooks.agents.claude.config import LOCAL_SCOPE, USER_SCOPE, ClientServers
from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError, conceal_all
from knomit_hooks.install.doctor.check import SET_UP, Check, Level
from knomit_hooks.install.doctor.client_settings import Files, check_approval
from knomit_hooks.install.doctor.probes import Prober, path_remedy
from knomit_hooks.install.doctor.store import check_store
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.entries import SERVERS, McpEntry, command_line, expand, misplaced_servers
from knomit_hooks.project.root import MCP_JSON, Project
from knomit_hooks.project.settings import Settings

# The MCP entries around the binding: whether ours is approved, replaced or one of several.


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


# From the MCP entry, through the relay, to the store.

# The relay gives these when it works and the store does not, which has a row of its own.
_STORE_FAILURES = {
    *(reasons.SERVER_UNREACHABLE, reasons.SERVER_TIMEOUT, reasons.SERVER_ERROR),
    *(reasons.REPO_NOT_FOUND, reasons.LENS_NOT_FOUND, reasons.UNAUTHORIZED),
    *(reasons.UNEXPECTED_STATUS, reasons.UNEXPECTED_REPLY, reasons.REPLY_NOT_JSON),
}


class _RelayReport(NamedTuple):
    """`instructions` are the store's MCP instructions, if the relay brought them."""

    check: Check
    instructions: str = ""
    blames_store: bool = False


def check_connection(
    project: Project, settings: Settings, files: Files, prober: Prober
) -> Iterator[Check]:
    """Check the binding, the entries around it, the store that it names and the relay."""
    try:
        binding = Workspace(agent_named(), project, settings).binding()
    except KnomitError as error:
        level = Level.WARNING if reasons.is_routine(error.reason) else Level.BROKEN
        yield Check("binding", level, f"{error.reason}: {error}")
        yield from check_entries(project, settings, files, None)
        return
    yield _describe(binding)
    yield from check_entries(project, settings, files, binding.entry)
    if binding.entry is None:
        yield from check_store(project, binding, lambda: "")
        return
    # With a hung server, both wait their full time.
    with ThreadPoolExecutor(1) as pool:
        relay = pool.submit(_try_relay, settings, binding.entry, prober)
        store_checks = list(check_store(project, binding, lambda: relay.result().instructions))
    yield from store_checks
    if relay.result().blames_store and store_checks[-1].status is Level.BROKEN:
        yield Check("relay", Level.NOTE, f"it has no tools until the {store_checks[-1].name} works")
    else:
        yield relay.result().check


def _describe(binding: Binding) -> Check:
    if (entry := binding.entry) is None:
        detail = f"{MCP_JSON} has no knomit entry, so the folder's name gives {binding.scope}"
        return Check("binding", Level.BROKEN, detail, SET_UP)
    return Check("binding", Level.OK, f'{binding.scope}, from "{entry.key}" in {entry.source}')


def _try_relay(settings: Settings, entry: McpEntry, prober: Prober) -> _RelayReport:
    if entry.is_disabled:
        return _RelayReport(Check("relay", Level.NOTE, "not tried, since its entry is disabled"))
    if not entry.program:
        return _RelayReport(Check("relay", Level.OK, "not needed: the entry is the server's URL"))
    server = expand(entry.definition, settings)
    command = f"`{entry.definition['command']}`"
    result, reply = prober.relay(command_line(server), server.get("env", {}))
    variables = entry.variables(settings)
    match reply:
        case {"result": dict(answer)}:
            check = Check("relay", Level.OK, f"{command} answers")
            return _RelayReport(check, str(answer.get("instructions", "")))
        case {"error": {"message": str(message)} as error}:
            said = text.one_line(conceal_all(message, variables), 400)
            check = Check("relay", Level.BROKEN, f"{command} runs, but answers: {said}")
            return _RelayReport(check, blames_store=_reason_of(error) in _STORE_FAILURES)
    complaint = conceal_all(result.complaint, variables) or f"exit {result.code}"
    fix = path_remedy(server["command"], prober.variables) or (
        f"put it on PATH, or name another with `{SET_UP} --bridge COMMAND`"
    )
    check = Check("relay", Level.BROKEN, f"{command} gave no answer: {complaint}", fix)
    return _RelayReport(check, blames_store=result.has_timed_out)


def _reason_of(error: object) -> str | None:
    match error:
        case {"data": {"reason": str(reason)}}:
            return reason
    return None
