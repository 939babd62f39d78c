"""What each hook did last, and whether it has anywhere to say so."""

import os
import time
from collections.abc import Iterator

from knomit_hooks.base import state, text
from knomit_hooks.base.checkout import lineage
from knomit_hooks.claude.journal import Run
from knomit_hooks.scaffold.doctor.check import Check, Level

# A hook that skips for one of these has simply had nothing to do.
_ROUTINE = {
    "already_mentioned",
    "catching_up",
    "disabled",
    "index_behind",
    "no_answers",
    "no_facts",
    "no_findings",
    "no_intents",
    "other_tool",
    "outside_project",
}
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def check_runs(runs: dict[str, Run | None]) -> Iterator[Check]:
    existing = next(filter(os.path.lexists, lineage(state.root())))
    if not (os.path.isdir(existing) and os.access(existing, os.W_OK | os.X_OK)):
        detail = f"cannot write to {existing}, so there is no index and no record of runs"
        yield Check("state", Level.BROKEN, detail, "set XDG_STATE_HOME to a writable folder")
    for hook, run in runs.items():
        yield _check_run(f"last {hook}", run)


def _check_run(name: str, run: Run | None) -> Check:
    if run is None:
        return Check(name, Level.OK, "has not run yet")
    detail = f"{_ago(time.time() - run.at)}, in {run.duration_ms:.0f} ms"
    if run.reason is None:
        return Check(name, Level.OK, detail)
    level = Level.OK if run.reason in _ROUTINE else Level.WARNING
    return Check(name, level, f"{detail}; {run.reason}: {run.detail}")


def _ago(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{text.counted(int(seconds // length), unit)} ago"
    return "just now"
