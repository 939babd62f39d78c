"""All of doctor's checks, in the order that a person would fix them."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from knomit_hooks.agents.api import agent_named
from knomit_hooks.agents.claude.settings import read_settings
from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.base import reasons, state, text
from knomit_hooks.base.errors import conceal
from knomit_hooks.install.doctor import client_settings
from knomit_hooks.install.doctor.check import Check, Level
from knomit_hooks.install.doctor.connection import check_connection
from knomit_hooks.install.doctor.hooks import check_hooks
from knomit_hooks.install.doctor.probes import Prober
from knomit_hooks.install.doctor.project_files import check_project_files
from knomit_hooks.project import activity
from knomit_hooks.project.activity import Run
from knomit_hooks.project.root import lineage

# What each hook did last, and whether it has anywhere to say so.

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def check_runs(runs: dict[str, Run | None], shown: str = "") -> Iterator[Check]:
    """Check the state directory and each last run, repeating no error that is `shown` already."""
    existing = next(filter(os.path.lexists, lineage(state.root())))
    if not (os.path.isdir(existing) and os.access(existing, os.W_OK | os.X_OK)):
        detail = f"cannot write to {existing}, so there is no index and no record of runs"
        yield Check("state", Level.BROKEN, detail, "set XDG_STATE_HOME to a writable folder")
    for hook, run in runs.items():
        check = _check_run(f"last {hook}", run, shown)
        shown += check.detail
        yield check


def _check_run(name: str, run: Run | None, shown: str) -> Check:
    if run is None:
        return Check(name, Level.OK, "has not run yet")
    detail = f"{_ago(time.time() - run.at)}, in {run.duration_ms:.0f} ms"
    if run.reason is None:
        return Check(name, Level.OK, detail)
    if reasons.is_routine(run.reason):
        return Check(name, Level.OK, f"{detail}; {run.reason}: {run.detail}")
    # A lens's error leads with its name, and the address can come to a hook from another source.
    gist = (run.detail or "").partition(" (from ")[0]
    gist = gist.partition(": ")[2] if run.reason == reasons.LENS_UNRESOLVED else gist
    is_repeat = gist and gist in shown
    cause = f"{run.reason}, as above" if is_repeat else f"{run.reason}: {run.detail}"
    return Check(name, Level.WARNING, f"{detail}; {cause}")


def _ago(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{text.counted(int(seconds // length), unit)} ago"
    return "just now"


# All of doctor's checks, in the order that a person would fix them.


@dataclass(frozen=True)
class Report:
    """What doctor found in the project at `root`."""

    root: str
    checks: list[Check]
    last_runs: dict[str, activity.Run | None]

    def count(self, level: Level) -> int:
        """Count the checks that ended at `level`."""
        return sum(check.status is level for check in self.checks)


def examine(start: str) -> Report:
    """Run every check on the project that holds the folder `start`."""
    project = agent_named().locate_project(start)
    settings = read_settings(project)
    prober = Prober(project, settings)
    files, file_checks = client_settings.read_settings_files(project)
    runs = {hook: activity.last_run(project, hook) for hook in HOOKS}
    checks = [
        *check_project_files(Path(project.root)),
        *file_checks,
        *client_settings.check_switches(files, settings),
        *check_hooks(files, prober),
        *check_connection(project, settings, files, prober),
    ]
    checks += [
        *check_runs(runs, shown=" ".join(check.detail for check in checks)),
        *client_settings.check_worktree(project),
        client_settings.check_starting_folder(project, start),
    ]
    variables = settings.variables()
    concealed = [replace(check, detail=conceal(check.detail, variables)) for check in checks]
    return Report(project.root, concealed, runs)
