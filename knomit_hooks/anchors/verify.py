"""Comparing anchors with the working tree. `stale`, the marks and `facts confirm` all use this."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from knomit_hooks.anchors import renames
from knomit_hooks.anchors.digests import find_digest
from knomit_hooks.anchors.history import FileHistories, common_ancestor, rebuild
from knomit_hooks.anchors.lines import Edit, Span, clamped, split_lines
from knomit_hooks.anchors.pins import Pin, Pins, ahead_of_us
from knomit_hooks.anchors.renames import Trail
from knomit_hooks.anchors.worktree import WorkingTree, is_safe_path
from knomit_hooks.base import git, text
from knomit_hooks.base.line_diff import hunks
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import SourceRef, parse_ref, paths_meant

# What happened to one cited text between two versions of its file.

MOST_DIFF_LINES = 400


class CitedChange:
    """The lines `span` of the old version, or all of it, held against the new one at `path`."""

    def __init__(self, path: str, edit: Edit, span: Span | None) -> None:
        self.path = path
        self.edit = edit
        self.span = span
        self._intact_at = edit.find_intact(span) if span else None
        self.is_intact = self._intact_at is not None if span else edit.old == edit.new

    def towards(self, lines: list[bytes]) -> "CitedChange":
        """Hold the same cited text against another version."""
        if lines == self.edit.new:
            return self
        return CitedChange(self.path, Edit(self.edit.old, lines), self.span)

    @property
    def is_cosmetic(self) -> bool:
        """Say whether only comments or layout changed."""
        return self._reformatted_at is not None

    @property
    def lines(self) -> Span | None:
        """Return where the cited range now sits. A whole file has no range."""
        if self.span is None:
            return None
        return self._intact_at or self._reformatted_at or self._replaced_by

    def leaves_the_same_text(self, other: "CitedChange") -> bool:
        """Say whether both changes turned the cited text into the same lines."""
        return self._new_text() == other._new_text()

    def diff(self, old_path: str) -> str:
        """Return the change to the cited text as a unified diff, with the file's line numbers."""
        old, new = self.edit.old, self.edit.new
        if b"\0" in b"".join(old + new):
            return "Binary files differ\n"
        rows = list(_unified(old, self.span or (1, len(old)), new, self.lines or (1, len(new))))
        if (left_out := len(rows) - MOST_DIFF_LINES) > 0:
            rows[MOST_DIFF_LINES:] = [f"... and {text.counted(left_out, 'more line')}"]
        return "".join(f"{row}\n" for row in (f"--- a/{old_path}", f"+++ b/{self.path}", *rows))

    def _new_text(self) -> list[bytes]:
        first, last = self._replaced_by or (1, len(self.edit.new))
        return self.edit.new[first - 1 : last]

    @cached_property
    def _replaced_by(self) -> Span | None:
        return self.span and self.edit.find_changed(self.span)

    @cached_property
    def _reformatted_at(self) -> Span | None:
        if self.is_intact or not self.edit.new:
            return None
        # Pygments is slow to import, and most anchors never get here.
        from knomit_hooks.anchors import cosmetic

        if self.span and self._replaced_by:
            return cosmetic.find_reformatted(self.path, self.edit, self.span, self._replaced_by)
        return (1, len(self.edit.new)) if cosmetic.is_same_code(self.path, self.edit) else None


def _unified(old: list[bytes], was: Span, new: list[bytes], now: Span) -> Iterator[str]:
    before, after = old[was[0] - 1 : was[1]], new[now[0] - 1 : now[1]]
    for steps in hunks(before, after):
        (_, start, _, new_start, _), (_, _, end, _, new_end) = steps[0], steps[-1]
        removed = _numbered(was[0] + start, end - start)
        yield f"@@ -{removed} +{_numbered(now[0] + new_start, new_end - new_start)} @@"
        for fate, start, end, new_start, new_end in steps:
            sign = " " if fate == "equal" else "-"
            yield from (sign + text.decode(line) for line in before[start:end])
            if fate != "equal":
                yield from ("+" + text.decode(line) for line in after[new_start:new_end])


def _numbered(first: int, count: int) -> str:
    """Write a hunk's range. An empty one is numbered by the line before it."""
    return f"{first if count else first - 1},{count}"


# Holding anchors against the working tree. `stale`, the marks and `facts confirm` all use this.

NOT_IN_THIS_CLONE = "the file differs, and the version cited is not in this clone"
NOT_ON_THIS_BRANCH = "this branch's history has no such file"
AHEAD_OF_THIS_BRANCH = "it cites a later version than this branch has"


class Anchor(NamedTuple):
    """One fact's citation of one file. `written` is its text in the fact.

    With `is_named`, it is an entity that may be the name of a file, and pins no version.
    """

    fact: str
    title: str
    ref: SourceRef
    digest: str = ""
    written: str = ""
    is_named: bool = False


def anchors_of(fact: Fact) -> list[Anchor]:
    """List a fact's source refs and pinned entities, then the entities that may name a file."""
    anchors, named = [], []
    for written in dict.fromkeys(fact.refs + fact.entities):
        ref = parse_ref(written)
        if ref and (ref.commit or written in fact.refs):
            digest = fact.digests.get(written, "")
            anchors.append(Anchor(fact.path, fact.title, ref, digest, written))
        elif written in fact.entities:
            ref = ref or SourceRef("", written)
            named.append(Anchor(fact.path, fact.title, ref, written=written, is_named=True))
    cited = {path for anchor in anchors for path in paths_meant(anchor.ref)} if named else set()
    return anchors + [one for one in named if cited.isdisjoint(paths_meant(one.ref))]


class AnchorCheck:
    """What became of one anchor.

    `file` is the path that it cites, and `trail` is set if the file is no longer there. `doubt`
    says why it cannot be checked. `lines` is where its range now sits. `change` is None if the
    version that it cites cannot be had.
    """

    def __init__(self, anchor: Anchor, pin: Pin) -> None:
        self.anchor = anchor
        self.pin = pin
        self.file = pin.path
        self.doubt = pin.doubt
        self.trail: Trail | None = None
        self.change: CitedChange | None = None
        self.is_changed = False
        self.found_at: Span | None = None

    @property
    def place(self) -> str | None:
        """Return the file's path today, or None if it was deleted."""
        return self.trail.end if self.trail else self.file

    @property
    def names(self) -> tuple[str, ...]:
        return self.trail.names if self.trail else (self.file,)

    @property
    def status(self) -> str:
        """Return one of `stale`'s statuses, or "" for an anchor that is current."""
        if self.trail:
            return "moved" if self.trail.end else "deleted"
        if self.doubt:
            return "unverifiable"
        return "changed" if self.is_changed else ""

    @property
    def lines(self) -> Span | None:
        return self.change.lines if self.change and self.place else self.found_at

    @property
    def is_cosmetic(self) -> bool:
        return self.is_changed and self.change is not None and self.change.is_cosmetic


_WithLinesNow = tuple[AnchorCheck, list[bytes]]


def check_anchors(
    tree: WorkingTree, anchors: list[Anchor], own_names: set[str]
) -> Iterator[AnchorCheck]:
    """Yield a check for each anchor whose file is not byte for byte the version that it pins.

    Files that are still in place come first, as they are the quickest. `own_names` are what an
    older ref may call this repository.
    """
    holds = cache(tree.holds)
    suspects = [
        anchor
        for anchor in anchors
        if not (anchor.ref.blob and holds(posixpath.normpath(anchor.ref.path), anchor.ref.blob))
    ]
    # A digest is made only of a file in this checkout, whatever its root commit has since become.
    made_here = {anchor.ref for anchor in anchors if anchor.digest or not anchor.ref.source}
    pins = Pins(tree, [anchor.ref for anchor in anchors], own_names, made_here)
    present, missing = [], []
    for anchor in suspects:
        pin = pins.pin(anchor.ref)
        if pin.is_ours and not tree.exists(pin.path):
            missing.append(AnchorCheck(anchor, pin))
        elif not (pin.blob and holds(pin.path, pin.blob)):
            present.append(AnchorCheck(anchor, pin))

    _compare(tree, [check for check in present if not check.doubt])
    _excuse_unmerged_work(tree, present)
    yield from (check for check in present if not check.anchor.is_named)

    _locate(tree, missing)
    _compare(tree, [check for check in missing if check.trail and check.pin.blob])
    yield from (check for check in missing if not check.anchor.is_named or _was_a_file(tree, check))


def history_of(
    tree: WorkingTree, checks: list[AnchorCheck], start: str | None = None
) -> FileHistories:
    """Return what happened to these checks' files since `start`, or else since they were cited."""
    start = start or common_ancestor(tree.top, {check.pin.commit for check in checks})
    return FileHistories(tree, [check.names for check in checks], start)


def _compare(tree: WorkingTree, checks: list[AnchorCheck]) -> None:
    """Fill in whether each cited text changed, and where it now sits."""
    places = {check.place for check in checks if check.place}
    stored = {place: tree.clean_blobs[place] for place in places if place in tree.clean_blobs}
    contents = tree.read_blobs([*(check.pin.blob for check in checks), *stored.values()])

    @cache
    def lines_now(place: str | None) -> list[bytes]:
        if place is None:
            return []
        return split_lines(contents.get(stored.get(place, "")) or tree.read(place) or b"")

    @cache
    def edit(blob: str, place: str | None) -> Edit:
        return Edit(split_lines(contents[blob]), lines_now(place))

    for check in checks:
        git.check_time()
        if check.pin.blob in contents:
            _compare_versions(check, edit(check.pin.blob, check.place), check.anchor.ref.lines)
    _compare_without_blob(
        tree, [(c, lines_now(c.place)) for c in checks if c.pin.blob not in contents]
    )


def _compare_without_blob(tree: WorkingTree, checks: list[_WithLinesNow]) -> None:
    """Do what can be done for anchors whose version was never pushed, or is out of reach."""
    lost, unpushed = [], []
    for check, new in sorted(checks, key=lambda pair: pair[0].names):
        git.check_time()
        span = check.anchor.ref.lines
        if not check.anchor.digest:
            check.is_changed = span is None
            check.doubt = NOT_IN_THIS_CLONE if span else ""
            if check.pin.commit and check.place:
                unpushed.append((check, new))
        elif found := find_digest(new, span, check.anchor.digest):
            check.found_at = span and found
        else:
            check.is_changed = True
            lost.append((check, new))
    if lost:
        _compare_with_history(tree, lost)
    if unpushed:
        _compare_with_rebuilt(tree, unpushed)


def _compare_versions(check: AnchorCheck, edit: Edit, span: Span | None) -> None:
    if span and not (span := clamped(span, edit.old)):
        check.doubt = "" if edit.old == edit.new else "the version cited has no such lines"
        return
    check.change = CitedChange(check.place or check.file, edit, span)
    check.is_changed = not check.change.is_intact


def _compare_with_history(tree: WorkingTree, lost: list[_WithLinesNow]) -> None:
    """Let the last committed version that has the cited lines stand in for a blob never pushed."""
    history = history_of(tree, [check for check, _ in lost])
    for check, new in lost:
        span = check.anchor.ref.lines
        for old in filter(None, map(history.lines, history.versions(check.names))):
            if found := find_digest(old, span, check.anchor.digest):
                _compare_versions(check, Edit(old, new), span and found)
                break


def _compare_with_rebuilt(tree: WorkingTree, unpushed: list[_WithLinesNow]) -> None:
    """Rebuild a blob never pushed from the commit that took its file in, if that can be done."""
    history = history_of(tree, [check for check, _ in unpushed])
    names = {check: f"{check.pin.commit}:{check.file}" for check, _ in unpushed}
    bases = tree.resolve(names.values(), "blob")
    for check, new in unpushed:
        base = bases.get(names[check])
        commits = (one for one in history.revisions(check.names) if base in one.before)
        for revision in commits:
            ends = tree.read_blobs(filter(None, (base, revision.after)))
            if len(ends) == 2 and (old := rebuild(check.pin.blob, *ends.values())) is not None:
                check.doubt = ""
                _compare_versions(check, Edit(split_lines(old), new), check.anchor.ref.lines)
                break


def _excuse_unmerged_work(tree: WorkingTree, checks: Iterable[AnchorCheck]) -> None:
    """Doubt the anchors that are ahead of this branch. Those with a digest came with the branch."""
    shared = [c for c in checks if c.status and c.pin.is_ours and not c.anchor.digest]
    ahead = ahead_of_us(tree, [check.pin for check in shared])
    for check in shared:
        if check.pin in ahead:
            check.doubt, check.is_changed, check.change = AHEAD_OF_THIS_BRANCH, False, None


def _locate(tree: WorkingTree, missing: list[AnchorCheck]) -> None:
    """Fill in the trail of each missing file, or the reason that it has none."""
    meant = {check: list(filter(is_safe_path, paths_meant(check.anchor.ref))) for check in missing}
    cited = {path for check in missing if not check.anchor.is_named for path in meant[check]}
    named = {path for paths in meant.values() for path in paths} - cited
    commits = {check.pin.commit for check in missing} - {""}
    trails = renames.trails(
        tree, cited, named, common_ancestor(tree.top, commits) if commits else None
    )
    for check in missing:
        check.file = next(filter(trails.get, meant[check]), check.file)
        check.trail, check.doubt = trails.get(check.file), NOT_ON_THIS_BRANCH
        if not check.trail and check.pin.blob and _may_have_been_here(tree, check):
            check.trail = Trail((check.file,), None, is_seen=False)
        if check.trail:
            check.doubt = ""
    lost = [check for check in missing if check.trail and not check.trail.end and check.pin.blob]
    is_out_of_reach = not all(check.pin.commit for check in lost) and tree.is_shallow
    copies = renames.exact_copies(tree, [check.pin for check in lost], is_out_of_reach)
    for check in lost:
        if check.trail and (copy := copies.get(check.pin)):
            check.trail = Trail((*check.names, copy), copy, check.trail.commit)


def _may_have_been_here(tree: WorkingTree, check: AnchorCheck) -> bool:
    """Say whether the file can have been on this branch, though no commit here shows it."""
    return bool(check.anchor.digest) or (tree.is_shallow and not check.pin.commit)


def _was_a_file(tree: WorkingTree, check: AnchorCheck) -> bool:
    """Say whether an entity names a file that has gone, and not a folder that took its name."""
    return bool(check.trail) and not os.path.isdir(os.path.join(tree.top, check.file))
