"""The session with the server: opened by the client's `initialize`, and again when it is lost."""

import json
import threading
from collections.abc import Callable
from typing import NamedTuple

from knomit_hooks.bridge import replies
from knomit_hooks.bridge.destination import Destination
from knomit_hooks.bridge.endpoint import Endpoint
from knomit_hooks.bridge.log import log
from knomit_hooks.bridge.messages import INITIALIZE, INITIALIZED, Message, parse_message

_READY = parse_message(json.dumps({"jsonrpc": "2.0", "method": INITIALIZED}).encode())


class _Link(NamedTuple):
    endpoint: Endpoint
    headers: dict[str, str]


class Session:
    """Safe to share between threads. Nothing is looked up until there is something to send."""

    def __init__(self, destination: Destination, pass_on: Callable[[Message], None]) -> None:
        self._destination = destination
        self._pass_on = pass_on
        self._lock = threading.Lock()
        self._initialize: Message | None = None
        self._link: _Link | None = None

    def send(self, message: Message) -> Message | None:
        """Send a message, and return the response if it is a request."""
        if message.method == INITIALIZE and message.is_request:
            with self._lock:
                # Kept even if it fails, so that a server which comes up later can be greeted.
                self._initialize, self._link = message, None
                self._link, response = self._open(message)
                return response
        link = self._current_link()
        try:
            return link.endpoint.post(message, link.headers).response
        except replies.NotDeliveredError as error:
            log.info("%s: opening a new session", error.reason)
        link = self._current_link(dead=link)
        return link.endpoint.post(message, link.headers).response

    def close(self) -> None:
        if (link := self._link) and replies.SESSION_HEADER in link.headers:
            link.endpoint.delete(link.headers)

    def _current_link(self, dead: _Link | None = None) -> _Link:
        """However many calls find a link dead at once, it is replaced only once."""
        with self._lock:
            if self._link is dead:
                self._link = None
            self._link = self._link or self._reopen()
            return self._link

    def _find_endpoint(self) -> Endpoint:
        binding = self._destination.find()
        log.info("%s at %s (from %s)", binding.scope, binding.address, binding.address.origin)
        return Endpoint(binding, self._pass_on)

    def _open(self, initialize: Message) -> tuple[_Link, Message | None]:
        endpoint = self._find_endpoint()
        response, session_id = endpoint.post(initialize, {})
        version = response and response.detail("result", "protocolVersion")
        wanted = {replies.SESSION_HEADER: session_id, "MCP-Protocol-Version": version}
        headers = {name: value for name, value in wanted.items() if value and _is_plain(value)}
        return _Link(endpoint, headers), response

    def _reopen(self) -> _Link:
        """Repeat the client's handshake, of which the client must see nothing."""
        if self._initialize is None:
            return _Link(self._find_endpoint(), {})
        link, response = self._open(self._initialize)
        if response and response.detail("error", "message") is not None:
            raise replies.refused(link.endpoint.address, response)
        link.endpoint.post(_READY, link.headers)
        return link


def _is_plain(value: str) -> bool:
    return value.isascii() and value.isprintable()
