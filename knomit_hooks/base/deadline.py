"""Giving up on work that takes too long, whatever it is waiting for."""

from __future__ import annotations

import queue
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")


def within(seconds: float, work: Callable[[], T], too_late: Exception) -> T:
    """Return what `work` returns, or raise `too_late` after `seconds` and abandon its thread.

    A socket's timeout is not enough: it covers neither a name lookup nor a reply that trickles in.
    """
    outcomes: queue.SimpleQueue[tuple[T] | Exception] = queue.SimpleQueue()

    def attempt() -> None:
        try:
            outcomes.put((work(),))
        except Exception as error:
            outcomes.put(error)

    threading.Thread(target=attempt, daemon=True).start()
    try:
        outcome = outcomes.get(timeout=seconds)
    except queue.Empty:
        raise too_late from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome[0]
