"""A whole fact: all that its file holds."""

from dataclasses import dataclass, field
from typing import Any

from knomit_hooks.knomit.facts import Fact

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
