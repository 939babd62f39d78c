"""A fact, as much of it as a listing or a lookup tells."""

from __future__ import annotations

from knomit_hooks.base import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TITLE_LENGTH = 300
_PATH_LENGTH = 500


class Fact:
    """A listing has no `refs` or `confidence`; a search has no `refs` or `committed_at`."""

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
    """A path is `<root>/<topic>/...`, and each server chooses its own root."""
    return path.partition("/")[2].partition("/")[0]


def describe(path: str, title: str) -> str:
    return f"{text.one_line(title, _TITLE_LENGTH)} ({text.one_line(path, _PATH_LENGTH)})"
