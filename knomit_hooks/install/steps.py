"""What is left for the user to do once a plan has been applied, and what to try then."""

import shutil
from contextlib import suppress

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.text import is_wide
from knomit_hooks.install.agents import AGENTS, added_agents
from knomit_hooks.install.claude.servers import is_local, planned_entry
from knomit_hooks.install.layout import (
    ALL_TARGETS,
    ANSWERS_FILES,
    FACTS,
    MCP,
    RECORD,
    REVIEW_COMMAND,
    SKILLS,
    TARGETS,
    ignored_by_git,
    is_home,
)
from knomit_hooks.install.plan import Plan
from knomit_hooks.project.address import VARIABLES
from knomit_hooks.project.entries import McpEntry, read_entries

# For each thing that teammates need, a file that shows whether git ignores it.
_SHARED = {
    **{target.name: target.name for target in TARGETS},
    f"{SKILLS}/knomit-recall/SKILL.md": "the skills",
    REVIEW_COMMAND: "the review command",
    **{name: name for name in (*ANSWERS_FILES, RECORD)},
}
_A_FACT = f"{FACTS}/topic/category/fact.md"


def add_closing_steps(plan: Plan) -> None:
    """Fill in the plan's steps and tips. Call this once it holds all of its changes."""
    for agent in AGENTS:
        plan.steps += agent.obstacles(plan)
    companions = [one.companion for one in ALL_TARGETS if plan.read(one.companion) is not None]
    if not plan.changes and not companions:
        return
    if companions:
        plan.steps.append(
            "Run `knomit-hooks merge` to fold these into your own files, or do it by hand and "
            f"delete them: {', '.join(companions)}"
        )
    if shutil.which("knomit-hooks") is None:
        plan.steps.append("Put `knomit-hooks` on PATH, or your agent will not find it")
    coming = planned_entry(plan, MCP.companion if MCP.companion in companions else MCP.name)
    if plan.answers is None or any(change.name.startswith(MCP.name) for change in plan.changes):
        for agent in AGENTS:
            plan.steps += agent.approvals(plan)
            plan.tips += agent.tips
        plan.steps += _store_steps(plan, coming) if coming else []
    plan.steps += _added_agents_steps(plan)
    plan.steps.append("Run `knomit-hooks doctor`, which checks that it all works")
    plan.steps.append(_sharing_step(plan, has_local_facts=bool(coming and is_local(coming))))


def _added_agents_steps(plan: Plan) -> list[str]:
    """Say what to approve in each agent that is new, or whose settings change."""
    changed = {change.name for change in plan.changes}
    steps = []
    for agent in added_agents(plan.record):
        names = [file.target.name for file in agent.files]
        steps += [
            f"Save {name} as UTF-8, or {agent.title} may not read it"
            for name in names
            if is_wide(plan.read(name) or b"")
        ]
        if agent.name in plan.new_agents or changed.intersection(names):
            steps.append(agent.approval)
    return steps


def _store_steps(plan: Plan, entry: McpEntry) -> list[str]:
    """Say how to bring the facts along after a move, and how to do without a server."""
    before = []
    with suppress(KnomitError):
        before = read_entries(str(plan.root / MCP.name), plan.settings)
    has_facts = any((plan.root / FACTS).rglob("*.md"))
    if is_local(entry):
        has_left_a_server = before and not any(map(is_local, before))
        pull = "To bring the server's facts here, run `knomit-hooks facts pull URL`"
        return [pull] if has_left_a_server and not has_facts else []
    if has_facts and any(map(is_local, before)):
        return [
            f"The facts in {FACTS} stay, and are no longer read. Unless you have already, copy "
            "them to the server with `knomit-hooks facts push URL`"
        ]
    if _has_address(entry) or (entry.scope and entry.scope.is_lens) or is_home(plan.root):
        return []
    return [
        "Facts need a knomit server. If you have none, keep them in this project instead: "
        "`knomit-hooks init --merge --server local`"
    ]


def _has_address(entry: McpEntry) -> bool:
    return bool(entry.url) or any(name in entry.env for name in VARIABLES)


def _sharing_step(plan: Plan, *, has_local_facts: bool) -> str:
    needed = {name: label for name, label in _SHARED.items() if plan.read(name) is not None}
    for agent in added_agents(plan.record):
        needed |= {file.target.name: file.target.name for file in agent.files}
    needed |= {_A_FACT: f"the facts in {FACTS}"} if has_local_facts else {}
    ignored = [needed[name] for name in ignored_by_git(plan.root, list(needed))]
    if not ignored:
        facts = f", and each fact as it appears in {FACTS}" if has_local_facts else ""
        commit = "Commit" if plan.project.checkout else "Run `git init` here, and commit"
        return f"{commit} the files{facts}, so that the team shares them"
    return (
        f"git ignores {', '.join(ignored)}, so teammates will not get them. To share them, take "
        "out the rule that `git check-ignore -v FILE` names. Commit the rest"
    )
