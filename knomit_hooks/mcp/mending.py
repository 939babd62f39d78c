"""The two things that the relay changes in a client's message. All else travels as it came."""

import functools
import json

from knomit_hooks.base import schema
from knomit_hooks.base.jsonrpc import CALL_TOOL, INITIALIZE, RpcMessage, build_message
from knomit_hooks.mcp.arguments import Fields, unquoted

# Only this version requires batches. A client that asks for it knows the one before, not the next.
_WITH_BATCHES, _BEFORE_BATCHES = "2025-03-26", "2024-11-05"


def mended(message: RpcMessage) -> RpcMessage:
    """Parse a tool's arguments that came as JSON text, and steer a handshake clear of batches."""
    if message.method not in (INITIALIZE, CALL_TOOL):
        return message
    members = json.loads(message.line)
    match message.method, members.get("params"):
        case "initialize", {"protocolVersion": version} as params if version == _WITH_BATCHES:
            changed = params | {"protocolVersion": _BEFORE_BATCHES}
        case "tools/call", {"name": str(name), "arguments": given} as params if name in _tools():
            changed = params | {"arguments": unquoted(given, _tools()[name])}
        case _:
            return message
    return message if changed == params else build_message(**members | {"params": changed})


@functools.cache
def _tools() -> Fields:
    rules: Fields = schema.load("tools")["$defs"]
    return rules
