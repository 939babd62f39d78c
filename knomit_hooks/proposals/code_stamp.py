"""Identifying the installed code, so that a cache is not trusted by code that did not fill it."""

import os

from knomit_hooks import __version__

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def code_stamp(*packages: str) -> str:
    """Return a string that changes with any file of these packages, data files included.

    The version is not enough, since an install from git can change without it.
    """
    size = changed = 0
    folders = [os.path.join(_PACKAGE, name) for name in packages]
    while folders:
        with os.scandir(folders.pop()) as children:
            for child in children:
                if not child.is_dir():
                    facts = child.stat()
                    size, changed = size + facts.st_size, changed + facts.st_mtime_ns
                elif child.name != "__pycache__":
                    folders.append(child.path)
    return f"{__version__} {size} {changed}"
