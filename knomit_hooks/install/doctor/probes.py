"""Running what the project has registered, as Claude Code would, but to no effect."""

import contextlib
import json
import os
import re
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
from knomit_hooks.install.claude.registrations import Registration
from knomit_hooks.project.root import Project
from knomit_hooks.project.settings import Settings

# How Claude Code would start a hook's command, and whether doctor can safely do the same.

_POWERSHELL_FLAGS = ("-NoProfile", "-NonInteractive", "-Command")
_POWERSHELL_HALF = re.compile(r"\A\$\{in_PowerShell\+'[^']*+'\} ")
_GUARD = r"command -v [\w-]+ >/dev/null(?: 2>&1)? && "
# Any other variable could load code, or hold a second command.
_SETTING = r"KNOMIT_\w+=[\w,:/.-]* "
_FOLDER = r"\$(?:HOME|CLAUDE_PROJECT_DIR)\b|\$\{(?:HOME|CLAUDE_PROJECT_DIR)\}"
_PATH = rf"""(?:[\w./\\:~+@-]|{_FOLDER}|"(?:[^"$`\\]|\\\w|{_FOLDER})*+"|'[^']*+')+"""
_PLAIN_CALL = re.compile(
    rf"\s*(?:{_GUARD})?(?:env |exec )?(?:{_SETTING})*{_PATH}(?: claude| -m knomit_hooks)? hook"
)


def runs_only_the_hook(registration: Registration) -> bool:
    """Say whether a command is plainly a call of a hook, and so harmless to try.

    A launcher such as uvx is not: it may download, build or run anything.
    """
    command = registration.command
    if not (registration.runs.is_alone and command.isprintable()):
        return False
    call = _POWERSHELL_HALF.sub("", command).partition(f" {registration.runs.hook}")[0]
    return _PLAIN_CALL.fullmatch(call) is not None


def uses_powershell(registration: Registration, variables: dict[str, str]) -> bool:
    """Say whether the handler asks for PowerShell, or this is Windows without Git Bash."""
    if "args" in registration.handler:
        return False
    return registration.handler.get("shell") == "powershell" or posix_shell(variables) is None


def is_for_sh_only(registration: Registration) -> bool:
    """Say whether a plain command has syntax that PowerShell lacks, as those of 0.1.0 do."""
    command = registration.command
    has_sh_syntax = re.search(r"&&|\|\||/dev/null|\A\s*(?:\w+=|env |exec |[\"'$])", command)
    return has_sh_syntax is not None and not _POWERSHELL_HALF.match(command)


def posix_shell(variables: dict[str, str]) -> str | None:
    """Find the sh that Claude Code would use: on Windows that is Git Bash, if there is one."""
    if sys.platform != "win32":
        return "/bin/sh"
    git = shutil.which("git", path=variables.get("PATH"))
    beside_git = [str(folder / "bin/bash.exe") for folder in Path(git).parents[1:3]] if git else []
    choices = [variables.get("CLAUDE_CODE_GIT_BASH_PATH", ""), *beside_git]
    return next(filter(os.path.isfile, choices), None)


def in_shell(command: str, variables: dict[str, str], *, powershell: bool = False) -> list[str]:
    """Return the words that run `command` in Claude Code's shell."""
    if not powershell and (shell := posix_shell(variables)):
        return [shell, "-c", command]
    program = shutil.which("pwsh", path=variables.get("PATH")) or "powershell"
    return [program, *_POWERSHELL_FLAGS, command]


def words_of(registration: Registration, variables: dict[str, str]) -> list[str]:
    """Return the words that run a registration. One with `args` is started with no shell."""
    handler = registration.handler
    if "args" not in handler:
        powershell = uses_powershell(registration, variables)
        return in_shell(registration.command, variables, powershell=powershell)
    folder = variables["CLAUDE_PROJECT_DIR"]
    words = (handler["command"], *handler["args"])
    return [word.replace("${CLAUDE_PROJECT_DIR}", folder) for word in words]


def path_remedy(program: str, variables: dict[str, str]) -> str | None:
    """Say how to put `program` on PATH, if it is missing there but installed beside doctor."""
    folder = os.path.dirname(os.path.abspath(sys.argv[0]))
    if shutil.which(program, path=variables.get("PATH")) or not shutil.which(program, path=folder):
        return None
    if sys.platform == "win32":
        return f"add {folder} to PATH"
    return f'export PATH={shlex.quote(folder)}:"$PATH"  # here, and in your shell profile'


# Running what the project has registered, as Claude Code would, but to no effect.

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


Outcome = ProbeResult


class Prober:
    """Runs commands in the project's root, with the `variables` that Claude Code would set."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self._root = project.root
        self.variables = settings.variables() | {"CLAUDE_PROJECT_DIR": project.root}

    def hook(self, command: str | list[str]) -> tuple[ProbeResult, bool]:
        """Run a hook's command line or words, and say whether that reached our runner.

        The payload is not JSON, so no hook acts on it, and the journal goes to a scratch folder.
        """
        words = in_shell(command, self.variables) if isinstance(command, str) else command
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
