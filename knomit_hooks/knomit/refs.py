"""Source refs: `src://<source>/<path>[@<commit>[:<blob>]][#L<first>[-L<last>]]`."""

from __future__ import annotations

import posixpath

SCHEME = "src://"
SOURCE_ID_LENGTH = 12

_HEX_DIGITS = frozenset("0123456789abcdef")


class SourceRef:
    """`source` is a source id or, in the older form, a name. A missing commit or blob is ""."""

    __slots__ = ("blob", "commit", "lines", "path", "source")

    def __init__(
        self,
        source: str,
        path: str,
        commit: str = "",
        blob: str = "",
        lines: tuple[int, int] | None = None,
    ) -> None:
        self.source = source
        self.path = path
        self.commit = commit
        self.blob = blob
        self.lines = lines

    def __str__(self) -> str:
        ref = f"{SCHEME}{self.source}/{self.path}"
        if self.commit:
            ref += f"@{self.commit}:{self.blob}" if self.blob else f"@{self.commit}"
        if self.lines:
            first, last = self.lines
            ref += f"#L{first}" if first == last else f"#L{first}-L{last}"
        return ref


def parse_ref(text: str) -> SourceRef | None:
    """Read a ref as the server does, except that an `@` must be followed by a hash.

    That keeps `web/@acme/theme.ts` and `logo@2x.png` whole.
    """
    if not text.startswith(SCHEME):
        return None
    rest, lines = _split_lines(text.removeprefix(SCHEME))
    place, at, version = rest.rpartition("@")
    commit, _, blob = version.lower().partition(":")
    if not (at and is_hash(commit) and (not blob or is_hash(blob))):
        place, commit, blob = rest, "", ""
    source, _, path = place.partition("/")
    return SourceRef(source, path, commit, blob, lines) if source and path else None


def files_named(text: str) -> list[tuple[str, str]]:
    """List the files that an entity or a `src://` ref can mean, each with its source id or ""."""
    ref = parse_ref(text)
    if ref is None:
        return [(posixpath.normpath(text), "")]
    source_id = ref.source if is_source_id(ref.source) else ""
    return [(path, source_id) for path in paths_meant(ref)]


def paths_meant(ref: SourceRef) -> list[str]:
    """List the paths that `ref` can mean, the likeliest first.

    An older ref can end in `@main` or `#Cart.total`, but so can the name of a file.
    """
    paths = [ref.path]
    if not ref.commit:
        paths += [ref.path.rpartition(mark)[0] for mark in "@#"]
    return [posixpath.normpath(path) for path in paths if path and not path.endswith("/")]


def is_hash(text: str) -> bool:
    return 7 <= len(text) <= 64 and _HEX_DIGITS.issuperset(text)


def is_source_id(text: str) -> bool:
    return len(text) == SOURCE_ID_LENGTH and is_hash(text)


def _split_lines(text: str) -> tuple[str, tuple[int, int] | None]:
    rest, mark, fragment = text.rpartition("#L")
    first, dash, last = fragment.partition("-")
    numbers = (first, last.removeprefix("L") if dash else first)
    if mark and all(n.isascii() and n.isdecimal() and len(n) < 10 for n in numbers):
        return rest, (int(numbers[0]), int(numbers[1]))
    return text, None
