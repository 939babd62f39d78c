"""Whether each hook is registered once, and whether its command runs."""

import re
from collections.abc import Iterator

from knomit_hooks.base import schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.hook_names import HOOKS, TOOLS
from knomit_hooks.scaffold.doctor.check import SET_UP, Check, Level
from knomit_hooks.scaffold.doctor.client_settings import Files
from knomit_hooks.scaffold.doctor.probes import Prober
from knomit_hooks.scaffold.hook_commands import Runner
from knomit_hooks.scaffold.registrations import Registration, find_registrations

_INSTALL = "install knomit-claude, and put the folder that holds `knomit-hooks` on PATH"
_SHELL_COULD_NOT_RUN = (None, 126, 127)
# What a matcher cannot do without. Other tools and sources may be left out on purpose.
_MUST_MATCH = {
    "session-start": ("startup",),
    "post-edit": ("Edit", "Write"),
    "post-ask": ("AskUserQuestion",),
    "pre-compact": ("auto",),
}

Found = list[tuple[str, Registration]]


def check_hooks(files: Files, prober: Prober) -> Iterator[Check]:
    everything = [(name, one) for name in files for one in find_registrations(files[name])]
    for hook, events in HOOKS.items():
        found = [(name, one) for name, one in everything if one.runs.hook == hook]
        scripts = [pair for pair in found if pair[1].runs.runner is Runner.SHELL_SCRIPT]
        proper = [pair for pair in found if pair not in scripts and pair[1].event in events]
        faults = [fault for event in events for fault in _check_count(hook, event, proper)]
        for name, one in scripts:
            detail = f"a second hook, `{one.command}`, also writes proposals"
            faults.append(Check(hook, Level.WARNING, detail, f"remove it from {name}"))
        for name, one in {one.command: (name, one) for name, one in proper}.values():
            faults += _check_registration(hook, name, one, prober)
        where = ", ".join(dict.fromkeys(name for name, _ in proper))
        yield from faults or [Check(hook, Level.OK, f"registered once, in {where}, and runs")]


def _check_count(hook: str, event: str, registered: Found) -> Iterator[Check]:
    found = [(name, one) for name, one in registered if one.event == event]
    if not found:
        yield Check(hook, Level.BROKEN, f"not registered on {event}", SET_UP)
        return
    by_case = {
        case: [pair for pair in found if _matches(pair[1], case)]
        for case in _MUST_MATCH.get(hook, ("",))
    }
    if missed := [case for case, matching in by_case.items() if not matching]:
        fix = f'set its matcher in {found[0][0]} to "{"|".join(TOOLS.get(hook, ()))}"'
        yield Check(hook, Level.BROKEN, f"its matcher misses {', '.join(missed)}", fix)
    twins = max(by_case.values(), key=len)
    if len(twins) > 1:
        # Claude Code runs identical commands only once.
        differ = len({one.command for _, one in twins}) > 1
        places = ", ".join(name for name, _ in twins)
        detail = f"registered {len(twins)} times on {event}: {places}"
        level = Level.BROKEN if differ else Level.WARNING
        yield Check(hook, level, detail, "keep one registration and delete the others")


def _matches(registration: Registration, case: str) -> bool:
    if not case or registration.matcher in ("", "*"):
        return True
    try:
        return re.fullmatch(registration.matcher, case) is not None
    except re.error:
        return False


def _check_registration(hook: str, file: str, one: Registration, prober: Prober) -> Iterator[Check]:
    try:
        schema.validate(one.handler, schema.load("settings", "handler"), file, "invalid_settings")
    except KnomitError as error:
        yield Check(
            hook, Level.BROKEN, f"its handler in {error}", "mend it, or Claude Code skips it"
        )
        return
    if not one.runs.is_alone:
        yield Check(
            hook, Level.NOTE, f"not tried, since its command in {file} does other things too"
        )
        return
    outcome, is_ours = prober.hook(one.command)
    if is_ours:
        return
    if one.runs.runner is Runner.OURS or outcome.code in _SHELL_COULD_NOT_RUN:
        cause = outcome.complaint or "`knomit-hooks` is not on PATH, or cannot start"
        fix = "put knomit's `kb` on PATH" if one.runs.runner is Runner.KB else _INSTALL
        yield Check(hook, Level.BROKEN, f"its command in {file} does not run: {cause}", fix)
    else:
        yield Check(hook, Level.NOTE, f"run by knomit's own `{one.runs.runner}`, not by us")
