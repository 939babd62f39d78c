"""`stale --since`: what this branch's own changes did to the cited text."""

from knomit_hooks.base import git
from knomit_hooks.base.errors import UsageError
from knomit_hooks.knomit.anchors.changes import CitedChange
from knomit_hooks.knomit.anchors.checks import Anchor, AnchorCheck, history_of
from knomit_hooks.knomit.anchors.history import FileHistories, diff_commits
from knomit_hooks.knomit.anchors.lines import Edit, clamped, split_lines
from knomit_hooks.knomit.anchors.worktree import WorkingTree, split_paths
from knomit_hooks.knomit.refs import paths_meant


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
