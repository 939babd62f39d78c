"""One finding of doctor's."""

from dataclasses import dataclass
from enum import StrEnum

SET_UP = "knomit-hooks init --merge"
UPDATE = "knomit-hooks update"


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    WARNING = "warning"
    BROKEN = "broken"


@dataclass(frozen=True)
class Check:
    """`fix` is empty when nothing is wrong, or when `detail` already holds the remedy."""

    name: str
    status: Level
    detail: str
    fix: str = ""
