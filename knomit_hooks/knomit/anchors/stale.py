"""Stale anchors in the shapes of release 0.1.0, for the programs that unpack them.

The `stale` command prints the fuller rows of `report`.
"""

from typing import NamedTuple

from knomit_hooks.knomit.anchors import checks
from knomit_hooks.knomit.anchors.report import STATUSES as STATUSES
from knomit_hooks.knomit.anchors.report import StaleAnchor, list_stale
from knomit_hooks.knomit.refs import SourceRef


class BriefAnchor(NamedTuple):
    fact: str
    title: str
    ref: SourceRef


class Verdict(NamedTuple):
    status: str
    detail: str = ""
    moved_to: str | None = None


class BriefRow(NamedTuple):
    file: str
    fact: str
    title: str
    verdict: Verdict


# Their names in 0.1.0.
Anchor = BriefAnchor
Finding = BriefRow


def find_stale(top: str, anchors: list[BriefAnchor], own_names: set[str]) -> list[BriefRow]:
    """List the stale anchors. `own_names` are what an older ref may call this repository."""
    return brief_rows(list_stale(top, [checks.Anchor(*anchor) for anchor in anchors], own_names))


def brief_rows(rows: list[StaleAnchor]) -> list[BriefRow]:
    """Keep one row for each file, fact and status, and none for a file that is only named."""
    kept = {(row.file, row.fact, row.status): row for row in rows if not row.is_named}
    return [
        BriefRow(row.file, row.fact, row.title, Verdict(row.status, row.detail, row.moved_to))
        for row in kept.values()
    ]
