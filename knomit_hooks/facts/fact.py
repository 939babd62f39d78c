"""A fact, and what its path tells about it."""

from __future__ import annotations

from knomit_hooks.base import text
from knomit_hooks.base.hashing import hex_digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

    from knomit_hooks.facts.checks import Check

# The folder that a fact's path starts with, unless a server is set to use another.
ROOT = "kb"
# With rules, these come first among the facts about a file.
PRESSING_TOPICS = ("invariants", "gotchas")
TOPICS = (
    "invariants",  # what must stay true
    "architecture",  # how the parts fit together
    "conventions",  # how the team works
    "decisions",  # what was chosen, and why
    "gotchas",  # traps
    "incidents",  # what went wrong
    "principles",  # the designer's intent
    "meta",  # lessons about method, and about these topics
)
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

_TITLE_LENGTH = 300
_PATH_LENGTH = 500
_COMPARED = (
    *("path", "title", "body", "type", "domain"),
    *("confidence", "sources", "origin", "entities", "refs", "checks"),
)


class Fact:
    """One thing that a team knows. Two are equal when knomit would take them for the same.

    `digests` maps a source ref to a digest of the lines that it cites. `written` maps each key
    of the front matter, unknown ones too, to its text in the file that the fact was read from.

    A fact from a listing or the index has a `committed_at`, but it is not whole: it lacks its
    body, and perhaps its refs and confidence, so no store will write it.

    Treat it as frozen. It is no dataclass because every edit would wait for that import.
    """

    __slots__ = (*_COMPARED, "digests", "written", "committed_at", "expired", "is_whole")

    def __init__(
        self,
        path: str,
        title: str,
        body: str = "",
        type: str = "observation",
        domain: list[str] | None = None,
        confidence: float = 0.7,
        sources: int = 1,
        origin: str = "",
        entities: list[str] | None = None,
        refs: list[str] | None = None,
        digests: dict[str, str] | None = None,
        written: dict[str, str] | None = None,
        committed_at: float = 0,
        expired: bool = False,
        is_whole: bool = True,
        checks: list[Check] | None = None,
    ) -> None:
        self.path = path
        self.title = title
        self.body = body
        self.type = type
        self.domain = domain or []
        self.confidence = confidence
        self.sources = sources
        self.origin = origin or default_origin(type)
        self.entities = entities or []
        self.refs = refs or []
        self.checks = checks or []
        self.digests = digests or {}
        self.written = written or {}
        self.committed_at = committed_at
        self.expired = expired
        self.is_whole = is_whole

    @property
    def kind(self) -> str:
        return kind_of(self.type)

    @property
    def is_rule(self) -> bool:
        """Whether this is a policy that forbids some text: code breaks it, and it stays true."""
        return self.type == "policy" and any(check.kind == "forbids" for check in self.checks)

    def replace(self, **changes: Any) -> Fact:
        """Return a copy with other values for some fields."""
        return Fact(**{name: getattr(self, name) for name in self.__slots__} | changes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fact):
            return NotImplemented
        return all(getattr(self, name) == getattr(other, name) for name in _COMPARED)

    def __hash__(self) -> int:
        return hash(self.path)

    def __repr__(self) -> str:
        return f"Fact({', '.join(f'{name}={getattr(self, name)!r}' for name in _COMPARED)})"


def duplicate_key(fact: Fact) -> str:
    """Return a digest that two facts share when one repeats the other word for word."""
    parts = [topic_of(fact.path), fact.type, fact.title, fact.body]
    return hex_digest(ascii(parts).encode(), 12)


def kind_of(type: str) -> str:
    """Return the kind that a type of fact belongs to: PRAGMATIC or EPISTEMIC."""
    return PRAGMATIC if type in TYPES[PRAGMATIC] else EPISTEMIC


def default_origin(type: str) -> str:
    """Return the origin that knomit assumes for a fact of this type."""
    return "distilled" if type == "synthesis" else "authored"


def is_fact_ref(ref: str) -> bool:
    """Say whether `ref` is the path of a fact in the same store: it has no scheme."""
    return ":" not in ref.partition("/")[0]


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
