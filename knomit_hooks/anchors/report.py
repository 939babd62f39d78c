"""The rows of `stale`'s report: which anchors are stale, where, and since which commit."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from knomit_hooks.anchors.change_set import hidden_edits, merge_base
from knomit_hooks.anchors.history import FileHistories, Revision, diff_commits
from knomit_hooks.anchors.lines import Edit, Span, clamped, describe_span, split_lines
from knomit_hooks.anchors.verify import (
    NOT_IN_THIS_CLONE,
    Anchor,
    CitedChange,
    Drift,
    find_drift,
    history_of,
)
from knomit_hooks.anchors.worktree import WorkingTree, commit_named, split_paths
from knomit_hooks.base import git
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.facts.refs import paths_meant

STATUSES = ("changed", "moved", "deleted", "unverifiable")


class Branch:
    """The work done here since leaving `revision`, as a pull request against it would show it.

    Where git cannot tell when that was, it is all that differs from `revision`. `no_base` says why.
    """

    def __init__(self, top: str, revision: str) -> None:
        if not (commit := commit_named(top, revision)):
            raise UsageError(f'git knows no commit "{revision}"; check the name, or fetch it first')
        try:
            self.base, self.no_base = merge_base(top, revision), ""
        except KnomitError as error:
            self.base, self.no_base = commit, str(error)
        walk = ("HEAD", f"^{self.base}")
        self._commits = set(git.run(top, "rev-list", *walk, "--").decode().split())
        staged = git.run(top, "diff-index", "-z", "--name-only", "--cached", self.base, "--")
        pending = git.run(top, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
        self.files = {*split_paths(staged + pending), *hidden_edits(top)}
        # A change that the branch undid again can still have left a fact behind.
        self.files.update(diff_commits(top, (), walk, "--name-only", "--no-commit-id"))

    def touches(self, anchor: Anchor) -> bool:
        """Say whether the branch changed the file that `anchor` cites, under that name."""
        return not self.files.isdisjoint(paths_meant(anchor.ref))

    def may_affect(self, tree: WorkingTree, anchor: Anchor) -> bool:
        """Like `touches`, but a cited file that moved earlier can be edited under its new name."""
        return self.touches(anchor) or not (anchor.is_named or tree.exists(anchor.ref.path))

    def own_part(self, tree: WorkingTree, drifts: list[Drift]) -> list[Drift]:
        """Keep the drifts that this branch is the cause of, and take older drift out of them."""
        drifts = [drift for drift in drifts if not self.files.isdisjoint(drift.names)]
        changed = sorted((d for d in drifts if d.is_changed and d.place), key=lambda d: d.names)
        if changed:
            history = history_of(tree, changed, self.base)
            at_base = tree.read_blobs(f"{self.base}:{name}" for d in changed for name in d.names)
            for drift in changed:
                versions = (at_base.get(f"{self.base}:{name}") for name in reversed(drift.names))
                base = next((version for version in versions if version is not None), None)
                if base is not None and not _was_intact(history, drift, split_lines(base)):
                    _start_from(tree, drift, split_lines(base))
        return list(filter(self._is_cause_of, drifts))

    def _is_cause_of(self, drift: Drift) -> bool:
        if drift.trail is None:
            return bool(drift.status)
        is_own_step = drift.trail.commit is None or drift.trail.commit in self._commits
        return is_own_step or (drift.is_changed and drift.place is not None)


class StaleAnchor(NamedTuple):
    """One row of the report: how the code in `file` has left a fact's anchor behind.

    `lines` is where the cited range now sits. `commit` made the change, and is None if that is
    not committed or not known. `is_named` is for a file that the fact only names.
    """

    file: str
    fact: str
    title: str
    status: str
    detail: str
    moved_to: str | None
    lines: Span | None
    cited_lines: Span | None
    commit: str | None
    is_cosmetic: bool
    is_named: bool
    diff: str | None

    @property
    def in_words(self) -> str:
        """Its status, with any detail."""
        return f"{self.status} ({self.detail})" if self.detail else self.status


def list_stale(
    top: str,
    anchors: list[Anchor],
    own_names: set[str],
    branch: Branch | None = None,
    with_diffs: bool = False,
) -> list[StaleAnchor]:
    """List the stale anchors by file. With a `branch`, list only those that it made stale.

    `own_names` are what a ref in the older form may call this repository.
    """
    tree = WorkingTree(top)
    if branch:
        anchors = [anchor for anchor in anchors if branch.may_affect(tree, anchor)]
    drifts = [drift for drift in find_drift(tree, anchors, own_names) if drift.status]
    if branch:
        drifts = branch.own_part(tree, drifts)
    commits = _blame(tree, drifts, branch.base if branch else None)
    rows = {}
    # Of a fact's several ranges in a file that moved, one that changed too has the most to say.
    for drift in sorted(drifts, key=lambda d: (d.file, d.anchor.fact, d.is_changed)):
        row = _row(drift, commits.get(drift), with_diffs)
        cited = drift.anchor.ref.lines if row.status == "changed" else row.moved_to
        rows[row.file, row.fact, row.status, cited] = row
    return list(rows.values())


def _blame(tree: WorkingTree, drifts: list[Drift], start: str | None = None) -> dict[Drift, str]:
    """Map each drift to the commit, after `start`, that changed, moved or deleted what it cites.

    One that is not committed, or is beyond the reach of a shallow clone, is left out.
    """
    commits = {drift: drift.trail.commit for drift in drifts if drift.trail}
    changed = sorted((d for d in drifts if d.is_changed and d.place), key=lambda d: d.names)
    if changed:
        history = history_of(tree, changed, start)
        names = {d: f"{d.pin.commit}:{d.file}" for d in changed if d.pin.commit}
        blobs = tree.resolve(names.values(), "blob")
        for drift in changed:
            commits[drift] = _culprit(history, drift, blobs.get(names.get(drift, "")))
    return {drift: commit for drift, commit in commits.items() if commit}


def _culprit(history: FileHistories, drift: Drift, blob_when_cited: str | None) -> str | None:
    revisions = history.revisions(drift.names)
    in_head = history.in_head(drift.names)
    if change := drift.change:
        towards = cache(lambda blob: change.towards((blob and history.lines(blob)) or []))
        if towards(in_head).is_intact:
            return None
        for position, revision in enumerate(revisions):
            if _breaks(revision, towards):
                return _first_to_matter(revisions[position::-1], towards, change)
    # No commit ever had the cited text: it changed again before its file was committed.
    if in_head == blob_when_cited:
        return None
    following = [revision for revision in revisions if blob_when_cited in revision.before]
    return next((revision.commit for revision in following or revisions), None)


def _breaks(revision: Revision, towards: Callable[[str], CitedChange]) -> bool:
    was_intact = bool(revision.before) and all(towards(b).is_intact for b in revision.before)
    return was_intact and not towards(revision.after).is_intact


def _first_to_matter(
    oldest_first: list[Revision], towards: Callable[[str], CitedChange], final: CitedChange
) -> str | None:
    """Pass over a formatter's commit, if the code itself changed afterwards."""
    for revision in oldest_first:
        change = towards(revision.after)
        if change.leaves_the_same_text(final) or final.is_cosmetic:
            return revision.commit
        if not (change.is_intact or change.is_cosmetic):
            return revision.commit
    return None


def _was_intact(history: FileHistories, drift: Drift, base: list[bytes]) -> bool:
    """Say whether the cited text was there when the branch began, or was written on the branch.

    Text that its commits merely inherited does not count: a merge may have brought the change in.
    """
    if (change := drift.change) is None:
        return False

    def has_it(blob: str) -> bool:
        lines = history.lines(blob) if blob else None
        return lines is not None and change.towards(lines).is_intact

    return change.towards(base).is_intact or any(
        has_it(one.after) and not any(map(has_it, one.before))
        for one in history.revisions(drift.names)
    )


def _start_from(tree: WorkingTree, drift: Drift, base: list[bytes]) -> None:
    """Compare with what the cited text had already become when the branch began."""
    place = drift.place or drift.file
    if drift.change:
        span, now = drift.change.towards(base).lines, drift.change.edit.new
    else:
        span, now = drift.anchor.ref.lines, split_lines(tree.read(place) or b"")
    if span and not (span := clamped(span, base)):
        # The base has nothing in its place, so whatever stands there now is this branch's.
        drift.is_changed = bool(clamped(drift.lines or drift.anchor.ref.lines or (1, 0), now))
        return
    drift.change = CitedChange(place, Edit(base, now), span)
    drift.is_changed = not drift.change.is_intact


def _row(drift: Drift, commit: str | None, with_diff: bool) -> StaleAnchor:
    change = drift.change if with_diff and drift.is_changed else None
    return StaleAnchor(
        drift.file,
        drift.anchor.fact,
        drift.anchor.title,
        drift.status,
        _detail(drift),
        moved_to=drift.place if drift.trail else None,
        lines=drift.lines,
        cited_lines=drift.anchor.ref.lines,
        commit=commit,
        is_cosmetic=drift.status == "changed" and drift.is_cosmetic,
        is_named=drift.anchor.is_named,
        diff=change.diff(drift.file) if change else None,
    )


def _detail(drift: Drift) -> str:
    if drift.status == "moved":
        is_rewritten = drift.is_changed and not drift.is_cosmetic
        return f"to {drift.place}{', and changed' if is_rewritten else ''}"
    if drift.status == "deleted":
        is_unsure = drift.trail and not drift.trail.is_seen and not drift.anchor.digest
        return "or not merged yet: a shallow clone cannot tell" if is_unsure else ""
    if drift.doubt:
        return drift.doubt
    if span := drift.anchor.ref.lines:
        return describe_span(span)
    return "" if drift.change or drift.anchor.digest else NOT_IN_THIS_CLONE
