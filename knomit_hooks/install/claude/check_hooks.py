"""Whether each hook in the table is registered once, and whether its command runs."""

from collections.abc import Iterator
from pathlib import Path

from knomit_hooks.agents.claude.triggers import TRIGGERS, WORKTREE_TOOLS
from knomit_hooks.agents.hook_table import Trigger
from knomit_hooks.base import reasons, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.api import SET_UP, UPDATE, Diagnosis, Level
from knomit_hooks.install.claude import shells
from knomit_hooks.install.claude.check_settings import Files
from knomit_hooks.install.claude.check_subfolders import copy_name, copy_remedy
from knomit_hooks.install.claude.hook_commands import Runner
from knomit_hooks.install.claude.local_copy import is_copy
from knomit_hooks.install.claude.registrations import Registration, find_registrations, matches
from knomit_hooks.install.layout import ANSWERS_FILES, SETTINGS
from knomit_hooks.install.probes import Prober, path_remedy
from knomit_hooks.project.root import Project

_INSTALL = "install knomit-claude, and put the folder that holds `knomit-hooks` on PATH"
_SHELL_COULD_NOT_RUN = (None, 126, 127)

# Registrations, each with the name of its settings file.
Found = list[tuple[str, Registration]]


def check_hooks(project: Project, files: Files, prober: Prober) -> Iterator[Diagnosis]:
    """Yield what is wrong with each hook, or else that it is fine."""
    everything = [(name, one) for name in files for one in find_registrations(files[name])]
    copies = _copies(project, files)
    everything = [pair for pair in everything if pair not in copies]
    for hook in TRIGGERS:
        found = [(name, one) for name, one in everything if one.runs.hook == hook]
        checks = _check_hook(hook, found, prober)
        commands = {one.command for _, one in found}
        if found and {one.command for _, one in copies if one.runs.hook == hook} - commands:
            detail = (
                f"its copy in {copy_name(project)} differs from {SETTINGS.name}, so it runs twice"
            )
            checks = [check for check in checks if check.status is not Level.OK]
            checks.append(Diagnosis(hook, Level.BROKEN, detail, copy_remedy(project)))
        yield from checks


def _copies(project: Project, files: Files) -> Found:
    """List the local copies of settings.json's hooks. They do not count as registrations.

    So none hides that teammates lack a hook. With no set-up, local hooks are a person's own.
    """
    name, originals = copy_name(project), find_registrations(files.get(SETTINGS.name))
    if not (originals or any(Path(project.root, file).exists() for file in ANSWERS_FILES)):
        return []
    return [(name, one) for one in find_registrations(files.get(name)) if is_copy(one, originals)]


def _check_hook(hook: str, found: Found, prober: Prober) -> list[Diagnosis]:
    events = [trigger.event for trigger in TRIGGERS[hook]]
    scripts = [pair for pair in found if pair[1].runs.runner is Runner.SHELL_SCRIPT]
    proper = [pair for pair in found if pair not in scripts and pair[1].event in events]
    faults = [
        fault for trigger in TRIGGERS[hook] for fault in _check_trigger(hook, trigger, proper)
    ]
    if not any(fault.status is Level.BROKEN for fault in faults):
        faults += _check_coverage(hook, proper)
    for name, one in scripts:
        detail = f"a second hook, `{one.command}`, also writes proposals"
        faults.append(Diagnosis(hook, Level.WARNING, detail, f"remove it from {name}"))
    for name, one in {repr(one.handler): (name, one) for name, one in proper}.values():
        faults += _check_handler(name, one, prober)
    where = ", ".join(dict.fromkeys(name for name, _ in proper))
    fine = Diagnosis(hook, Level.OK, f"registered once, in {where}, and runs")
    return list(dict.fromkeys(faults)) or [fine]


def _firing(registered: Found, event: str, case: str) -> Found:
    """Select the registrations that fire on `event` for one tool or source; with "", for any."""
    on_event = [pair for pair in registered if pair[1].event == event]
    return [pair for pair in on_event if not case or matches(pair[1].matcher, case)]


def _check_trigger(hook: str, trigger: Trigger, registered: Found) -> Iterator[Diagnosis]:
    """Check that the hook fires on one event where it must, and never twice."""
    event = trigger.event
    if not (found := _firing(registered, event, "")):
        if not trigger.is_optional:
            yield Diagnosis(hook, Level.BROKEN, f"not registered on {event}", SET_UP)
        return
    if missed := [case for case in trigger.must_match if not _firing(found, event, case)]:
        fix = f'set its matcher in {found[0][0]} to "{trigger.matcher}"'
        yield Diagnosis(hook, Level.BROKEN, f"its matcher misses {', '.join(missed)}", fix)
    cases = (*trigger.must_match, *trigger.tools) or ("",)
    duplicates = max((_firing(found, event, case) for case in cases), key=len)
    if len(duplicates) > 1:
        # Claude Code runs identical commands only once.
        differ = len({one.command for _, one in duplicates}) > 1
        places = ", ".join(name for name, _ in duplicates)
        detail = f"registered {len(duplicates)} times on {event}: {places}"
        level = Level.BROKEN if differ else Level.WARNING
        yield Diagnosis(hook, level, detail, "keep one registration and delete the others")


def _check_coverage(hook: str, registered: Found) -> Iterator[Diagnosis]:
    """Warn of a registration that works, but leaves out a part that a later release added."""
    optional = [trigger for trigger in TRIGGERS[hook] if trigger.is_optional]
    if not optional or any(one.runs.runner is Runner.KB for _, one in registered):
        return
    added = {tool for trigger in optional for tool in trigger.tools}.union(WORKTREE_TOOLS)
    gaps = []
    for trigger in TRIGGERS[hook]:
        wanted = [tool for tool in trigger.tools if tool in added] or [""] * trigger.is_optional
        if missed := [tool for tool in wanted if not _firing(registered, trigger.event, tool)]:
            gaps.append(f"{trigger.event} for {' or '.join(missed)}".removesuffix(" for "))
    if gaps:
        fix = UPDATE
        if not all(one.runs.is_usual for _, one in registered):
            wanted = [f'{trigger.event} with "{trigger.matcher}"' for trigger in TRIGGERS[hook]]
            fix = f"in {registered[0][0]}, register your command on {', and '.join(wanted)}"
        detail = f"it does not run on {', nor on '.join(gaps)}"
        yield Diagnosis(hook, Level.WARNING, detail, fix)


def _check_handler(file: str, one: Registration, prober: Prober) -> Iterator[Diagnosis]:
    """Check that Claude Code accepts a handler and, where that is safe, that its command runs."""
    hook = one.runs.hook
    try:
        schema.validate(
            one.handler, schema.load("settings", "handler"), file, reasons.INVALID_SETTINGS
        )
    except KnomitError as error:
        fix = "fix it, or Claude Code skips it"
        yield Diagnosis(hook, Level.BROKEN, f"its handler in {error}", fix)
        return
    if not shells.runs_only_the_hook(one):
        yield not_tried(file, one)
    elif shells.uses_powershell(one, prober.variables) and shells.is_for_sh_only(one):
        detail = f"its command in {file} is written for sh, and Claude Code runs it in PowerShell"
        fix = UPDATE if one.runs.is_usual else f"make it `knomit-hooks hook {hook}; exit 0`"
        yield Diagnosis(hook, Level.BROKEN, detail, fix)
    else:
        yield from try_command(file, one, prober)


def not_tried(file: str, one: Registration) -> Diagnosis:
    """Say why a command was not run."""
    detail = f"not tried, since its command in {file} may do other things too"
    return Diagnosis(one.runs.hook, Level.NOTE, detail)


def try_command(file: str, one: Registration, prober: Prober) -> Iterator[Diagnosis]:
    """Run a registration's command, and say what is wrong if that does not reach our runner."""
    hook, runner = one.runs.hook, one.runs.runner
    result, is_ours = prober.hook(shells.words_of(one, prober.variables))
    if is_ours:
        return
    if runner is Runner.OURS or result.code in _SHELL_COULD_NOT_RUN:
        cause = result.complaint or "`knomit-hooks` is not on PATH, or cannot start"
        fix = path_remedy(runner, prober.variables) or (
            "put knomit's `kb` on PATH" if runner is Runner.KB else _INSTALL
        )
        yield Diagnosis(hook, Level.BROKEN, f"its command in {file} does not run: {cause}", fix)
    else:
        yield Diagnosis(hook, Level.NOTE, f"run by knomit's own `{runner}`, not by us")
