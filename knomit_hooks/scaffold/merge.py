"""Folding our part into each target: `merge`, and the heart of `init` and `update`."""

from pathlib import Path

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.scaffold.answers import with_unmergeable_block
from knomit_hooks.scaffold.block import State, block_state, is_mergeable_by_copier, merge_block
from knomit_hooks.scaffold.choices import Flags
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
            plan.accept(folded(plan, target, companion, Flags()))
            plan.overwrite(target.companion, None)
    except KnomitError as error:
        raise nothing_merged(error) from None
    if CLAUDE_MD in targets and (block := block_state(root)).state is State.NEWER:
        plan.notes.append(f"{block.description}, which stays")
    # Stock Copier, which may have written the answers, cannot see this for itself.
    if plan.answers and not is_mergeable_by_copier(root):
        plan.write(plan.answers.file, with_unmergeable_block(plan.read(plan.answers.file) or b""))
    remove_retired(plan)
    plan.write_record()
    add_closing_steps(plan)
    return plan


def folded(plan: Plan, target: Target, ours: str, flags: Flags) -> Draft:
    """Return the target with `ours` merged in."""
    existing = plan.draft(target)
    draft = existing or Draft(target.name, ours)
    if existing and not draft.text.strip():
        draft.before.blank = draft.text
    if target is CLAUDE_MD:
        merge_block(draft, ours, plan.digests_of(target.name))
        return draft
    companion = JsonDraft(Draft(target.companion, ours)).get()
    if target is MCP:
        merge_entry(draft, wanted_entry(companion, flags.server, flags.bridge), plan.settings)
    else:
        merge_registrations(draft, companion)
    return draft


def nothing_merged(error: KnomitError) -> KnomitError:
    return KnomitError(
        error.reason,
        f"{error}.\nNone of your files was changed, and the companions stay. "
        "Mend that, then run `knomit-hooks merge`.",
    )
