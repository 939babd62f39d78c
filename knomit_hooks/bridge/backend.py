"""What answers the relay's messages: a session with a server, or the local store's tools."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.bridge.destination import Destination
from knomit_hooks.bridge.messages import INITIALIZE, PING, RpcMessage, build_message
from knomit_hooks.bridge.standby import Standby

if TYPE_CHECKING:
    from knomit_hooks.bridge.session import Session

_ARE_YOU_THERE = build_message(id="knomit-bridge", method=PING)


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
        self._local: Backend | None = None
        self._session: Session | None = None
        self._standby = Standby(lambda: self._backend().send(_ARE_YOU_THERE), pass_on)

    def send(self, message: RpcMessage) -> RpcMessage | None:
        """Take a message, and return the response if it is a request."""
        if message.method == INITIALIZE and message.is_request:
            return self._greet(message)
        if self._standby.takes(message):
            return self._standby.answer(message)
        return self._backend().send(message)

    def close(self) -> None:
        """End the session."""
        self._standby.end()
        for backend in filter(None, (self._local, self._session)):
            backend.close()

    def _greet(self, initialize: RpcMessage) -> RpcMessage | None:
        self._standby.end()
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
            from knomit_hooks.bridge.local.service import LocalService

            self._local = LocalService(binding)
            return self._local
        from knomit_hooks.bridge.session import Session

        self._session = self._session or Session(self._destination, self._pass_on)
        return self._session
