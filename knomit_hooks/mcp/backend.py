"""What answers the relay's messages: a server, a stand-by while it is down, or the local tools."""

import json
import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from knomit_hooks import __version__
from knomit_hooks.agents.api import serve
from knomit_hooks.agents.protocol import mcp_client_named
from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.jsonrpc import (
    CALL_TOOL,
    INITIALIZE,
    LIST_TOOLS,
    PING,
    RpcMessage,
    build_message,
)
from knomit_hooks.mcp.destination import Destination
from knomit_hooks.mcp.screening import refusal_of, screened_call
from knomit_hooks.project.binding import Binding

if TYPE_CHECKING:
    from knomit_hooks.mcp.session import Session

# Between attempts to reach a server that was down at the start.
FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 5.0

_MAY_PASS = (reasons.SERVER_UNREACHABLE, reasons.SERVER_TIMEOUT, reasons.SERVER_ERROR)
_WITH_CHECKS = (LIST_TOOLS, CALL_TOOL)
_TOOLS_CHANGED = build_message(method="notifications/tools/list_changed")
_RESULTS: dict[str | None, Any] = {PING: {}, LIST_TOOLS: {"tools": []}}
_ARE_YOU_THERE = build_message(id="knomit-bridge", method=PING)

log = logging.getLogger(__name__)


class Backend(Protocol):
    """Answers MCP messages, from any thread."""

    def send(self, message: RpcMessage) -> RpcMessage | None:
        """Take a message, and return the response if it is a request."""

    def close(self) -> None:
        """End the session."""


class ChosenBackend:
    """Passes messages to whichever store the project is bound to.

    The choice is final once a store has answered: one conversation never writes to two.
    """

    def __init__(self, destination: Destination, pass_on: Callable[[RpcMessage], None]) -> None:
        self._destination = destination
        self._pass_on = pass_on
        self._lock = threading.Lock()
        self._has_seen_checks = threading.Event()
        self._local: Backend | None = None
        self._session: Session | None = None
        self._standby = Standby(lambda: self._backend().send(_ARE_YOU_THERE), pass_on)

    def send(self, message: RpcMessage) -> RpcMessage | None:
        """Take a message, and return the response if it is a request."""
        if message.method == INITIALIZE and message.is_request:
            return self._greet(message)
        if self._standby.takes(message):
            return self._standby.answer(message)
        try:
            screened = screened_call(message)
        except KnomitError as error:
            return refusal_of(message, error) if message.is_request else None
        backend = self._backend()
        session = self._session if backend is self._session else None
        if not (session and message.is_request and message.method in _WITH_CHECKS):
            return backend.send(screened)
        from knomit_hooks.mcp.server_checks import through_server

        return through_server(screened, session, self._destination, self._has_seen_checks)

    def close(self) -> None:
        """End the session."""
        self._standby.end()
        for backend in filter(None, (self._local, self._session)):
            backend.close()

    def _greet(self, initialize: RpcMessage) -> RpcMessage | None:
        self._standby.end()
        match json.loads(initialize.line).get("params"):
            case {"clientInfo": {"name": str(client)}}:
                serve(mcp_client_named(client))
        try:
            return self._backend().send(initialize)
        except KnomitError as failure:
            if response := self._standby.begin(initialize, failure):
                return response
            raise

    def _backend(self) -> Backend:
        with self._lock:
            if self._local:
                return self._local
            if self._session and self._session.has_reached_a_server:
                return self._session
            return self._choose()

    def _choose(self) -> Backend:
        """Import only the back end that is used, since the client waits for the first answer."""
        try:
            binding = self._destination.find()
        except KnomitError:
            # A session looks again at each message, and reports the failure until it is fixed.
            binding = None
        if binding and binding.address.is_local:
            self._local = LocalStores(lambda: self._destination.followed(binding))
            return self._local
        from knomit_hooks.mcp.session import Session

        self._session = self._session or Session(self._destination, self._pass_on)
        return self._session


class LocalStores:
    """Serves the local store of whichever worktree `find` says that the agent is in."""

    def __init__(self, find: Callable[[], Binding]) -> None:
        self._find = find
        self._lock = threading.Lock()
        self._services: dict[str, Backend] = {}

    def send(self, message: RpcMessage) -> RpcMessage | None:
        """Take a message, and return the response if it is a request."""
        from knomit_hooks.mcp.service import LocalService

        binding = self._find()
        with self._lock:
            if (folder := binding.address.folder) not in self._services:
                self._services[folder] = LocalService(binding)
        return self._services[folder].send(message)

    def close(self) -> None:
        """Let go of every store that was used."""
        for service in list(self._services.values()):
            service.close()


class Standby:
    """Stands in for a server that is down when Claude Code starts, until it comes up.

    Claude Code never retries a connection whose `initialize` failed, but it does list the tools
    again when told that they have changed. Other clients get the error, and retry as they see fit.
    `connect` tries to reach a store, and `tell_client` sends the client a notification.
    """

    def __init__(
        self, connect: Callable[[], object], tell_client: Callable[[RpcMessage], None]
    ) -> None:
        self._connect = connect
        self._tell_client = tell_client
        self._is_over = threading.Event()
        self._is_over.set()

    def begin(self, initialize: RpcMessage, failure: KnomitError) -> RpcMessage | None:
        """Answer an `initialize` that failed, and keep trying. None if the failure must stand."""
        match json.loads(initialize.line).get("params"):
            case {"clientInfo": {"name": "claude-code"}, "protocolVersion": str(version)} if (
                failure.reason in _MAY_PASS
            ):
                log.warning("waiting for the server: %s", failure)
                self._is_over = threading.Event()
                threading.Thread(
                    target=self._keep_trying, args=[self._is_over], daemon=True
                ).start()
                return build_message(id=initialize.id, result=_introduction(version, failure))
        return None

    def takes(self, message: RpcMessage) -> bool:
        """Say whether `message` is ours to answer. A tool call is always tried on the server."""
        is_simple = message.method in _RESULTS or not message.is_request
        return is_simple and not self._is_over.is_set()

    def answer(self, message: RpcMessage) -> RpcMessage | None:
        """Return the response to a message that we take, if it is a request."""
        if not message.is_request:
            return None
        return build_message(id=message.id, result=_RESULTS[message.method])

    def end(self) -> None:
        """Stop standing in, and stop trying."""
        self._is_over.set()

    def _keep_trying(self, is_over: threading.Event) -> None:
        pause = FIRST_RETRY_SECONDS
        while not is_over.wait(pause):
            pause = min(pause * 1.5, LONGEST_RETRY_SECONDS)
            try:
                self._connect()
            except (KnomitError, OSError):
                continue
            is_over.set()
            self._tell_client(_TOOLS_CHANGED)


def _introduction(version: str, failure: KnomitError) -> dict[str, Any]:
    return {
        "protocolVersion": version,
        "capabilities": {"tools": {"listChanged": True}},
        "serverInfo": {"name": "knomit-bridge", "version": __version__},
        "instructions": "The knomit tools, which read and write the team's shared memory, will "
        "appear once its server answers. If they are missing when you need them, tell the user "
        f"what happened when this conversation began: {failure}",
    }
