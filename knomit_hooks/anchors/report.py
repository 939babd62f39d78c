"""The rows of `stale`'s report: which anchors are stale, where, and since which commit."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from knomit_hooks.anchors.history import FileHistories, Revision, diff_commits
from knomit_hooks.anchors.lines import Edit, Span, clamped, describe_span, split_lines
from knomit_hooks.anchors.verify import (
    NOT_IN_THIS_CLONE,
    Anchor,
    AnchorCheck,
    CitedChange,
    check_anchors,
    history_of,
)
from knomit_hooks.anchors.worktree import WorkingTree, split_paths
from knomit_hooks.base import git
from knomit_hooks.base.errors import UsageError
from knomit_hooks.facts.refs import paths_meant

# The commit that made an anchor stale.


def blame(
    tree: WorkingTree, checks: list[AnchorCheck], start: str | None = None
) -> dict[AnchorCheck, str]:
    """Map each check to the commit, after `start`, that changed, moved or deleted what it cites.

    One that is not committed, or is beyond the reach of a shallow clone, is left out.
    """
    commits = {check: check.trail.commit for check in checks if check.trail}
    changed = sorted((c for c in checks if c.is_changed and c.place), key=lambda c: c.names)
    if changed:
        history = history_of(tree, changed, start)
        names = {c: f"{c.pin.commit}:{c.file}" for c in changed if c.pin.commit}
        blobs = tree.resolve(names.values(), "blob")
        for check in changed:
            commits[check] = _culprit(history, check, blobs.get(names.get(check, "")))
    return {check: commit for check, commit in commits.items() if commit}


def _culprit(history: FileHistories, check: AnchorCheck, blob_when_cited: str | None) -> str | None:
    revisions = history.revisions(check.names)
    in_head = history.in_head(check.names)
    if change := check.change:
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


# `stale --since`: what this branch's own changes did to the cited text.


class Branch:
    """The work done here since leaving `revision`, as a pull request against it would show it."""

    def __init__(self, top: str, revision: str) -> None:
        name = f"{revision}^{{commit}}"
        commit = git.ask(top, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
        if not commit:
            raise UsageError(f'git knows no commit "{revision}"; check the name, or fetch it first')
        self.base = git.ask(top, "merge-base", commit, "HEAD") or commit
        walk = ("HEAD", f"^{self.base}")
        self._commits = set(git.run(top, "rev-list", *walk, "--").decode().split())
        staged = git.run(top, "diff-index", "-z", "--name-only", "--cached", self.base, "--")
        pending = git.run(top, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
        self._files = set(split_paths(staged + pending))
        # A change that the branch undid again can still have left a fact behind.
        self._files.update(diff_commits(top, (), walk, "--name-only", "--no-commit-id"))

    def touches(self, anchor: Anchor) -> bool:
        """Say whether the branch changed the file that `anchor` cites, under that name."""
        return not self._files.isdisjoint(paths_meant(anchor.ref))

    def may_affect(self, tree: WorkingTree, anchor: Anchor) -> bool:
        """Like `touches`, but a cited file that moved earlier can be edited under its new name."""
        return self.touches(anchor) or not (anchor.is_named or tree.exists(anchor.ref.path))

    def own_part(self, tree: WorkingTree, checks: list[AnchorCheck]) -> list[AnchorCheck]:
        """Keep the checks that this branch is the cause of, and take older drift out of them."""
        checks = [check for check in checks if not self._files.isdisjoint(check.names)]
        changed = sorted((c for c in checks if c.is_changed and c.place), key=lambda c: c.names)
        if changed:
            history = history_of(tree, changed, self.base)
            at_base = tree.read_blobs(f"{self.base}:{name}" for c in changed for name in c.names)
            for check in changed:
                versions = (at_base.get(f"{self.base}:{name}") for name in reversed(check.names))
                base = next((version for version in versions if version is not None), None)
                if base is not None and not _was_intact(history, check, split_lines(base)):
                    _start_from(tree, check, split_lines(base))
        return list(filter(self._is_cause_of, checks))

    def _is_cause_of(self, check: AnchorCheck) -> bool:
        if check.trail is None:
            return bool(check.status)
        is_own_step = check.trail.commit is None or check.trail.commit in self._commits
        return is_own_step or (check.is_changed and check.place is not None)


def _was_intact(history: FileHistories, check: AnchorCheck, base: list[bytes]) -> bool:
    """Say whether the cited text was there when the branch began, or was written on the branch.

    Text that its commits merely inherited does not count: a merge may have brought the change in.
    """
    if (change := check.change) is None:
        return False

    def has_it(blob: str) -> bool:
        lines = history.lines(blob) if blob else None
        return lines is not None and change.towards(lines).is_intact

    return change.towards(base).is_intact or any(
        has_it(one.after) and not any(map(has_it, one.before))
        for one in history.revisions(check.names)
    )


def _start_from(tree: WorkingTree, check: AnchorCheck, base: list[bytes]) -> None:
    """Compare with what the cited text had already become when the branch began."""
    place = check.place or check.file
    if check.change:
        span, now = check.change.towards(base).lines, check.change.edit.new
    else:
        span, now = check.anchor.ref.lines, split_lines(tree.read(place) or b"")
    if span and not (span := clamped(span, base)):
        # The base has nothing in its place, so whatever stands there now is this branch's.
        check.is_changed = bool(clamped(check.lines or check.anchor.ref.lines or (1, 0), now))
        return
    check.change = CitedChange(place, Edit(base, now), span)
    check.is_changed = not check.change.is_intact


# The rows of `stale`'s report: which anchors are stale, where, and since which commit.

STATUSES = ("changed", "moved", "deleted", "unverifiable")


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
    commit: str | None
    is_cosmetic: bool
    is_named: bool
    diff: str | None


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
    checks = [check for check in check_anchors(tree, anchors, own_names) if check.status]
    if branch:
        checks = branch.own_part(tree, checks)
    commits = blame(tree, checks, branch.base if branch else None)
    rows = {}
    # Of a fact's several ranges in a file that moved, one that changed too has the most to say.
    for check in sorted(checks, key=lambda c: (c.file, c.anchor.fact, c.is_changed)):
        row = _row(check, commits.get(check), with_diffs)
        cited = check.anchor.ref.lines if row.status == "changed" else None
        rows[row.file, row.fact, row.status, cited] = row
    return list(rows.values())


def _row(check: AnchorCheck, commit: str | None, with_diff: bool) -> StaleAnchor:
    change = check.change if with_diff and check.is_changed else None
    return StaleAnchor(
        check.file,
        check.anchor.fact,
        check.anchor.title,
        check.status,
        _detail(check),
        moved_to=check.place if check.trail else None,
        lines=check.lines,
        commit=commit,
        is_cosmetic=check.status == "changed" and check.is_cosmetic,
        is_named=check.anchor.is_named,
        diff=change.diff(check.file) if change else None,
    )


def _detail(check: AnchorCheck) -> str:
    if check.status == "moved":
        is_rewritten = check.is_changed and not check.is_cosmetic
        return f"to {check.place}{', and changed' if is_rewritten else ''}"
    if check.status == "deleted":
        is_unsure = check.trail and not check.trail.is_seen and not check.anchor.digest
        return "or not merged yet: a shallow clone cannot tell" if is_unsure else ""
    if check.doubt:
        return check.doubt
    if span := check.anchor.ref.lines:
        return describe_span(span)
    return "" if check.change or check.anchor.digest else NOT_IN_THIS_CLONE
