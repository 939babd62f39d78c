"""From the MCP entry, through the relay, to the store."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from knomit_hooks.agents.api import Workspace, agent_named
from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError, conceal_all
from knomit_hooks.install.api import SET_UP, AgentDoctor, Diagnosis, Level
from knomit_hooks.install.doctor.store import check_store
from knomit_hooks.install.probes import Prober, path_remedy
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.entries import McpEntry, command_line, expand
from knomit_hooks.project.root import MCP_JSON, Project
from knomit_hooks.project.settings import Settings

# The relay gives these when it works and the store does not, which has a row of its own.
_STORE_FAILURES = {
    *(reasons.SERVER_UNREACHABLE, reasons.SERVER_TIMEOUT, reasons.SERVER_ERROR),
    *(reasons.REPO_NOT_FOUND, reasons.LENS_NOT_FOUND, reasons.UNAUTHORIZED),
    *(reasons.UNEXPECTED_STATUS, reasons.UNEXPECTED_REPLY, reasons.REPLY_NOT_JSON),
}


class _RelayReport(NamedTuple):
    """`instructions` are the store's MCP instructions, if the relay brought them."""

    check: Diagnosis
    instructions: str = ""
    blames_store: bool = False


def check_connection(
    project: Project, settings: Settings, doctors: list[AgentDoctor]
) -> Iterator[Diagnosis]:
    """Check the binding, the entries around it, the store that it names and the relay.

    The first of `doctors` is for the agent whose entry binds the project.
    """
    try:
        binding = Workspace(agent_named(), project, settings).binding()
    except KnomitError as error:
        level = Level.WARNING if reasons.is_routine(error.reason) else Level.BROKEN
        yield Diagnosis("binding", level, f"{error.reason}: {error}")
        yield from _check_entries(doctors, None)
        return
    yield _describe(binding)
    yield from _check_entries(doctors, binding.entry)
    if binding.entry is None:
        yield from check_store(project, binding, lambda: "")
        return
    # With a hung server, both wait their full time.
    with ThreadPoolExecutor(1) as pool:
        relay = pool.submit(_try_relay, settings, binding.entry, doctors[0].prober)
        store_checks = list(check_store(project, binding, lambda: relay.result().instructions))
    yield from store_checks
    if relay.result().blames_store and store_checks[-1].status is Level.BROKEN:
        yield Diagnosis(
            "relay", Level.NOTE, f"it has no tools until the {store_checks[-1].name} works"
        )
    else:
        yield relay.result().check


def _check_entries(doctors: list[AgentDoctor], used: McpEntry | None) -> list[Diagnosis]:
    return [check for doctor in doctors for check in doctor.check_entries(used)]


def _describe(binding: Binding) -> Diagnosis:
    if (entry := binding.entry) is None:
        detail = f"{MCP_JSON} has no knomit entry, so the folder's name gives {binding.scope}"
        return Diagnosis("binding", Level.BROKEN, detail, SET_UP)
    return Diagnosis("binding", Level.OK, f'{binding.scope}, from "{entry.key}" in {entry.source}')


def _try_relay(settings: Settings, entry: McpEntry, prober: Prober) -> _RelayReport:
    if entry.is_disabled:
        return _RelayReport(
            Diagnosis("relay", Level.NOTE, "not tried, since its entry is disabled")
        )
    if not entry.program:
        return _RelayReport(
            Diagnosis("relay", Level.OK, "not needed: the entry is the server's URL")
        )
    server = expand(entry.definition, settings)
    command = f"`{entry.definition['command']}`"
    result, reply = prober.relay(command_line(server), server.get("env", {}))
    variables = entry.variables(settings)
    match reply:
        case {"result": dict(answer)}:
            check = Diagnosis("relay", Level.OK, f"{command} answers")
            return _RelayReport(check, str(answer.get("instructions", "")))
        case {"error": {"message": str(message)} as error}:
            said = text.one_line(conceal_all(message, variables), 400)
            check = Diagnosis("relay", Level.BROKEN, f"{command} runs, but answers: {said}")
            return _RelayReport(check, blames_store=_reason_of(error) in _STORE_FAILURES)
    complaint = conceal_all(result.complaint, variables) or f"exit {result.code}"
    fix = path_remedy(server["command"], prober.variables) or (
        f"put it on PATH, or name another with `{SET_UP} --bridge COMMAND`"
    )
    check = Diagnosis("relay", Level.BROKEN, f"{command} gave no answer: {complaint}", fix)
    return _RelayReport(check, blames_store=result.has_timed_out)


def _reason_of(error: object) -> str | None:
    match error:
        case {"data": {"reason": str(reason)}}:
            return reason
    return None
