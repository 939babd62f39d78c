"""Finding the facts whose code has changed: every anchor and check of the store, in full."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from knomit_hooks.anchors.checked_files import Files
from knomit_hooks.anchors.cite import head_commit
from knomit_hooks.anchors.report import Branch, StaleAnchor, list_stale
from knomit_hooks.anchors.verify import Anchor, anchors_of
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.reasons import NO_GIT
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.retirement import is_retired
from knomit_hooks.facts.verdict import UNDERMINED
from knomit_hooks.memory.audit.lapses import Checked, check_all
from knomit_hooks.memory.recall import Marked, fact_path
from knomit_hooks.project.root import Checkout, Project
from knomit_hooks.stores.api import Health, Unreadable

# Reads every fact of the store, and looks the store over.
ReadStore = Callable[[], tuple[list[Fact], Health]]
# Picks the facts that are marked for another cause than their code.
FindUnsound = Callable[[Sequence[Fact]], list[Marked]]


class StaleReport(NamedTuple):
    """How many `anchors` were checked, the stale ones, and the fact files that were left out.

    `checked` is how the facts' checks fared. `no_git` says why anchors could not be looked at.
    `unsound` are the facts that are retired, or rest on a retracted one. `no_base` says why a
    branch was compared with the revision itself, and not with the commit where it left that.
    """

    repo: str
    anchors: int
    rows: list[StaleAnchor]
    unreadable: Sequence[Unreadable]
    checked: Checked = Checked()
    no_git: str = ""
    unsound: Sequence[Marked] = ()
    no_base: str = ""

    def holds(self, row: StaleAnchor) -> bool:
        """Say whether a row's code has changed or moved, while its fact's checks all pass."""
        return row.fact in self.checked.holding and row.status in ("changed", "moved")


def check_staleness(
    project: Project,
    read_store: ReadStore,
    since: str | None,
    with_diffs: bool,
    find_unsound: FindUnsound = lambda facts: [],
) -> StaleReport:
    """Check every fact, or what this branch did to them `since` then.

    git is asked first, so that a mistyped revision does not wait for the store.
    """
    try:
        checkout = committed_checkout(project)
    except KnomitError as failure:
        if since is None and (report := _without_git(project, read_store, find_unsound, failure)):
            return report
        raise
    branch = None if since is None else Branch(checkout.top, since)
    facts, health = read_store()
    anchors = _anchors_in_force(facts)
    rows = list_stale(checkout.top, anchors, own_names(checkout, health.repo), branch, with_diffs)
    pinned = [anchor for anchor in anchors if not anchor.is_named]
    checked = sum(map(branch.touches, pinned)) if branch else len(pinned)
    checks = check_all(Files.of(project), facts, {row.fact for row in rows}, branch)
    unsound = _own_doing(branch, find_unsound(facts)) if branch else find_unsound(facts)
    no_base = branch.no_base if branch else ""
    return StaleReport(health.repo, checked, rows, health.unreadable, checks, "", unsound, no_base)


def _anchors_in_force(facts: list[Fact]) -> list[Anchor]:
    return [one for fact in facts if not is_retired(fact.written) for one in anchors_of(fact)]


def _own_doing(branch: Branch, unsound: list[Marked]) -> list[Marked]:
    """Keep the facts that cite one which this branch retracted."""
    written = set(map(fact_path, branch.files))
    return [
        one
        for one in unsound
        if any(mark.subject in written for mark in one.verdict.marks(UNDERMINED))
    ]


def _without_git(
    project: Project, read_store: ReadStore, find_unsound: FindUnsound, failure: KnomitError
) -> StaleReport | None:
    """Run the checks, which need no git, if there are any."""
    try:
        facts, health = read_store()
    except KnomitError:
        return None
    files = Files.of(project, trusts_names=failure.reason == NO_GIT)
    if not (checks := check_all(files, facts, (), None)).total:
        return None
    has_anchors = any(not anchor.is_named for anchor in _anchors_in_force(facts))
    no_git = str(failure) * has_anchors
    return StaleReport(health.repo, 0, [], health.unreadable, checks, no_git, find_unsound(facts))


def committed_checkout(project: Project) -> Checkout:
    """Return the project's checkout, which must have a commit."""
    if project.checkout is None:
        raise KnomitError(
            "not_in_git", f"{project.root} is not in a git repository, which anchors need"
        )
    head_commit(project.checkout.top)
    return project.checkout


def own_names(checkout: Checkout, repo: str) -> set[str]:
    """Return what an older ref, which has a name for a source id, may call this repository."""
    return {repo, os.path.basename(checkout.main)}
