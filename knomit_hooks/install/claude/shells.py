"""How Claude Code would start a hook's command, and whether doctor can safely do the same."""

import os
import re
import shutil
import sys
from pathlib import Path

from knomit_hooks.install.claude.registrations import Registration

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
