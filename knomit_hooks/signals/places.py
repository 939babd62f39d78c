"""Say which of the files that the agent looks at belong to the project."""

from __future__ import annotations

import os
from functools import lru_cache

_WORKTREES = ".claude/worktrees/"
_OUTSIDE_VARIABLES = ("$home", "$tmp", "$temp", "$env:", "$xdg_")
_OUTPUT_SUFFIXES = (".log", ".out", ".output")
_ROTATION = ".0123456789"


class Places:
    """The folders that hold the project: its `root`, and where the conversation began."""

    def __init__(self, root: str | None, first_cwd: str) -> None:
        self._root = root
        self.first_cwd = first_cwd

    def name_of(self, path: str) -> str | None:
        """Name a normalised `path` as every checkout would, or return None if it is outside.

        A log counts as outside: it holds a command's output, and nothing about the project.
        """
        if path.rstrip(_ROTATION).endswith(_OUTPUT_SUFFIXES):
            return None
        for root in (self._root, self.first_cwd):
            if root and f"{path}{os.sep}".startswith(root.rstrip(os.sep) + os.sep):
                name = path[len(root) :].replace(os.sep, "/").lstrip("/") or "."
                return name.split("/", 3)[-1] if name.startswith(_WORKTREES) else name
        # A transcript that names no working folder leaves no way to tell.
        return None if self.first_cwd else path


def located(folder: str, path: str) -> str:
    """Join `path` to `folder`, unless it starts from the home folder or a like place."""
    return _joined(folder, os.path.expanduser(path) if path[:2] == "~/" else path)


# An agent names the same few files all through a conversation.
@lru_cache(maxsize=1024)
def _joined(folder: str, path: str) -> str:
    if path.startswith("~") or path[:8].replace("{", "").lower().startswith(_OUTSIDE_VARIABLES):
        path = os.sep + path
    return os.path.normpath(os.path.join(folder, path))
