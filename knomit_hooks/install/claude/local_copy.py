"""The copy of our hooks in settings.local.json, which makes them run from a subfolder.

Started below the top of a repository, Claude Code reads no settings.json but that folder's. It
does read the settings.local.json at the top of the main checkout, from any folder or worktree,
and it runs a command that two files hold only once. So the copy must be exact.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from knomit_hooks.agents.claude.settings import user_config_folder
from knomit_hooks.base import jsondata
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install import personal
from knomit_hooks.install.claude.registrations import (
    Registration,
    find_registrations,
    is_ours,
    is_usual,
    register,
    unregister,
)
from knomit_hooks.install.draft import Draft, open_draft
from knomit_hooks.install.layout import LOCAL_RECORD, LOCAL_SETTINGS, SETTINGS
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.record import Before, Record, read_record
from knomit_hooks.install.splice import JsonDraft, editing_json
from knomit_hooks.project.root import Project

MERGE = "knomit-hooks merge"


def can_have_copy(project: Project) -> bool:
    """Say whether a copy would serve this project and no other.

    One for a project below the repository's top would run in the folders beside it too, and in
    the home folder settings.json is read everywhere.
    """
    is_at_top = project.checkout is None or project.root in (
        project.checkout.top,
        project.checkout.main,
    )
    return is_at_top and Path(project.root, ".claude") != Path(user_config_folder()).resolve()


def worth_copying(settings: Any) -> list[Registration]:
    """List the registrations that run only our hook, and would work from any folder."""
    return [
        found
        for found in find_registrations(settings)
        if is_ours(found) and "CLAUDE_PROJECT_DIR" not in found.command
    ]


def is_copy(found: Registration, originals: list[Registration]) -> bool:
    """Say whether a local registration is ours to rewrite, and not in the user's own spelling."""
    return is_ours(found) and (
        is_usual(found) or any(found.command == o.command for o in originals)
    )


def refresh_copy(plan: Plan, *, may_edit_tracked: bool) -> None:
    """Plan to make the copy match settings.json. A failure is a step, and stops nothing else."""
    wanted = worth_copying(_planned(plan, SETTINGS.name))
    if not (wanted and can_have_copy(plan.project)):
        return
    if plan.project.root != plan.project.shared_root:
        _point_to_main_checkout(plan, wanted)
        return
    try:
        draft = _with_copy(plan, wanted)
        if draft.as_bytes() != (plan.read(LOCAL_SETTINGS) or b""):
            if personal.is_tracked(plan.root, LOCAL_SETTINGS):
                if not (may_edit_tracked or _holds_copy(plan)):
                    raise KnomitError("unmergeable", f"git tracks {LOCAL_SETTINGS}")
                plan.notes.append(f"git tracks {LOCAL_SETTINGS}, so commit its copy of the hooks")
            _write(plan, draft, draft.as_bytes())
        personal.hide(plan)
    except KnomitError as error:
        plan.steps.append(
            f"No hook runs when Claude Code starts in a subfolder: {error}. "
            f"`{MERGE}` copies the hooks into that file, once it can be edited"
        )


def remove_copy(plan: Plan) -> None:
    """Plan to take the copy out, and leave the file as it was before."""
    if plan.project.root != plan.project.shared_root or not can_have_copy(plan.project):
        return
    try:
        if _holds_copy(plan):
            draft = _with_copy(plan, [])
            blank, draft.before = draft.before.blank, Before()
            draft.text = draft.text or blank or ""
            _write(plan, draft, draft.as_bytes() if draft.text or blank is not None else None)
        plan.write(LOCAL_RECORD, None)
        personal.unhide(plan)
    except KnomitError as error:
        plan.steps.append(f"Delete any knomit hook from {LOCAL_SETTINGS} by hand: {error}")


def is_same_hook(one: Registration, other: Registration) -> bool:
    """Say whether two registrations are alike in all but their place."""
    return (one.event, one.matcher, one.handler) == (other.event, other.matcher, other.handler)


def _with_copy(plan: Plan, wanted: list[Registration]) -> Draft:
    """Return the local settings with `wanted` as the copy, but for hooks that are the user's."""
    data = plan.read(LOCAL_SETTINGS)
    draft = open_draft(LOCAL_SETTINGS, data or b"")
    if data is not None:
        draft.before = read_record(plan.root, LOCAL_RECORD).targets.get(LOCAL_SETTINGS, Before())
        if not draft.text.strip():
            draft.before.blank = draft.text
    originals = wanted + committed_hooks(plan.root)
    with editing_json(draft) as document:
        present = find_registrations(document.get())
        theirs = {found.runs.hook for found in present if not is_copy(found, originals)}
        wanted = [one for one in wanted if one.runs.hook not in theirs]
        # Adding comes first, so that no container is emptied on the way.
        for one in wanted:
            if not any(is_same_hook(one, found) for found in present):
                register(document, one.event, one.matcher, one.handler)
        for found in reversed(present):
            if is_copy(found, originals) and not any(is_same_hook(found, one) for one in wanted):
                unregister(document, found)
    return draft


def _write(plan: Plan, draft: Draft, data: bytes | None) -> None:
    plan.write(LOCAL_SETTINGS, data)
    record = Record(targets={LOCAL_SETTINGS: draft.before})
    plan.write_text(LOCAL_RECORD, record.as_text(is_shared=False))


def _holds_copy(plan: Plan) -> bool:
    originals = committed_hooks(plan.root)
    local = find_registrations(_planned(plan, LOCAL_SETTINGS))
    return any(is_copy(found, originals) for found in local)


def _point_to_main_checkout(plan: Plan, wanted: list[Registration]) -> None:
    """Leave the copy to the main checkout, which may be on a branch with another set-up or none."""
    main = plan.project.shared_root
    there = find_registrations(_on_disk(os.path.join(main, LOCAL_SETTINGS)))
    if not all(any(is_same_hook(one, found) for found in there) for one in wanted):
        plan.steps.append(
            f"Once the main checkout has this set-up, run `{MERGE}` in {main}, so that the hooks "
            "run from subfolders too, and only once"
        )


def committed_hooks(root: Path) -> list[Registration]:
    """List the hooks of settings.json as it is before this run."""
    return worth_copying(_on_disk(root / SETTINGS.name))


def _on_disk(path: str | Path) -> Any:
    with suppress(KnomitError):
        return jsondata.read(path)
    return None


def _planned(plan: Plan, name: str) -> Any:
    with suppress(KnomitError):
        return JsonDraft(open_draft(name, plan.read(name) or b"")).get()
    return None
