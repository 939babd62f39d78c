"""Finding cited lines again in a file: by their digest or, failing that, through git.

A digest finds the lines in a clone that lacks the cited blob. It is `<size>-<hash>`: the size in
bytes and the 64-bit BLAKE2b hash of the lines, joined by LF. Fact files store it, so it must not
change. Lines that could be mistaken for others have a space and their setting after it: see
`twins`. Every edit of cited lines imports this module, so the rest is loaded only when needed.
"""

from __future__ import annotations

import os
import posixpath
from itertools import accumulate

from knomit_hooks.anchors.lines import Edit, Span, as_plain_text, clamped, is_empty, split_lines
from knomit_hooks.base import limits
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.hashing import hex_digest
from knomit_hooks.facts.refs import SourceRef, parse_ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.project.root import Project


def range_digests(project: Project, refs: Iterable[str]) -> dict[str, str]:
    """Map each of `refs` that pins a file of this checkout to the digest of what it cites.

    git runs at most once, and only if a cited file is no longer the version that its ref pins.
    """
    from contextlib import suppress

    from knomit_hooks.anchors import blobs

    pinned = {written: ref for written in refs if (ref := parse_ref(written)) and ref.blob}
    if project.checkout is None:
        return {}
    top = project.checkout.top
    contents = {}
    edited = set()
    # A fact is worth saving without a digest: its anchor still works wherever the blob is.
    with suppress(KnomitError, OSError):
        for path, blob in {(posixpath.normpath(ref.path), ref.blob) for ref in pinned.values()}:
            content = blobs.read_working_file(top, path)
            if content is not None and blobs.is_blob(content, blob):
                contents[blob] = content
            elif content is not None:
                edited.add(blob)
        contents |= blobs.read_blobs(top, edited)
    lines_of = {blob: split_lines(content) for blob, content in contents.items()}
    return {
        written: digest
        for written, ref in pinned.items()
        if ref.blob in lines_of
        if (digest := _digest_with_setting(lines_of[ref.blob], ref.lines))
    }


def digest_of(lines: list[bytes], span: Span | None) -> str | None:
    """Return the digest of `span`, or of all the lines. None means that there are no such lines."""
    if span is not None:
        if clamped(span, lines) != span:
            return None
        lines = lines[span[0] - 1 : span[1]]
    joined = b"\n".join(lines)
    return f"{len(joined)}-{hex_digest(joined, 8)}"


def find_digest(lines: list[bytes], span: Span | None, digest: str) -> Span | None:
    """Return the place nearest to `span` that holds the cited lines. No span is the whole file."""
    own, _, setting = digest.partition(" ")
    if not setting and digest_of(lines, span) == own:
        return span or (1, len(lines))
    if span is None:
        return None
    if not setting:
        return next(copies_of(lines, span, own), None)
    from knomit_hooks.anchors.twins import the_cited_copy

    return the_cited_copy(lines, list(copies_of(lines, span, own)), setting)


def copies_of(lines: list[bytes], span: Span, digest: str) -> Iterator[Span]:
    """Yield each place whose lines have `digest`, which has no setting, the nearest first."""
    if is_empty(span):
        return iter(())
    length = span[1] - span[0] + 1
    size = digest.partition("-")[0]
    # The size rules out nearly every place without hashing it.
    ends = [0, *accumulate(len(line) + 1 for line in lines)]
    starts = [n for n in range(len(ends) - length) if str(ends[n + length] - ends[n] - 1) == size]
    starts.sort(key=lambda start: abs(start + 1 - span[0]))
    places = ((start + 1, start + length) for start in starts)
    return (place for place in places if digest_of(lines, place) == digest)


def is_in_working_tree(top: str, written: str, digest: str) -> bool:
    """Say whether the file that a ref names still has the text that it cites, without git."""
    from knomit_hooks.anchors import blobs

    ref = parse_ref(written)
    try:
        content = ref and blobs.read_working_file(top, posixpath.normpath(ref.path))
    except (OSError, ValueError):
        return False
    return bool(ref and content and find_digest(split_lines(content), ref.lines, digest))


def stands_as_cited(top: str, ref: SourceRef, digest: str) -> bool:
    """Say, without git, whether the file is the pinned blob or has the cited lines in place."""
    from knomit_hooks.anchors import blobs

    try:
        path = posixpath.normpath(ref.path)
        is_small = os.lstat(os.path.join(top, path)).st_size <= limits.MIB
        content = blobs.read_working_file(top, path) if is_small else None
    except (OSError, ValueError):
        return False
    if content is None:
        return False
    if ref.blob and blobs.is_blob(content, ref.blob):
        return True
    found = find_digest(split_lines(content), ref.lines, digest) if digest else None
    return found is not None and ref.lines in (None, found)


def _digest_with_setting(lines: list[bytes], span: Span | None) -> str | None:
    from knomit_hooks.anchors.twins import setting_of

    if not ((digest := digest_of(lines, span)) and span):
        return digest
    return f"{digest} {setting_of(lines, span, _copies_of_text(lines, span))}".rstrip()


def _copies_of_text(lines: list[bytes], span: Span) -> list[Span]:
    """List what `copies_of` would yield. With the cited text at hand, nothing need be hashed."""
    if is_empty(span):
        return []
    cited = lines[span[0] - 1 : span[1]]
    first, length = cited[0], len(cited)
    starts = [n for n, line in enumerate(lines) if line == first and lines[n : n + length] == cited]
    starts.sort(key=lambda start: abs(start + 1 - span[0]))
    return [(start + 1, start + length) for start in starts]


def cited_lines(
    top: str,
    content: bytes,
    refs: Iterable[str],
    digests: Mapping[str, str],
    deadline: Deadline | None = None,
) -> dict[str, Span]:
    """Map each of `refs` that cites a range to that range's place in `content`, edited or not.

    `content` is any version of the file that they all cite. A range that has been removed is left
    out, and one whose version cannot be had keeps its own numbers. git runs at most once, until
    `deadline`, and only when neither a digest nor the blob's id settles a ref.
    """
    from knomit_hooks.anchors import blobs

    lines = split_lines(content)
    places: dict[str, Span] = {}
    unsettled: dict[str, SourceRef] = {}
    for written in refs:
        if (ref := parse_ref(written)) is None or ref.lines is None:
            continue
        found = find_digest(lines, ref.lines, digests[written]) if written in digests else None
        places[written] = found or ref.lines
        if not found and ref.commit and not (ref.blob and blobs.is_blob(content, ref.blob)):
            unsettled[written] = ref
    if unsettled:
        places |= _follow(top, lines, unsettled, deadline)
    return {written: span for written, span in places.items() if not is_empty(span)}


class RangeTracker:
    """Follows cited ranges into the new text of a file, and says which ones a change touched.

    `saved` is what `to_remember` gave after the last change: where each range sat, and its digest.
    That spares later edits a git process, and tells what a change did when no earlier text is
    known. `on_disk` is the file as it is saved. A place of None is a removed range.
    """

    def __init__(
        self,
        top: str,
        after: bytes,
        on_disk: bytes | None,
        digests: dict[str, str],
        saved: dict[str, object],
        deadline: Deadline,
    ) -> None:
        self._top = top
        self._text = as_plain_text(after)
        self._lines = split_lines(self._text)
        # git cannot follow lines through a file that it does not see as lines.
        self._can_ask_git = on_disk is None or as_plain_text(on_disk) == on_disk
        self._digests = digests
        self._saved = saved
        self._deadline = deadline
        self._places: dict[str, Span | None] = {}
        self._shift = 0

    def touched(
        self, refs: set[str], before: bytes | None, committed: bytes | None
    ) -> dict[str, bool]:
        """Say of each of `refs` whether its lines were touched. Those in doubt are left out.

        The text `before` the change settles that. Without it, digests and the `committed` text may.
        """
        if before is not None:
            return self._compare_with(as_plain_text(before), refs)
        touched = self._compare_with_digests(refs)
        if committed is not None:
            touched |= self._compare_with(as_plain_text(committed), refs - set(touched))
        self._place(refs - set(touched))
        return touched

    def to_remember(self) -> dict[str, object]:
        """Return the place and digest of each range that was judged."""
        return {
            ref: [*span, digest] if span and (digest := digest_of(self._lines, span)) else None
            for ref, span in self._places.items()
        }

    def _compare_with(self, before: bytes, refs: set[str]) -> dict[str, bool]:
        """Judge each of `refs` by the file's earlier text."""
        edit = Edit(split_lines(before), self._lines)
        found = (
            (ref, self._as_last_seen(ref, edit.old) or self._as_cited(ref, edit.old))
            for ref in sorted(refs)
        )
        spans = {ref: span for ref, span in found if span}
        spans |= self._locate(before, refs - set(spans))
        touched = {}
        for ref in refs:
            if ref not in spans and self._can_ask_git:
                # Its lines were removed before this change.
                self._places[ref], touched[ref] = None, False
            elif ref in spans and (span := clamped(spans[ref], edit.old)):
                intact = edit.find_intact(span)
                touched[ref] = intact is None
                self._places[ref] = intact or _resized(edit, span) or edit.find_changed(span)
        return touched

    def _compare_with_digests(self, refs: set[str]) -> dict[str, bool]:
        """Judge those of `refs` that were seen before, or are still as their fact has them."""
        touched = {}
        for ref in sorted(refs):
            if ref in self._saved:
                self._places[ref] = self._as_last_seen(ref, self._lines)
                touched[ref] = self._saved[ref] is not None and self._places[ref] is None
            elif place := self._as_cited(ref, self._lines):
                self._places[ref], touched[ref] = place, False
        self._place({ref for ref in touched if touched[ref]})
        return touched

    def _place(self, refs: set[str]) -> None:
        """Find where `refs` sit in the new text, so that the next change can be judged."""
        self._places |= self._locate(self._text, refs)

    def _as_last_seen(self, ref: str, lines: list[bytes]) -> Span | None:
        match self._saved.get(ref):
            case [int(first), int(last), str(digest)]:
                return self._find(lines, (first, last), digest)
        return None

    def _as_cited(self, ref: str, lines: list[bytes]) -> Span | None:
        cited = parse_ref(ref)
        if cited and cited.lines and ref in self._digests:
            return self._find(lines, cited.lines, self._digests[ref])
        return None

    def _find(self, lines: list[bytes], span: Span, digest: str) -> Span | None:
        """Find lines by their digest. They have often moved just as far as the last ones found."""
        own, _, setting = digest.partition(" ")
        # Only lines that had a twin can be taken for it where they stood.
        for shift in (0, self._shift) if setting[:2] in ("", "1:") else ():
            if digest_of(lines, guess := (span[0] + shift, span[1] + shift)) == own:
                return guess
        if found := find_digest(lines, span, digest):
            self._shift = found[0] - span[0]
        return found

    def _locate(self, content: bytes, refs: set[str]) -> dict[str, Span]:
        if not (refs and self._can_ask_git):
            return {}
        return cited_lines(self._top, content, refs, self._digests, self._deadline)


def _resized(edit: Edit, span: Span) -> Span | None:
    """Return the new span if the whole edit lies within `span`. Most do, and need no difflib."""
    (first, last), growth = span, len(edit.new) - len(edit.old)
    is_within = edit.old[: first - 1] == edit.new[: first - 1] and (
        first <= last + growth and edit.old[last:] == edit.new[last + growth :]
    )
    return (first, last + growth) if is_within else None


def _follow(
    top: str, lines: list[bytes], refs: dict[str, SourceRef], deadline: Deadline | None
) -> dict[str, Span]:
    from knomit_hooks.anchors import blobs
    from knomit_hooks.base import git

    names = {
        written: ref.blob or f"{ref.commit}:{ref.path}"
        for written, ref in refs.items()
        if blobs.is_safe_path(ref.path)
    }
    try:
        with git.time_limit(deadline):
            versions = blobs.read_blobs(top, names.values())
    except (KnomitError, git.OutOfTimeError):
        return {}
    edits = {name: Edit(split_lines(old), lines) for name, old in versions.items()}
    return {
        written: edits[name].follow(span)
        for written, name in names.items()
        if name in edits and (cited := refs[written].lines)
        if (span := clamped(cited, edits[name].old))
    }
