"""The rows of `stale`'s report: which anchors are stale, where, and since which commit."""

from typing import NamedTuple

from knomit_hooks.knomit.anchors.blame import blame
from knomit_hooks.knomit.anchors.checks import NOT_IN_THIS_CLONE, Anchor, AnchorCheck, check_anchors
from knomit_hooks.knomit.anchors.lines import Span, describe_span
from knomit_hooks.knomit.anchors.since import Branch
from knomit_hooks.knomit.anchors.worktree import WorkingTree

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
