"""The one place where a command's exceptions become a message and an exit code."""

import io
import os
import sys
from collections.abc import Callable

from knomit_hooks import __version__
from knomit_hooks.base import state, text
from knomit_hooks.base.errors import KnomitError

_INTERRUPTED = 130


def guarded(program: str, command: Callable[[], int]) -> int:
    """Run `command`, and return its exit code. A failure is printed as one line from `program`."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _check_working_folder()
        code = command()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again at its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        print(f"{program}: {text.inert(_explain(error))}", file=sys.stderr)
        return error.exit_code if isinstance(error, KnomitError) else 1
    return code


def _check_working_folder() -> None:
    """Raise if the working folder has gone, since the system's own error would name no path."""
    try:
        os.getcwd()
    except FileNotFoundError:
        message = "the current folder no longer exists; change to the project's folder"
        raise KnomitError("no_working_folder", message) from None


def _explain(error: Exception) -> str:
    if isinstance(error, KnomitError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    import traceback

    frames = "".join(traceback.format_tb(error.__traceback__))
    crash = {"version": __version__, "python": sys.version, "traceback": frames}
    summary = f"this is a bug in knomit-claude: {type(error).__name__}: {error}"
    folder = state.entry("crashes")
    try:
        state.save(folder, "last", crash)
    except OSError:
        return f"{summary}\n{frames}"
    return f"{summary}\nThe details are in {os.path.join(folder, 'last.json')}"
