"""Folding our part into each target: `merge`, and the heart of `init` and `update`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.scaffold.block import State, block_state, merge_block
from knomit_hooks.scaffold.draft import Draft, open_draft
from knomit_hooks.scaffold.json_draft import JsonDraft
from knomit_hooks.scaffold.layout import CLAUDE_MD, MCP, Target, unmerged_targets
from knomit_hooks.scaffold.owned import remove_retired
from knomit_hooks.scaffold.plan import Plan
from knomit_hooks.scaffold.registrations import merge_registrations
from knomit_hooks.scaffold.servers import merge_entry, wanted_entry
from knomit_hooks.scaffold.steps import add_closing_steps


def plan_merge(root: Path) -> Plan:
    plan = Plan(root)
    targets = unmerged_targets(root)
    if not targets:
        plan.notes.append("There is no companion file to merge")
        return plan
    try:
        for target in targets:
            companion = open_draft(target.companion, plan.read(target.companion) or b"").text
            plan.accept(folded(plan, target, companion))
            plan.overwrite(target.companion, None)
    except KnomitError as error:
        raise nothing_merged(error) from None
    if CLAUDE_MD in targets and (block := block_state(root)).state is State.NEWER:
        plan.notes.append(f"{block.description}, which stays")
    remove_retired(plan)
    plan.write_record()
    add_closing_steps(plan)
    return plan


def folded(plan: Plan, target: Target, ours: str, **overrides: Any) -> Draft:
    """Return the target with `ours` merged in. `overrides` are fields of the wanted entry."""
    existing = plan.draft(target)
    draft = existing or Draft(target.name, ours)
    if existing and not draft.text.strip():
        draft.before.blank = draft.text
    if target is CLAUDE_MD:
        merge_block(draft, ours, plan.digests_of(target.name))
        return draft
    companion = JsonDraft(Draft(target.companion, ours)).get()
    if target is MCP:
        merge_entry(draft, replace(wanted_entry(companion), **overrides), plan.settings)
    else:
        merge_registrations(draft, companion)
    return draft


def nothing_merged(error: KnomitError) -> KnomitError:
    return KnomitError(
        error.reason,
        f"{error}.\nNone of your files was changed, and the companions stay. "
        "Mend that, then run `knomit-hooks merge`.",
    )
