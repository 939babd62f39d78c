"""Running what the project has registered, as Claude Code would, but to no effect."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knomit_hooks import __version__
from knomit_hooks.base import text
from knomit_hooks.claude.project import Project
from knomit_hooks.claude.settings import Settings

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
class Outcome:
    """`code` is None for a command that could not start or did not end."""

    code: int | None
    stdout: str
    complaint: str


class Prober:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._root = project.root
        self._env = {"CLAUDE_PROJECT_DIR": project.root}
        for layer in settings.layers.values():
            self._env = layer | self._env

    def hook(self, command: str) -> tuple[Outcome, bool]:
        """Also say whether our runner was reached, which its journal shows.

        The payload is not JSON, so no hook acts on it, and the journal goes to a scratch folder.
        """
        with tempfile.TemporaryDirectory() as scratch:
            outcome = self._run(["sh", "-c", command], {"XDG_STATE_HOME": scratch}, b"doctor")
            return outcome, any(Path(scratch).glob("knomit-claude/runs/*/*.json"))

    def relay(self, command: list[str], env: dict[str, str]) -> tuple[Outcome, Any]:
        """Also return the reply to `initialize`, or None."""
        outcome = self._run(command, env, json.dumps(_INITIALIZE).encode() + b"\n")
        for line in outcome.stdout.split("\n"):
            with contextlib.suppress(ValueError, RecursionError):
                if isinstance(reply := json.loads(line), dict) and reply.get("id") == 1:
                    return outcome, reply
        return outcome, None

    def _run(self, command: list[str], env: dict[str, str], stdin: bytes) -> Outcome:
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(
                command,
                cwd=self._root,
                env=self._env | env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Outcome(None, "", getattr(error, "strerror", None) or str(error))
        try:
            stdout, stderr = process.communicate(stdin, _TIMEOUT)
        except subprocess.TimeoutExpired as expired:
            _end(process)
            return Outcome(None, text.decode(expired.stdout or b""), f"no end after {_TIMEOUT} s")
        last_line = text.decode(stderr).strip().rpartition("\n")[2]
        return Outcome(process.returncode, text.decode(stdout), text.one_line(last_line, 300))


def _end(process: "subprocess.Popen[bytes]") -> None:
    """A wrapper script's children must go with it."""
    if sys.platform == "win32":
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
