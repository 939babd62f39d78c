"""Comparing anchors with the working tree. `stale`, the marks and `facts confirm` all use this."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from knomit_hooks.anchors import renames
from knomit_hooks.anchors.blobs import is_safe_path
from knomit_hooks.anchors.digests import copies_of, find_digest
from knomit_hooks.anchors.history import FileHistories, common_ancestor, rebuild
from knomit_hooks.anchors.lines import Edit, Span, clamped, is_distinctive, is_empty, split_lines
from knomit_hooks.anchors.pins import Pin, Pins, ahead_of_us
from knomit_hooks.anchors.relocation import RemovedCode, find_new_homes
from knomit_hooks.anchors.renames import Trail
from knomit_hooks.anchors.worktree import WorkingTree
from knomit_hooks.base import git, text
from knomit_hooks.base.line_diff import hunks
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import SourceRef, is_file_ref, parse_ref, paths_meant, plain_path

MOST_DIFF_LINES = 400


NOT_IN_THIS_CLONE = "the file differs, and the version cited is not in this clone"
NOT_ON_THIS_BRANCH = "this branch's history has no such file"
AHEAD_OF_THIS_BRANCH = "it cites a later version than this branch has"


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

    @property
    def cited(self) -> list[bytes]:
        """The cited lines, as they were."""
        first, last = self.span or (1, len(self.edit.old))
        return self.edit.old[first - 1 : last]

    @cached_property
    def may_be_removed(self) -> bool:
        """Say, without a diff, whether the file has lost the longest line of the cited range."""
        if self.is_intact or not self.span:
            return False
        longest = max(self.cited, key=len)
        return self.edit.new.count(longest) < self.edit.old.count(longest)

    @property
    def is_removed(self) -> bool:
        """Say whether nothing has taken the place of the cited range."""
        return self.may_be_removed and bool(self._replaced_by and is_empty(self._replaced_by))

    def leaves_the_same_text(self, other: "CitedChange") -> bool:
        """Say whether both changes turned the cited text into the same lines."""
        return self._new_text() == other._new_text()

    def diff(self, old_path: str) -> str:
        """Return the change to the cited text as a unified diff, without its secrets."""
        old, new = self.edit.old, self.edit.new
        if b"\0" in b"".join(old + new):
            return "Binary files differ\n"
        rows = list(_unified(old, self.span or (1, len(old)), new, self.lines or (1, len(new))))
        left_out, rows = len(rows) - MOST_DIFF_LINES, rows[:MOST_DIFF_LINES]
        before = _redacted(old, [index for sign, index in rows if sign in (" ", "-")])
        after = _redacted(new, [index for sign, index in rows if sign == "+"])
        lines = {" ": before, "-": before, "+": after}
        shown = [start + lines[start][index] if start in lines else start for start, index in rows]
        if left_out > 0:
            shown.append(f"... and {text.counted(left_out, 'more line')}")
        return "".join(f"{row}\n" for row in (f"--- a/{old_path}", f"+++ b/{self.path}", *shown))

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
            found = cosmetic.find_reformatted(self.path, self.edit, self.span, self._replaced_by)
            return None if found and self.edit.is_a_twin(self.span, found) else found
        return (1, len(self.edit.new)) if cosmetic.is_same_code(self.path, self.edit) else None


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
        elif written in fact.entities or is_file_ref(written):
            ref = ref or SourceRef("", plain_path(written))
            named.append(Anchor(fact.path, fact.title, ref, written=written, is_named=True))
    cited = {path for anchor in anchors for path in paths_meant(anchor.ref)} if named else set()
    return anchors + [one for one in named if cited.isdisjoint(paths_meant(one.ref))]


class Drift:
    """What has become of one anchor since it was made.

    `file` is the path that it cites, and `trail` is set if the cited text has left it. `doubt`
    says why it cannot be verified. `lines` is where its range now sits. `change` is None if the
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


_WithLinesNow = tuple[Drift, list[bytes]]


def find_drift(tree: WorkingTree, anchors: list[Anchor], own_names: set[str]) -> Iterator[Drift]:
    """Yield the drift of each anchor whose file is not byte for byte the version that it pins.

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
            missing.append(Drift(anchor, pin))
        elif not (pin.blob and holds(pin.path, pin.blob)):
            present.append(Drift(anchor, pin))

    _compare(tree, [drift for drift in present if not drift.doubt])
    _excuse_unmerged_work(tree, present)
    pinned = [drift for drift in present if not drift.anchor.is_named]
    leaving = {drift for drift in pinned if drift.change and drift.change.may_be_removed}
    yield from (drift for drift in pinned if drift not in leaving)

    _locate(tree, missing)
    _compare(tree, [drift for drift in missing if drift.trail and drift.pin.blob])
    _follow_into_other_files(tree, [*leaving, *missing])
    yield from (drift for drift in pinned if drift in leaving)
    yield from (drift for drift in missing if not drift.anchor.is_named or _was_a_file(tree, drift))


def history_of(tree: WorkingTree, drifts: list[Drift], start: str | None = None) -> FileHistories:
    """Return what happened to the cited files since `start`, or else since they were cited."""
    start = start or common_ancestor(tree.top, {drift.pin.commit for drift in drifts})
    return FileHistories(tree, [drift.names for drift in drifts], start)


def _unified(old: list[bytes], was: Span, new: list[bytes], now: Span) -> Iterator[tuple[str, int]]:
    """Yield each hunk's heading, and then the sign and the index in its file of each line."""
    above, new_above = was[0] - 1, now[0] - 1
    for steps in hunks(old[above : was[1]], new[new_above : now[1]]):
        (_, start, _, new_start, _), (_, _, end, _, new_end) = steps[0], steps[-1]
        removed = _numbered(was[0] + start, end - start)
        yield f"@@ -{removed} +{_numbered(now[0] + new_start, new_end - new_start)} @@", 0
        for fate, start, end, new_start, new_end in steps:
            sign = " " if fate == "equal" else "-"
            yield from ((sign, above + index) for index in range(start, end))
            if fate != "equal":
                yield from (("+", new_above + index) for index in range(new_start, new_end))


def _redacted(lines: list[bytes], indices: list[int]) -> dict[int, str]:
    """Redact some lines of a file. Each is read with the one above, which may label its value."""
    # Only a diff needs the patterns.
    from knomit_hooks.base.secrets import redact_lines

    read = sorted({*indices, *(index - 1 for index in indices if index)})
    return dict(zip(read, redact_lines([text.decode(lines[n]) for n in read]), strict=True))


def _numbered(first: int, count: int) -> str:
    """Write a hunk's range. An empty one is numbered by the line before it."""
    return f"{first if count else first - 1},{count}"


def _compare(tree: WorkingTree, drifts: list[Drift]) -> None:
    """Fill in whether each cited text changed, and where it now sits."""
    places = {drift.place for drift in drifts if drift.place}
    stored = {place: tree.clean_blobs[place] for place in places if place in tree.clean_blobs}
    contents = tree.read_blobs([*(drift.pin.blob for drift in drifts), *stored.values()])
    edited = tree.read_as_stored(places - stored.keys())

    @cache
    def lines_now(place: str | None) -> list[bytes]:
        if place is None:
            return []
        return split_lines(
            edited.get(place) or contents.get(stored.get(place, "")) or tree.read(place) or b""
        )

    @cache
    def edit(blob: str, place: str | None) -> Edit:
        return Edit(split_lines(contents[blob]), lines_now(place))

    for drift in drifts:
        git.check_time()
        if drift.pin.blob in contents:
            _compare_versions(drift, edit(drift.pin.blob, drift.place), drift.anchor.ref.lines)
    _compare_without_blob(
        tree, [(d, lines_now(d.place)) for d in drifts if d.pin.blob not in contents]
    )


def _compare_without_blob(tree: WorkingTree, drifts: list[_WithLinesNow]) -> None:
    """Do what can be done for anchors whose version was never pushed, or is out of reach."""
    lost, unpushed, unsure = [], [], []
    for drift, new in sorted(drifts, key=lambda pair: pair[0].names):
        git.check_time()
        span = drift.anchor.ref.lines
        if not drift.anchor.digest:
            drift.is_changed = span is None
            drift.doubt = NOT_IN_THIS_CLONE if span else ""
            if drift.pin.commit and drift.place:
                unpushed.append((drift, new))
        elif found := find_digest(new, span, drift.anchor.digest):
            drift.found_at = span and found
            is_shifted = span not in (None, found) and " " not in drift.anchor.digest
            if is_shifted and not is_distinctive(new[found[0] - 1 : found[1]]):
                unsure.append((drift, new))
        else:
            drift.is_changed = True
            lost.append((drift, new))
    if lost:
        _compare_with_history(tree, lost)
    if unsure:
        _look_for_lost_twins(tree, unsure)
    if unpushed:
        _compare_with_rebuilt(tree, unpushed)


def _compare_versions(drift: Drift, edit: Edit, span: Span | None) -> None:
    if span and not (span := clamped(span, edit.old)):
        drift.doubt = "" if edit.old == edit.new else "the version cited has no such lines"
        return
    drift.change = CitedChange(drift.place or drift.file, edit, span)
    drift.is_changed = not drift.change.is_intact


def _compare_with_history(tree: WorkingTree, lost: list[_WithLinesNow]) -> None:
    """Let the last committed version that has the cited lines stand in for a blob never pushed."""
    history = history_of(tree, [drift for drift, _ in lost])
    for drift, new in lost:
        span = drift.anchor.ref.lines
        for old in filter(None, map(history.lines, history.versions(drift.names))):
            if found := find_digest(old, span, drift.anchor.digest):
                _compare_versions(drift, Edit(old, new), span and found)
                break


def _look_for_lost_twins(tree: WorkingTree, unsure: list[_WithLinesNow]) -> None:
    """For digests with no setting, let the last version with more copies stand in for the blob."""
    history = history_of(tree, [drift for drift, _ in unsure])
    for drift, new in unsure:
        span, digest = drift.anchor.ref.lines or (1, 0), drift.anchor.digest
        left = len(list(copies_of(new, span, digest)))
        for old in filter(None, map(history.lines, history.versions(drift.names))):
            if len(copies := list(copies_of(old, span, digest))) > left:
                _compare_versions(drift, Edit(old, new), copies[0])
                break


def _compare_with_rebuilt(tree: WorkingTree, unpushed: list[_WithLinesNow]) -> None:
    """Rebuild a blob never pushed from the commit that took its file in, if that can be done."""
    history = history_of(tree, [drift for drift, _ in unpushed])
    names = {drift: f"{drift.pin.commit}:{drift.file}" for drift, _ in unpushed}
    bases = tree.resolve(names.values(), "blob")
    for drift, new in unpushed:
        base = bases.get(names[drift])
        commits = (one for one in history.revisions(drift.names) if base in one.before)
        for revision in commits:
            ends = tree.read_blobs(filter(None, (base, revision.after)))
            if len(ends) == 2 and (old := rebuild(drift.pin.blob, *ends.values())) is not None:
                drift.doubt = ""
                _compare_versions(drift, Edit(split_lines(old), new), drift.anchor.ref.lines)
                break


def _excuse_unmerged_work(tree: WorkingTree, drifts: Iterable[Drift]) -> None:
    """Doubt the anchors that are ahead of this branch. Those with a digest came with the branch."""
    shared = [d for d in drifts if d.status and d.pin.is_ours and not d.anchor.digest]
    ahead = ahead_of_us(tree, [drift.pin for drift in shared])
    for drift in shared:
        if drift.pin in ahead:
            drift.doubt, drift.is_changed, drift.change = AHEAD_OF_THIS_BRANCH, False, None


def _locate(tree: WorkingTree, missing: list[Drift]) -> None:
    """Fill in the trail of each missing file, or the reason that it has none."""
    meant = {drift: list(filter(is_safe_path, paths_meant(drift.anchor.ref))) for drift in missing}
    cited = {path for drift in missing if not drift.anchor.is_named for path in meant[drift]}
    named = {path for paths in meant.values() for path in paths} - cited
    commits = {drift.pin.commit for drift in missing} - {""}
    trails = renames.trails(
        tree, cited, named, common_ancestor(tree.top, commits) if commits else None
    )
    for drift in missing:
        drift.file = next(filter(trails.get, meant[drift]), drift.file)
        drift.trail, drift.doubt = trails.get(drift.file), NOT_ON_THIS_BRANCH
        if not drift.trail and drift.pin.blob and _may_have_been_here(tree, drift):
            drift.trail = Trail((drift.file,), None, is_seen=False)
        if drift.trail:
            drift.doubt = ""
    lost = [drift for drift in missing if drift.trail and not drift.trail.end and drift.pin.blob]
    is_out_of_reach = not all(drift.pin.commit for drift in lost) and tree.is_shallow
    copies = renames.exact_copies(tree, [drift.pin for drift in lost], is_out_of_reach)
    for drift in lost:
        if drift.trail and (copy := copies.get(drift.pin)):
            drift.trail = Trail((*drift.names, copy), copy, drift.trail.commit)


def _follow_into_other_files(tree: WorkingTree, drifts: list[Drift]) -> None:
    """Give a trail to each removed range that now stands, unchanged, in another file."""
    removed = {drift: drift.change for drift in drifts if drift.change and drift.change.is_removed}
    removals = {
        drift: RemovedCode(drift.place or drift.file, drift.pin.commit, tuple(change.cited))
        for drift, change in removed.items()
    }
    homes = find_new_homes(tree, set(removals.values()))
    for drift, change in removed.items():
        if home := homes.get(removals[drift]):
            drift.trail = Trail((*drift.names, home.path), home.path, home.commit)
            cited = change.cited
            drift.change = CitedChange(home.path, Edit(cited, home.lines), (1, len(cited)))
            drift.is_changed = False


def _may_have_been_here(tree: WorkingTree, drift: Drift) -> bool:
    """Say whether the file can have been on this branch, though no commit here shows it."""
    return bool(drift.anchor.digest) or (tree.is_shallow and not drift.pin.commit)


def _was_a_file(tree: WorkingTree, drift: Drift) -> bool:
    """Say whether an entity names a file that has gone, and not a folder that took its name."""
    return bool(drift.trail) and not os.path.isdir(os.path.join(tree.top, drift.file))
