"""The result of one of doctor's checks."""

from dataclasses import dataclass
from enum import StrEnum

SET_UP = "knomit-hooks init --merge"
UPDATE = "knomit-hooks update"


class Level(StrEnum):
    """How much a result matters. Only BROKEN changes the exit code."""

    OK = "ok"
    NOTE = "note"
    WARNING = "warning"
    BROKEN = "broken"


@dataclass(frozen=True)
class Check:
    """One row of the report. `fix` is empty if nothing is wrong, or `detail` holds the remedy."""

    name: str
    status: Level
    detail: str
    fix: str = ""
