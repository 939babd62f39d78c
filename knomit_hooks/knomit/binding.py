"""The one scope and server that a project is bound to. When that is unclear, nothing is guessed."""

import os

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import MCP_COMPANION, MCP_JSON, Project
from knomit_hooks.claude.settings import Settings
from knomit_hooks.knomit.address import LOCAL_FOLDER, Address, chosen_by_entry, resolve_address
from knomit_hooks.knomit.entries import BRIDGE, INVALID, Entry, read_entries
from knomit_hooks.knomit.scope import Scope, is_valid_name

_BIND = "run `knomit-hooks init --merge --repo NAME` (or --lens NAME)"


class Binding:
    """`entry` is None when .mcp.json has no knomit entry and the folder's name serves."""

    __slots__ = ("address", "entry", "scope")

    def __init__(self, scope: Scope, address: Address, entry: Entry | None = None) -> None:
        self.scope = scope
        self.address = address
        self.entry = entry


def find_binding(project: Project, settings: Settings) -> Binding:
    entries = read_entries(os.path.join(project.root, MCP_JSON), settings)
    scope = _named_scope(entries) or _scope_from_folder(project, entries, settings)
    entry = entry_with_address([e for e in entries if e.scope == scope] or entries)
    url, env = (entry.url, entry.env) if entry else (None, {})
    return Binding(scope, placed(resolve_address(url, env, settings), scope, project), entry)


def placed(address: Address, scope: Scope, project: Project) -> Address:
    """Give the address `local` its folder in `project`. Any other address comes back as it is."""
    if not address.is_local:
        return address
    folder, checkout = project.root, project.checkout
    if checkout and folder == project.shared_root:
        # A worktree that lacks .mcp.json goes by the main checkout's, but has facts of its own.
        folder = os.path.normpath(
            os.path.join(checkout.top, os.path.relpath(folder, checkout.main))
        )
    if scope.is_lens:
        problem = "a lens needs a knomit server; bind to a repo with --repo NAME"
    elif folder == os.path.realpath(os.path.expanduser("~")):
        problem = f"~/{LOCAL_FOLDER} is the knomit server's; work in a project's own folder"
    else:
        return Address(address.url, address.origin, folder)
    raise KnomitError("invalid_address", f"the address cannot be `local` here: {problem}")


def _named_scope(entries: list[Entry]) -> Scope | None:
    scopes = list(dict.fromkeys(entry.scope for entry in entries if entry.scope))
    if len(scopes) > 1:
        raise _ambiguous(scopes)
    if scopes and not is_valid_name(scopes[0].name):
        raise KnomitError(
            "lens_unresolved" if scopes[0].is_lens else INVALID,
            f"{MCP_JSON} names {scopes[0]}, but a name holds only a-z, 0-9, _ and -; "
            f"set any variable in it, or {_BIND}",
        )
    return scopes[0] if scopes else None


def _scope_from_folder(project: Project, entries: list[Entry], settings: Settings) -> Scope:
    if unbound := [entry for entry in entries if entry.program != BRIDGE]:
        raise KnomitError(
            "unbound", f'the entry "{unbound[0].key}" in {MCP_JSON} names no repo or lens; {_BIND}'
        )
    if read_entries(os.path.join(project.root, MCP_COMPANION), settings):
        raise KnomitError(
            "unmerged", f"the knomit entry is still in {MCP_COMPANION}; run `knomit-hooks merge`"
        )
    scope = Scope("repo", os.path.basename(project.shared_root))
    if not is_valid_name(scope.name):
        raise KnomitError(
            "unbound",
            f"nothing in {MCP_JSON} names a repo, and the folder's name gives {scope}, "
            f"which is not a valid name; {_BIND}",
        )
    return scope


def entry_with_address(twins: list[Entry]) -> Entry | None:
    """Of several entries for one scope, prefer one that says where the server is."""
    located = {
        str(address): entry for entry in twins if (address := chosen_by_entry(entry.url, entry.env))
    }
    if len(located) > 1:
        raise _ambiguous(list(located))
    return next(iter(located.values() or twins), None)


def _ambiguous(choices: list[Scope] | list[str]) -> KnomitError:
    return KnomitError(
        "multiple_knomit_servers",
        f"{MCP_JSON} names {' and '.join(map(str, choices[:5]))}, so the hooks cannot tell "
        "which to read; keep one knomit entry and delete the others",
    )
