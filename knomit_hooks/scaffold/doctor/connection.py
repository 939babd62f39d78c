"""From the MCP entry, through the relay, to the store."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from knomit_hooks.base import reasons, text
from knomit_hooks.base.concealment import conceal_all
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import MCP_JSON, Project
from knomit_hooks.claude.settings import Settings
from knomit_hooks.knomit.binding import Binding, find_binding
from knomit_hooks.knomit.entries import McpEntry, command_line, expand
from knomit_hooks.scaffold.doctor.check import SET_UP, Check, Level
from knomit_hooks.scaffold.doctor.client_settings import Files
from knomit_hooks.scaffold.doctor.mcp_entries import check_entries
from knomit_hooks.scaffold.doctor.probes import Prober
from knomit_hooks.scaffold.doctor.shells import path_remedy
from knomit_hooks.scaffold.doctor.store import check_store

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
        binding = find_binding(project, settings)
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
