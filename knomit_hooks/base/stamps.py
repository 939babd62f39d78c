"""What tells, without reading it, whether a file or folder has changed."""

import os


def mark_of(path: str) -> list[float]:
    """Return when a file or folder last changed, and its inode. Both are 0 if it is not there."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return [0, 0]
    return [max(status.st_ctime, status.st_mtime), status.st_ino]


def entries_in(folder: str) -> list[str]:
    """List the names in a folder in order, with a slash after each folder's."""
    try:
        with os.scandir(folder) as entries:
            return sorted(one.name + "/" * one.is_dir(follow_symlinks=False) for one in entries)
    except (OSError, ValueError):
        return []
