"""What a hook returns."""

from __future__ import annotations

from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.reasons import Reason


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
