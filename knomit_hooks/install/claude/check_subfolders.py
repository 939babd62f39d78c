"""Whether the hooks run when Claude Code is started in a subfolder."""

import os
import shlex
from pathlib import Path

from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.claude.check_settings import Files
from knomit_hooks.install.claude.local_copy import MERGE, can_have_copy, is_same_hook, worth_copying
from knomit_hooks.install.claude.registrations import find_registrations
from knomit_hooks.install.layout import LOCAL_SETTINGS, SETTINGS, ignored_by_git
from knomit_hooks.install.personal import is_tracked
from knomit_hooks.project.root import Project

_NAME = "subfolders"
_NO_HOOK = "started in a subfolder, Claude Code ignores the root's settings.json"


def copy_name(project: Project) -> str:
    """Name the file that holds the copy, as `Files` does."""
    path = os.path.join(project.shared_root, LOCAL_SETTINGS)
    return path.removeprefix(os.path.join(project.root, ""))


def copy_remedy(project: Project) -> str:
    """Return the command that adds or renews the copy."""
    if project.root == project.shared_root:
        return MERGE
    return f"{MERGE} {shlex.quote(project.shared_root)}, once that checkout has this set-up"


def check_subfolders(project: Project, files: Files, start: str) -> Diagnosis:
    """Check that each hook of settings.json is also in a file that a subfolder reads."""
    name = copy_name(project)
    unread = {SETTINGS.name, LOCAL_SETTINGS} - ({name} if can_have_copy(project) else set())
    read = [one for file in files.keys() - unread for one in find_registrations(files[file])]
    committed = find_registrations(files.get(SETTINGS.name))
    copyable = worth_copying(files.get(SETTINGS.name)) if can_have_copy(project) else []
    level = Level.WARNING if start.startswith(os.path.join(project.root, "")) else Level.NOTE
    if stale := [one for one in copyable if not any(is_same_hook(one, copy) for copy in read)]:
        hooks = ", ".join(dict.fromkeys(one.runs.hook for one in stale))
        detail = f"{_NO_HOOK}, and {name} has no current copy of {hooks}"
        return Diagnosis(_NAME, Level.WARNING, detail, copy_remedy(project))
    if not committed and not read:
        return Diagnosis(_NAME, Level.NOTE, "there is no hook to run there")
    if missed := {one.runs.hook for one in committed} - {one.runs.hook for one in read}:
        detail = f"{_NO_HOOK}, and does not run {', '.join(sorted(missed))}"
        path = os.path.join(project.root, SETTINGS.name)
        fix = f'start it in the project\'s root, or run `claude --settings "{path}"`'
        return Diagnosis(_NAME, level, detail, fix)
    if project.checkout is None and copyable:
        detail = "outside a git repository, Claude Code started in a subfolder runs no hook"
        return Diagnosis(_NAME, level, detail, "git init")
    if copyable and name in files and _is_exposed(Path(project.shared_root)):
        detail = f"{name} is personal, and git does not ignore it"
        return Diagnosis(_NAME, Level.WARNING, detail, f"add {LOCAL_SETTINGS} to .gitignore")
    return Diagnosis(_NAME, Level.OK, "the hooks also run when Claude Code starts in a subfolder")


def _is_exposed(root: Path) -> bool:
    return not (ignored_by_git(root, [LOCAL_SETTINGS]) or is_tracked(root, LOCAL_SETTINGS))
