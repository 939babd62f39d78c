"""Where the lines that refs cite now sit in a file. Light enough for post-edit to import."""

from __future__ import annotations

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.anchors import blobs
from knomit_hooks.knomit.anchors.digests import find_digest
from knomit_hooks.knomit.anchors.lines import Edit, Span, clamped, is_empty, split_lines
from knomit_hooks.knomit.refs import SourceRef, parse_ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping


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
