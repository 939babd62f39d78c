"""The whole of `stale`: refresh the index, gather the anchors, and judge them."""

import os
import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from knomit_hooks.base import git
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.claude.project import Project
from knomit_hooks.claude.settings import Settings
from knomit_hooks.knomit.anchors.cite import head_commit
from knomit_hooks.knomit.anchors.stale import Anchor, Finding, find_stale
from knomit_hooks.knomit.anchors.worktree import split_paths
from knomit_hooks.knomit.binding import Binding, find_binding
from knomit_hooks.knomit.freshness import LONGEST_REFRESH, refresh_lock
from knomit_hooks.knomit.index import Index
from knomit_hooks.knomit.index_file import with_index
from knomit_hooks.knomit.refresh import Progress, refresh
from knomit_hooks.knomit.refs import parse_ref

_REQUEST_TIMEOUT = 10


class Audit(NamedTuple):
    binding: Binding
    repo: str
    anchors: int
    findings: list[Finding]


def audit(project: Project, settings: Settings, since: str | None, progress: Progress) -> Audit:
    if project.checkout is None:
        raise KnomitError(
            "not_in_git", f"{project.root} is not in a git repository, which anchors need"
        )
    top = project.checkout.top
    head_commit(top)
    changed = None if since is None else _changed_since(top, since)
    binding = find_binding(project, settings)
    repo, anchors = _fetch_anchors(binding, progress)
    if changed is not None:
        anchors = [anchor for anchor in anchors if posixpath.normpath(anchor.ref.path) in changed]
    own_names = {repo, os.path.basename(project.checkout.main)}
    return Audit(binding, repo, len(anchors), find_stale(top, anchors, own_names))


def _fetch_anchors(binding: Binding, progress: Progress) -> tuple[str, list[Anchor]]:
    def refresh_and_read(index: Index) -> tuple[str, list[Anchor]]:
        refresh(index, binding, _REQUEST_TIMEOUT, progress)
        return index.status().repo or "", _anchors_of(index.live_facts())

    with refresh_lock(binding, wait=LONGEST_REFRESH):
        return with_index(binding, refresh_and_read)


def _anchors_of(facts: Iterable[tuple[str, str, list[str], list[str]]]) -> list[Anchor]:
    """Every source ref is an anchor. An entity is one only if it pins a commit."""
    anchors = []
    for path, title, entities, refs in facts:
        for written in dict.fromkeys(refs + entities):
            if (ref := parse_ref(written)) and (ref.commit or written in refs):
                anchors.append(Anchor(path, title, ref))
    return anchors


def _changed_since(top: str, revision: str) -> set[str]:
    """List the files changed since we left `revision`, as a pull request against it would."""
    name = f"{revision}^{{commit}}"
    commit = git.ask(top, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
    if not commit:
        raise UsageError(f'git knows no commit "{revision}"; check the name, or fetch it first')
    base = git.ask(top, "merge-base", commit, "HEAD") or commit
    committed = git.run(top, "diff-index", "-z", "--name-only", "--cached", base, "--")
    pending = git.run(top, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
    return set(split_paths(committed + pending))
