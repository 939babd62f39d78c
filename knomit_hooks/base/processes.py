"""Other processes: whether one lives, and starting one that nobody waits for."""

import os
import sys


def is_alive(pid: int) -> bool:
    if sys.platform == "win32":
        # There, signal 0 would interrupt the process.
        return True
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return pid > 0


def start_detached(module: str, variables: dict[str, str]) -> None:
    """Run one of our modules with none of our pipes, which Claude Code would wait on."""
    import subprocess

    subprocess.Popen(
        # -P: never import from the folder that we happen to be in.
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | variables,
        start_new_session=True,
    )
