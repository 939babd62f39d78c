"""`init` and `update`: bringing a project to what the installed template renders."""

import os
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.settings import user_config_folder
from knomit_hooks.scaffold.answers import free_answers_file, parse_answers, refuse_downgrade
from knomit_hooks.scaffold.block import State, block_state
from knomit_hooks.scaffold.choices import Flags, choose_answers, choose_origin, existing_entries
from knomit_hooks.scaffold.json_draft import JsonDraft
from knomit_hooks.scaffold.layout import (
    CLAUDE_MD,
    COMMANDS,
    MCP,
    REVIEW_COMMAND,
    SETTINGS,
    SKILLS,
    TARGETS,
    Target,
)
from knomit_hooks.scaffold.merge import folded, nothing_merged
from knomit_hooks.scaffold.owned import Condition, owned_conditions, remove_retired
from knomit_hooks.scaffold.plan import Plan
from knomit_hooks.scaffold.record import Before
from knomit_hooks.scaffold.registrations import find_registrations
from knomit_hooks.scaffold.render import Findings, render
from knomit_hooks.scaffold.steps import add_closing_steps


class _Way(Enum):
    """How our part gets into a target."""

    MERGE = auto()
    # Create the target if it is missing, and otherwise leave it alone.
    CREATE = auto()
    COMPANION = auto()


def plan_init(root: Path, flags: Flags, *, merge: bool) -> Plan:
    """If a merge is refused, the plan writes the companions and holds the refusal."""
    if not merge:
        return _plan(Plan(root), flags, lambda target: _Way.CREATE)
    try:
        return _plan(Plan(root), flags, lambda target: _Way.MERGE)
    except KnomitError as error:
        # An error that is not about a target comes up again here.
        plan = _plan(Plan(root), flags, lambda target: _Way.COMPANION)
        plan.failure = nothing_merged(error)
        return plan


def plan_update(root: Path) -> Plan:
    """Refresh what has been merged. What has not gets a fresh companion."""
    plan = Plan(root)
    if plan.answers is None:
        raise KnomitError(
            "not_set_up", f"{root} has not been set up; run `knomit-hooks init --merge` there"
        )
    saved = plan.answers
    is_waiting = plan.read(MCP.companion) is not None
    flags = Flags(saved.scope, saved.server or None, saved.bridge) if is_waiting else Flags()
    return _plan(plan, flags, lambda target: _way_to_update(plan, target))


def _way_to_update(plan: Plan, target: Target) -> _Way:
    if target is SETTINGS and (draft := plan.draft(target)):
        return _Way.MERGE if find_registrations(JsonDraft(draft).get()) else _Way.CREATE
    if target is CLAUDE_MD and block_state(plan.root).state is not State.NONE:
        return _Way.MERGE
    return _Way.CREATE


def _plan(plan: Plan, flags: Flags, way_for: Callable[[Target], _Way]) -> Plan:
    if plan.answers:
        refuse_downgrade(plan.answers)
    entries = existing_entries(plan, flags)
    if entries and plan.answers is None:
        plan.record.targets.setdefault(MCP.name, Before()).had_knomit_entry = True
    answers_file = plan.answers.file if plan.answers else free_answers_file(plan.root)
    folder_name = os.path.basename(plan.project.shared_root)
    answers = choose_answers(plan, flags, entries)
    rendered = render(folder_name, answers_file, answers, _survey(plan))
    answers_text = rendered.pop(answers_file)
    plan.notes.insert(0, f"The scope is {parse_answers(answers_file, answers_text).scope}")
    plan.write(answers_file, answers_text.encode())
    for target in TARGETS:
        _place(plan, target, rendered.pop(target.name), flags, way_for(target))
    for name, text in rendered.items():
        plan.overwrite(name, text)
    remove_retired(plan)
    plan.write_record()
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
    if plan.root / ".claude" == Path(user_config_folder()).resolve():
        plan.notes.append(f"{SETTINGS.name} here is your user settings, which every project runs")
    # Copier merges lines of UTF-8 that end in LF. In any other file, each would be a conflict.
    content = plan.read(CLAUDE_MD.name) or b""
    return Findings(choose_origin(plan), not_ours, b"\r" not in content and b"\0" not in content)


def _place(plan: Plan, target: Target, ours: str, flags: Flags, way: _Way) -> None:
    given = {"url": flags.server, "command": flags.bridge}
    overrides = {field: value for field, value in given.items() if value is not None}
    is_missing = not os.path.lexists(plan.root / target.name)
    if way is _Way.MERGE or (way is _Way.CREATE and is_missing):
        plan.accept(folded(plan, target, ours, **overrides))
        plan.overwrite(target.companion, None, also_ours=ours)
        return
    if target is CLAUDE_MD and not is_missing:
        block = block_state(plan.root)
        if block.state not in (State.NEWER, State.DAMAGED):
            plan.notes.append(block.description)
    try:
        draft = folded(plan, target, ours, **overrides)
    except KnomitError as error:
        if way is _Way.CREATE:
            plan.notes.append(str(error))
    else:
        if draft.as_bytes() == plan.read(target.name):
            plan.overwrite(target.companion, None, also_ours=ours)
            return
        if target is MCP:
            plan.notes += [f"{note} once you merge" for note in draft.notes]
    plan.overwrite(target.companion, ours)
