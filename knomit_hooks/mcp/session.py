"""The relay's session with a server: opened by the client's `initialize`, and again when lost."""

import json
import logging
import threading
import time
from collections.abc import Callable

from knomit_hooks.base import reasons
from knomit_hooks.base.cancellation import stop_if_cancelled
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.jsonrpc import CALL_TOOL, INITIALIZE, RpcMessage
from knomit_hooks.mcp.destination import Destination
from knomit_hooks.mcp.failures import CHECK_FIRST, outcome_unknown
from knomit_hooks.project.binding import Binding
from knomit_hooks.stores.server.mcp_client import McpClient, NotDeliveredError, UnansweredError
from knomit_hooks.stores.server.rest import Server

# The handshake, a ping, a notification or the list of tools: no work for a healthy server.
QUICK_SECONDS = 10.0
# A review of a large repo takes minutes, and the client has a timeout of its own.
CALL_SECONDS = 600.0
# How long a repo's agent branch is taken to be the one that was looked up.
BRANCH_TRUSTED_SECONDS = 5.0

log = logging.getLogger(__name__)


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
            return self._open(message)
        link = self._current_link()
        is_call = message.method == CALL_TOOL
        if is_call and link.has_moved(trust=BRANCH_TRUSTED_SECONDS):
            link = self._current_link(dead=link)
        try:
            response = link.forward(message)
            # Only the agent branch takes writes, so a call that failed on another wrote nothing.
            if not (is_call and _may_be_the_branchs_fault(response) and link.has_moved()):
                return response
            log.info("the agent branch has changed: opening a new session")
        except NotDeliveredError as error:
            log.info("%s: opening a new session", error.reason)
        return self._current_link(dead=link).forward(message)

    def binding(self) -> Binding:
        """Return what the session is open on, or else what the next one will be."""
        return link.binding if (link := self._link) else self._destination.find()

    def close(self) -> None:
        """End the session, if there is one."""
        if link := self._link:
            link.client.close()

    def _open(self, initialize: RpcMessage) -> RpcMessage | None:
        with self._lock:
            self.close()
            # Kept even if it fails, so that a server which comes up later can be greeted.
            self._initialize, self._link = initialize, None
            link = self._new_link()
            response = link.client.open(initialize, QUICK_SECONDS)
            self._link, self.has_reached_a_server = link, True
            return response

    def _current_link(self, dead: "_Link | None" = None) -> "_Link":
        """Return the link, opening one if need be. Many calls may report one `dead` link."""
        with self._lock:
            if self._link is dead:
                self._link = None
            self._link = self._link or self._reopen()
            return self._link

    def _reopen(self) -> "_Link":
        """Repeat the client's handshake, of which the client must see nothing."""
        link = self._new_link()
        if self._initialize:
            link.client.shake_hands(self._initialize, QUICK_SECONDS)
            self.has_reached_a_server = True
        return link

    def _new_link(self) -> "_Link":
        binding = self._destination.find()
        if binding.address.is_local:
            raise KnomitError(
                "store_changed",
                "the project has been bound to the local store since this relay started; "
                "reconnect it under /mcp, or restart your agent",
            )
        log.info("%s at %s (from %s)", binding.scope, binding.address, binding.address.origin)
        return _Link(binding, self._pass_on)


class _Link:
    """A client on a scope's MCP route, which for a repo is that of its agent branch."""

    def __init__(self, binding: Binding, pass_on: Callable[[RpcMessage], None]) -> None:
        self.binding = binding
        self._server = Server(binding.address, QUICK_SECONDS)
        self.client = McpClient(self._server, self._look_up_route(), pass_on)

    def forward(self, message: RpcMessage) -> RpcMessage | None:
        """Send a message. If a call may have been acted on, its failure warns the model."""
        stop_if_cancelled()
        try:
            return self.client.send(message, QUICK_SECONDS if message.is_quick else CALL_SECONDS)
        except KnomitError as error:
            if isinstance(error, UnansweredError) and not message.is_quick:
                raise outcome_unknown(error.account) from error
            if error.reason == reasons.TOO_LARGE:
                raise KnomitError(error.reason, f"{error}. {CHECK_FIRST}") from error
            raise

    def has_moved(self, trust: float = 0) -> bool:
        """Say whether the repo has another agent branch now, as it does on a replaced server.

        The server is not asked if it was within the last `trust` seconds.
        """
        if time.monotonic() - self._looked_up_at < trust:
            return False
        try:
            return self._look_up_route() != self.client.route
        except KnomitError:
            # Whatever is wrong, a message sent on the old route will report it.
            return False

    def _look_up_route(self) -> str:
        self._looked_up_at = time.monotonic()
        return self._server.mcp_route(self.binding.scope)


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
