"""Our entry in .mcp.json. A project has one scope, so a new one takes the place of the old."""

import json
from dataclasses import dataclass
from typing import Any

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.settings import Settings
from knomit_hooks.knomit.address import without_credentials
from knomit_hooks.knomit.arguments import parse_arguments
from knomit_hooks.knomit.entries import BRIDGE, KB, Entry, expand, find_entries
from knomit_hooks.knomit.scope import Scope
from knomit_hooks.scaffold.answers import Answers
from knomit_hooks.scaffold.draft import Draft
from knomit_hooks.scaffold.json_draft import JsonDraft, editing_json
from knomit_hooks.scaffold.layout import MCP, spoilt_companion
from knomit_hooks.scaffold.splice import Place

_SERVERS = "mcpServers"
_KEY_PREFIXES = ("knomit-repo-", "knomit-lens-")


@dataclass(frozen=True)
class Wanted:
    """The entry to merge. Where `url` or `command` is None, an existing entry keeps its own."""

    key: str
    definition: dict[str, Any]
    scope: Scope
    url: str | None
    command: str | None


def wanted_entry(companion: Any, url: str | None, command: str | None) -> Wanted:
    """Read a parsed companion. A default in it overrides nothing, unless it is passed here."""
    match find_entries(companion, MCP.companion, Settings({})):
        case [Entry(scope=Scope() as scope) as entry]:
            definition = companion[_SERVERS][entry.key]
            if url is None:
                # The entry's own `url` would have a variable in it expanded.
                url = next(reversed(parse_arguments(definition.get("args", [])).words), None)
            if command is None and definition.get("command") != BRIDGE:
                command = definition.get("command")
            return Wanted(entry.key, definition, scope, url, command)
    raise spoilt_companion(MCP, "no single entry for a repo or a lens")


def knomit_entries(draft: Draft, settings: Settings) -> list[Entry]:
    """List the entries that are ours to edit, which one that is only named like ours is not."""
    document = JsonDraft(draft)
    document.require((_SERVERS,), dict)
    entries = find_entries(document.get(), draft.name, settings)
    return [
        entry
        for entry in entries
        if entry.scope or entry.program in (BRIDGE, KB) or entry.key.startswith(_KEY_PREFIXES)
    ]


def merge_entry(draft: Draft, wanted: Wanted, settings: Settings) -> None:
    entries = knomit_entries(draft, settings)
    kept = [entry for entry in entries if entry.scope == wanted.scope] or entries[:1]
    with editing_json(draft) as document:
        if not entries:
            document.require((_SERVERS, wanted.key), dict)
            document.add((_SERVERS,), wanted.definition, wanted.key)
        for entry in entries:
            if entry.scope and entry not in kept:
                _take_out(document, entry, draft, is_ours=False)
                draft.say(f'the entry "{entry.key}", for {entry.scope}, is removed')
        for entry in kept:
            _adapt(document, entry, wanted, draft, settings)


def remove_entry(draft: Draft, settings: Settings, answers: Answers | None) -> None:
    """Remove the entry that we added, which is the one under a key of our making."""
    entries = knomit_entries(draft, settings)
    with editing_json(draft) as document:
        for entry in entries:
            if draft.before.had_knomit_entry or not entry.key.startswith(_KEY_PREFIXES):
                draft.say(f'the entry "{entry.key}" was not added by knomit-claude, and stays')
            else:
                is_ours = document.get((_SERVERS, entry.key)) == _as_answered(answers)
                _take_out(document, entry, draft, is_ours)


def _as_answered(answers: Answers | None) -> dict[str, Any] | None:
    if answers is None or answers.scope is None:
        return None
    arguments = [f"--{answers.scope.kind}", answers.scope.name, answers.server]
    return {"command": answers.bridge, "args": list(filter(None, arguments))}


def _take_out(document: JsonDraft, entry: Entry, draft: Draft, is_ours: bool) -> None:
    place = (_SERVERS, entry.key)
    document.require_single(place)
    if not is_ours:
        draft.displaced.append(f"{json.dumps(entry.key)}: {{{document.inside(place)}}}")
    document.prune(place)


def _adapt(
    document: JsonDraft, entry: Entry, wanted: Wanted, draft: Draft, settings: Settings
) -> None:
    place = (_SERVERS, entry.key)
    definition = document.get(place)
    arguments: list[str] = definition.get("args", [])
    moves = wanted.url is not None and (expand(wanted.url, settings) or None) != entry.url
    if not entry.program and (entry.scope != wanted.scope or moves):
        raise KnomitError(
            "unmergeable",
            f'{draft.name}: the entry "{entry.key}" names its scope and its server in its url; '
            "edit that, or delete the entry",
        )
    if moves:
        arguments = [word for word in arguments if expand(word, settings) != entry.url]
        arguments += [wanted.url] if wanted.url else []
        if entry.url:
            draft.say(f"the server {without_credentials(entry.url)} is replaced")
    if wanted.command and entry.program and wanted.command != definition["command"]:
        document.set((*place, "command"), wanted.command)
        draft.say(f"the command `{definition['command']}` is replaced by `{wanted.command}`")
    if entry.scope != wanted.scope:
        arguments = _with_scope(arguments, wanted.scope)
        draft.say(f"{entry.scope or 'the unbound entry'} is replaced by {wanted.scope}")
    _set_arguments(document, place, arguments)
    is_misnamed = entry.scope != wanted.scope and entry.key.startswith(_KEY_PREFIXES)
    if is_misnamed and wanted.key not in document.get((_SERVERS,)):
        document.require_single(place)
        document.rename(place, wanted.key)


def _with_scope(arguments: list[str], scope: Scope) -> list[str]:
    spans = parse_arguments(arguments).spans
    taken = {index for kind in ("repo", "lens") for span in spans.get(kind, []) for index in span}
    others = [word for index, word in enumerate(arguments) if index not in taken]
    # knomit's own bridge reads no flag that comes after the URL.
    first_url = next((index for index, word in enumerate(others) if "://" in word), len(others))
    position = min(taken, default=first_url)
    return [*others[:position], f"--{scope.kind}", scope.name, *others[position:]]


def _set_arguments(document: JsonDraft, entry: Place, arguments: list[str]) -> None:
    """Edit word by word, which keeps the array's layout."""
    place = (*entry, "args")
    old = document.get(entry).get("args", [])
    for index, (word, old_word) in enumerate(zip(arguments, old, strict=False)):
        if word != old_word:
            document.set((*place, index), word)
    for index in reversed(range(len(arguments), len(old))):
        document.remove((*place, index))
    if arguments and not document.require(place, list):
        document.append(entry, arguments, "args")
        return
    for word in arguments[len(old) :]:
        document.append(place, word)
