"""How a fact names code: source refs, and entities that are files, folders or globs.

A source ref is `src://<source>/<path>[@<commit>[:<blob>]][#L<first>[-L<last>]]`.

A glob reads as it would in .gitignore. `*` stays within a folder, `**` crosses folders, one with
no folder in it applies at any depth, and what matches a folder matches all below it.
"""

from __future__ import annotations

import posixpath

SCHEME = "src://"
SOURCE_ID_LENGTH = 12

_HEX_DIGITS = frozenset("0123456789abcdef")
_ANY_DEPTH = "**"
_HOMES = ("/home/", "/Users/", "~/")
_MOST_ALTERNATIVES = 32
_LONGEST_GLOB = 500


class SourceRef:
    """A ref to a file, or to some of its lines.

    `source` is a source id or, in the older form, a name. A missing commit or blob is "".
    """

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

    @property
    def place(self) -> str:
        """Its file and lines as a person writes them: FILE, FILE:A or FILE:A-B."""
        lines = "-".join(map(str, dict.fromkeys(self.lines or ())))
        return f"{self.path}:{lines}" if lines else self.path

    @property
    def source_id(self) -> str:
        """Its source, or "" if that is only a name."""
        return self.source if is_source_id(self.source) else ""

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
        names = (posixpath.normpath(text), plain_path(text), *_tails_below_a_home(text))
        return [(name, "") for name in dict.fromkeys(names)]
    return [(path, ref.source_id) for path in paths_meant(ref)]


def plain_path(written: str) -> str:
    """Return the file in a path as people type it: `web\\cart.js`, `/web/cart.js:4-9`."""
    return posixpath.normpath(_without_lines(written)).lstrip("/") or written


def is_file_ref(ref: str) -> bool:
    """Say whether `ref` may be a file's bare path: it is no URL, and no fact's path in kb/."""
    return "://" not in ref and not is_local_ref(ref)


def is_local_ref(ref: str) -> bool:
    """Say whether `ref` is the path of a fact in a local store."""
    return ref.startswith("kb/") and ref.lower().endswith(".md")


def paths_meant(ref: SourceRef) -> list[str]:
    """List the paths that `ref` can mean, the likeliest first.

    An older ref can end in `@main` or `#Cart.total`, but so can the name of a file.
    """
    paths = [ref.path]
    if not ref.commit:
        paths += [ref.path.rpartition(mark)[0] for mark in "@#"]
    return [posixpath.normpath(path) for path in paths if path and not path.endswith("/")]


def is_hash(text: str) -> bool:
    """Say whether `text` is a git hash, whole or abbreviated."""
    return 7 <= len(text) <= 64 and _HEX_DIGITS.issuperset(text)


def is_source_id(text: str) -> bool:
    """Say whether `text` has the form of the id that names a repository in a ref."""
    return len(text) == SOURCE_ID_LENGTH and is_hash(text)


def patterns_of(entity: str) -> list[tuple[str, str]]:
    """List what `entity` covers besides a file of that name, as (folder, glob below that folder).

    The top folder is "". A bare word is never a folder, since it may well be a concept.
    """
    written = ref.path if (ref := parse_ref(entity)) else _without_lines(entity)
    if len(written) > _LONGEST_GLOB:
        return []
    return list(filter(None, map(_folder_and_glob, alternatives(written))))


def folders_above(file: str) -> list[str]:
    """List the folders that hold `file`, from the top one down."""
    names = file.split("/")
    return ["/".join(names[:depth]) for depth in range(len(names))]


def covers(folder: str, glob: str, file: str) -> bool:
    """Say whether a pattern of `patterns_of` covers `file`, which lies below its `folder`."""
    names = file[len(folder) :].lstrip("/").split("/")
    reached = {0}
    for part in glob.split("/"):
        if part == _ANY_DEPTH:
            reached = set(range(min(reached), len(names)))
        else:
            reached = {n + 1 for n in reached if n < len(names) and _matches(part, names[n])}
        if not reached:
            return False
    return True


def alternatives(written: str) -> list[str]:
    """Expand `*.{ts,tsx}` into `*.ts` and `*.tsx`."""
    head, _, rest = written.partition("{")
    choices, closed, tail = rest.partition("}")
    if not (closed and "," in choices):
        return [written]
    endings = alternatives(tail)
    found = [head + choice + ending for choice in choices.split(",") for ending in endings]
    return found[:_MOST_ALTERNATIVES]


def composed(file: str) -> str:
    """Return a file's name in the one spelling that is compared."""
    if file.isascii():
        return file
    import unicodedata

    # macOS spells an accent as two characters where a keyboard types one.
    return unicodedata.normalize("NFC", file)


def _without_lines(written: str) -> str:
    """Drop `:4`, `:4-9`, `:4:7`, `#L4-L9` or `::total` from a path, and turn its backslashes."""
    path = _split_lines(written.strip().strip("`"))[0].replace("\\", "/")
    for _ in ("column", "line"):
        file, _, place = path.rpartition(":")
        if file and place.strip("L-–,") and not place.strip("0123456789L-–,"):
            path = file
    if ":" in path or "#" in path:
        folder, slash, name = path.rpartition("/")
        file = name.partition(":")[0].partition("#")[0]
        if "." in file and file.rpartition(".")[2].isalnum():
            return folder + slash + file
    return path


def _tails_below_a_home(written: str) -> list[str]:
    """List what a path on a teammate's machine can be here. A name alone could be any file."""
    path = _without_lines(written)
    if len(path) > _LONGEST_GLOB or not (path.startswith(_HOMES) or path[1:3] == ":/"):
        return []
    names = path.split("/")
    return ["/".join(names[start:]) for start in range(2, len(names) - 1)]


def _split_lines(text: str) -> tuple[str, tuple[int, int] | None]:
    rest, mark, fragment = text.rpartition("#L")
    first, dash, last = fragment.partition("-")
    numbers = (first, last.removeprefix("L") if dash else first)
    if mark and all(n.isascii() and n.isdecimal() and len(n) < 10 for n in numbers):
        return rest, (int(numbers[0]), int(numbers[1]))
    return text, None


def _folder_and_glob(written: str) -> tuple[str, str] | None:
    if "/" not in written:
        return ("", f"{_ANY_DEPTH}/{written}") if _is_glob(written) else None
    parts = posixpath.normpath(written).lstrip("/").split("/")
    if parts[0] in ("", ".", ".."):
        return None
    plain = next((n for n, part in enumerate(parts) if _is_glob(part)), len(parts))
    return "/".join(parts[:plain]), "/".join(parts[plain:]) or _ANY_DEPTH


def _is_glob(part: str) -> bool:
    # Web frameworks name files and folders `[id]` and `[slug].tsx`.
    return "*" in part or "?" in part or "[" in part.lstrip("[")


def _matches(part: str, name: str) -> bool:
    if not _is_glob(part):
        return part == name
    # Compiling a glob is slow, and its plain beginning or end rules most names out.
    plain = part.translate(dict.fromkeys(b"?[]", "*")).split("*")
    if not (name.startswith(plain[0]) and name.endswith(plain[-1])):
        return False
    from fnmatch import fnmatchcase

    return fnmatchcase(name, part)
