"""Claude Code's settings, as far as they decide whether we run."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from knomit_hooks.agents.claude import settings as claude_settings
from knomit_hooks.agents.claude.settings import check_accepted, managed_settings, settings_files
from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.base import jsondata, reasons, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.api import Diagnosis, Level
from knomit_hooks.install.claude.registrations import find_registrations
from knomit_hooks.install.layout import SETTINGS
from knomit_hooks.lessons.signals.registry import SIGNALS
from knomit_hooks.project import settings as names
from knomit_hooks.project.root import Project
from knomit_hooks.project.settings import Settings

# Each settings file that Claude Code accepts, strongest first, under the name to show for it.
Files = dict[str, dict[str, Any]]


def read_settings_files(project: Project) -> tuple[Files, list[Diagnosis]]:
    """Return the settings files that Claude Code accepts, and a check for each that it drops."""
    accepted: Files = managed_settings()
    checks = []
    for path in filter(os.path.lexists, settings_files(project)):
        name = path.removeprefix(os.path.join(project.root, ""))
        try:
            content = jsondata.read(path)
            schema.validate(content, schema.load("settings"), name, reasons.INVALID_SETTINGS)
            check_accepted(content, name)
        except KnomitError as error:
            fix = "fix it: Claude Code ignores such a file, and every hook in it"
            checks.append(Diagnosis("settings", Level.BROKEN, str(error), fix))
        else:
            accepted[name] = content
    if accepted:
        checks.append(Diagnosis("settings", Level.OK, f"valid: {', '.join(accepted)}"))
    return accepted, checks


def check_switches(files: Files, settings: Settings) -> Iterator[Diagnosis]:
    """Check the settings that switch hooks off, and the values of our own variables."""
    yield from _check_hooks_allowed(files)
    for threshold in filter(None, (signal.threshold for signal in SIGNALS.values())):
        try:
            settings.threshold(threshold)
        except KnomitError as error:
            yield Diagnosis("settings", Level.BROKEN, str(error))
    for hook in settings.disabled_hooks():
        if hook in (*HOOKS, "all"):
            yield Diagnosis("settings", Level.NOTE, f"{names.DISABLE_HOOKS} switches off {hook}")
        else:
            detail = f'{names.DISABLE_HOOKS} names "{hook}", which is no hook'
            yield Diagnosis(
                "settings", Level.WARNING, detail, f"choose from all, {', '.join(HOOKS)}"
            )


def _is_managed(name: str) -> bool:
    return Path(name).is_relative_to(claude_settings.MANAGED_FOLDER)


def _switched_on_by(files: Files, key: str) -> str | None:
    """Name the strongest file that sets `key`, if it sets it to true."""
    deciding = next((name for name in files if key in files[name]), None)
    return deciding if deciding and files[deciding][key] is True else None


def _check_hooks_allowed(files: Files) -> Iterator[Diagnosis]:
    managed = {name: content for name, content in files.items() if _is_managed(name)}
    if name := _switched_on_by(files, "disableAllHooks"):
        fix = f"remove disableAllHooks from {name}"
        yield Diagnosis("settings", Level.BROKEN, "all hooks are disabled", fix)
    elif name := _switched_on_by(managed, "allowManagedHooksOnly"):
        allowed = {one.runs.hook for file in managed.values() for one in find_registrations(file)}
        if barred := [hook for hook in HOOKS if hook not in allowed]:
            detail = f"allowManagedHooksOnly in {name} switches off {', '.join(barred)}"
            fix = f"ask your administrator to copy the hooks from {SETTINGS.name} into that file"
            yield Diagnosis("settings", Level.BROKEN, detail, fix)
