"""Putting the added agents' files in a plan, once that holds Claude Code's."""

from collections.abc import Callable

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install import bundled
from knomit_hooks.install.added.api import AddedAgent, AddedFile
from knomit_hooks.install.added.copies import write_copies
from knomit_hooks.install.added.entries import EntryPart
from knomit_hooks.install.agents import added_agents
from knomit_hooks.install.api import Flags, SharedFile
from knomit_hooks.install.draft import Draft
from knomit_hooks.install.plan import Plan, nothing_changed


def place_added_agents(plan: Plan, may_edit: Callable[[SharedFile], bool]) -> None:
    """Plan each added agent's files. One that exists gets a companion, unless we `may_edit` it."""
    for agent in added_agents(plan.record):
        try:
            for file in agent.files:
                _place(plan, agent, file, may_edit)
            write_copies(plan, agent)
        except KnomitError as error:
            raise nothing_changed(error) from None


def _place(
    plan: Plan, agent: AddedAgent, file: AddedFile, may_edit: Callable[[SharedFile], bool]
) -> None:
    target, existing = file.target, plan.draft(file.target)
    is_edited = existing is None or may_edit(file)
    _claim_keys(plan, file, existing or Draft(target.name, ""))
    ours = file.alone(plan)
    merged = file.merged(plan, "", Flags())
    if is_edited:
        plan.accept(merged)
        _claim_keys(plan, file, merged)
    is_waiting = not is_edited and merged.as_bytes() != plan.read(target.name)
    plan.overwrite(target.companion, ours if is_waiting else None, also_ours=ours)
    offered = plan.record.agents[agent.name].companions
    offered.pop(target.companion, None)
    if is_waiting:
        offered[target.companion] = bundled.digest(ours)


def _claim_keys(plan: Plan, file: AddedFile, draft: Draft) -> None:
    for part in file.parts:
        if isinstance(part, EntryPart):
            part.claim_key(plan, draft)
