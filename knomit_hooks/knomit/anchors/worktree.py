"""The files of a checkout and the objects behind them, asked for in bulk."""

import hashlib
import io
import os
from collections.abc import Iterable
from pathlib import Path

from knomit_hooks.base import files, git

_SUBMODULE = "160000"


def split_paths(output: bytes) -> list[str]:
    """Split what git prints under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def is_safe_path(path: str) -> bool:
    """A path from a fact must stay inside the checkout, and on one line of git's input."""
    parts = path.replace("\\", "/").split("/")
    return (
        not any(part in ("", "..") or part.lower() == ".git" for part in parts)
        and not any(char < " " or "\ud800" <= char <= "\udfff" for char in path)
        and not os.path.splitdrive(path)[0]
    )


def with_lf(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


class WorkingTree:
    def __init__(self, top: str) -> None:
        self.top = top
        self.clean_blobs = self._read_clean_blobs()

    def exists(self, path: str) -> bool:
        """A file that a sparse checkout leaves out exists too."""
        return path in self.clean_blobs or self._on_disk(path) is not None

    def holds(self, path: str, blob: str) -> bool:
        """Say whether the file has that content, without needing the blob itself."""
        if path in self.clean_blobs:
            return self.clean_blobs[path].startswith(blob)
        content = self.read(path)
        return content is not None and any(
            self._blob_id(form, like=blob).startswith(blob) for form in (content, with_lf(content))
        )

    def read(self, path: str) -> bytes | None:
        """Return what git would store: for a link that is its target's name, not its content."""
        file = self._on_disk(path)
        if file is None:
            return None
        return os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()

    def resolve(self, names: Iterable[str], kind: str) -> dict[str, str]:
        """Map those of `names` that are objects of that `kind` to their full ids."""
        asked = list(dict.fromkeys(names))
        answers = self._cat_file("--batch-check", asked).split(b"\n")[:-1]
        words = (os.fsdecode(answer).split(" ") for answer in answers)
        return {
            name: found[0]
            for name, found in zip(asked, words, strict=True)
            if found[1] == kind and found[-1].isdecimal()
        }

    def read_blobs(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """Return the content of those of `blobs` that this clone has."""
        asked = list(dict.fromkeys(blobs))
        stream = io.BytesIO(self._cat_file("--batch", asked))
        contents = {}
        for blob in asked:
            _, kind, *size = stream.readline().split()
            content = stream.read(int(size[0]) + 1)[:-1] if size else b""
            if kind == b"blob":
                contents[blob] = content
        return contents

    def _cat_file(self, mode: str, names: list[str]) -> bytes:
        if not names:
            return b""
        lines = os.fsencode("".join(f"{name}\n" for name in names))
        return git.run(self.top, "cat-file", mode, "--buffer", stdin=lines)

    def _read_clean_blobs(self) -> dict[str, str]:
        """Git has already hashed each file that is unchanged, through the right filters."""
        modified = set(split_paths(git.run(self.top, "ls-files", "-z", "--modified")))
        blobs = {}
        for row in split_paths(git.run(self.top, "ls-files", "-z", "--stage", "-v")):
            details, _, path = row.partition("\t")
            tag, mode, blob, stage = details.split()
            # Any other tag means that git has been told not to look at the file.
            is_watched = tag == "H" or (tag == "S" and self._on_disk(path) is None)
            if is_watched and stage == "0" and mode != _SUBMODULE and path not in modified:
                blobs[path] = blob
        return blobs

    def _on_disk(self, path: str) -> Path | None:
        file = Path(self.top, path)
        if not (os.path.isfile(file) or os.path.islink(file)):
            return None
        return file if files.is_inside(os.path.realpath(file.parent), self.top) else None

    @staticmethod
    def _blob_id(content: bytes, like: str) -> str:
        algorithm = "sha256" if len(like) > 40 else "sha1"
        data = b"blob %d\0%b" % (len(content), content)
        return hashlib.new(algorithm, data, usedforsecurity=False).hexdigest()
