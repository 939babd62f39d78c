"""Digests of cited lines, which find those lines again in a clone that lacks the cited blob.

A digest is `<size>-<hash>`: the size in bytes and the 64-bit BLAKE2b hash of the lines, joined by
LF. Fact files store it, so it must not change.
"""

from __future__ import annotations

import posixpath

# This is hashlib's own blake2b. Importing hashlib loads OpenSSL, which post-edit has no time for.
from _blake2 import blake2b
from itertools import accumulate

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.anchors import blobs
from knomit_hooks.knomit.anchors.lines import Span, clamped, split_lines
from knomit_hooks.knomit.refs import parse_ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from knomit_hooks.claude.project import Project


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
    return f"{len(joined)}-{blake2b(joined, digest_size=8).hexdigest()}"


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
