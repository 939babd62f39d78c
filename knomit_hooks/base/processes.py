"""Other processes: whether one is running, and starting one that nobody waits for."""

import os
import sys


def is_alive(pid: int) -> bool:
    """Say whether a process with this id is running, whoever owns it."""
    if pid <= 0:
        return False
    try:
        return _is_running(pid)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False


def start_detached(module: str, variables: dict[str, str]) -> None:
    """Run one of our modules with none of our pipes, which Claude Code would wait on."""
    # -P: never import from the folder that we happen to be in.
    command, environment = [sys.executable, "-P", "-m", module], os.environ | variables
    if not _spawn(command, environment):
        _start_as_subprocess(command, environment)


def _is_running(pid: int) -> bool:
    if sys.platform == "win32":
        # There, signal 0 is Ctrl-C. A process that has ended can still be opened while anyone
        # holds a handle to it, so its handle must be asked as well.
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(handle)
    os.kill(pid, 0)
    return True


def _spawn(command: list[str], environment: dict[str, str]) -> bool:
    """Start it without `subprocess`, whose import is a sixth of a hook. Say whether that worked."""
    try:
        inherited = [number for number in map(int, os.listdir("/dev/fd")) if number > 2]
        actions: list[tuple[object, ...]] = [(os.POSIX_SPAWN_CLOSE, n) for n in inherited]
        actions += [(os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_RDWR, 0) for n in range(3)]
        os.posix_spawn(command[0], command, environment, file_actions=actions, setsid=True)
    except (OSError, AttributeError, NotImplementedError):
        return False
    return True


def _start_as_subprocess(command: list[str], environment: dict[str, str]) -> None:
    import subprocess

    flags = 0
    if sys.platform == "win32":
        # Not DETACHED_PROCESS: each git that the module ran would then open a console window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
        creationflags=flags,
    )
