"""Checking each agent that was added beside Claude Code."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from knomit_hooks.agents.api import agent_named
from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.added.api import AddedAgent, AddedFile
from knomit_hooks.install.added.copies import check_copies
from knomit_hooks.install.agents import ADDABLE, added_agents
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.doctor.runs import check_run
from knomit_hooks.install.draft import Draft
from knomit_hooks.install.layout import ignored_by_git
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.record import read_record
from knomit_hooks.project import activity
from knomit_hooks.project.root import Project


def check_added_agents(project: Project, start: str) -> Iterator[Diagnosis]:
    """Check the files, approvals and last runs of each. A row's name begins with the agent's.

    An agent that was not added, such as Copilot, can have runs too.
    """
    root = Path(project.root)
    try:
        plans = {agent.name: Plan(root) for agent in added_agents(read_record(root))}
    except KnomitError as error:
        yield Diagnosis("agents", Level.BROKEN, str(error))
        return
    for name in (*ADDABLE, activity.UNKNOWN_AGENT):
        checks = list(_check_agent(plans[name], ADDABLE[name], start)) if name in plans else []
        checks += _check_runs(project, name, is_added=name in plans)
        yield from (replace(check, name=f"{name} {check.name}") for check in checks)


def _check_runs(project: Project, name: str, *, is_added: bool) -> Iterator[Diagnosis]:
    registered = agent_named(name).triggers if is_added else {}
    for hook in HOOKS:
        if (run := activity.last_run(project, hook, name)) or hook in registered:
            yield check_run(f"last {hook}", run)


def _check_agent(plan: Plan, agent: AddedAgent, start: str) -> Iterator[Diagnosis]:
    for file in agent.files:
        yield from _until_error("settings", Level.BROKEN, _check_file(plan, file))
    yield from _until_error("files", Level.BROKEN, check_copies(plan, agent))
    names = [*(file.target.name for file in agent.files), *plan.record.agents[agent.name].copies]
    if ignored := ignored_by_git(plan.root, names):
        detail = f"git ignores {text.counted(len(ignored), 'file')}, so teammates will not get them"
        fix = f"remove the rule that `git check-ignore -v {ignored[0]}` names"
        yield Diagnosis("sharing", Level.WARNING, detail, fix)
    yield from _until_error("approval", Level.WARNING, agent.check_approvals(plan, start))


def _check_file(plan: Plan, file: AddedFile) -> Iterator[Diagnosis]:
    name = file.target.name
    if text.is_wide(plan.read(name) or b""):
        yield Diagnosis("settings", Level.BROKEN, f"{name} is not UTF-8", "save it as UTF-8")
    draft = plan.draft(file.target) or Draft(name, "")
    for part in file.parts:
        yield from part.check(plan, draft)


def _until_error(name: str, level: Level, checks: Iterable[Diagnosis]) -> Iterator[Diagnosis]:
    try:
        yield from checks
    except KnomitError as error:
        yield Diagnosis(name, level, f"could not be checked: {error}")
