"""Writing a report to a file, in place of nothing but an earlier report.

A report's last line is a comment with a digest of the rest, so one that was edited is kept too.
"""

import os
import stat

from knomit_hooks.base import files, state, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.hashing import hex_digest
from knomit_hooks.project.root import Project

_SEALS = {
    "html": b"<!-- Written by knomit-hooks report: %b -->\n",
    "markdown": b"[//]: # (Written by knomit-hooks report: %b)\n",
}
_LARGEST = 1 << 30


def default_file(project: Project) -> str:
    """Name the project's page in the state directory, where git cannot see it."""
    return os.path.join(state.ensure(state.entry("reports", project.root)), "report.html")


def check_free(path: str) -> None:
    """Raise unless a report may be written at `path`."""
    shown = text.one_line(path)
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise KnomitError("no_such_folder", f"the folder of {shown} does not exist; create it")
    if not os.path.lexists(path):
        return
    mode = os.lstat(path).st_mode
    if stat.S_ISLNK(mode):
        problem = "is a link"
    elif not stat.S_ISREG(mode):
        problem = "is a folder" if stat.S_ISDIR(mode) else "is not a regular file"
    elif _is_sealed(files.read_bytes(path, _LARGEST) or b""):
        return
    else:
        problem = "was not written by this command, or has been edited since"
    raise KnomitError("not_a_report", f"{shown} {problem}; give --output another name")


def write_report(path: str, report: str, format: str) -> None:
    """Write `report` whole, with the mode that it had or that any new file gets."""
    content = text.encode(report) + b"\n"
    content += _seal(content, format)
    check_free(path)
    try:
        if os.path.lexists(path):
            mode = stat.S_IMODE(os.lstat(path).st_mode)
            files.write_atomically(path, content, mode, check=lambda: check_free(path))
        else:
            _create(path, content)
    except OSError as error:
        message = f"cannot write {text.one_line(path)}: {error.strerror}"
        raise KnomitError("unwritable_report", message) from error


def _create(path: str, content: bytes) -> None:
    try:
        files.create(path, content, durable=False)
    except FileExistsError:
        raise
    except BaseException:
        # Half a report has no seal, so it would be in the way of the next.
        files.remove_if_present(path)
        raise


def _seal(content: bytes, format: str) -> bytes:
    return _SEALS[format] % hex_digest(content, 8).encode()


def _is_sealed(data: bytes) -> bool:
    data = data.replace(b"\r\n", b"\n")
    start = data.rfind(b"\n", 0, -1) + 1
    return any(data[start:] == _seal(data[:start], format) for format in _SEALS)
