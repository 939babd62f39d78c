"""Our hooks in a settings file: listing them, merging them in and taking them out."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from knomit_hooks.scaffold.draft import Draft
from knomit_hooks.scaffold.hook_commands import HookCommand, Runner, recognise
from knomit_hooks.scaffold.json_draft import JsonDraft, editing_json
from knomit_hooks.scaffold.layout import SETTINGS, spoilt_companion
from knomit_hooks.scaffold.splice import Place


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
            _register(document, wanted, draft)


def remove_registrations(draft: Draft) -> None:
    with editing_json(draft) as document:
        # Where a key appears twice, removing the last one brings the other into force.
        while ours := list(filter(_is_ours, find_registrations(document.get()))):
            for found in reversed(ours):
                if not _is_usual(found):
                    draft.displaced.append(f"{{{document.inside(found.place)}}}")
                _unregister(document, found)
        for found in find_registrations(document.get()):
            if found.runs.runner in (Runner.OURS, Runner.BRIDGE):
                draft.say(f"a command that we did not add also runs {found.runs.hook}, and stays")


def _register(document: JsonDraft, wanted: Registration, draft: Draft) -> None:
    hook = wanted.runs.hook
    same = [
        found
        for found in find_registrations(document.get())
        if (found.event, found.runs.hook) == (wanted.event, hook)
    ]
    if any(found.runs.runner is Runner.SHELL_SCRIPT for found in same):
        draft.say(f"a shell script also runs {hook}; remove it, or each lesson is proposed twice")
        same = [found for found in same if found.runs.runner is not Runner.SHELL_SCRIPT]
    # A spelling that the user chose wins over the usual one.
    kept = min(same, key=_is_usual, default=None)
    if kept is None:
        _add(document, wanted, wanted.handler)
    elif kept.runs.runner is Runner.KB:
        draft.say(f"`kb` already runs {hook}, so ours is not added")
    elif _is_usual(kept) and _misses_tools(kept, wanted):
        _add(document, wanted, wanted.handler | kept.handler | {"command": wanted.command})
        kept = None
    elif _is_usual(kept):
        _refresh(document, kept, wanted)
    for found in reversed(same):
        if found is not kept and _is_usual(found):
            _unregister(document, found)


def _is_ours(found: Registration) -> bool:
    return found.runs.runner is Runner.OURS and found.runs.is_alone


def _is_usual(found: Registration) -> bool:
    return found.runs.is_usual and "args" not in found.handler


def _misses_tools(found: Registration, wanted: Registration) -> bool:
    return set(found.matcher.split("|")) < set(wanted.matcher.split("|"))


def _add(document: JsonDraft, wanted: Registration, handler: dict[str, Any]) -> None:
    matcher = {"matcher": wanted.matcher} if wanted.matcher else {}
    document.add(("hooks", wanted.event), matcher | {"hooks": [handler]})


def _refresh(document: JsonDraft, found: Registration, wanted: Registration) -> None:
    """Take the new command, and keep any field that the user has set, such as the timeout."""
    if found.command != wanted.command:
        document.set((*found.place, "command"), wanted.command)
    for key, value in wanted.handler.items():
        if key not in found.handler:
            document.append(found.place, value, key)


def _unregister(document: JsonDraft, found: Registration) -> None:
    is_last_of_its_group = len(document.get(found.place[:-1])) == 1
    document.prune(found.place[:-2] if is_last_of_its_group else found.place)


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
