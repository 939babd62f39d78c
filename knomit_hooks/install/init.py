"""`init` and `update`: bringing a project to what the installed template renders."""

import os
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.base.text import decode
from knomit_hooks.install.adding import place_added_agents
from knomit_hooks.install.agents import AGENTS, shared_files
from knomit_hooks.install.answers import (
    address_for,
    free_answers_file,
    is_same_content,
    parse_answers,
    refuse_downgrade,
)
from knomit_hooks.install.api import Flags, SharedFile
from knomit_hooks.install.block import State, block_state, is_mergeable_by_copier
from knomit_hooks.install.choices import choose_answers, choose_origin
from knomit_hooks.install.claude.servers import existing_entries
from knomit_hooks.install.layout import (
    CLAUDE_MD,
    COMMANDS,
    FACTS,
    MCP,
    REVIEW_COMMAND,
    SKILLS,
    is_home,
)
from knomit_hooks.install.merge import nothing_merged
from knomit_hooks.install.owned import Condition, owned_conditions, remove_retired
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.render import Findings, render
from knomit_hooks.install.steps import add_closing_steps
from knomit_hooks.project.address import LOCAL


class _Way(Enum):
    """How our part gets into a target."""

    MERGE = auto()
    # Create the target if it is missing, and otherwise leave it alone.
    CREATE = auto()
    COMPANION = auto()


def plan_init(root: Path, flags: Flags, *, merge: bool) -> Plan:
    """Plan a set-up. If a merge is refused, the plan writes companions and holds the refusal."""
    flags = replace(flags, server=flags.server and address_for(flags.server))
    if not merge:
        return _plan(Plan(root), flags, lambda file: _Way.CREATE)
    try:
        return _plan(Plan(root), flags, lambda file: _Way.MERGE, merge=True)
    except KnomitError as error:
        # An error that is not about one of the template's targets comes up again here.
        plan = _plan(Plan(root), flags, lambda file: _Way.COMPANION)
        plan.failure = nothing_merged(error)
        return plan


def plan_update(root: Path) -> Plan:
    """Plan to refresh what has been merged, and to write a new companion for what has not."""
    plan = Plan(root)
    if plan.answers is None:
        raise KnomitError(
            "not_set_up", f"{root} has not been set up; run `knomit-hooks init --merge` there"
        )
    saved = plan.answers
    is_waiting = plan.read(MCP.companion) is not None
    flags = Flags(saved.scope, saved.server or None, saved.bridge) if is_waiting else Flags()
    try:
        return _plan(
            plan,
            flags,
            lambda file: _Way.MERGE if file.is_refreshed_in_place(plan) else _Way.CREATE,
        )
    except UsageError as error:
        raise KnomitError(
            "invalid_answers",
            f"in {MCP.name} or {saved.file}, {error}. The flags are those of `knomit-hooks init`",
        ) from None


def _plan(
    plan: Plan, flags: Flags, way_for: Callable[[SharedFile], _Way], *, merge: bool = False
) -> Plan:
    if plan.answers:
        refuse_downgrade(plan.answers)
    entries = existing_entries(plan, flags)
    if entries and plan.is_new_to_mcp_json:
        plan.keep_entry_on_uninstall()
    answers_file = plan.answers.file if plan.answers else free_answers_file(plan.root)
    folder_name = os.path.basename(plan.project.shared_root)
    answers = choose_answers(plan, flags, entries)
    rendered = render(folder_name, answers_file, answers, _survey(plan))
    answers_text = rendered.pop(answers_file)
    store = f", with its facts in {FACTS}" if answers["server"] == LOCAL else ""
    plan.notes.insert(0, f"The scope is {parse_answers(answers_file, answers_text).scope}{store}")
    if not is_same_content(answers_file, decode(plan.read(answers_file) or b""), answers_text):
        plan.write_text(answers_file, answers_text)
    for file in shared_files():
        _place(plan, file, rendered.pop(file.target.name), flags, way_for(file))
    for name, text in rendered.items():
        plan.overwrite(name, text)
    remove_retired(plan)
    for name in flags.agents:
        plan.add_agent(name)
    place_added_agents(plan, lambda file: way_for(file) is _Way.MERGE)
    plan.write_record()
    for agent in AGENTS:
        agent.add_personal(plan, may_edit_tracked=merge)
    add_closing_steps(plan)
    return plan


def _survey(plan: Plan) -> Findings:
    not_ours = []
    if (block := block_state(plan.root)).state is State.NEWER:
        not_ours += [CLAUDE_MD.name, SKILLS]
        plan.notes.append(f"{block.description}, so it and its skills are left as they are")
    if owned_conditions(plan.root, plan.answers).get(REVIEW_COMMAND) is Condition.NOT_OURS:
        not_ours.append(COMMANDS)
        plan.notes.append(f"{REVIEW_COMMAND} is the project's own, and is left as it is")
    for agent in AGENTS:
        plan.notes += agent.notes(plan)
    is_mergeable = is_mergeable_by_copier(plan.root)
    return Findings(choose_origin(plan), not_ours, is_mergeable, is_home(plan.root))


def _place(plan: Plan, file: SharedFile, ours: str, flags: Flags, way: _Way) -> None:
    """Plan to put our part in a file, or else in its companion."""
    target = file.target
    if way is _Way.MERGE or (way is _Way.CREATE and not os.path.lexists(plan.root / target.name)):
        plan.accept(file.merged(plan, ours, flags))
        needs_companion = False
    else:
        try:
            tried = file.merged(plan, ours, flags)
            plan.notes += file.preview(plan, ours, tried)
            needs_companion = tried.as_bytes() != plan.read(target.name)
        except KnomitError as error:
            needs_companion = True
            # After a merge that was refused, the plan's failure says this.
            if way is _Way.CREATE:
                plan.notes.append(str(error))
    plan.overwrite(target.companion, ours if needs_companion else None, also_ours=ours)
