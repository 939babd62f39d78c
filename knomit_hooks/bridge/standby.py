"""Standing in for a server that is down when Claude Code starts, until it comes up.

Claude Code never retries a connection whose `initialize` failed, but it does list the tools again
when told that they have changed. Other clients get the error, and can retry as they see fit.
"""

import json
import threading
from collections.abc import Callable
from typing import Any

from knomit_hooks import __version__
from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.bridge import timeouts
from knomit_hooks.bridge.log import log
from knomit_hooks.bridge.messages import LIST_TOOLS, PING, RpcMessage, build_message

_MAY_PASS = (reasons.SERVER_UNREACHABLE, reasons.SERVER_TIMEOUT, reasons.SERVER_ERROR)
_TOOLS_CHANGED = build_message(method="notifications/tools/list_changed")
_RESULTS: dict[str | None, Any] = {PING: {}, LIST_TOOLS: {"tools": []}}


class Standby:
    """`connect` tries to reach a store, and `tell_client` sends the client a notification."""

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
        pause = timeouts.FIRST_RETRY
        while not is_over.wait(pause):
            pause = min(pause * 1.5, timeouts.LONGEST_RETRY)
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
