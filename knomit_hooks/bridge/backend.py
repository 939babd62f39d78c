"""What answers the relay's messages: a session with a server, or the local store's tools."""

import threading
from collections.abc import Callable
from typing import Protocol

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.bridge.destination import Destination
from knomit_hooks.bridge.messages import Message


class Backend(Protocol):
    """Must be safe to share between threads."""

    def send(self, message: Message) -> Message | None:
        """Take a message, and return the response if it is a request."""

    def close(self) -> None:
        """End the session."""


class ChosenBackend:
    """Chooses at the first message, for good: one conversation never writes to two stores."""

    def __init__(self, destination: Destination, pass_on: Callable[[Message], None]) -> None:
        self._destination = destination
        self._pass_on = pass_on
        self._lock = threading.Lock()
        self._backend: Backend | None = None

    def send(self, message: Message) -> Message | None:
        with self._lock:
            self._backend = self._backend or self._choose()
        return self._backend.send(message)

    def close(self) -> None:
        if self._backend:
            self._backend.close()

    def _choose(self) -> Backend:
        """Import only the back end that is used, since the client waits for the first answer."""
        try:
            binding = self._destination.find()
        except KnomitError:
            # A session looks again at each message, and reports the failure until it is fixed.
            binding = None
        if binding and binding.address.is_local:
            from knomit_hooks.bridge.local.service import LocalService

            return LocalService(binding)
        from knomit_hooks.bridge.session import Session

        return Session(self._destination, self._pass_on)
