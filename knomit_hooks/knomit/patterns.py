"""Entities that stand for many files: folders such as `src/billing/`, and globs.

A glob reads as it would in .gitignore. `*` stays within a folder, `**` crosses folders, one with
no folder in it applies at any depth, and what matches a folder matches all below it.
"""

from __future__ import annotations

import posixpath

from knomit_hooks.knomit.refs import parse_ref

_ANY_DEPTH = "**"
_MOST_ALTERNATIVES = 32
_LONGEST_GLOB = 500


def patterns_of(entity: str) -> list[tuple[str, str]]:
    """List what `entity` covers besides a file of that name, as (folder, glob below that folder).

    The top folder is "". A bare word is never a folder, since it may well be a concept.
    """
    written = ref.path if (ref := parse_ref(entity)) else entity
    if len(written) > _LONGEST_GLOB:
        return []
    return list(filter(None, map(_split, _alternatives(written))))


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


def _split(written: str) -> tuple[str, str] | None:
    if "/" not in written:
        return ("", f"{_ANY_DEPTH}/{written}") if _is_glob(written) else None
    parts = posixpath.normpath(written).lstrip("/").split("/")
    if parts[0] in ("", ".", ".."):
        return None
    plain = next((n for n, part in enumerate(parts) if _is_glob(part)), len(parts))
    return "/".join(parts[:plain]), "/".join(parts[plain:]) or _ANY_DEPTH


def _alternatives(written: str) -> list[str]:
    """Expand `*.{ts,tsx}` into `*.ts` and `*.tsx`."""
    head, _, rest = written.partition("{")
    choices, closed, tail = rest.partition("}")
    if not (closed and "," in choices):
        return [written]
    endings = _alternatives(tail)
    found = [head + choice + ending for choice in choices.split(",") for ending in endings]
    return found[:_MOST_ALTERNATIVES]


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
