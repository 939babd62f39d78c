"""MCP's JSON-RPC messages. Each is parsed to learn where it goes, and travels as the same bytes."""

import codecs
import json
import math
import re
from dataclasses import dataclass
from typing import Any, NoReturn

from knomit_hooks.base import jsondata, limits, text
from knomit_hooks.base.errors import KnomitError

Id = str | int | float

INITIALIZE = "initialize"
INITIALIZED = "notifications/initialized"
CANCELLED = "notifications/cancelled"
PING = "ping"
LIST_TOOLS = "tools/list"
CALL_TOOL = "tools/call"
EDGE_BYTES = 1024

_CODES = {
    "parse_error": -32700,
    "invalid_request": -32600,
    "method_not_found": -32601,
    "invalid_params": -32602,
}
_SERVER_ERROR = -32000

_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d*)|"[ !#-\[\]-~]*")\s*'
_PLAIN_MEMBER = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'
_LEADING_ID = rb"\A\s*\{\s*(?:" + _PLAIN_MEMBER + rb",\s*)*" + _ID + rb","
_TRAILING_ID = rb",\s*" + _ID + rb"(?:,\s*" + _PLAIN_MEMBER + rb")*\}\s*\Z"


class BadMessageError(KnomitError):
    """Not a message that can be passed on. `id` is the request's, if that could be told."""

    def __init__(self, reason: str, message: str, id: Id | None = None) -> None:
        super().__init__(reason, message)
        self.id = id


@dataclass(frozen=True, slots=True)
class RpcMessage:
    """One message, as the `line` that carries it.

    A request has both `method` and `id`, a notification no `id`, and a response no `method`.
    """

    line: bytes
    method: str | None
    id: Id | None

    def __str__(self) -> str:
        name = self.method or "response"
        return text.one_line(name if self.id is None else f"{name} #{self.id}", 100)

    @property
    def is_request(self) -> bool:
        return self.method is not None and self.id is not None

    @property
    def is_handshake(self) -> bool:
        return self.method in (INITIALIZE, INITIALIZED)

    @property
    def is_quick(self) -> bool:
        """Whether a healthy server needs no time for it, and nothing is written by it."""
        return not self.is_request or self.method in (INITIALIZE, PING, LIST_TOOLS)

    def answers(self, request: "RpcMessage") -> bool:
        """Say whether this is the response to `request`."""
        return request.is_request and self.method is None and self.id == request.id

    def cancelled_id(self) -> Id | None:
        """Return the id of the request that this message calls off, if it does."""
        params = json.loads(self.line).get("params") if self.method == CANCELLED else None
        id = params.get("requestId") if isinstance(params, dict) else None
        return id if _is_id(id) else None

    def detail(self, member: str, name: str) -> str | None:
        """Return a string from inside `result` or `error`."""
        parent = json.loads(self.line).get(member)
        value = parent.get(name) if isinstance(parent, dict) else None
        return value if isinstance(value, str) else None


def build_message(**members: Any) -> RpcMessage:
    """Make a message of our own."""
    line = json.dumps({"jsonrpc": "2.0", **members}).encode()
    return RpcMessage(line, members.get("method"), members.get("id"))


def parse_message(data: bytes) -> RpcMessage:
    """Check one message from either side. Raise BadMessageError if it cannot be passed on."""
    data = data.removeprefix(codecs.BOM_UTF8)
    fields = _parse_json(data)
    if not isinstance(fields, dict):
        advice = "send one JSON object a line; MCP has no batches"
        raise BadMessageError("invalid_request", f"the message is not an object: {advice}")
    id = fields.get("id") if _is_id(fields.get("id")) else None
    if fault := _fault(fields):
        raise BadMessageError("invalid_request", f"the message is not JSON-RPC 2.0: {fault}", id)
    # In valid JSON a line break can only be spacing, and on stdio it would end the message.
    line = data.strip().replace(b"\n", b" ").replace(b"\r", b" ")
    return RpcMessage(line, fields.get("method"), id)


def too_large(head: bytes, tail: bytes) -> BadMessageError:
    """Word the refusal of an oversized message, of which only the two ends were kept."""
    complaint = limits.too_large("the message", limits.MCP_MESSAGE_BYTES)
    advice = "send less in one call"
    return BadMessageError("invalid_request", f"{complaint}; {advice}", _id_at_edge(head, tail))


def error_response(id: Id | None, error: KnomitError) -> bytes:
    """Return the line that tells the client of `error`, with its reason in `data`."""
    code = _CODES.get(error.reason, _SERVER_ERROR)
    details = {"code": code, "message": str(error), "data": {"reason": error.reason}}
    return build_message(id=id, error=details).line


def _parse_json(data: bytes) -> Any:
    try:
        value = jsondata.parse(data.decode(), "the message")
    except UnicodeDecodeError:
        raise BadMessageError("parse_error", "the message is not UTF-8, as MCP requires") from None
    except jsondata.TooDeepError as error:
        raise BadMessageError("invalid_request", str(error), _id_at_edge(data, data)) from None
    except KnomitError as error:
        raise BadMessageError("parse_error", str(error)) from None
    if b"NaN" in data or b"Infinity" in data:
        # Python takes these for numbers, and the other side would not.
        json.loads(data.decode(), parse_constant=_refuse_constant)
    return value


def _refuse_constant(name: str) -> NoReturn:
    raise BadMessageError("parse_error", f"the message holds {name}, which is not JSON")


def _is_id(value: object) -> bool:
    return type(value) in (str, int) or (isinstance(value, float) and math.isfinite(value))


def _fault(fields: dict[str, Any]) -> str | None:
    if fields.get("jsonrpc") != "2.0":
        return 'it needs "jsonrpc": "2.0"'
    if "method" not in fields:
        return None if "result" in fields or "error" in fields else 'it needs a "method"'
    if not isinstance(fields["method"], str):
        return 'its "method" must be a string'
    if "id" in fields and not _is_id(fields["id"]):
        return 'its "id" must be a string or a number'
    return None


def _id_at_edge(head: bytes, tail: bytes) -> Id | None:
    """Find the id of a request that cannot be parsed, or its sender would wait for ever.

    The Python SDK writes the id before the parameters, and Claude Code after them.
    """
    head, tail = head[:EDGE_BYTES], tail[-EDGE_BYTES:]
    match = re.search(_LEADING_ID, head) or re.search(_TRAILING_ID, tail)
    return json.loads(match[1]) if match and b'"method"' in head + tail else None
