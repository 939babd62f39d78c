"""Running git, so that the user's settings and variables change neither its answer nor .git."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from knomit_hooks.base import reasons, text
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError

_ENVIRONMENT = {
    # To a pipe, git would otherwise write each record by itself, and wake us for it.
    "GIT_FLUSH": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
# These say where git and its configuration are, and how to reach a remote. Every other GIT_
# variable can redirect a command or change its output, and git sets several for its own hooks.
_KEPT_VARIABLES = (
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"),
    *("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_ALLOW_PROTOCOL"),
    *("GIT_ASKPASS", "GIT_HTTP_", "GIT_PROXY_", "GIT_SSH", "GIT_SSL_", "GIT_TERMINAL_PROMPT"),
    "GIT_NO_LAZY_FETCH",
)
_SETTINGS = (
    # These would write into .git, or start a program of the user's.
    *("core.splitIndex=false", "core.fsmonitor=", f"core.hooksPath={os.devnull}"),
    *("gc.auto=0", "maintenance.auto=false"),
    # These would change what git prints, or make it refuse.
    *("color.ui=false", "color.diff=false", "core.safecrlf=false", "i18n.logOutputEncoding=UTF-8"),
    *("diff.relative=false", "diff.renames=true", "diff.renameLimit=0"),
    *("log.diffMerges=separate", "log.follow=false", "log.showRoot=true"),
    "log.showSignature=false",
)
_OPTIONS = [word for setting in _SETTINGS for word in ("-c", setting)]

_deadline: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


class OutOfTimeError(Exception):
    """The `time_limit` has passed. It is no KnomitError, so that `ask` lets it through."""


@contextmanager
def time_limit(deadline: Deadline | None) -> Iterator[None]:
    """Hold all the git commands inside the block, and each `check_time`, to `deadline`."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> float | None:
    """Return the seconds left of the `time_limit`, if there is one, or raise OutOfTimeError."""
    deadline = _deadline.get()
    if deadline is None:
        return None
    if not (left := deadline.seconds_left()):
        raise OutOfTimeError
    return left


def clean_environment() -> dict[str, str]:
    """Return this process's variables, without those that would misdirect a child's git."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }


def run(
    folder: str | os.PathLike[str],
    *arguments: str,
    stdin: bytes = b"",
    timeout: float | None = None,
    variables: dict[str, str] | None = None,
) -> bytes:
    """Return what git prints when run in `folder`."""
    limits = [limit for limit in (timeout, check_time()) if limit is not None]
    try:
        done = subprocess.run(
            ["git", "-C", os.fspath(folder), *_OPTIONS, *arguments],
            input=stdin,
            capture_output=True,
            timeout=min(limits, default=None),
            env=clean_environment() | _ENVIRONMENT | (variables or {}),
            check=False,
        )
    except FileNotFoundError:
        raise KnomitError(
            reasons.NO_GIT, "git is not on PATH; install it and run this again"
        ) from None
    except subprocess.TimeoutExpired:
        check_time()
        raise KnomitError(reasons.GIT_FAILED, f"git {arguments[0]} took over {timeout} s") from None
    if done.returncode:
        complaint = text.one_line(text.decode(done.stderr), 300)
        raise KnomitError(reasons.GIT_FAILED, f"git {arguments[0]} failed: {complaint}")
    return done.stdout


def ask(
    folder: str | os.PathLike[str], *arguments: str, timeout: float | None = None
) -> str | None:
    """Return git's answer as text, or None when it has none."""
    try:
        return os.fsdecode(run(folder, *arguments, timeout=timeout)).rstrip("\n")
    except KnomitError as error:
        if error.reason == reasons.NO_GIT:
            raise
        return None
