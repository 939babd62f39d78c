"""A client for a server's MCP route. Nothing here ever sends a message twice.

The relay forwards an agent's messages through it. The store calls a tool through it, for what the
REST routes cannot do.
"""

import contextlib
import itertools
import json
import logging
import re
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any

from knomit_hooks import __version__
from knomit_hooks.base import limits, reasons, text
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.jsonrpc import (
    CALL_TOOL,
    INITIALIZE,
    INITIALIZED,
    BadMessageError,
    RpcMessage,
    build_message,
    parse_message,
)
from knomit_hooks.project.address import Address
from knomit_hooks.stores.server import transport
from knomit_hooks.stores.server.exchange import Incoming, NoReplyError, Outgoing
from knomit_hooks.stores.server.rest import Repo, Server
from knomit_hooks.stores.server.sse import EventTooLargeError, read_events

CONNECT_SECONDS = 5.0
# For ending a session.
GOODBYE_SECONDS = 2.0

_SESSION_HEADER = "Mcp-Session-Id"
_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "Accept-Encoding": "identity",
}
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "knomit-hooks", "version": __version__},
}
_UNKNOWN_SCOPE = ("repo_not_found", "lens_not_found")

# From a tool's name and arguments to its text, and whether that is a refusal.
CallTool = Callable[[str, dict[str, object]], tuple[str, bool]]

log = logging.getLogger(__name__)


class NotDeliveredError(KnomitError):
    """The server has surely not acted on the message, so it may be sent on a new session."""


class UnansweredError(KnomitError):
    """No answer came, though the server may have acted. `account` says what happened instead."""

    def __init__(self, failure: KnomitError, account: str = "") -> None:
        super().__init__(failure.reason, str(failure))
        self.account = account or str(failure)


class McpClient:
    """One session on an MCP route. Once it has been opened, any thread may send on it.

    `pass_on` gets each message that the server slips into a reply. Every `seconds` covers a whole
    exchange, reply and all.
    """

    def __init__(
        self,
        server: Server,
        route: str,
        pass_on: Callable[[RpcMessage], None] = lambda message: None,
    ) -> None:
        self.address = server.address
        self.route = route
        self._clients = server.clients
        self._pass_on = pass_on
        self._session_headers: dict[str, str] = {}

    def open(self, initialize: RpcMessage, seconds: float) -> RpcMessage | None:
        """Send `initialize`, keep the session that it starts, and return the response."""
        response, session_id = self._exchange(initialize, seconds)
        version = response and response.detail("result", "protocolVersion")
        wanted = {_SESSION_HEADER: session_id, "MCP-Protocol-Version": version}
        self._session_headers = {
            name: value
            for name, value in wanted.items()
            if value and value.isascii() and value.isprintable()
        }
        return response

    def shake_hands(self, initialize: RpcMessage, seconds: float) -> None:
        """Open the session and declare it ready, for a caller with no use for the response."""
        response = self.open(initialize, seconds)
        if response and response.detail("error", "message") is not None:
            raise _refused(self.address, response)
        self.send(build_message(method=INITIALIZED), seconds)

    def send(self, message: RpcMessage, seconds: float) -> RpcMessage | None:
        """Send one message, and return the response if it is a request."""
        return self._exchange(message, seconds)[0]

    def close(self) -> None:
        """End the session, if there is one. One that cannot be ended expires by itself."""
        if _SESSION_HEADER in self._session_headers:
            with contextlib.suppress(NoReplyError):
                Deadline(GOODBYE_SECONDS).run(self._delete, transport.too_late())

    def _exchange(
        self, message: RpcMessage, seconds: float
    ) -> tuple[RpcMessage | None, str | None]:
        """Return the response to a message, and the session id that came with it."""
        headers = _HEADERS | self._session_headers
        request = Outgoing("POST", self.route, seconds, headers, message.line, CONNECT_SECONDS)

        def post() -> tuple[RpcMessage | None, str | None]:
            with self._clients.stream(request) as reply:
                if 200 <= reply.status < 300:
                    response = self._read_response(reply, message)
                else:
                    response = _read_refusal(reply, request, message, self.address)
                return response, reply.headers.get(_SESSION_HEADER.lower())

        try:
            return Deadline(seconds).run(post, transport.too_late())
        except NoReplyError as error:
            raise self._explain(error) from error

    def _read_response(self, reply: Incoming, sent: RpcMessage) -> RpcMessage | None:
        """Return the response to `sent` as soon as it arrives, since a stream may stay open."""
        fault = "held no answer"
        for data in _bodies(reply, self.address):
            try:
                message = parse_message(data)
            except BadMessageError as error:
                fault = f"is not MCP ({error}); check that it is knomit's"
                log.info("the reply from %s %s", self.address, fault)
                continue
            if message.answers(sent):
                return message
            if message.method is not None:
                self._pass_on(message)
        if sent.is_request:
            cause = f"the reply from {self.address} {fault}"
            raise UnansweredError(KnomitError(reasons.UNEXPECTED_REPLY, cause))
        return None

    def _delete(self) -> None:
        request = Outgoing("DELETE", self.route, GOODBYE_SECONDS, self._session_headers)
        with self._clients.stream(request):
            return

    def _explain(self, error: NoReplyError) -> KnomitError:
        failure = transport.connection_failure(self.address, error)
        if error.is_unsent:
            return NotDeliveredError(failure.reason, str(failure))
        what = "did not answer in time" if error.is_timeout else "broke off before answering"
        return UnansweredError(failure, f"the knomit server at {self.address} {what}")


def update_fields(repo: Repo, path: str, fields: dict[str, Any]) -> None:
    """Change some fields of a fact. Unlike a PUT, this keeps the keys that REST does not show."""
    if refusal := _write(repo, "knomit_update", file=path, updates=fields):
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
        refusal = _write(repo, "knomit_learn", facts=[probe | {"refs": ["no/such/fact.md"]}])
    except KnomitError:
        return None
    named = re.search(r"(?m)^ +(\S.*)/meta/probe/[\w-]+\.md cites", refusal)
    return named[1] if named else None


@contextlib.contextmanager
def tools_of(repo: Repo) -> Iterator[CallTool]:
    """Open a session of our own, in which any thread may call a tool."""
    client = McpClient(repo.server, f"{repo.route}/mcp")
    seconds, ids = transport.REQUEST_SECONDS, itertools.count(2)

    def call(tool: str, arguments: dict[str, object]) -> tuple[str, bool]:
        params = {"name": tool, "arguments": arguments}
        message = build_message(id=next(ids), method=CALL_TOOL, params=params)
        response = client.send(message, seconds)
        match response and json.loads(response.line):
            case {"result": {"content": [{"text": str(words)}, *_]} as result} if words:
                return words, bool(result.get("isError"))
            case {"error": {"message": str(refusal)}} if refusal:
                return refusal, True
            case {"result": dict(result)} if not result.get("isError"):
                return "", False
        raise repo.server.unexpected(f"{tool} gave no result")

    with contextlib.closing(client):
        client.shake_hands(build_message(id=1, method=INITIALIZE, params=_HELLO), seconds)
        yield call


def _write(repo: Repo, tool: str, **arguments: object) -> str:
    """Call a tool that writes. Return its refusal, or "" if it did its work."""
    with tools_of(repo) as call:
        words, is_refusal = call(tool, {"moment_name": "knomit-hooks facts"} | arguments)
    return words if is_refusal else ""


def _bodies(reply: Incoming, address: Address) -> Iterator[bytes]:
    if reply.headers.get("content-type", "").lower().startswith("text/event-stream"):
        with contextlib.suppress(EventTooLargeError):
            yield from read_events(reply.chunks, limits.MCP_MESSAGE_BYTES)
            return
    elif (body := reply.read(limits.MCP_MESSAGE_BYTES)) is not None:
        if body:
            yield body
        return
    complaint = limits.too_large(f"the reply from {address}", limits.MCP_MESSAGE_BYTES)
    raise KnomitError(reasons.TOO_LARGE, f"{complaint}; ask for less")


def _read_refusal(
    reply: Incoming, request: Outgoing, sent: RpcMessage, address: Address
) -> RpcMessage:
    status = reply.status
    body = reply.read(limits.REST_REPLY_BYTES) or b""
    failure = transport.status_failure(address, status, body)
    if status == HTTPStatus.NOT_FOUND and failure.reason not in _UNKNOWN_SCOPE:
        raise _not_found(request, sent, address) or failure
    if failure.reason != reasons.UNAUTHORIZED:
        with contextlib.suppress(BadMessageError):
            response = parse_message(body)
            if response.answers(sent):
                return response
            failure = _refused(address, response)
    # A gateway says this when it has passed the call on and then lost the server.
    if status in (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT):
        raise UnansweredError(failure)
    raise failure


def _not_found(request: Outgoing, sent: RpcMessage, address: Address) -> KnomitError | None:
    if _SESSION_HEADER in request.headers:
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


def _refused(address: Address, response: RpcMessage) -> KnomitError:
    """Word a JSON-RPC error of the server's that answers no request of the client's."""
    complaint = text.one_line(response.detail("error", "message") or "no reason given", 200)
    return KnomitError(
        "refused", f"the knomit server at {address} refused a message: {complaint}; see its log"
    )
