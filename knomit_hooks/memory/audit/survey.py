"""The whole memory at once: each fact with all that is known of it, and the folders it covers."""

from collections.abc import Sequence
from typing import NamedTuple

from knomit_hooks.anchors.checked_files import Files
from knomit_hooks.anchors.checking import Trial, explain_failures, run_checks
from knomit_hooks.anchors.report import StaleAnchor, list_stale
from knomit_hooks.anchors.verify import anchors_of
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.verdict import RETIRED, STALE, Verdict
from knomit_hooks.memory.audit.coverage import BusyFolder, busy_folders
from knomit_hooks.memory.audit.impact import has_commits, history_notes
from knomit_hooks.memory.audit.stale import committed_checkout, own_names
from knomit_hooks.memory.recall import Marked, mark
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Commit, Store, Unreadable

_PLACES_KEPT = 20


class Profile(NamedTuple):
    """A whole fact, how each of its checks fared, what made it stale, and its versions."""

    fact: Fact
    verdict: Verdict
    trials: Sequence[Trial]
    drifts: Sequence[StaleAnchor]
    history: Sequence[Commit]

    @property
    def saved_at(self) -> float:
        """When its text was last committed or, failing that, written."""
        return (self.history and self.history[0].time) or self.fact.committed_at


class Survey(NamedTuple):
    """The `profiles` come newest first. `notes` say what could not be looked at."""

    repo: str
    profiles: Sequence[Profile]
    unreadable: Sequence[Unreadable]
    folders: Sequence[BusyFolder]
    has_history: bool
    notes: Sequence[str]


def take_survey(project: Project, store: Store) -> Survey:
    """Read every fact, and judge it against the code."""
    facts, unreadable = store.everything()
    marked = mark(project, store, facts)
    in_force = [fact for fact, verdict in marked if verdict.grade is not RETIRED]
    tree, is_committed = Files.of(project), has_commits(project)
    checks = (check for fact in in_force for check in fact.checks)
    trials = run_checks(tree, checks, spots=_PLACES_KEPT, count_all=True)
    explain_failures(tree, trials.values())
    drifts = _drifts(project, store.name, marked) if is_committed else {}
    by_need = sorted(facts, key=lambda fact: (fact.path not in drifts, -fact.committed_at))
    histories = store.histories([fact.path for fact in by_need])

    profiles = [
        Profile(
            fact,
            verdict,
            [] if verdict.grade is RETIRED else [trials[check] for check in fact.checks],
            drifts.get(fact.path, ()),
            histories.get(fact.path, ()),
        )
        for fact, verdict in marked
    ]
    return Survey(
        store.name,
        sorted(profiles, key=lambda profile: -profile.saved_at),
        unreadable,
        busy_folders(tree, in_force, has_commits=is_committed),
        store.traits.has_history,
        history_notes(project),
    )


def _drifts(project: Project, repo: str, marked: list[Marked]) -> dict[str, list[StaleAnchor]]:
    checkout = committed_checkout(project)
    anchors = [one for fact, verdict in marked if verdict.marks(STALE) for one in anchors_of(fact)]
    found: dict[str, list[StaleAnchor]] = {}
    for row in list_stale(checkout.top, anchors, own_names(checkout, repo), with_diffs=True):
        found.setdefault(row.fact, []).append(row)
    return found
