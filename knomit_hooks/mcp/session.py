"""The session with the server: opened by the client's `initialize`, and again when it is lost."""

import json
import threading
from collections.abc import Callable
from typing import NamedTuple

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.mcp import timeouts
from knomit_hooks.mcp.destination import Destination
from knomit_hooks.mcp.endpoint import SESSION_HEADER, Endpoint, NotDeliveredError, refused
from knomit_hooks.mcp.log import log
from knomit_hooks.mcp.messages import CALL_TOOL, INITIALIZE, INITIALIZED, RpcMessage, build_message

_READY = build_message(method=INITIALIZED)


class _Link(NamedTuple):
    endpoint: Endpoint
    headers: dict[str, str]


class Session:
    """Sends messages to the server, from any thread. Nothing is looked up before the first."""

    def __init__(self, destination: Destination, pass_on: Callable[[RpcMessage], None]) -> None:
        self._destination = destination
        self._pass_on = pass_on
        self._lock = threading.Lock()
        self._initialize: RpcMessage | None = None
        self._link: _Link | None = None
        self.has_reached_a_server = False

    def send(self, message: RpcMessage) -> RpcMessage | None:
        """Send a message, and return the response if it is a request."""
        if message.method == INITIALIZE and message.is_request:
            with self._lock:
                # Kept even if it fails, so that a server which comes up later can be greeted.
                self._initialize, self._link = message, None
                self._link, response = self._open(message)
                return response
        link = self._current_link()
        is_call = message.method == CALL_TOOL
        if is_call and link.endpoint.has_moved(trust=timeouts.BRANCH_TRUSTED):
            link = self._current_link(dead=link)
        try:
            response = link.endpoint.post(message, link.headers).response
            # Only the agent branch takes writes, so a call that failed on another wrote nothing.
            if not (is_call and _may_be_the_branchs_fault(response) and link.endpoint.has_moved()):
                return response
            log.info("the agent branch has changed: opening a new session")
        except NotDeliveredError as error:
            log.info("%s: opening a new session", error.reason)
        link = self._current_link(dead=link)
        return link.endpoint.post(message, link.headers).response

    def close(self) -> None:
        """End the session, if there is one."""
        if (link := self._link) and SESSION_HEADER in link.headers:
            link.endpoint.delete(link.headers)

    def _current_link(self, dead: _Link | None = None) -> _Link:
        """Return the link, opening one if need be. Many calls may report one `dead` link."""
        with self._lock:
            if self._link is dead:
                self._link = None
            self._link = self._link or self._reopen()
            return self._link

    def _find_endpoint(self) -> Endpoint:
        binding = self._destination.find()
        if binding.address.is_local:
            raise KnomitError(
                "store_changed",
                "the project has been bound to the local store since this relay started; "
                "reconnect it under /mcp, or restart Claude Code",
            )
        log.info("%s at %s (from %s)", binding.scope, binding.address, binding.address.origin)
        return Endpoint(binding, self._pass_on)

    def _open(self, initialize: RpcMessage) -> tuple[_Link, RpcMessage | None]:
        endpoint = self._find_endpoint()
        response, session_id = endpoint.post(initialize, {})
        self.has_reached_a_server = True
        version = response and response.detail("result", "protocolVersion")
        wanted = {SESSION_HEADER: session_id, "MCP-Protocol-Version": version}
        headers = {name: value for name, value in wanted.items() if value and _is_plain(value)}
        return _Link(endpoint, headers), response

    def _reopen(self) -> _Link:
        """Repeat the client's handshake, of which the client must see nothing."""
        if self._initialize is None:
            return _Link(self._find_endpoint(), {})
        link, response = self._open(self._initialize)
        if response and response.detail("error", "message") is not None:
            raise refused(link.endpoint.address, response)
        link.endpoint.post(_READY, link.headers)
        return link


def _may_be_the_branchs_fault(response: RpcMessage | None) -> bool:
    """Say whether a tool failed, in whatever words, or the server refused a branch by name."""
    if response is None or (b'"isError"' not in response.line and b'"error"' not in response.line):
        return False
    match json.loads(response.line):
        case {"result": {"isError": True}}:
            return True
        case {"error": {"message": str(complaint)}}:
            return "branch" in complaint.lower()
    return False


def _is_plain(value: str) -> bool:
    return value.isascii() and value.isprintable()
