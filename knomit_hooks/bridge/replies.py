"""Making sense of what an MCP endpoint sends back: JSON, an event stream, nothing, or a refusal."""

import contextlib
from collections.abc import Callable, Iterator

import httpx

from knomit_hooks.base import limits, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.bridge import sse
from knomit_hooks.bridge.log import log
from knomit_hooks.bridge.messages import BadMessageError, RpcMessage, parse_message
from knomit_hooks.knomit import transport
from knomit_hooks.knomit.address import Address

SESSION_HEADER = "Mcp-Session-Id"

_UNKNOWN_SCOPE = ("repo_not_found", "lens_not_found")
_CHECK_FIRST = "If it was a write, look with knomit_query before you repeat it"


class NotDeliveredError(KnomitError):
    """The server has surely not acted on the message, so it may be sent on a new session."""


def outcome_unknown(cause: str) -> KnomitError:
    """Word the failure of a call that was sent, and that the server may have acted on."""
    return KnomitError(
        "outcome_unknown",
        f"{cause}. The outcome is unknown, and the call was not sent again. {_CHECK_FIRST}",
    )


def read_response(
    reply: httpx.Response, sent: RpcMessage, address: Address, pass_on: Callable[[RpcMessage], None]
) -> RpcMessage | None:
    """Return the response to `sent` as soon as it arrives, since a stream may stay open."""
    if not reply.is_success:
        return _read_refusal(reply, sent, address)
    cause = f"the reply from {address} held no answer"
    for data in _bodies(reply, address):
        try:
            message = parse_message(data)
        except BadMessageError as error:
            cause = f"the reply from {address} is not MCP ({error}); check that it is knomit's"
            log.info("%s", cause)
            continue
        if message.answers(sent):
            return message
        if message.method is not None:
            pass_on(message)
    if not sent.is_request:
        return None
    raise KnomitError("unexpected_reply", cause) if sent.is_quick else outcome_unknown(cause)


def refused(address: Address, response: RpcMessage) -> KnomitError:
    """Word a JSON-RPC error of the server's that answers no request of the client's."""
    complaint = text.one_line(response.detail("error", "message") or "no reason given", 200)
    return KnomitError(
        "refused", f"the knomit server at {address} refused a message: {complaint}; see its log"
    )


def _bodies(reply: httpx.Response, address: Address) -> Iterator[bytes]:
    if reply.headers.get("Content-Type", "").lower().startswith("text/event-stream"):
        with contextlib.suppress(sse.EventTooLargeError):
            yield from sse.read_events(reply.iter_bytes(), limits.MCP_MESSAGE_BYTES)
            return
    elif (body := transport.read_body(reply, limits.MCP_MESSAGE_BYTES)) is not None:
        if body:
            yield body
        return
    complaint = limits.too_large(f"the reply from {address}", limits.MCP_MESSAGE_BYTES)
    raise KnomitError("too_large", f"{complaint}; ask for less. {_CHECK_FIRST}")


def _read_refusal(reply: httpx.Response, sent: RpcMessage, address: Address) -> RpcMessage:
    status = reply.status_code
    body = transport.read_body(reply, limits.REST_REPLY_BYTES) or b""
    failure = transport.status_failure(address, status, body)
    if status == httpx.codes.NOT_FOUND and failure.reason not in _UNKNOWN_SCOPE:
        raise _not_found(reply, sent, address) or failure
    if failure.reason != "unauthorized":
        with contextlib.suppress(BadMessageError):
            response = parse_message(body)
            if response.answers(sent):
                return response
            failure = refused(address, response)
    # A gateway says this when it has passed the call on and then lost the server.
    if status in (httpx.codes.BAD_GATEWAY, httpx.codes.GATEWAY_TIMEOUT) and not sent.is_quick:
        raise outcome_unknown(str(failure))
    raise failure


def _not_found(reply: httpx.Response, sent: RpcMessage, address: Address) -> KnomitError | None:
    if SESSION_HEADER in reply.request.headers:
        return NotDeliveredError(
            "session_lost",
            f"the knomit server at {address} does not know the session that it just opened; "
            "check that only one server answers there",
        )
    if not sent.is_handshake:
        return KnomitError(
            "no_session", f"there is no session with {address} yet; send `initialize` first"
        )
    return None
