"""What the runner hands a hook, and what the hook hands back."""

from __future__ import annotations

import time

from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.base.errors import KnomitError
    from knomit_hooks.base.reasons import Reason
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings

# What the runner hands a hook.

# All of a hook's waiting for the store ends this long after the hook began.
DEADLINE = 2.0
# Seconds allowed between the end of a tool call and the start of its hook.
_START_UP = 1.0


class Call:
    """The input to a hook's `respond`: a payload that has met its schema, and the environment.

    A step that did only part of its work notes why in `shortfall`, for the hook's outcome.
    """

    def __init__(self, payload: dict[str, Any], project: Project, settings: Settings) -> None:
        self.payload = payload
        self.project = project
        self.settings = settings
        self.shortfall: KnomitError | None = None
        self.started_at = time.time()
        self._give_up = time.monotonic() + DEADLINE

    def tool_began_at(self, assumed_seconds: float = 0) -> float:
        """Return a time just before the tool call began. Not every payload gives its duration."""
        duration = self.payload.get("duration_ms")
        is_given = isinstance(duration, int) and 0 <= duration < 2**31
        seconds: float = self.payload["duration_ms"] / 1000 if is_given else assumed_seconds
        return self.started_at - seconds - _START_UP

    def seconds_left(self) -> float:
        """Return how long the hook may still wait."""
        return max(0.0, self._give_up - time.monotonic())


# What a hook returns.


class Outcome:
    """The result of one run of a hook.

    `output` is what to print. `cause` says why the hook did only part of its work or, if
    `is_skip`, none of it. `told` counts what the output tells Claude, for `knomit-hooks status`.
    """

    __slots__ = ("cause", "is_skip", "output", "told")

    def __init__(
        self,
        output: str = "",
        cause: KnomitError | None = None,
        *,
        told: dict[str, int] | None = None,
        is_skip: bool = False,
    ) -> None:
        self.output = output
        self.cause = cause
        self.told = told or {}
        self.is_skip = is_skip


def skipped(reason: Reason, detail: str) -> Outcome:
    """Return the outcome of a hook that had nothing to do."""
    return failed(KnomitError(reason, detail))


def failed(cause: KnomitError) -> Outcome:
    """Return the outcome of a hook that `cause` kept from doing anything."""
    return Outcome(cause=cause, is_skip=True)
