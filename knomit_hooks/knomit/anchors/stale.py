"""Holding every anchor against the working tree."""

from functools import lru_cache
from typing import NamedTuple

from knomit_hooks.knomit.anchors import renames
from knomit_hooks.knomit.anchors.lines import split_lines, survived
from knomit_hooks.knomit.anchors.pins import Pin, Pins
from knomit_hooks.knomit.anchors.worktree import WorkingTree
from knomit_hooks.knomit.refs import SourceRef

STATUSES = ("changed", "moved", "deleted", "unverifiable")


class Anchor(NamedTuple):
    fact: str
    title: str
    ref: SourceRef


class Verdict(NamedTuple):
    status: str
    detail: str = ""
    moved_to: str | None = None


class Finding(NamedTuple):
    file: str
    fact: str
    title: str
    verdict: Verdict


def find_stale(top: str, anchors: list[Anchor], own_names: set[str]) -> list[Finding]:
    """`own_names` are what a ref in the older form may call this repository."""
    tree = WorkingTree(top)
    pins = Pins(tree, [anchor.ref for anchor in anchors], own_names)
    pinned = ((anchor, pins.pin(anchor.ref)) for anchor in anchors)
    suspects = [
        (anchor, pin) for anchor, pin in pinned if not (pin.blob and tree.holds(pin.path, pin.blob))
    ]
    judge = _Judge(tree, [pin for _, pin in suspects if pin.is_ours], pins.is_shallow)
    findings = {}
    for anchor, pin in sorted(suspects, key=lambda pair: (pair[1].path, pair[0].fact)):
        if verdict := judge.verdict(pin, anchor.ref.lines):
            finding = Finding(pin.path, anchor.fact, anchor.title, verdict)
            findings[pin.path, anchor.fact, verdict.status] = finding
    return list(findings.values())


class _Judge:
    """Decides about the anchors whose file is not byte for byte what it was."""

    def __init__(self, tree: WorkingTree, pins: list[Pin], is_shallow: bool) -> None:
        self._tree = tree
        self._is_shallow = is_shallow
        self._fates = renames.trace(tree, {pin.path for pin in pins if not tree.exists(pin.path)})
        comparable = [pin for pin in pins if pin.blob and tree.exists(pin.path)]
        blobs = [(pin.blob, tree.clean_blobs.get(pin.path, pin.blob)) for pin in comparable]
        self._contents = tree.read_blobs(blob for pair in blobs for blob in pair)
        # Anchors come sorted by file, so a few entries save nearly all the splitting.
        self._lines = lru_cache(maxsize=8)(split_lines)

    def verdict(self, pin: Pin, lines: tuple[int, int] | None) -> Verdict | None:
        if pin.is_ours and not self._tree.exists(pin.path):
            return self._whereabouts(pin)
        if pin.doubt:
            return Verdict("unverifiable", pin.doubt)
        old = self._contents.get(pin.blob)
        if old is None:
            lost = Verdict("unverifiable", "the file differs, and the version cited is not here")
            return lost if lines else Verdict("changed")
        return _compare(self._lines(old), self._lines(self._current(pin.path)), lines)

    def _current(self, path: str) -> bytes:
        stored = self._contents.get(self._tree.clean_blobs.get(path, ""))
        return stored if stored is not None else self._tree.read(path) or b""

    def _whereabouts(self, pin: Pin) -> Verdict:
        if pin.path in self._fates:
            moved_to = self._fates[pin.path]
        elif self._is_shallow and pin.blob:
            # With no history, only a file that moved unchanged can be found again.
            twins = [path for path, blob in self._tree.clean_blobs.items() if blob == pin.blob]
            moved_to = twins[0] if len(twins) == 1 else None
        else:
            return Verdict("unverifiable", "this branch's history has no such file")
        return Verdict("moved", f"to {moved_to}", moved_to) if moved_to else Verdict("deleted")


def _compare(old: list[bytes], new: list[bytes], lines: tuple[int, int] | None) -> Verdict | None:
    if old == new:
        return None
    if lines is None:
        return Verdict("changed")
    first, last = lines[0], min(lines[1], len(old))
    if not 1 <= first <= last:
        return Verdict("unverifiable", "the version cited has no such lines")
    if survived(old, new, first, last):
        return None
    return Verdict("changed", f"line {first}" if first == last else f"lines {first}-{last}")
