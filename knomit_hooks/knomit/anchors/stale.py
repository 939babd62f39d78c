"""Holding every anchor against the working tree."""

from functools import lru_cache
from typing import NamedTuple

from knomit_hooks.knomit.anchors import renames
from knomit_hooks.knomit.anchors.branches import ahead_of_us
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
        missing = [pin for pin in pins if not tree.exists(pin.path)]
        self._fates = renames.trace(tree, {pin.path for pin in missing})
        lost = [pin for pin in missing if not self._fates.get(pin.path)]
        self._copies = renames.exact_copies(tree, lost, is_shallow)
        self._ahead = ahead_of_us(tree, pins)
        places = {pin: self._fates.get(pin.path) or pin.path for pin in pins if pin.blob}
        self._contents = tree.read_blobs(
            blob
            for pin, place in places.items()
            if tree.exists(place)
            for blob in (pin.blob, tree.clean_blobs.get(place, pin.blob))
        )
        # Anchors come sorted by file, so a few entries save nearly all the splitting.
        self._lines = lru_cache(maxsize=8)(split_lines)

    def verdict(self, pin: Pin, lines: tuple[int, int] | None) -> Verdict | None:
        if pin.is_ours and not self._tree.exists(pin.path):
            return self._whereabouts(pin, lines)
        if pin.doubt:
            return Verdict("unverifiable", pin.doubt)
        verdict = self._difference(pin, lines, pin.path)
        if verdict and pin in self._ahead:
            return Verdict("unverifiable", "it cites a later version than this branch has")
        return verdict

    def _difference(self, pin: Pin, lines: tuple[int, int] | None, path: str) -> Verdict | None:
        old = self._contents.get(pin.blob)
        if old is None:
            status = "unverifiable" if lines else "changed"
            return Verdict(status, "the file differs, and the version cited is not in this clone")
        return _compare(self._lines(old), self._lines(self._current(path)), lines)

    def _current(self, path: str) -> bytes:
        stored = self._contents.get(self._tree.clean_blobs.get(path, ""))
        return stored if stored is not None else self._tree.read(path) or b""

    def _whereabouts(self, pin: Pin, lines: tuple[int, int] | None) -> Verdict:
        if moved_to := self._fates.get(pin.path):
            difference = self._difference(pin, lines, moved_to) if pin.blob else None
            also = ", and changed" if difference and difference.status == "changed" else ""
            return Verdict("moved", f"to {moved_to}{also}", moved_to)
        if pin.path not in self._fates and not (self._is_shallow and pin.blob):
            return Verdict("unverifiable", "this branch's history has no such file")
        if moved_to := self._copies.get(pin):
            return Verdict("moved", f"to {moved_to}", moved_to)
        if pin.path not in self._fates:
            return Verdict("deleted", "or not merged yet: a shallow clone cannot tell")
        return Verdict("deleted")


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
