"""Running git."""

import os
import subprocess

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError

_ENVIRONMENT = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
# Inside one of git's own hooks these are set, and would override the folder that we name.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def run(
    folder: str | os.PathLike[str],
    *arguments: str,
    stdin: bytes = b"",
    timeout: float | None = None,
    variables: dict[str, str] | None = None,
) -> bytes:
    """Return what git prints when run in `folder`."""
    inherited = {
        name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES
    }
    try:
        done = subprocess.run(
            ["git", "-C", os.fspath(folder), *arguments],
            input=stdin,
            capture_output=True,
            timeout=timeout,
            env=inherited | _ENVIRONMENT | (variables or {}),
            check=False,
        )
    except FileNotFoundError:
        raise KnomitError("no_git", "git is not on PATH; install it and run this again") from None
    except subprocess.TimeoutExpired:
        raise KnomitError("git_failed", f"git {arguments[0]} took over {timeout} s") from None
    if done.returncode:
        complaint = text.one_line(text.decode(done.stderr), 300)
        raise KnomitError("git_failed", f"git {arguments[0]} failed: {complaint}")
    return done.stdout


def ask(
    folder: str | os.PathLike[str], *arguments: str, timeout: float | None = None
) -> str | None:
    """Return git's answer as text, or None when it has none."""
    try:
        return os.fsdecode(run(folder, *arguments, timeout=timeout)).rstrip("\n")
    except KnomitError as error:
        if error.reason == "no_git":
            raise
        return None
