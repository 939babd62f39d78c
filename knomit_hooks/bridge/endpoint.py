"""One HTTP exchange with an MCP endpoint. Nothing here ever sends a message twice."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import httpx

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.bridge import replies, timeouts
from knomit_hooks.bridge.messages import Message
from knomit_hooks.knomit import transport
from knomit_hooks.knomit.binding import Binding
from knomit_hooks.knomit.server import Server

_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "Accept-Encoding": "identity",
}
_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


class Answer(NamedTuple):
    """`response` is None unless a request was sent."""

    response: Message | None
    session_id: str | None


class Endpoint:
    """`pass_on` is given each notification or request that the server slips into a reply."""

    def __init__(self, binding: Binding, pass_on: Callable[[Message], None]) -> None:
        self.address = binding.address
        self._pass_on = pass_on
        server = Server(self.address, timeouts.QUICK)
        self._route = server.mcp_route(binding.scope)
        self._clients = server.clients

    def post(self, message: Message, headers: dict[str, str]) -> Answer:
        patience = timeouts.QUICK if message.is_quick else timeouts.CALL
        try:
            with (
                self._clients.borrow() as client,
                client.stream(
                    "POST",
                    self._route,
                    content=message.line,
                    headers=_HEADERS | headers,
                    timeout=httpx.Timeout(patience, connect=timeouts.CONNECT),
                ) as reply,
            ):
                response = replies.read_response(reply, message, self.address, self._pass_on)
                return Answer(response, reply.headers.get(replies.SESSION_HEADER))
        except httpx.HTTPError as error:
            raise self._explain(error, message) from error

    def delete(self, headers: dict[str, str]) -> None:
        # A session that cannot be ended expires by itself.
        with contextlib.suppress(httpx.HTTPError), self._clients.borrow() as client:
            request = client.build_request(
                "DELETE", self._route, headers=headers, timeout=timeouts.GOODBYE
            )
            client.send(request, stream=True).close()

    def _explain(self, error: httpx.HTTPError, message: Message) -> KnomitError:
        failure = transport.connection_failure(self.address, error)
        if isinstance(error, _BEFORE_SENDING):
            return replies.NotDeliveredError(failure.reason, str(failure))
        if message.is_quick:
            return failure
        is_silent = isinstance(error, httpx.TimeoutException)
        what = "did not answer in time" if is_silent else "broke off before answering"
        return replies.outcome_unknown(f"the knomit server at {self.address} {what}")
