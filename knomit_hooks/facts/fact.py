"""A fact, and what its path tells about it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from knomit_hooks.base import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

# A fact without its body, as listings and the index hold it, and what its path tells.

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


# A whole fact: all that its file holds.

EPISTEMIC = "epistemic"
PRAGMATIC = "pragmatic"
TYPES = {
    EPISTEMIC: (
        *("observation", "concept", "process", "principle", "pattern"),
        *("reference", "synthesis", "insight", "hypothesis", "methodology"),
    ),
    # Only newer servers write `signal`.
    PRAGMATIC: ("policy", "heuristic", "signal"),
}
ALL_TYPES = TYPES[EPISTEMIC] + TYPES[PRAGMATIC]
ORIGINS = ("authored", "distilled", "discovered")


@dataclass(frozen=True, slots=True)
class Document:
    """A fact with its body. Two are equal when knomit would take them for the same.

    `digests` maps a source ref to a digest of the lines that it cites. `written` maps each key
    of the front matter, unknown ones too, to its text in the file that the fact was read from.
    """

    path: str
    title: str
    body: str = ""
    type: str = "observation"
    domain: list[str] = field(default_factory=list)
    confidence: float = 0.7
    sources: int = 1
    origin: str = ""
    entities: list[str] = field(default_factory=list)
    refs: list[str] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict, compare=False)
    written: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.origin:
            object.__setattr__(self, "origin", default_origin(self.type))

    @property
    def kind(self) -> str:
        return kind_of(self.type)

    def listed(self, committed_at: float = 0) -> Fact:
        """Return the part of this fact that hooks and the index use."""
        row: dict[str, Any] = {
            "path": self.path,
            "title": self.title,
            "domain": self.domain,
            "entities": self.entities,
            "refs": [{"raw": ref} for ref in self.refs],
            "digests": self.digests,
            "confidence": self.confidence,
            "committed_at": committed_at,
        }
        return Fact(row)


def kind_of(type: str) -> str:
    return PRAGMATIC if type in TYPES[PRAGMATIC] else EPISTEMIC


def default_origin(type: str) -> str:
    return "distilled" if type == "synthesis" else "authored"


def is_fact_ref(ref: str) -> bool:
    """Say whether `ref` is the path of a fact in the same store: it has no scheme."""
    return ":" not in ref.partition("/")[0]
