"""Bounded reads, atomic writes and locks, and where our own files are."""

from __future__ import annotations

import os
import stat
import sys
import time

from knomit_hooks.base import limits, reasons
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# The folder of copier.yml, template/ and schemas/: inside the wheel, or the top of a checkout.
BUNDLE = os.path.join(PACKAGE, "_bundle")
if not os.path.isdir(BUNDLE):
    BUNDLE = os.path.dirname(PACKAGE)

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
# In seconds. The clock that stamps files can lag the one that we read.
CLOCK_LAG = 0.01

_DRAFT_SUFFIX = ".knomit.tmp"


def read_bytes(path: str | os.PathLike[str], limit: int = limits.CONFIG_BYTES) -> bytes | None:
    """Return a regular file's content, or None when there is no such file."""
    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise KnomitError(reasons.UNREADABLE_FILE, f"{path} is not a regular file")
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise KnomitError(
            reasons.UNREADABLE_FILE, f"cannot read {path}: {error.strerror}"
        ) from error
    if len(data) > limit:
        raise KnomitError(reasons.TOO_LARGE, limits.too_large(str(path), limit))
    return data


def create(
    path: str | os.PathLike[str], data: bytes, *, private: bool = False, durable: bool = True
) -> None:
    """Write a file that must not exist yet, such as a draft for `replace` to put in place.

    Its mode is the umask's unless it is `private`. `durable` waits for the disk.
    """
    with open(path, "xb", opener=_open_privately if private else None) as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def write_atomically(
    path: str | os.PathLike[str],
    data: bytes,
    mode: int = PRIVATE_FILE,
    *,
    durable: bool = False,
    check: Callable[[], object] | None = None,
) -> None:
    """Replace `path` whole or not at all. A link at `path` is replaced, never followed.

    `durable` waits for the disk, which is worth it for a user's data and not for a cache.
    `check` runs at the last moment, and leaves the file alone by raising.
    """
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}{_DRAFT_SUFFIX}")
    try:
        create(draft, data, private=True, durable=durable)
        os.chmod(draft, mode)
        if check:
            check()
        replace(draft, path)
    except BaseException:
        remove_if_present(draft)
        raise


def overwrite(path: str, data: bytes) -> bool:
    """Write `data` over a file that has room for it, padded with spaces. Say whether it had.

    No space is allocated, so a full disk cannot cut this short. A reader can see half of it.
    """
    try:
        with open(path, "r+b", opener=_open_privately) as file:
            size = os.fstat(file.fileno()).st_size
            return len(data) <= size and file.write(data.ljust(size)) == size
    except OSError:
        return False


def replace(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """Rename `source` over `target`. Windows refuses while a reader has it open, so wait there."""
    for _ in range(50 if sys.platform == "win32" else 0):
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(0.02)
    return os.replace(source, target)


def hide_from_git(folder: str | os.PathLike[str]) -> None:
    """Give `folder` a .gitignore that ignores all that is in it, unless it has one with rules."""
    ignore = os.path.join(folder, ".gitignore")
    if not read_bytes(ignore):
        with open(ignore, "wb") as file:
            file.write(b"*\n")


def is_draft(name: str) -> bool:
    """Say whether `name` is one that `write_atomically` gives to a file that it is writing."""
    return name.startswith(".") and name.endswith(_DRAFT_SUFFIX)


def remove_if_present(path: str | os.PathLike[str]) -> None:
    """Remove a file, unless it is gone already."""
    try:
        os.unlink(path)
    except FileNotFoundError:
        return


def is_inside(path: str, folder: str) -> bool:
    """Say whether `path` is `folder` or lies below it. Both must be absolute and normalised."""
    return path == folder or path.startswith(os.path.join(folder, ""))


class Lock:
    """An exclusive lock on a file, which the system lets go of when its holder dies."""

    def __init__(self, path: str, wait: float = 2.0) -> None:
        self._path = path
        self._wait = wait

    def __enter__(self) -> None:
        self._descriptor = _open_privately(self._path, os.O_RDWR | os.O_CREAT)
        give_up = time.monotonic() + self._wait
        while not _try_lock(self._descriptor):
            if time.monotonic() >= give_up:
                os.close(self._descriptor)
                raise KnomitError(reasons.BUSY, f"another process holds {self._path}; try again")
            time.sleep(0.005)

    def __exit__(self, *exception: object) -> None:
        os.close(self._descriptor)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), PRIVATE_FILE)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
