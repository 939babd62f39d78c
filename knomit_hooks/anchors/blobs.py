"""A file's content as git names it, from the disk or from git's objects.

post-edit imports this, so hashlib and subprocess are loaded only when they are needed.
"""

from __future__ import annotations

import io
import os

from knomit_hooks.anchors.lines import with_lf
from knomit_hooks.base import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

SHA1_DIGITS = 40

_QUICK_TO_HASH = 256 * 1024


def is_safe_path(path: str) -> bool:
    """Say whether a path from a fact stays inside the checkout, and on one line of git's input."""
    parts = path.replace("\\", "/").split("/")
    return (
        not any(part in ("", "..") or part.lower() == ".git" for part in parts)
        and (path.isprintable() or not any(c < " " or "\ud800" <= c <= "\udfff" for c in path))
        and not os.path.splitdrive(path)[0]
    )


def is_on_disk(top: str, path: str) -> bool:
    """Say whether `path` is a file or a link in the checkout, and not behind a link out of it."""
    file = os.path.join(top, path)
    if not (os.path.isfile(file) or os.path.islink(file)):
        return False
    return files.is_inside(os.path.realpath(os.path.dirname(file)), top)


def read_working_file(top: str, path: str) -> bytes | None:
    """Return what git would store for `path`: for a link, its target's name and not its content."""
    if not (is_safe_path(path) and is_on_disk(top, path)):
        return None
    file = os.path.join(top, path)
    if os.path.islink(file):
        return os.fsencode(os.readlink(file))
    with open(file, "rb") as opened:
        return opened.read()


def is_blob(content: bytes, blob: str) -> bool:
    """Say whether `blob` is the id of `content`, as it is or with LF line ends."""
    forms = (content, with_lf(content)) if b"\r\n" in content else (content,)
    is_sha256 = len(blob) > SHA1_DIGITS
    return any(_hash(b"blob %d\0%b" % (len(f), f), is_sha256).startswith(blob) for f in forms)


def _hash(data: bytes, is_sha256: bool) -> str:
    """Hash with CPython's own SHA-1 where that takes less time than loading OpenSSL's."""
    if not is_sha256 and len(data) < _QUICK_TO_HASH:
        try:
            from _sha1 import sha1  # type: ignore[import-not-found]
        except ImportError:
            pass
        else:
            return str(sha1(data).hexdigest())
    import hashlib

    return hashlib.new("sha256" if is_sha256 else "sha1", data, usedforsecurity=False).hexdigest()


def read_blobs(top: str, names: Iterable[str]) -> dict[str, bytes]:
    """Return the content of those of `names` that are blobs in this clone."""
    found = read_objects(top, names).items()
    return {name: content for name, (_, kind, content) in found if kind == "blob"}


def read_objects(top: str, names: Iterable[str]) -> dict[str, tuple[str, str, bytes]]:
    """Map those of `names` that are objects in this clone to their full id, kind and content."""
    asked = list(dict.fromkeys(names))
    stream = io.BytesIO(_cat_file(top, "--batch", asked))
    found = {}
    for name in asked:
        *words, size = stream.readline().split()
        if size.isdigit():
            found[name] = words[0].decode(), words[1].decode(), stream.read(int(size) + 1)[:-1]
    return found


def look_up(top: str, names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Map those of `names` that are objects in this clone to their full id and their kind."""
    asked = list(dict.fromkeys(names))
    answers = os.fsdecode(_cat_file(top, "--batch-check", asked)).split("\n")[:-1]
    return {
        name: (words[0], words[1])
        for name, answer in zip(asked, answers, strict=True)
        if (words := answer.split(" "))[-1].isdecimal()
    }


def _cat_file(top: str, mode: str, names: list[str]) -> bytes:
    if not names:
        return b""
    from knomit_hooks.base import git

    lines = os.fsencode("".join(f"{name}\n" for name in names))
    return git.run(top, "cat-file", mode, "--buffer", stdin=lines)
