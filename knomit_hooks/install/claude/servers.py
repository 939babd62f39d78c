"""Our entry in .mcp.json. A project has one scope, so a new one takes the place of the old."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.answers import Answers
from knomit_hooks.install.api import Flags
from knomit_hooks.install.draft import Draft, open_draft
from knomit_hooks.install.layout import MCP, spoilt_companion
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.splice import JsonDraft, Place, editing_json
from knomit_hooks.project.address import LOCAL, without_credentials
from knomit_hooks.project.entries import (
    BRIDGE,
    KB,
    SERVERS,
    VALUE_FLAGS,
    McpEntry,
    Scope,
    expand,
    find_entries,
    find_near_miss,
    is_knomit_key,
    misplaced_servers,
    parse_arguments,
    program_name,
)
from knomit_hooks.project.settings import Settings

_INIT = "knomit-hooks init --merge"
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
        case [McpEntry(scope=Scope() as scope) as entry]:
            definition = companion[SERVERS][entry.key]
            if url is None:
                # The entry's own `url` would have a variable in it expanded.
                url = next(reversed(parse_arguments(definition.get("args", [])).words), None)
            if command is None and definition.get("command") != BRIDGE:
                command = definition.get("command")
            return Wanted(entry.key, definition, scope, url, command)
    raise spoilt_companion(MCP, "no single entry for a repo or a lens")


def knomit_entries(draft: Draft, settings: Settings) -> list[McpEntry]:
    """List the entries that are ours to edit, which one that is only named like ours is not."""
    document = JsonDraft(draft)
    document.require((SERVERS,), dict)
    entries = find_entries(document.get(), draft.name, settings)
    return [
        entry
        for entry in entries
        if entry.scope or entry.program in (BRIDGE, KB) or entry.key.startswith(_KEY_PREFIXES)
    ]


def is_local(entry: McpEntry) -> bool:
    """Say whether an entry chooses the local store, in its own words and not by a variable."""
    return _as_written(entry).url == LOCAL


def merge_entry(
    draft: Draft, wanted: Wanted, settings: Settings, answers: Answers | None = None
) -> None:
    """Add or edit the wanted entry, and remove any other. `answers` tell which one is ours."""
    entries = knomit_entries(draft, settings)
    kept = [entry for entry in entries if entry.scope == wanted.scope] or entries[:1]
    with editing_json(draft) as document:
        if not entries:
            _check_misplaced_servers(document.get(), draft)
            document.require((SERVERS, wanted.key), dict)
            document.add((SERVERS,), wanted.definition, wanted.key)
        for entry in entries:
            if entry.scope and entry not in kept:
                _take_out(document, entry, draft, is_ours=False)
                draft.say(f'the entry "{entry.key}", for {entry.scope}, is removed')
        for entry in kept:
            old_text = _text_of(document, entry)
            is_ours = (
                entry.definition == _as_answered(answers) and not draft.before.had_knomit_entry
            )
            if _adapt(document, entry, wanted, draft, settings) and not is_ours:
                draft.displaced.append(old_text)


def remove_entry(draft: Draft, settings: Settings, answers: Answers | None) -> None:
    """Remove the entry that we added, which is the one under a key of our making."""
    entries = knomit_entries(draft, settings)
    with editing_json(draft) as document:
        for entry in entries:
            if draft.before.had_knomit_entry or not entry.key.startswith(_KEY_PREFIXES):
                draft.say(f'the entry "{entry.key}" was not added by knomit-claude, and stays')
            else:
                is_ours = document.get((SERVERS, entry.key)) == _as_answered(answers)
                _take_out(document, entry, draft, is_ours)


def planned_entry(plan: Plan, name: str) -> McpEntry | None:
    """Return the knomit entry that .mcp.json or its companion will hold, if it can be read."""
    with suppress(KnomitError):
        draft = open_draft(name, plan.read(name) or b"")
        return next(iter(knomit_entries(draft, plan.settings)), None)
    return None


def existing_entries(plan: Plan, flags: Flags) -> list[McpEntry]:
    """List the project's knomit entries. A broken file must not hide the scope to adopt."""
    try:
        draft = plan.draft(MCP)
        return knomit_entries(draft, plan.settings) if draft else []
    except KnomitError as error:
        if flags.scope is None and b"knomit" in (plan.read(MCP.name) or b""):
            raise KnomitError(
                error.reason, f"{error}.\nIt may name this project's repo, so fix it first."
            ) from None
        return []


def refuse_near_miss(plan: Plan) -> None:
    """Do not go by the folder's name while some server may be knomit's, and name another repo."""
    try:
        draft = plan.draft(MCP)
        config = JsonDraft(draft).get() if draft else {}
    except KnomitError:
        return
    servers = config.get(SERVERS, {})
    if not isinstance(servers, dict):
        return
    # An entry that only has a key like ours gets a closing step instead.
    others = {key: server for key, server in servers.items() if not is_knomit_key(key)}
    if error := find_near_miss(config | {SERVERS: others}, MCP.name):
        raise error


def _check_misplaced_servers(config: dict[str, Any], draft: Draft) -> None:
    """Point out servers that are not under `mcpServers`, and refuse to hide any.

    Claude Code takes a plugin's servers from the top level, but only if there is no `mcpServers`.
    """
    if SERVERS in config or not (misplaced := misplaced_servers(config)):
        return
    found = "it lists " + ", ".join(f'"{text.one_line(key, 40)}"' for key in list(misplaced)[:10])
    if any(config.get(key) is server for key, server in misplaced.items()):
        raise KnomitError(
            "unmergeable",
            f'{draft.name}: {found} at the top level, with no "{SERVERS}". Claude Code loads such '
            "servers only for a plugin, and our entry would hide them there. To have them load "
            f'for a plugin and for this project, put `{{"{SERVERS}":` at the very start of the '
            "file and `}` at its very end",
        )
    draft.say(
        f'{found} outside "{SERVERS}", where Claude Code does not look. They stay as they are, '
        f'and "{SERVERS}" is added'
    )


def _as_answered(answers: Answers | None) -> dict[str, Any] | None:
    if answers is None or answers.scope is None:
        return None
    arguments = [f"--{answers.scope.kind}", answers.scope.name, answers.server]
    return {"command": answers.bridge, "args": list(filter(None, arguments))}


def _as_written(entry: McpEntry) -> McpEntry:
    """Return the entry with no variable's value in it, which is how a message may quote it."""
    return entry.expanded_with(Settings({}))


def _text_of(document: JsonDraft, entry: McpEntry) -> str:
    return f"{json.dumps(entry.key)}: {{{document.inside((SERVERS, entry.key))}}}"


def _take_out(document: JsonDraft, entry: McpEntry, draft: Draft, is_ours: bool) -> None:
    place = (SERVERS, entry.key)
    document.require_single(place)
    if not is_ours:
        draft.displaced.append(_text_of(document, entry))
    document.prune(place)


def _adapt(
    document: JsonDraft, entry: McpEntry, wanted: Wanted, draft: Draft, settings: Settings
) -> bool:
    """Edit an entry into the wanted one. Say whether that replaced anything that it held."""
    place, old = (SERVERS, entry.key), _as_written(entry)
    moves = wanted.url is not None and (expand(wanted.url, settings) or None) != entry.url
    rebinds = entry.scope != wanted.scope
    command = _new_command(entry, wanted)
    if not (moves or rebinds or command):
        return False
    _refuse_impossible_edit(entry, wanted, command)
    words = entry.definition.get("args", [])
    launcher, arguments = words[: entry.start], words[entry.start :]
    if moves:
        arguments = _with_address(arguments, wanted.url, entry, settings)
        if old.url:
            store = (
                "the local store"
                if is_local(entry)
                else f"the server {without_credentials(old.url)}"
            )
            draft.say(f"{store} is replaced")
    if command:
        document.set((*place, "command"), command)
        draft.say(f"the command `{entry.definition['command']}` is replaced by `{command}`")
    if rebinds:
        arguments = _with_scope(arguments, wanted.scope)
        draft.say(f"{old.scope or 'the unbound entry'} is replaced by {wanted.scope}")
    _set_arguments(document, place, launcher + arguments)
    if (
        rebinds
        and entry.key.startswith(_KEY_PREFIXES)
        and wanted.key not in document.get((SERVERS,))
    ):
        document.require_single(place)
        document.rename(place, wanted.key)
    return bool(command or (moves and entry.url) or (rebinds and entry.scope))


def _new_command(entry: McpEntry, wanted: Wanted) -> str | None:
    """Return the command to put in, if any. A launcher that runs the wanted bridge stays."""
    if not (wanted.command and entry.program) or wanted.command == entry.definition["command"]:
        return None
    return (
        None
        if entry.start != 0 and program_name(wanted.command) == entry.program
        else wanted.command
    )


def _refuse_impossible_edit(entry: McpEntry, wanted: Wanted, command: str | None) -> None:
    will_be_local = is_local(entry) if wanted.url is None else wanted.url == LOCAL
    program = program_name(command) if command else entry.program
    if not entry.program:
        problem = "names its scope and its server in its url; edit that, or delete the entry"
    elif entry.start is None or (command and entry.start):
        problem = "runs the bridge through a command line of yours; edit that, or delete the entry"
    elif will_be_local and wanted.scope.is_lens:
        problem = f"is local, which a lens cannot be; run `{_INIT} --server URL`"
    elif will_be_local and program == KB:
        problem = f"runs `kb`, which has no local store; run `{_INIT} --bridge {BRIDGE}`"
    else:
        return
    raise KnomitError("unmergeable", f'{MCP.name}: the entry "{entry.key}" {problem}')


def _with_address(
    arguments: list[str], url: str | None, entry: McpEntry, settings: Settings
) -> list[str]:
    # A flag's value is no address, even where the repo is called "local".
    values = _positions_of(arguments, VALUE_FLAGS)
    kept = [
        word
        for at, word in enumerate(arguments)
        if at in values or expand(word, settings) != entry.url
    ]
    return [*kept, url] if url else kept


def _with_scope(arguments: list[str], scope: Scope) -> list[str]:
    taken = _positions_of(arguments, ("repo", "lens"))
    others = [word for index, word in enumerate(arguments) if index not in taken]
    # knomit's own bridge reads no flag that comes after the address.
    addresses = (index for index, word in enumerate(others) if "://" in word or word == LOCAL)
    position = min(taken, default=next(addresses, len(others)))
    return [*others[:position], f"--{scope.kind}", scope.name, *others[position:]]


def _positions_of(arguments: list[str], flags: tuple[str, ...]) -> set[int]:
    spans = parse_arguments(arguments).spans
    return {index for flag in flags for span in spans.get(flag, []) for index in span}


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
