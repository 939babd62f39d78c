"""Letting whoever asked for a piece of work call it off, up to the moment that it saves."""

import contextlib
import contextvars
import threading
from collections.abc import Iterator

_signal: contextvars.ContextVar[threading.Event] = contextvars.ContextVar("cancellation")


class CancelledError(Exception):
    """The work was called off, and has changed nothing. Nobody waits for a message."""


@contextlib.contextmanager
def cancelled_by(signal: threading.Event) -> Iterator[None]:
    """Have `stop_if_cancelled` heed `signal` in this thread, from the block's start."""
    token = _signal.set(signal)
    try:
        stop_if_cancelled()
        yield
    finally:
        _signal.reset(token)


def stop_if_cancelled() -> None:
    """Raise if the work has been called off. Call this just before what cannot be undone."""
    if (signal := _signal.get(None)) and signal.is_set():
        raise CancelledError
