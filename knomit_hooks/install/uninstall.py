"""`uninstall`: taking out what we added, and nothing else."""

import os
from pathlib import Path

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.added.copies import remove_copies
from knomit_hooks.install.agents import AGENTS, added_agents, shared_files
from knomit_hooks.install.api import SharedFile
from knomit_hooks.install.layout import FACTS, RECORD, SAVED, Target
from knomit_hooks.install.owned import remove_owned
from knomit_hooks.install.plan import Plan, nothing_changed
from knomit_hooks.project.root import queue_path


def plan_uninstall(root: Path) -> Plan:
    """Plan to remove our parts of a project. Facts, proposals and saved texts stay."""
    plan = Plan(root)
    for added in added_agents(plan.record):
        for file in added.files:
            _withdraw(plan, file)
        remove_copies(plan, added)
    if plan.answers is None:
        # Whatever knomit files are here came from another tool, or from a run that was killed.
        plan.notes.append(f"{root} has no answers file of knomit-claude's, so is not set up by it")
    else:
        if plan.is_new_to_mcp_json:
            plan.keep_entry_on_uninstall()
        for shared in shared_files():
            _withdraw(plan, shared)
        remove_owned(plan)
        plan.write(plan.answers.file, None)
    for agent in AGENTS:
        agent.remove_personal(plan)
    plan.write(RECORD, None)
    _say_what_stays(plan)
    return plan


def _withdraw(plan: Plan, file: SharedFile) -> None:
    target = file.target
    try:
        if draft := plan.draft(target):
            file.take_out(plan, draft)
            plan.accept(draft)
    except KnomitError as error:
        # Nothing of ours is in a file that we have never been able to merge into.
        if plan.read(target.companion) is None or _mentions_knomit(plan, target):
            raise nothing_changed(error) from None
    plan.overwrite(target.companion, None)


def _mentions_knomit(plan: Plan, target: Target) -> bool:
    return (plan.root / target.name).is_file() and b"knomit" in (plan.read(target.name) or b"")


def _say_what_stays(plan: Plan) -> None:
    if (plan.root / FACTS).is_dir():
        plan.notes.append(f"The facts stay, in {plan.root / FACTS}")
    proposals = queue_path(plan.project)
    if os.path.isdir(proposals):
        plan.notes.append(f"The proposals stay, in {proposals}")
    if (plan.root / SAVED).is_dir():
        plan.notes.append(f"The texts that were saved from overwriting stay, in {SAVED}")
