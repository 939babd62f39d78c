"""The whole of `stale`: bring the index up to date, gather the anchors, and check them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from knomit_hooks.anchors.cite import head_commit
from knomit_hooks.anchors.report import Branch, StaleAnchor, list_stale
from knomit_hooks.anchors.verify import anchors_of
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.memory.current import current_facts
from knomit_hooks.project.binding import Binding, find_binding
from knomit_hooks.project.root import Checkout, Project
from knomit_hooks.project.settings import Settings
from knomit_hooks.stores.api import Progress, Unreadable, open_store

REQUEST_TIMEOUT = 10


class StaleReport(NamedTuple):
    """How many `anchors` were checked, the stale ones, and the fact files that were left out."""

    binding: Binding
    repo: str
    anchors: int
    rows: list[StaleAnchor]
    unreadable: Sequence[Unreadable]


def check_store(
    project: Project,
    settings: Settings,
    since: str | None,
    progress: Progress,
    with_diffs: bool = False,
) -> StaleReport:
    """Check every fact of the project's store, or what this branch did to them `since` then."""
    checkout = committed_checkout(project)
    branch = None if since is None else Branch(checkout.top, since)
    binding = find_binding(project, settings)
    with open_store(binding, REQUEST_TIMEOUT) as store:
        facts = current_facts(binding, store, progress)
        health = store.check()
    anchors = [anchor for fact in facts for anchor in anchors_of(fact)]
    rows = list_stale(checkout.top, anchors, own_names(checkout, health.repo), branch, with_diffs)
    pinned = [anchor for anchor in anchors if not anchor.is_named]
    checked = sum(map(branch.touches, pinned)) if branch else len(pinned)
    return StaleReport(binding, health.repo, checked, rows, health.unreadable)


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
