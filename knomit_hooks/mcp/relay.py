"""Running the client's messages side by side, so that each request gets at most one answer.

Only a call that the client has cancelled in time gets none.
"""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO, NamedTuple

from knomit_hooks.base.cancellation import CancelledError, cancelled_by
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.jsonrpc import BadMessageError, Id, RpcMessage, error_response
from knomit_hooks.mcp.backend import ChosenBackend
from knomit_hooks.mcp.destination import Destination
from knomit_hooks.mcp.failures import as_failure, outcome_unknown
from knomit_hooks.mcp.mending import mended
from knomit_hooks.mcp.stdio import Output, read_messages

CALLS_AT_ONCE = 64
# Once the input has ended: how long to wait for each answer that is still owed.
LAST_ANSWERS_SECONDS = 30.0

_NO_DISCOVERY = KnomitError("method_not_found", "server/discover is not offered; send `initialize`")

log = logging.getLogger(__name__)


class _Pending(NamedTuple):
    """A message that is not settled yet, and the signal that calls it off."""

    message: RpcMessage
    cancellation: threading.Event


class Relay:
    """Reads the client's messages, and writes their answers to `output`."""

    def __init__(self, destination: Destination, output: BinaryIO) -> None:
        self._output = Output(output)
        self._backend = ChosenBackend(destination, lambda message: self._output.write(message.line))
        # Two lanes, so that a ping or a cancellation never queues behind tool calls.
        self._calls = ThreadPoolExecutor(CALLS_AT_ONCE)
        self._quick = ThreadPoolExecutor(CALLS_AT_ONCE)
        self._handshake: Future[None] | None = None
        self._in_flight: dict[int, _Pending] = {}
        self._progress = threading.Condition()

    def run(self, stream: BinaryIO) -> None:
        """Relay until the input ends. Threads may be left waiting on a server that hangs."""
        try:
            for ticket, message in enumerate(read_messages(stream)):
                self._take(ticket, message)
            with self._progress:
                while self._in_flight and self._progress.wait(LAST_ANSWERS_SECONDS):
                    pass
        except KeyboardInterrupt:
            log.info("stopped by a signal")
        self._abandon_the_rest()
        self._backend.close()

    def _take(self, ticket: int, message: RpcMessage | BadMessageError) -> None:
        if isinstance(message, BadMessageError):
            log.warning("%s", message)
            self._refuse(message.id, message)
        elif message.method == "server/discover" and message.is_request and not self._handshake:
            # Claude Code tries this newer handshake first, and waits 3 s unless it is refused.
            self._refuse(message.id, _NO_DISCOVERY)
        else:
            self._cancel(message.cancelled_id())
            # Not under the lock, whose holder may be waiting for a client that is busy writing.
            self._in_flight[ticket] = pending = _Pending(message, threading.Event())
            lane = self._quick if message.is_quick else self._calls
            future = lane.submit(self._forward, ticket, pending, self._handshake)
            if message.is_handshake:
                self._handshake = future

    def _cancel(self, id: Id | None) -> None:
        """Call off a request that is still here. One that a server has is the server's to stop."""
        for message, cancellation in [] if id is None else list(self._in_flight.values()):
            if message.id == id and not message.is_quick:
                cancellation.set()

    def _forward(self, ticket: int, pending: _Pending, handshake: Future[None] | None) -> None:
        message = pending.message
        if handshake:
            handshake.result()
        started = time.monotonic()
        outcome: RpcMessage | KnomitError | None
        try:
            with cancelled_by(pending.cancellation):
                outcome = self._backend.send(mended(message))
            log.info("%s: %.0f ms", message, (time.monotonic() - started) * 1000)
        except CancelledError:
            log.info("%s: cancelled", message)
            outcome = None
        except Exception as error:
            outcome = as_failure(error)
        self._settle(ticket, outcome)

    def _settle(self, ticket: int, outcome: RpcMessage | KnomitError | None) -> None:
        with self._progress:
            if (pending := self._in_flight.get(ticket)) is None:
                return
            message = pending.message
            if isinstance(outcome, KnomitError):
                log.warning("%s: %s", message, outcome)
                if message.is_request:
                    self._refuse(message.id, outcome)
            elif outcome:
                self._output.write(outcome.line)
            del self._in_flight[ticket]
            self._progress.notify()

    def _abandon_the_rest(self) -> None:
        for lane in (self._calls, self._quick):
            lane.shutdown(wait=False, cancel_futures=True)
        for ticket in list(self._in_flight):
            self._settle(ticket, outcome_unknown("the relay was stopped before the answer came"))

    def _refuse(self, id: Id | None, error: KnomitError) -> None:
        self._output.write(error_response(id, error))
