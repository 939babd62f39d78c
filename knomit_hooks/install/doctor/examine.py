"""All of doctor's checks, in the order that a person would fix them."""

from dataclasses import dataclass, replace
from pathlib import Path

from knomit_hooks.agents.api import agent_named
from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.base.errors import conceal
from knomit_hooks.install.agents import AGENTS
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.doctor.added_agents import check_added_agents
from knomit_hooks.install.doctor.connection import check_connection
from knomit_hooks.install.doctor.project_files import check_project_files
from knomit_hooks.install.doctor.runs import check_runs
from knomit_hooks.project import activity


@dataclass(frozen=True)
class Report:
    """What doctor found in the project at `root`."""

    root: str
    checks: list[Diagnosis]
    last_runs: dict[str, activity.Run | None]

    def count(self, level: Level) -> int:
        """Count the checks that ended at `level`."""
        return sum(check.status is level for check in self.checks)


def examine(start: str) -> Report:
    """Run every check on the project that holds the folder `start`."""
    project = agent_named().locate_project(start)
    settings = agent_named().settings(project)
    doctors = [agent.doctor(project, settings) for agent in AGENTS]
    runs = {hook: activity.last_run(project, hook) for hook in HOOKS}
    checks = [
        *check_project_files(Path(project.root)),
        *(check for doctor in doctors for check in doctor.check_hooks()),
        *check_connection(project, settings, doctors),
    ]
    checks += [
        *check_runs(runs, shown=" ".join(check.detail for check in checks)),
        *(check for doctor in doctors for check in doctor.check_start(start)),
        *check_added_agents(project, start),
    ]
    variables = settings.variables()
    concealed = [replace(check, detail=conceal(check.detail, variables)) for check in checks]
    return Report(project.root, concealed, runs)
