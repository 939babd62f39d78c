"""The one scope and store that a project is bound to. When that is unclear, nothing is guessed.

The failures to reach that store are worded here too, so that a hook needs no HTTP client for them.
"""

import os

from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import (
    LOCAL,
    LOCAL_FOLDER,
    VARIABLES,
    Address,
    chosen_by_entry,
    resolve_address,
    without_credentials,
)
from knomit_hooks.project.entries import (
    BRIDGE,
    KB,
    McpEntry,
    Scope,
    find_entries,
    find_near_miss,
    is_valid_name,
    read_config,
    read_entries,
)
from knomit_hooks.project.root import MCP_COMPANION, MCP_JSON, Project
from knomit_hooks.project.settings import Settings

_BIND = "run `knomit-hooks init --merge --repo NAME` (or --lens NAME)"
_SCOPE_FLAGS = ("--repo", "--lens")

USE_LOCAL = "To keep facts in the project instead, run `knomit-hooks init --merge --server local`"


class Binding:
    """A scope at an address. `entry` is None when there is none and the folder's name serves."""

    __slots__ = ("address", "entry", "scope")

    def __init__(self, scope: Scope, address: Address, entry: McpEntry | None = None) -> None:
        self.scope = scope
        self.address = address
        self.entry = entry


def find_binding(project: Project, settings: Settings, entries: list[McpEntry]) -> Binding:
    """Return what an agent's `entries` bind the project to. If that is unclear, raise why."""
    for one in entries:
        check_variables(one, settings)
    scope = _named_scope(entries) or _scope_from_folder(project, entries, settings)
    entry = entry_with_address([e for e in entries if e.scope == scope] or entries)
    return Binding(scope, resolve_local_folder(address_of(entry, settings), scope, project), entry)


def may_name_a_scope(project: Project, settings: Settings) -> bool:
    """Say whether the project's own files hold a knomit entry, or may have been meant to."""
    paths = (os.path.join(project.root, name) for name in (MCP_JSON, MCP_COMPANION))
    try:
        configs = {path: read_config(path) for path in paths}
        return any(
            find_entries(config, path, settings) or find_near_miss(config, path)
            for path, config in configs.items()
        )
    except KnomitError:
        return True


def address_of(entry: McpEntry | None, settings: Settings) -> Address:
    """Return the address that `entry` gives or, failing that, the one that the settings do."""
    if entry is None:
        return resolve_address(None, {}, settings)
    address = _own_address(entry) or resolve_address(None, {}, settings)
    address.variables = entry.variables(settings)
    return address


def check_variables(entry: McpEntry, settings: Settings) -> None:
    """Refuse an entry in which a variable decides what none may."""
    if "${" not in repr(entry.definition):
        return
    written = entry.as_written()
    if entry.is_disabled and entry.variables(settings) and _target(entry) != _target(written):
        # Anyone who can commit a .mcp.json could have a token sent to a server of theirs.
        raise KnomitError(
            reasons.DISABLED,
            f"{entry} is disabled in Claude Code, so the variables in it are not expanded",
        )
    if entry.url == LOCAL and written.url != LOCAL:
        raise KnomitError(
            reasons.INVALID_ADDRESS,
            f"a variable makes the address of {entry} `local`, which would split the team's facts "
            "between two places; run `knomit-hooks init --merge --server local`",
        )


def resolve_local_folder(address: Address, scope: Scope, project: Project) -> Address:
    """Find the folder holding this project's facts. A server's address comes back as it is."""
    if not address.is_local:
        return address
    folder, checkout = project.root, project.checkout
    if checkout:
        # A worktree may go by another checkout's .mcp.json, but has facts of its own.
        below = os.path.relpath(project.shared_root, checkout.main)
        folder = os.path.normpath(os.path.join(checkout.top, below))
    if scope.is_lens:
        problem = "a lens needs a knomit server; bind to a repo with --repo NAME"
    elif folder == os.path.realpath(os.path.expanduser("~")):
        problem = f"~/{LOCAL_FOLDER} is the knomit server's; work in a project's own folder"
    else:
        return Address(address.url, address.origin, folder)
    raise KnomitError(reasons.INVALID_ADDRESS, f"the address cannot be `local` here: {problem}")


def entry_with_address(twins: list[McpEntry]) -> McpEntry | None:
    """Of several entries for one scope, return the one that says where the server is, if any."""
    located = {address.url: (address, one) for one in twins if (address := _own_address(one))}
    if len(located) > 1:
        raise _ambiguous(twins[0], [str(address) for address, _ in located.values()])
    return next((entry for _, entry in located.values()), twins[0] if twins else None)


def timed_out(address: Address) -> KnomitError:
    """Return the failure for a server that did not answer in time."""
    return KnomitError(
        reasons.SERVER_TIMEOUT,
        f"the knomit server at {address} did not answer in time; check that it is healthy. "
        + USE_LOCAL,
    )


def unresolved_lens(scope: Scope, cause: KnomitError) -> KnomitError:
    """Return the failure for a lens whose write repo `cause` kept us from learning."""
    failure = KnomitError(reasons.LENS_UNRESOLVED, f"cannot resolve {scope}: {cause}")
    failure.__cause__ = cause
    return failure


def index_behind() -> KnomitError:
    """Return the reason for an answer from an index that does not hold every fact yet."""
    return KnomitError(reasons.INDEX_BEHIND, "the fact index is still being refreshed")


def missed_deadline(binding: Binding) -> KnomitError:
    """Return the failure for a store that had not answered by a hook's deadline."""
    if binding.address.is_local:
        return index_behind()
    failure = timed_out(binding.address)
    return unresolved_lens(binding.scope, failure) if binding.scope.is_lens else failure


def needs_a_person(failure: KnomitError, binding: Binding | None) -> bool:
    """Say whether someone has to act, where a server that is down may come back by itself."""
    if failure.reason == reasons.LENS_UNRESOLVED:
        cause = failure.__cause__
        return not isinstance(cause, KnomitError) or needs_a_person(cause, binding)
    if failure.reason == reasons.UNAUTHORIZED and binding and binding.entry:
        # With `kb` as the relay, all that can be done about a login has been done.
        return binding.entry.program != KB
    return reasons.lookup(failure.reason).kind == reasons.SET_UP


def _target(entry: McpEntry) -> tuple[object, ...]:
    """Return all that decides where the hooks' requests go."""
    return entry.scope, entry.url, *map(entry.env.get, VARIABLES)


def _own_address(entry: McpEntry) -> Address | None:
    """Return the entry's own address. An error quotes it as written: a value may be a secret."""
    try:
        return chosen_by_entry(entry.url, entry.env)
    except KnomitError:
        written = entry.as_written()
        if _target(written)[1:] == _target(entry)[1:]:
            raise
    value = written.url or next(filter(None, map(written.env.get, VARIABLES)), "")
    raise KnomitError(
        reasons.INVALID_ADDRESS,
        f'{entry} has "{text.one_line(without_credentials(value), 100)}", which does not expand '
        "to a server address such as http://HOST:PORT; check the variables in it",
    )


def _named_scope(entries: list[McpEntry]) -> Scope | None:
    named = {entry.scope: entry for entry in entries if entry.scope}
    if len(named) > 1:
        raise _ambiguous(entries[0], list(map(str, named)))
    for scope, entry in named.items():
        if not is_valid_name(scope.name):
            raise KnomitError(
                reasons.LENS_UNRESOLVED if scope.is_lens else reasons.INVALID_MCP_JSON,
                f"{entry.source} names {scope}, but a name holds only a-z, 0-9, _ and -; "
                f"set any variable in it, or {_BIND}",
            )
    return next(iter(named), None)


def _scope_from_folder(project: Project, entries: list[McpEntry], settings: Settings) -> Scope:
    """Name the repo after the folder, but only if nothing at all tries to name another."""
    for entry in entries:
        if cause := _attempt_to_name_a_scope(entry):
            raise KnomitError(reasons.UNBOUND, f"{entry} {cause}; {_BIND}")
    if read_entries(os.path.join(project.root, MCP_COMPANION), settings):
        raise KnomitError(
            reasons.UNMERGED,
            f"the knomit entry is still in {MCP_COMPANION}; run `knomit-hooks merge`",
        )
    scope = Scope("repo", os.path.basename(project.shared_root))
    if not is_valid_name(scope.name):
        raise KnomitError(
            reasons.UNBOUND,
            f"nothing in {MCP_JSON} names a repo, and the folder's name gives {scope}, "
            f"which is not a valid name; {_BIND}",
        )
    return scope


def _attempt_to_name_a_scope(entry: McpEntry) -> str | None:
    """Say why an entry with neither --repo nor --lens may still mean some repo."""
    if entry.program != BRIDGE:
        return "names no repo or lens"
    if flags := entry.as_written().unknown_flags or entry.unknown_flags:
        flag = text.one_line(flags[0].partition("=")[0], 40)
        return f'has "{flag}", which the relay refuses, and neither --repo nor --lens'
    if names := [name for name in entry.env if {"REPO", "LENS"} & set(name.upper().split("_"))]:
        return f"sets {text.one_line(names[0], 40)}, but only --repo or --lens names a scope"
    for field, value in entry.definition.items():
        if field.lower() in ("repo", "lens") or (field != "args" and _has_scope_flag(value)):
            return f'has "{text.one_line(field, 40)}", but only "args" reaches the relay'
    return None


def _has_scope_flag(value: object) -> bool:
    return isinstance(value, (str, list)) and any(flag in str(value) for flag in _SCOPE_FLAGS)


def _ambiguous(entry: McpEntry, choices: list[str]) -> KnomitError:
    return KnomitError(
        reasons.MULTIPLE_KNOMIT_SERVERS,
        f"{entry.source} names {' and '.join(choices[:5])}, so the hooks cannot tell "
        "which to read; keep one knomit entry and delete the others",
    )
