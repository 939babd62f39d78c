"""Claude Code's own file, ~/.claude.json: the MCP servers and choices that are one person's.

The file grows to megabytes and changes often, and a hook needs two small parts of it. Those are
found in the bytes, and only they are parsed.
"""

from __future__ import annotations

import json
import os

from knomit_hooks.base import files, limits, text
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.claude.project import Project

_LARGEST_FILE = 256 * limits.MIB
_FIRST_WINDOW = 8192
# How Claude Code lays the file out. No string holds a raw line break, so this marks the top level.
_TOP_LEVEL_KEY = b'\n  "'
_SERVERS = "mcpServers"


class UserConfig:
    """A file that is missing or damaged reads as empty, as it does for Claude Code.

    `for_project` is what the file holds on one project, such as the servers that were approved.
    """

    def __init__(self, project: Project) -> None:
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
        self.path = os.path.join(folder, ".claude.json")
        try:
            self._data = files.read_bytes(self.path, _LARGEST_FILE) or b""
        except KnomitError:
            self._data = b""
        self.for_project = self._find_project(_project_key(project))

    def local_servers(self) -> dict[str, Any]:
        """Return the servers that `claude mcp add` has added for this project."""
        return _as_object(self.for_project.get(_SERVERS))

    def user_servers(self) -> dict[str, Any]:
        """Return the servers that `claude mcp add --scope user` has added for every project."""
        if self._data.startswith(b"{" + _TOP_LEVEL_KEY):
            return next(iter(self._objects_after(_TOP_LEVEL_KEY + f'{_SERVERS}"'.encode())), {})
        return _as_object(self._object_at(0).get(_SERVERS))

    def _find_project(self, key: str) -> dict[str, Any]:
        # Claude Code writes accents as they are, and a script that edits the file may escape them.
        spellings = {json.dumps(key, ensure_ascii=escape) for escape in (False, True)}
        record: dict[str, Any] = {}
        for spelling in spellings:
            for found in self._objects_after(spelling.encode("utf-8", "replace")):
                record |= found
        return record

    def _objects_after(self, quoted_key: bytes) -> list[dict[str, Any]]:
        """Parse each object that has this key. Inside a string, the quotes would be escaped."""
        objects, position = [], 0
        while (position := self._data.find(quoted_key, position)) >= 0:
            position += len(quoted_key)
            gap, brace, _ = self._data[position : position + 64].partition(b"{")
            if brace and gap.strip() == b":":
                objects.append(self._object_at(position + len(gap)))
        return objects

    def _object_at(self, start: int) -> dict[str, Any]:
        """Parse the object at `start`, from a window that grows until it holds the whole."""
        size = _FIRST_WINDOW
        while True:
            try:
                return _parse_object(self._data[start : start + size])
            except (ValueError, RecursionError):
                if start + size >= len(self._data):
                    return {}
                size *= 8


def _project_key(project: Project) -> str:
    """Name a project as the file does: by its main checkout, or else where the client started."""
    if project.checkout:
        folder = project.checkout.main
    else:
        start = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or project.root)
        folder = start if files.is_inside(start, project.root) else project.root
    return folder.replace(os.sep, "/")


def _parse_object(data: bytes) -> dict[str, Any]:
    """Parse the value that `data` starts with, and ignore what follows it."""
    return _as_object(json.JSONDecoder().raw_decode(text.decode(data).lstrip())[0])


def _as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
