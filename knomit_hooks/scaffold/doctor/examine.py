"""All of doctor's checks, in the order that a person would fix them."""

from dataclasses import dataclass, replace
from pathlib import Path

from knomit_hooks.base.concealment import conceal
from knomit_hooks.claude import journal
from knomit_hooks.claude.hook_names import HOOKS
from knomit_hooks.claude.settings import read_settings
from knomit_hooks.knomit.locate import locate_project
from knomit_hooks.scaffold.doctor import client_settings
from knomit_hooks.scaffold.doctor.check import Check, Level
from knomit_hooks.scaffold.doctor.connection import check_connection
from knomit_hooks.scaffold.doctor.hooks import check_hooks
from knomit_hooks.scaffold.doctor.probes import Prober
from knomit_hooks.scaffold.doctor.project_files import check_project_files
from knomit_hooks.scaffold.doctor.runs import check_runs


@dataclass(frozen=True)
class Report:
    """What doctor found in the project at `root`."""

    root: str
    checks: list[Check]
    last_runs: dict[str, journal.Run | None]

    def count(self, level: Level) -> int:
        """Count the checks that ended at `level`."""
        return sum(check.status is level for check in self.checks)


def examine(start: str) -> Report:
    """Run every check on the project that holds the folder `start`."""
    project = locate_project(start)
    settings = read_settings(project)
    prober = Prober(project, settings)
    files, file_checks = client_settings.read_settings_files(project)
    runs = {hook: journal.last_run(project, hook) for hook in HOOKS}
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
