"""Finding cited lines again in a file: by their digest or, failing that, through git.

A digest finds the lines in a clone that lacks the cited blob. It is `<size>-<hash>`: the size in
bytes and the 64-bit BLAKE2b hash of the lines, joined by LF. Fact files store it, so it must not
change. Every edit of cited lines imports this module, so git is loaded only when it is needed.
"""

from __future__ import annotations

import posixpath
from itertools import accumulate

from knomit_hooks.anchors import blobs
from knomit_hooks.anchors.lines import Edit, Span, clamped, is_empty, split_lines
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.hashing import hex_digest
from knomit_hooks.facts.refs import SourceRef, parse_ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from knomit_hooks.project.root import Project


def range_digests(project: Project, refs: Iterable[str]) -> dict[str, str]:
    """Map each of `refs` that pins a file of this checkout to the digest of what it cites.

    git runs at most once, and only if a cited file is no longer the version that its ref pins.
    """
    from contextlib import suppress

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
    return {
        written: digest
        for written, ref in pinned.items()
        if ref.blob in contents
        if (digest := digest_of(split_lines(contents[ref.blob]), ref.lines))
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
    """Return the place nearest to `span` whose lines have `digest`. No span is the whole file."""
    if digest_of(lines, span) == digest:
        return span or (1, len(lines))
    if span is None or span[1] < span[0]:
        return None
    length = span[1] - span[0] + 1
    size = digest.partition("-")[0]
    # The size rules out nearly every place without hashing it.
    ends = [0, *accumulate(len(line) + 1 for line in lines)]
    starts = [n for n in range(len(ends) - length) if str(ends[n + length] - ends[n] - 1) == size]
    starts.sort(key=lambda start: abs(start + 1 - span[0]))
    places = ((start + 1, start + length) for start in starts)
    return next((place for place in places if digest_of(lines, place) == digest), None)


def cited_lines(
    top: str,
    content: bytes,
    refs: Iterable[str],
    digests: Mapping[str, str],
    seconds: float | None = None,
) -> dict[str, Span]:
    """Map each of `refs` that cites a range to that range's place in `content`, edited or not.

    `content` is any version of the file that they all cite. A range that has been removed is left
    out, and one whose version cannot be had keeps its own numbers. git runs at most once, for at
    most `seconds`, and only when neither a digest nor the blob's id settles a ref.
    """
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
        places |= _follow(top, lines, unsettled, seconds)
    return {written: span for written, span in places.items() if not is_empty(span)}


def _follow(
    top: str, lines: list[bytes], refs: dict[str, SourceRef], seconds: float | None
) -> dict[str, Span]:
    from knomit_hooks.base import git

    names = {
        written: ref.blob or f"{ref.commit}:{ref.path}"
        for written, ref in refs.items()
        if blobs.is_safe_path(ref.path)
    }
    try:
        with git.time_limit(seconds):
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
