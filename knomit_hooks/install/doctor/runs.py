"""What each hook did last, and whether it has anywhere to say so."""

import os
import time
from collections.abc import Iterator

from knomit_hooks.base import reasons, state, text
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.project.activity import Run
from knomit_hooks.project.root import lineage

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def check_runs(runs: dict[str, Run | None], shown: str = "") -> Iterator[Diagnosis]:
    """Check the state directory and each last run, repeating no error that is `shown` already."""
    existing = next(filter(os.path.lexists, lineage(state.root())))
    if not (os.path.isdir(existing) and os.access(existing, os.W_OK | os.X_OK)):
        detail = f"cannot write to {existing}, so there is no index and no record of runs"
        yield Diagnosis("state", Level.BROKEN, detail, "set XDG_STATE_HOME to a writable folder")
    for hook, run in runs.items():
        check = check_run(f"last {hook}", run, shown)
        shown += check.detail
        yield check


def check_run(name: str, run: Run | None, shown: str = "") -> Diagnosis:
    """Word one last run."""
    if run is None:
        return Diagnosis(name, Level.OK, "has not run yet")
    detail = f"{_ago(time.time() - run.at)}, in {run.duration_ms:.0f} ms"
    if run.reason is None:
        return Diagnosis(name, Level.OK, detail)
    if reasons.is_routine(run.reason):
        return Diagnosis(name, Level.OK, f"{detail}; {run.reason}: {run.detail}")
    # A lens's error leads with its name, and the address can come to a hook from another source.
    gist = (run.detail or "").partition(" (from ")[0]
    gist = gist.partition(": ")[2] if run.reason == reasons.LENS_UNRESOLVED else gist
    is_repeat = gist and gist in shown
    cause = f"{run.reason}, as above" if is_repeat else f"{run.reason}: {run.detail}"
    return Diagnosis(name, Level.WARNING, f"{detail}; {cause}")


def _ago(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{text.counted(int(seconds // length), unit)} ago"
    return "just now"
