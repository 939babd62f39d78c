"""A fact without its body, as listings and the index hold it, and what its path tells."""

from __future__ import annotations

from knomit_hooks.base import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

# The folder that a fact's path starts with, unless a server is set to use another.
ROOT = "kb"
TOPICS = {
    "invariants": "what must stay true",
    "architecture": "how the parts fit together",
    "conventions": "how the team works",
    "decisions": "what was chosen, and why",
    "gotchas": "traps",
    "incidents": "what went wrong",
    "principles": "the designer's intent",
    "meta": "lessons about method, and about these topics",
}

_TITLE_LENGTH = 300
_PATH_LENGTH = 500


class Fact:
    """A fact's path, title and tags.

    A server's listing has no `refs` or `confidence`, and its search no `refs` or `committed_at`.
    """

    def __init__(self, row: dict[str, Any]) -> None:
        """Read a row that has met schemas/server.schema.json."""
        self.path: str = row["path"]
        self.title: str = row["title"]
        self.domains: list[str] = row.get("domain") or []
        self.entities: list[str] = row.get("entities") or []
        self.refs: list[str] = [ref["raw"] for ref in row.get("refs") or []]
        self.digests: dict[str, str] = row.get("digests") or {}
        self.confidence: float = row.get("confidence", 0)
        self.committed_at: float = row.get("committed_at", 0)
        self.expired: bool = row.get("expired", False)


def topic_of(path: str) -> str:
    """Return the topic in a path of the form `<root>/<topic>/...`."""
    return path.removeprefix(root_of(path))[1:].partition("/")[0]


def root_of(path: str, topics: Container[str] = TOPICS) -> str:
    """Return the root of a path: one folder or several, such as `docs/kb`, as its server chose.

    It ends before the first of `topics`, and preferably with a folder named `kb`.
    """
    first, *folders = path.split("/")[:-1] or [path]
    if first == ROOT:
        return ROOT
    ends = [depth for depth, name in enumerate(folders) if name in topics]
    named_kb = [depth + 1 for depth, name in enumerate(folders) if name == ROOT]
    depth = next(iter([end for end in ends if end in named_kb] or ends or named_kb), 0)
    return "/".join([first, *folders[:depth]])


def describe(path: str, title: str) -> str:
    """Return `Title (path)` as one line that is safe to show."""
    return f"{text.one_line(title, _TITLE_LENGTH)} ({text.one_line(path, _PATH_LENGTH)})"
