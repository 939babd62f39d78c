"""The time by which a piece of work must be over, whatever it is waiting for."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")


class Deadline:
    """A moment that lies `seconds` after the deadline was made.

    Hand one down a chain of calls, and they share the time. `git.time_limit` holds git to it.
    """

    __slots__ = ("_at",)

    def __init__(self, seconds: float) -> None:
        self._at = time.monotonic() + seconds

    def seconds_left(self) -> float:
        """Return how long the work may still take, which is 0 once the deadline has passed."""
        return max(0.0, self._at - time.monotonic())

    def has_passed(self) -> bool:
        return not self.seconds_left()

    def earlier_by(self, seconds: float) -> Deadline:
        """Return a deadline that keeps the last `seconds` of this one for later work."""
        return Deadline(self.seconds_left() - seconds)

    def at_most(self, seconds: float) -> Deadline:
        """Return this deadline or the one `seconds` from now, whichever comes first."""
        return Deadline(min(self.seconds_left(), seconds))

    def run(self, work: Callable[[], T], too_late: Exception) -> T:
        """Return what `work` returns or, at the deadline, raise `too_late` and abandon its thread.

        A socket's timeout is not enough: it covers neither a name lookup nor a trickling reply.
        """
        # An edit needs a deadline, but no thread.
        import queue
        import threading

        outcomes: queue.SimpleQueue[tuple[T] | Exception] = queue.SimpleQueue()

        def attempt() -> None:
            try:
                outcomes.put((work(),))
            except Exception as error:
                outcomes.put(error)

        threading.Thread(target=attempt, daemon=True).start()
        try:
            outcome = outcomes.get(timeout=self.seconds_left())
        except queue.Empty:
            raise too_late from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome[0]
