"""One HTTP exchange with an MCP endpoint. Nothing here ever sends a message twice."""

import codecs
import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import httpx

from knomit_hooks.base import limits, text
from knomit_hooks.base.deadline import within
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.mcp import timeouts
from knomit_hooks.mcp.log import log
from knomit_hooks.mcp.messages import BadMessageError, RpcMessage, parse_message
from knomit_hooks.project.address import Address
from knomit_hooks.project.binding import Binding
from knomit_hooks.stores.server import transport
from knomit_hooks.stores.server.rest import Server

# Server-sent events, read in linear time and within a limit.
# This works on bytes, since text methods also break lines at U+2028, which JSON may hold raw.

# What a line may hold besides its share of the data.
_FIELD_OVERHEAD = len(codecs.BOM_UTF8 + b"data: ")


class EventTooLargeError(Exception):
    """An event's data, or any one line, is over the limit."""


def read_events(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """Yield the data of each `message` event that has any. One left unfinished is dropped."""
    kind, data = b"", bytearray()
    for number, line in enumerate(_lines(chunks, limit + _FIELD_OVERHEAD)):
        if number == 0:
            line = line.removeprefix(codecs.BOM_UTF8)
        field, _, value = line.partition(b":")
        if field == b"event":
            kind = value.removeprefix(b" ")
        elif field == b"data":
            data += value.removeprefix(b" ")
            if len(data) > limit:
                raise EventTooLargeError
            data += b"\n"
        elif not line:
            if kind in (b"", b"message") and data[:-1]:
                yield bytes(data[:-1])
            kind, data = b"", bytearray()


def _lines(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """Split at CR, LF or CRLF, wherever the chunks happen to end."""
    line = bytearray()
    after_cr = False
    for chunk in filter(None, chunks):
        for piece in (chunk.removeprefix(b"\n") if after_cr else chunk).splitlines(keepends=True):
            line += piece.rstrip(b"\r\n")
            if len(line) > limit:
                raise EventTooLargeError
            if piece.endswith((b"\r", b"\n")):
                complete, line = bytes(line), bytearray()
                yield complete
        after_cr = chunk.endswith(b"\r")


# Making sense of what an MCP endpoint sends back: JSON, an event stream, nothing, or a refusal.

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
        with contextlib.suppress(EventTooLargeError):
            yield from read_events(reply.iter_bytes(), limits.MCP_MESSAGE_BYTES)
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


# One HTTP exchange with an MCP endpoint. Nothing here ever sends a message twice.

_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "Accept-Encoding": "identity",
}
_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


class PostResult(NamedTuple):
    """What came back from the server. `response` is None unless a request was sent."""

    response: RpcMessage | None
    session_id: str | None


Answer = PostResult


class Endpoint:
    """A scope's MCP route. `pass_on` gets each message that the server slips into a reply."""

    def __init__(self, binding: Binding, pass_on: Callable[[RpcMessage], None]) -> None:
        self.address = binding.address
        self._pass_on = pass_on
        self._scope = binding.scope
        self._server = Server(self.address, timeouts.QUICK)
        self._clients = self._server.clients
        self._route = self._look_up_route()

    def has_moved(self, trust: float = 0) -> bool:
        """Say whether the repo has another agent branch now, as it does on a replaced server.

        The server is not asked if it was within the last `trust` seconds.
        """
        if time.monotonic() - self._looked_up_at < trust:
            return False
        try:
            return self._look_up_route() != self._route
        except KnomitError:
            # Whatever is wrong, a message sent on the old route will report it.
            return False

    def post(self, message: RpcMessage, headers: dict[str, str]) -> PostResult:
        """Send one message, and wait no longer than its kind is given for the whole reply."""
        seconds = timeouts.QUICK if message.is_quick else timeouts.CALL
        try:
            return within(seconds, lambda: self._post(message, headers, seconds), _too_late())
        except httpx.HTTPError as error:
            raise self._explain(error, message) from error

    def delete(self, headers: dict[str, str]) -> None:
        """End a session. One that cannot be ended expires by itself."""
        with contextlib.suppress(httpx.HTTPError):
            within(timeouts.GOODBYE, lambda: self._delete(headers), _too_late())

    def _look_up_route(self) -> str:
        self._looked_up_at = time.monotonic()
        return self._server.mcp_route(self._scope)

    def _post(self, message: RpcMessage, headers: dict[str, str], seconds: float) -> PostResult:
        with (
            self._clients.borrow() as client,
            client.stream(
                "POST",
                self._route,
                content=message.line,
                headers=_HEADERS | headers,
                timeout=httpx.Timeout(seconds, connect=timeouts.CONNECT),
            ) as reply,
        ):
            response = read_response(reply, message, self.address, self._pass_on)
            return PostResult(response, reply.headers.get(SESSION_HEADER))

    def _delete(self, headers: dict[str, str]) -> None:
        with self._clients.borrow() as client:
            request = client.build_request("DELETE", self._route, headers=headers)
            client.send(request, stream=True).close()

    def _explain(self, error: httpx.HTTPError, message: RpcMessage) -> KnomitError:
        failure = transport.connection_failure(self.address, error)
        if isinstance(error, _BEFORE_SENDING):
            return NotDeliveredError(failure.reason, str(failure))
        if message.is_quick:
            return failure
        is_silent = isinstance(error, httpx.TimeoutException)
        what = "did not answer in time" if is_silent else "broke off before answering"
        return outcome_unknown(f"the knomit server at {self.address} {what}")


def _too_late() -> httpx.ReadTimeout:
    return httpx.ReadTimeout("the whole reply did not arrive in time")
