"""Calling one of a server's MCP tools, for the two things that its REST routes cannot do."""

import re
from typing import Any

from knomit_hooks import __version__
from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.stores.server.rest import Repo

_SESSION = "Mcp-Session-Id"
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "knomit-hooks", "version": __version__},
}


def update_fields(repo: Repo, path: str, fields: dict[str, Any]) -> None:
    """Change some fields of a fact. Unlike a PUT, this keeps the keys that REST does not show."""
    if refusal := _call(repo, "knomit_update", file=path, updates=fields):
        raise KnomitError(
            "fact_refused",
            f"the knomit server at {repo.server.address} refused the fact: "
            f"{text.one_line(refusal, 300)}",
        )


def root_of_empty_repo(repo: Repo) -> str | None:
    """Ask which root folder a server uses, where no fact's path shows it. It may not say.

    The server is offered a fact that cites a missing one. It writes nothing, and its refusal
    names the path that it had chosen.
    """
    probe = {"topic": "meta", "category": "probe", "title": "Probe", "body": "Probe."}
    try:
        refusal = _call(repo, "knomit_learn", facts=[probe | {"refs": ["no/such/fact.md"]}])
    except KnomitError:
        return None
    named = re.search(r"(?m)^ +(\S.*)/meta/probe/[\w-]+\.md cites", refusal)
    return named[1] if named else None


def _call(repo: Repo, tool: str, **arguments: object) -> str:
    """Call a tool in a session of its own. Return its refusal, or "" if it did its work."""
    headers = {"Accept": "application/json, text/event-stream"}

    def post(**message: object) -> bytes:
        request = {"jsonrpc": "2.0"} | message
        reply = repo.server.send("POST", f"{repo.route}/mcp", json=request, headers=headers)
        if _SESSION in reply.headers:
            headers[_SESSION] = reply.headers[_SESSION]
        return reply.body

    post(id=1, method="initialize", params=_HELLO)
    post(method="notifications/initialized")
    call = {"name": tool, "arguments": {"moment_name": "knomit-hooks facts"} | arguments}
    # In an event stream, the response is the last event.
    response = re.split(rb"(?m)^data:", post(id=2, method="tools/call", params=call))[-1]
    match repo.server.parse(response):
        case {"result": {"isError": True, "content": [{"text": str(refusal)}, *_]}} if refusal:
            return refusal
        case {"error": {"message": str(refusal)}} if refusal:
            return refusal
        case {"result": dict(result)} if not result.get("isError"):
            return ""
    raise repo.server.unexpected(f"{tool} gave no result")
