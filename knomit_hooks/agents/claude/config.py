"""Which knomit entries Claude Code uses in a project, so that the hooks read what the tools write.

It takes MCP servers from three scopes. Under one key, the local scope replaces .mcp.json, which
replaces the user scope unless it is disabled. The local and user scopes are in ~/.claude.json.
"""

from __future__ import annotations

import io
import json
import os

from knomit_hooks.agents.claude.settings import keys_in, refused_servers_in
from knomit_hooks.base import files, limits, reasons, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.entries import (
    BRIDGE,
    SERVERS,
    McpEntry,
    entries_from,
    find_entries,
    find_near_miss,
    read_config,
)
from knomit_hooks.project.root import MCP_COMPANION, MCP_JSON, Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO

    from knomit_hooks.project.settings import Settings

LOCAL_SCOPE = "local"
USER_SCOPE = "user"

# Small enough to stay in the processor's cache, which makes a search twice as fast as a whole read.
_CHUNK = 64 * 1024
_LONGEST_GAP = 64
# How Claude Code lays the file out. No string holds a raw line break, so this marks the top level.
_TOP_LEVEL_KEY = b'\n  "'


class UserConfig:
    """The parts of ~/.claude.json that bear on one project. A missing or damaged file has none.

    The file grows to megabytes and changes often, so the parts are found in its bytes, and only
    they are parsed.

    `for_project` is the project's own record, with such things as the servers that were approved.
    """

    def __init__(self, project: Project) -> None:
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
        self.path = os.path.join(folder, ".claude.json")
        self.for_project: dict[str, Any] = {}
        with self._open() as file:
            for key in _project_keys(project):
                for record in _objects_after(file, key):
                    self.for_project |= record

    def local_servers(self) -> dict[str, Any]:
        """Return the servers that `claude mcp add` has added for this project."""
        return _as_object(self.for_project.get(SERVERS))

    def user_servers(self) -> dict[str, Any]:
        """Return the servers that `claude mcp add --scope user` has added for every project."""
        with self._open() as file:
            if file.read(_LONGEST_GAP).startswith(b"{" + _TOP_LEVEL_KEY):
                return next(_objects_after(file, _TOP_LEVEL_KEY + f'{SERVERS}"'.encode()), {})
            return _as_object(_object_at(file, 0).get(SERVERS))

    def _open(self) -> BinaryIO:
        try:
            # Opening a named pipe would wait for ever.
            return open(self.path, "rb") if os.path.isfile(self.path) else io.BytesIO()
        except OSError:
            return io.BytesIO()


def same_key(key: str) -> str:
    """Spell a server's key as Claude Code does when it compares two."""
    return "".join(c if c.isascii() and (c.isalnum() or c == "-") else "_" for c in key)


class ClientServers:
    """The MCP servers of one project, at each scope. `shared` are knomit's in .mcp.json."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self._root = project.root
        self._settings = settings
        self.user_config = UserConfig(project)
        path = os.path.join(project.root, MCP_JSON)
        self.config = read_config(path)
        self.shared = find_entries(self.config, path, settings)
        choices = self.user_config.for_project
        self._switched_off = set(map(same_key, keys_in(choices, "disabledMcpServers")))
        refused = (*settings.refused_servers, *refused_servers_in(choices))
        self._refused = set(map(same_key, refused))
        for entry in self.shared:
            entry.is_disabled = same_key(entry.key) in self._refused | self._switched_off

    def in_use(self) -> list[McpEntry]:
        """Prefer entries that are enabled. A disabled one still says which repo is the team's."""
        local = self.user_config.local_servers()
        replacing = {entry.key: local[entry.key] for entry in self.shared if entry.key in local}
        team = [entry for entry in self.shared if entry.key not in local]
        team += self._personal(replacing, LOCAL_SCOPE)
        if enabled := _enabled(team):
            return self.with_teams_scope(enabled)
        if replacing and not team:
            raise self._replaced_by_a_stranger(next(iter(replacing)))
        if not self.shared and not self._may_fall_back():
            return []
        personal = _enabled(self.local_entries()) or _enabled(self.user_entries())
        return self.with_teams_scope(personal) or team or self.local_entries()

    def local_entries(self) -> list[McpEntry]:
        """List knomit's entries at the local scope."""
        return self._personal(self.user_config.local_servers(), LOCAL_SCOPE)

    def user_entries(self) -> list[McpEntry]:
        """List knomit's entries at the user scope, but for those that another scope replaces."""
        loaded = [key for key in self.config.get(SERVERS, {}) if same_key(key) not in self._refused]
        taken = {*loaded, *self.user_config.local_servers()}
        servers = self.user_config.user_servers()
        return self._personal({k: v for k, v in servers.items() if k not in taken}, USER_SCOPE)

    def _source(self, scope: str) -> str:
        return f"Claude Code's {scope} scope ({self.user_config.path})"

    def _personal(self, servers: dict[str, Any], scope: str) -> list[McpEntry]:
        entries = entries_from(self._source(scope), servers, self._settings)
        for entry in entries:
            entry.is_disabled = same_key(entry.key) in self._switched_off
        return entries

    def with_teams_scope(self, entries: list[McpEntry]) -> list[McpEntry]:
        """Give a bridge with no flags the scope in .mcp.json, rather than the folder's name."""
        named = [entry for entry in self.shared if entry.scope]
        is_bare = all(e.program == BRIDGE and not (e.scope or e.unknown_flags) for e in entries)
        if not (entries and named and is_bare):
            return entries
        if len(named) > 1 or not any(entry.url or entry.env for entry in entries):
            return named
        for entry in entries:
            entry.scope = named[0].scope
        return entries

    def _may_fall_back(self) -> bool:
        """Say whether a project with no entry has none on its way. One gone wrong is an error."""
        if os.path.lexists(os.path.join(self._root, MCP_COMPANION)):
            return False
        local = {} if self.local_entries() else {SERVERS: self.user_config.local_servers()}
        for config, source in ((self.config, MCP_JSON), (local, self._source(LOCAL_SCOPE))):
            if near_miss := find_near_miss(config, source):
                raise near_miss
        return True

    def _replaced_by_a_stranger(self, key: str) -> KnomitError:
        return KnomitError(
            reasons.UNBOUND,
            f'"{key}" in {self._source(LOCAL_SCOPE)} replaces the entry in {MCP_JSON}, and the '
            f"hooks cannot tell its repo; run `claude mcp remove --scope {LOCAL_SCOPE} {key}`",
        )


def _project_keys(project: Project) -> set[bytes]:
    """Spell the project's key: its main checkout or, outside git, where Claude Code started."""
    if project.checkout:
        folder = project.checkout.main
    else:
        start = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or project.root)
        folder = start if files.is_inside(start, project.root) else project.root
    folder = folder.replace(os.sep, "/")
    # A drive letter comes in either case, and a script that edits the file may escape accents.
    return {
        json.dumps(name, ensure_ascii=escapes).encode("utf-8", "replace")
        for name in (folder, folder[:1].lower() + folder[1:])
        for escapes in (False, True)
    }


def _objects_after(file: BinaryIO, quoted_key: bytes) -> Iterator[dict[str, Any]]:
    """Parse each object that has this key. Inside a string, the key's quotes would be escaped."""
    for offset in range(0, file.seek(0, os.SEEK_END), _CHUNK):
        file.seek(offset)
        chunk, position = file.read(_CHUNK + len(quoted_key) + _LONGEST_GAP), 0
        while 0 <= (position := chunk.find(quoted_key, position)) < _CHUNK:
            position += len(quoted_key)
            gap, brace, _ = chunk[position : position + _LONGEST_GAP].partition(b"{")
            if brace and gap.strip() == b":":
                yield _object_at(file, offset + position + len(gap))


def _object_at(file: BinaryIO, start: int) -> dict[str, Any]:
    """Parse the object at `start`, from a window that grows until it holds the whole."""
    size = _CHUNK
    while True:
        file.seek(start)
        window = file.read(size)
        try:
            return _as_object(json.JSONDecoder().raw_decode(text.decode(window).lstrip())[0])
        except (ValueError, RecursionError):
            if len(window) < size or size >= limits.PAYLOAD_BYTES:
                return {}
            size *= 4


def _as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _enabled(entries: list[McpEntry]) -> list[McpEntry]:
    return [entry for entry in entries if not entry.is_disabled]
