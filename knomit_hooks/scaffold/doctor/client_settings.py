"""Claude Code's settings, as far as they decide whether we run."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from knomit_hooks.base import jsondata, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude import settings as names
from knomit_hooks.claude.hook_names import HOOKS
from knomit_hooks.claude.project import Project
from knomit_hooks.claude.settings import Settings, settings_files
from knomit_hooks.scaffold.doctor.check import Check, Level
from knomit_hooks.scaffold.layout import SETTINGS

# Each settings file that Claude Code accepts, strongest first, under the name to show for it.
Files = dict[str, dict[str, Any]]


def read_settings_files(project: Project) -> tuple[Files, list[Check]]:
    accepted: Files = {}
    checks = []
    for path in filter(os.path.lexists, settings_files(project)):
        name = path.removeprefix(os.path.join(project.root, ""))
        try:
            content = jsondata.read(path)
            schema.validate(content, schema.load("settings"), name, "invalid_settings")
        except KnomitError as error:
            fix = "mend it: Claude Code ignores such a file, and every hook in it"
            checks.append(Check("settings", Level.BROKEN, str(error), fix))
        else:
            accepted[name] = content
    if accepted:
        checks.append(Check("settings", Level.OK, f"valid: {', '.join(accepted)}"))
    return accepted, checks


def check_switches(files: Files, settings: Settings) -> Iterator[Check]:
    deciding = next((name for name in files if "disableAllHooks" in files[name]), None)
    if deciding and files[deciding]["disableAllHooks"] is True:
        fix = f"remove disableAllHooks from {deciding}"
        yield Check("settings", Level.BROKEN, "all hooks are disabled", fix)
    for threshold in (names.REREAD_THRESHOLD, names.REGREP_THRESHOLD):
        try:
            settings.threshold(threshold)
        except KnomitError as error:
            yield Check("settings", Level.BROKEN, str(error))
    for hook in settings.disabled_hooks():
        if hook in (*HOOKS, "all"):
            yield Check("settings", Level.NOTE, f"{names.DISABLE_HOOKS} switches off {hook}")
        else:
            detail = f'{names.DISABLE_HOOKS} names "{hook}", which is no hook'
            yield Check("settings", Level.WARNING, detail, f"choose from all, {', '.join(HOOKS)}")


def check_approval(project: Project, files: Files, key: str) -> Check:
    sources = files | _saved_choices(project)

    def listed_in(field: str) -> list[str]:
        lists = {name: content.get(field) for name, content in sources.items()}
        return [name for name, keys in lists.items() if isinstance(keys, list) and key in keys]

    if refusals := listed_in("disabledMcpjsonServers"):
        fix = f"remove it from disabledMcpjsonServers in {refusals[0]}"
        return Check("approval", Level.WARNING, f'the MCP server "{key}" is disabled', fix)
    if listed_in("disabledMcpServers"):
        fix = "enable it with /mcp in Claude Code"
        return Check("approval", Level.WARNING, f'the MCP server "{key}" is disabled', fix)
    approves_all = any(content.get("enableAllProjectMcpServers") for content in sources.values())
    if approves_all or listed_in("enabledMcpjsonServers"):
        return Check("approval", Level.OK, f'the MCP server "{key}" is approved')
    return Check(
        "approval",
        Level.WARNING,
        f'the MCP server "{key}" is not approved yet, so the skills have no tools',
        "start `claude` here and approve it when asked; the default answer is no",
    )


def check_starting_folder(project: Project, start: str) -> Check:
    path = os.path.join(project.root, SETTINGS.name)
    is_subfolder = start.startswith(os.path.join(project.root, ""))
    return Check(
        "subfolders",
        Level.WARNING if is_subfolder else Level.NOTE,
        "started in a subfolder, Claude Code ignores the root's settings.json, and no hook runs",
        f'start it in the project\'s root, or run `claude --settings "{path}"`',
    )


def check_worktree(project: Project) -> Iterator[Check]:
    """The hooks can borrow the main checkout's .mcp.json, but Claude Code borrows no settings."""
    checkout = project.checkout
    if checkout is None or checkout.top == checkout.main or project.root != project.shared_root:
        return
    here = os.path.join(checkout.top, os.path.relpath(project.root, checkout.main))
    if not os.path.exists(os.path.join(here, SETTINGS.name)):
        yield Check(
            "worktree",
            Level.BROKEN,
            f"the set-up above is the main checkout's; {checkout.top} has none, so no hook runs",
            "commit the set-up, and merge it into this worktree's branch",
        )


def _saved_choices(project: Project) -> Files:
    """Claude Code keeps some of a person's answers in its own file, by project."""
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
    path = os.path.join(folder, ".claude.json")
    with contextlib.suppress(KnomitError):
        match jsondata.read(path):
            case {"projects": dict(projects)}:
                choices = projects.get(project.root) or projects.get(project.shared_root)
                return {path: choices} if isinstance(choices, dict) else {}
    return {}
