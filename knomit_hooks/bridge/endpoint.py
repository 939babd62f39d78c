"""One HTTP exchange with an MCP endpoint. Nothing here ever sends a message twice."""

import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple

import httpx

from knomit_hooks.base.deadline import within
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.bridge import replies, timeouts
from knomit_hooks.bridge.messages import RpcMessage
from knomit_hooks.knomit import transport
from knomit_hooks.knomit.binding import Binding
from knomit_hooks.knomit.server import Server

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
            response = replies.read_response(reply, message, self.address, self._pass_on)
            return PostResult(response, reply.headers.get(replies.SESSION_HEADER))

    def _delete(self, headers: dict[str, str]) -> None:
        with self._clients.borrow() as client:
            request = client.build_request("DELETE", self._route, headers=headers)
            client.send(request, stream=True).close()

    def _explain(self, error: httpx.HTTPError, message: RpcMessage) -> KnomitError:
        failure = transport.connection_failure(self.address, error)
        if isinstance(error, _BEFORE_SENDING):
            return replies.NotDeliveredError(failure.reason, str(failure))
        if message.is_quick:
            return failure
        is_silent = isinstance(error, httpx.TimeoutException)
        what = "did not answer in time" if is_silent else "broke off before answering"
        return replies.outcome_unknown(f"the knomit server at {self.address} {what}")


def _too_late() -> httpx.ReadTimeout:
    return httpx.ReadTimeout("the whole reply did not arrive in time")
