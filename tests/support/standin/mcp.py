"""MCP over streamable HTTP."""

import json
import re
import uuid

from tests.support.loopback import EVENT_STREAM, HANG, Reply, event
from tests.support.sandbox import FIXTURES
from tests.support.standin.problems import ToolError
from tests.support.standin.tools import TOOLS

_PLAIN = "text/plain; charset=utf-8"
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_CAPABILITIES = {
    "tools": {"listChanged": True},
    "tasks": {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}},
}
_ANNOTATIONS = {
    "readOnlyHint": False,
    "destructiveHint": True,
    "idempotentHint": False,
    "openWorldHint": True,
}
_LISTED = {
    tool["name"]: tool | {"description": f"The {tool['name']} tool.", "annotations": _ANNOTATIONS}
    for tool in json.loads((FIXTURES / "knomit" / "tools.json").read_bytes())
}
for _slow in ("knomit_hypothesize", "knomit_review"):
    _LISTED[_slow]["execution"] = {"taskSupport": "optional"}

LOST_SESSION = Reply(404, "Invalid session ID\n", _PLAIN)


def serve(store, lens, request, sse):
    if request.method == "DELETE":
        return Reply(200, content_type=None)
    if request.method == "GET":
        return Reply(200, iter([HANG]), EVENT_STREAM)
    if request.headers.get_content_type() != "application/json":
        return Reply(400, "Invalid content type: must be 'application/json'\n", _PLAIN)
    try:
        message = json.loads(request.body)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        complaint = _error(-32700, "request body is not valid json")
        return Reply(400, {"jsonrpc": "2.0", "id": None} | complaint)
    return _serve_message(store, lens, message, request.headers.get("Mcp-Session-Id", ""), sse)


def _serve_message(store, lens, message, session, sse):
    headers = {}
    if "method" not in message:
        return Reply(200, content_type=None)
    if message["method"] == "initialize":
        headers["Mcp-Session-Id"] = f"mcp-session-{uuid.uuid4()}"
    # The server remembers no sessions: any id of the right form will do.
    elif not re.fullmatch(r"mcp-session-[0-9a-f-]{36}", session):
        return LOST_SESSION
    if "id" not in message:
        return Reply(202, content_type=None)
    outcome = _outcome(store, lens, message["method"], message.get("params") or {})
    response = {"jsonrpc": "2.0", "id": message["id"]} | outcome
    if sse:
        return Reply(200, iter([event("message", response)]), EVENT_STREAM, headers)
    return Reply(200, response, headers=headers)


def _outcome(store, lens, method, params):
    match method:
        case "initialize":
            return {"result": _introduction(params.get("protocolVersion"))}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": list(_LISTED.values())}}
        case "tools/call" if params.get("name") in _LISTED:
            return {"result": _call(store, lens, params["name"], params.get("arguments") or {})}
        case "tools/call":
            return _error(-32602, f"tool '{params.get('name')}' not found: tool not found")
    return _error(-32601, f"{method.partition('/')[0]} not supported")


def _error(code, message):
    return {"error": {"code": code, "message": message}}


def _introduction(version):
    return {
        "protocolVersion": version if version in _VERSIONS else _VERSIONS[-1],
        "capabilities": _CAPABILITIES,
        "serverInfo": {"name": "knomit", "version": "1.0.0"},
        "instructions": "A stand-in for the knomit server.",
    }


def _call(store, lens, name, arguments):
    try:
        if name not in TOOLS:
            raise ToolError(f"the stand-in server does not have {name}")
        for required in _LISTED[name]["inputSchema"].get("required", ()):
            if required not in arguments:
                raise ToolError(f"{required} is required")
        text = json.dumps(TOOLS[name](store, lens, arguments), ensure_ascii=False)
    except ToolError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    return {"content": [{"type": "text", "text": text}]}
