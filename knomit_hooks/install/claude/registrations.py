"""Our hooks in a settings file: listing them, merging them in and taking them out."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Any

from knomit_hooks.install.claude.hook_commands import HookCommand, Runner, recognise
from knomit_hooks.install.draft import Draft
from knomit_hooks.install.layout import SETTINGS, spoilt_companion
from knomit_hooks.install.splice import JsonDraft, Place, editing_json

# A registration's `matcher` is nothing, `*`, a list of names or a regular expression.
_LIST = re.compile(r"[\w|, -]+", re.ASCII)
_SEPARATOR = re.compile(r"(\s*[|,]\s*)")


def matches(matcher: str, name: str) -> bool:
    """Say whether Claude Code would run a hook with this matcher for the tool or source `name`."""
    if matcher in ("", "*"):
        return True
    if _LIST.fullmatch(matcher):
        return name in _names(matcher)
    try:
        return re.search(matcher, name) is not None
    except re.error:
        return False


def widened(matcher: str, tools: Sequence[str]) -> str:
    """Return `matcher` with those of `tools` added that it misses, in its own style."""
    missing = [tool for tool in tools if not matches(matcher, tool)]
    separator = _SEPARATOR.search(matcher) if _LIST.fullmatch(matcher) else None
    joint = separator[0] if separator else "|"
    if missing and joint == "|" and set(_names(matcher)) < set(tools):
        return joint.join(tools)
    return joint.join([matcher, *missing])


@dataclass(frozen=True)
class Registration:
    """One handler that runs a knomit hook. `command` includes any `args` of the handler's."""

    event: str
    matcher: str
    handler: dict[str, Any]
    command: str
    runs: HookCommand
    place: Place


def find_registrations(settings: Any) -> list[Registration]:
    """List the knomit hooks in parsed settings, of any shape, under any event."""
    hooks = settings.get("hooks") if isinstance(settings, dict) else None
    return [
        Registration(event, str(group.get("matcher") or ""), handler, command, runs, place)
        for event, groups in (hooks.items() if isinstance(hooks, dict) else ())
        for group_index, group in _objects_in(groups)
        for index, handler in _objects_in(group.get("hooks"))
        if (runs := recognise(command := _command_of(handler)))
        for place in [("hooks", event, group_index, "hooks", index)]
    ]


def merge_registrations(draft: Draft, companion: Any) -> None:
    """Make each hook of the parsed `companion` run exactly once."""
    if not (registrations := find_registrations(companion)):
        raise spoilt_companion(SETTINGS, "no knomit hook")
    with editing_json(draft) as document:
        document.require(("hooks",), dict)
        for wanted in registrations:
            _run_once(document, wanted, draft)


def remove_registrations(draft: Draft) -> None:
    """Remove each command that runs one of our hooks and does nothing else."""
    with editing_json(draft) as document:
        # Where a key appears twice, removing the last one brings the other into force.
        while ours := list(filter(is_ours, find_registrations(document.get()))):
            for found in reversed(ours):
                if not is_usual(found):
                    draft.displaced.append(f"{{{document.inside(found.place)}}}")
                unregister(document, found)
        for found in find_registrations(document.get()):
            if found.runs.runner in (Runner.OURS, Runner.BRIDGE):
                draft.say(f"a command that we did not add also runs {found.runs.hook}, and stays")


def _names(matcher: str) -> list[str]:
    return _SEPARATOR.split(matcher.strip())[::2]


def _run_once(document: JsonDraft, wanted: Registration, draft: Draft) -> None:
    """Make the hook run once for each tool of `wanted`, in the user's spelling if they have one."""
    hook = wanted.runs.hook
    known = [found for found in find_registrations(document.get()) if found.runs.hook == hook]
    same = [found for found in known if found.event == wanted.event]
    if any(found.runs.runner is Runner.SHELL_SCRIPT for found in same):
        draft.say(f"a shell script also runs {hook}; remove it, or each lesson is proposed twice")
        same = [found for found in same if found.runs.runner is not Runner.SHELL_SCRIPT]
    usual, custom = list(filter(is_usual, same)), list(filterfalse(is_usual, same))
    respelt = [found for found in known if is_ours(found) and not is_usual(found)]
    if any(found.runs.runner is Runner.KB for found in same or known):
        if same:
            draft.say(f"`kb` already runs {hook}, so ours is not added")
    elif not same:
        spelling = respelt[0].handler if respelt else {}
        register(document, wanted.event, wanted.matcher, wanted.handler | spelling)
    elif not custom:
        matcher = widened(usual[0].matcher, _tools(wanted))
        usual = _refresh_first(document, usual, replace(wanted, matcher=matcher))
    elif missed := "|".join(_missed_tools(wanted, custom)):
        usual = _cover(document, replace(wanted, matcher=missed), custom[0], usual)
    for found in reversed(usual):
        unregister(document, found)


def _cover(
    document: JsonDraft, missed: Registration, custom: Registration, usual: list[Registration]
) -> list[Registration]:
    """Register the tools that a user's own command misses. Return what is left over of `usual`.

    A command that does other things too must not start running for more tools, so ours runs then.
    """
    if is_ours(custom) and _has_its_own_group(document, custom):
        _set_matcher(document, custom, widened(custom.matcher, _tools(missed)))
    elif is_ours(custom):
        register(document, missed.event, missed.matcher, custom.handler)
    elif usual:
        return _refresh_first(document, usual, missed)
    else:
        register(document, missed.event, missed.matcher, missed.handler)
    return usual


def _refresh_first(
    document: JsonDraft, usual: list[Registration], wanted: Registration
) -> list[Registration]:
    """Give the first of `usual` the wanted command and matcher. Return those that are left over.

    Any other field that the user has set, such as the timeout, is kept.
    """
    found = usual[0]
    if found.matcher != wanted.matcher:
        if not (found.matcher and _has_its_own_group(document, found)):
            handler = wanted.handler | found.handler | {"command": wanted.command}
            register(document, wanted.event, wanted.matcher, handler)
            return usual
        _set_matcher(document, found, wanted.matcher)
    if found.command != wanted.command:
        document.set((*found.place, "command"), wanted.command)
    for key, value in wanted.handler.items():
        if key not in found.handler:
            document.append(found.place, value, key)
    return usual[1:]


def is_ours(found: Registration) -> bool:
    """Say whether a registration runs `knomit-hooks`, and does nothing else."""
    return found.runs.runner is Runner.OURS and found.runs.is_alone


def is_usual(found: Registration) -> bool:
    """Say whether a registration is spelt as a set-up spells it."""
    return found.runs.is_usual and "args" not in found.handler


def _tools(wanted: Registration) -> list[str]:
    return wanted.matcher.split("|") if wanted.matcher else []


def _missed_tools(wanted: Registration, found: list[Registration]) -> list[str]:
    return [tool for tool in _tools(wanted) if not any(matches(one.matcher, tool) for one in found)]


def _has_its_own_group(document: JsonDraft, found: Registration) -> bool:
    return len(document.get(found.place[:-1])) == 1


def register(document: JsonDraft, event: str, matcher: str, handler: dict[str, Any]) -> None:
    """Add a handler, in a group of its own."""
    document.add(("hooks", event), ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]})


def _set_matcher(document: JsonDraft, found: Registration, matcher: str) -> None:
    document.set((*found.place[:-2], "matcher"), matcher)


def unregister(document: JsonDraft, found: Registration) -> None:
    """Remove a handler, and each container that this empties."""
    document.prune(found.place[:-2] if _has_its_own_group(document, found) else found.place)


def _objects_in(array: object) -> Iterator[tuple[int, dict[str, Any]]]:
    for index, item in enumerate(array if isinstance(array, list) else ()):
        if isinstance(item, dict):
            yield index, item


def _command_of(handler: dict[str, Any]) -> str:
    match handler:
        case {"command": str(program), "args": list(arguments)}:
            return shlex.join([program, *map(str, arguments)])
        case {"command": str(command)}:
            return command
    return ""
