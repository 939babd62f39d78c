"""Claude Code's own file, ~/.claude.json: the MCP servers and choices that are one person's.

The file grows to megabytes and changes often, and a hook needs two small parts of it. Those are
found in the bytes, and only they are parsed.
"""

from __future__ import annotations

import io
import json
import os

from knomit_hooks.base import files, limits, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO

    from knomit_hooks.claude.project import Project

# Small enough to stay in the processor's cache, which makes a search twice as fast as a whole read.
_CHUNK = 64 * 1024
_LONGEST_GAP = 64
# How Claude Code lays the file out. No string holds a raw line break, so this marks the top level.
_TOP_LEVEL_KEY = b'\n  "'
_SERVERS = "mcpServers"


class UserConfig:
    """The parts of the file that bear on one project. A missing or damaged file has none.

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
        return _as_object(self.for_project.get(_SERVERS))

    def user_servers(self) -> dict[str, Any]:
        """Return the servers that `claude mcp add --scope user` has added for every project."""
        with self._open() as file:
            if file.read(_LONGEST_GAP).startswith(b"{" + _TOP_LEVEL_KEY):
                return next(_objects_after(file, _TOP_LEVEL_KEY + f'{_SERVERS}"'.encode()), {})
            return _as_object(_object_at(file, 0).get(_SERVERS))

    def _open(self) -> BinaryIO:
        try:
            # Opening a named pipe would wait for ever.
            return open(self.path, "rb") if os.path.isfile(self.path) else io.BytesIO()
        except OSError:
            return io.BytesIO()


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
