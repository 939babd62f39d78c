"""Running what the project has registered, as its agent would, but to no effect."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knomit_hooks import __version__
from knomit_hooks.base import text
from knomit_hooks.base.errors import conceal

_TIMEOUT = 8
_INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "knomit-hooks doctor", "version": __version__},
    },
}


@dataclass(frozen=True)
class ProbeResult:
    """How a command ended. `code` is None if it could not start or did not end.

    `complaint` is its last line on stderr, or why it has no `code`.
    """

    code: int | None
    stdout: str
    complaint: str
    has_timed_out: bool = False


class Prober:
    """Runs commands in the project's `root`, with the `variables` that its agent would set."""

    def __init__(self, root: str, variables: dict[str, str]) -> None:
        self._root = root
        self.variables = variables

    def hook(self, words: list[str]) -> tuple[ProbeResult, bool]:
        """Run a hook's command, and say whether that reached our runner.

        The payload is not JSON, so no hook acts on it, and the journal goes to a scratch folder.
        """
        with tempfile.TemporaryDirectory() as scratch:
            result = self._run(words, {"XDG_STATE_HOME": scratch}, b"doctor")
            return result, any(Path(scratch).glob("knomit-claude/runs/*/*.json"))

    def relay(self, command: list[str], env: dict[str, str]) -> tuple[ProbeResult, Any]:
        """Send a relay `initialize`. Return how it ended, and its reply or None."""
        result = self._run(command, env, json.dumps(_INITIALIZE).encode() + b"\n")
        for line in result.stdout.split("\n"):
            with contextlib.suppress(ValueError, RecursionError):
                if isinstance(reply := json.loads(line), dict) and reply.get("id") == 1:
                    return result, reply
        return result, None

    def _run(self, command: list[str], env: dict[str, str], stdin: bytes) -> ProbeResult:
        pipe, variables = subprocess.PIPE, self.variables | env
        if sys.platform == "win32":
            # There, Popen searches our own PATH, and only for an .exe.
            program = shutil.which(command[0], path=variables.get("PATH"))
            command = [program or command[0], *command[1:]]
        try:
            process = subprocess.Popen(
                command,
                cwd=self._root,
                env=variables,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return ProbeResult(None, "", getattr(error, "strerror", None) or str(error))
        try:
            stdout, stderr = process.communicate(stdin, _TIMEOUT)
        except subprocess.TimeoutExpired as expired:
            _end(process)
            printed = text.decode(expired.stdout or b"")
            return ProbeResult(
                None, printed, f"still running after {_TIMEOUT} s", has_timed_out=True
            )
        last_line = conceal(text.decode(stderr), variables).strip().rpartition("\n")[2]
        return ProbeResult(process.returncode, text.decode(stdout), text.one_line(last_line, 300))


def path_remedy(program: str, variables: dict[str, str]) -> str | None:
    """Say how to put `program` on PATH, if it is missing there but installed beside doctor."""
    folder = os.path.dirname(os.path.abspath(sys.argv[0]))
    if shutil.which(program, path=variables.get("PATH")) or not shutil.which(program, path=folder):
        return None
    if sys.platform == "win32":
        return f"add {folder} to PATH"
    return f'export PATH={shlex.quote(folder)}:"$PATH"  # here, and in your shell profile'


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Kill a process, and the children that it has if it is a wrapper."""
    if sys.platform == "win32":
        with contextlib.suppress(OSError):
            tree = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(tree, capture_output=True, check=False)
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
