"""From .mcp.json, through the relay, to the repo."""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from knomit_hooks.base import jsondata, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import MCP_JSON, Project
from knomit_hooks.claude.settings import Settings
from knomit_hooks.knomit.binding import Binding, find_binding
from knomit_hooks.knomit.entries import Entry, expand
from knomit_hooks.knomit.server import Repo, Server
from knomit_hooks.scaffold.doctor.check import SET_UP, Check, Level
from knomit_hooks.scaffold.doctor.client_settings import Files, check_approval
from knomit_hooks.scaffold.doctor.probes import Prober

_TIMEOUT = 5
_CODE_TOPICS = {
    *("architecture", "conventions", "decisions", "gotchas"),
    *("incidents", "invariants", "meta", "principles"),
}


def check_connection(
    project: Project, settings: Settings, files: Files, prober: Prober
) -> Iterator[Check]:
    try:
        binding = find_binding(project, settings)
    except KnomitError as error:
        yield Check("binding", Level.BROKEN, f"{error.reason}: {error}")
        return
    if binding.entry is None:
        detail = f"{MCP_JSON} has no knomit entry, so the folder's name gives {binding.scope}"
        yield Check("binding", Level.BROKEN, detail, SET_UP)
        yield from _check_server(binding, lambda: "")
        return
    yield Check("binding", Level.OK, f'{binding.scope}, from "{binding.entry.key}" in {MCP_JSON}')
    yield check_approval(project, files, binding.entry.key)
    # With a hung server, both wait their full time.
    with ThreadPoolExecutor(1) as pool:
        relay = pool.submit(_check_relay, project, settings, binding.entry, prober)
        yield from _check_server(binding, lambda: relay.result()[1])
        yield relay.result()[0]


def _check_relay(
    project: Project, settings: Settings, entry: Entry, prober: Prober
) -> tuple[Check, str]:
    """Also return the server's MCP instructions, if the relay brought them."""
    if not entry.program:
        return Check("relay", Level.OK, "not needed: Claude Code connects over HTTP"), ""
    servers = jsondata.read(os.path.join(project.root, MCP_JSON))["mcpServers"]
    definition = expand(servers[entry.key], settings)
    command = definition["command"]
    outcome, reply = prober.relay([command, *definition.get("args", [])], entry.env)
    match reply:
        case {"result": dict(result)}:
            check = Check("relay", Level.OK, f"`{command}` answers")
            return check, str(result.get("instructions", ""))
        case {"error": {"message": str(message)}}:
            detail = f"`{command}` runs, but answers: {text.one_line(message, 400)}"
            return Check("relay", Level.BROKEN, detail), ""
    detail = f"`{command}` gave no answer: {outcome.complaint or f'exit {outcome.code}'}"
    fix = f"put it on PATH, or name another with `{SET_UP} --bridge COMMAND`"
    return Check("relay", Level.BROKEN, detail, fix), ""


def _check_server(binding: Binding, instructions: Callable[[], str]) -> Iterator[Check]:
    address, stage = binding.address, "server"
    try:
        with Server(address, _TIMEOUT) as server:
            about = server.about()
            detail = f"knomit {about.version} at {address} (from {address.origin})"
            yield Check(stage, Level.OK, detail)
            if about.is_read_only:
                yield Check(stage, Level.WARNING, "it is read-only, so no skill can save a fact")
            stage = binding.scope.kind
            repo = server.write_repo(binding.scope)
            facts = text.counted(repo.page(limit=1).total, "fact")
            yield Check(stage, Level.OK, f'the hooks read repo "{repo.name}", which has {facts}')
            yield _check_ontology(repo, instructions)
    except KnomitError as error:
        yield Check(stage, Level.BROKEN, str(error))


def _check_ontology(repo: Repo, instructions: Callable[[], str]) -> Check:
    """No route gives a repo's ontology. Its topics in use, and the MCP instructions, hint at it."""
    try:
        topics = repo.topics()
    except KnomitError as error:
        return Check("ontology", Level.NOTE, f"not known: {error}")
    if "principles" in topics:
        return Check("ontology", Level.OK, "it has `principles`")
    told = instructions()
    lists_topics = re.search(r"\btopics?\b", told, re.IGNORECASE)
    if topics - _CODE_TOPICS or (lists_topics and not re.search(r"\bprinciples\b", told)):
        return Check(
            "ontology",
            Level.WARNING,
            "it seems to have no `principles` topic, so /knomit-principle would be refused",
            f"create a repo with the `code` preset, then run `{SET_UP} --repo NAME`",
        )
    return Check("ontology", Level.NOTE, "no principles yet; /knomit-principle writes one")
