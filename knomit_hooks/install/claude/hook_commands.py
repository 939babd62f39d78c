"""The shell command of a knomit hook: writing it, and recognising it however it is spelt.

Claude Code runs hooks in sh, except on Windows without Git Bash, where it uses PowerShell. The
two share no way to test for a program, so the line that we write has a half for each:

    ${in_PowerShell+'}; POWERSHELL #'} SH

To sh, all before SH expands an unset variable, which gives nothing. To PowerShell, the variable
ends at the first `}` and is empty too, and `#` makes a comment of the rest. So the PowerShell
half can hold no single quote.
"""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain

from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.base.shell import commands_in
from knomit_hooks.project.entries import program_name

_OPENING, _CLOSING = "${in_PowerShell+'}; ", "; exit 0 #'} "
# The template puts in the URL where it is known, and then drops the last sentence.
_NOT_INSTALLED = (
    "The shared memory of this project is off, because knomit-hooks is not on PATH or cannot "
    "start. To install it, run: uv tool install git+URL (or pipx install git+URL). "
    "URL is the git repository of knomit-claude."
)
# Reads the payload, so that its writer gets no error. It does so in the background, since the
# writer may never close the pipe.
DRAIN = "{ cat <&3 >/dev/null 2>&1 & } 3<&0"

_STOP_HOOK = "propose-knowledge-update"
_LONGEST_COMMAND = 10_000
_ASSIGNMENT = re.compile(r"\w+=")
_SHELLS = ("sh", "bash", "zsh", "dash")
# Programs that run their arguments, and the shell's words that a command can follow.
_LAUNCHER = re.compile(
    r"env|exec|command|nice|nohup|time|timeout|uvx?|pipx|poetry|pdm|py|python[\d.]*"
    r"|if|then|else|\{"
)
# With these around it, a hook is quiet on a machine that lacks the program.
_QUIET_BEGINNING = re.compile(r"\A\s*+command -v (?:knomit-\w++|kb) >/dev/null(?: 2>&1)? && ")
_DRAIN = rf"(?:cat >/dev/null 2>&1|{re.escape(DRAIN)})"
_FALLBACK = rf"true|:|exit 0|{_DRAIN}|echo '[^']*+'|\{{ {_DRAIN}; echo '[^']*+'; \}}"
_QUIET_ENDING = re.compile(
    rf"(?:\s*+2>\s*+/dev/null)?(?:\s*+\|\|\s*+(?:{_FALLBACK}))*+(?:\s*+;\s*+exit 0)?\s*+"
)
# The message in our PowerShell half, which differs from one project to the next.
_NOTICE = re.compile(r'systemMessage = "([^"\'$`\n\u2018-\u201e]*+)"')
# A substitution runs another command, and a redirection writes a file.
_SIDE_EFFECT = re.compile(r"\$\(|[`<>]")


def command_line(hook: str) -> str:
    """Return the command that runs `hook`. It exits with 0 whether or not we are installed.

    Without the package, session start says how to install it and the other hooks say nothing.
    """
    notice = _NOT_INSTALLED if hook == "session-start" else ""
    return powershell_half(hook, notice) + _sh_half(hook, notice)


def command_line_for(agent: str, hook: str) -> str:
    """Return the command that runs `hook` for an added agent. Without the package it is silent.

    It must stay as it is: that is how we know it for ours, and Codex asks again if it changes.
    """
    call = f"{hook} --agent {agent}"
    return powershell_half(call, "") + _sh_half(call, "")


def powershell_half(hook: str, notice: str) -> str:
    """Return the start of a command line, in syntax that Windows PowerShell 5.1 also has."""
    call = f"knomit-hooks hook {hook}"
    if not notice:
        return f"{_OPENING}try {{ {call} }} catch {{}}{_CLOSING}"
    attempt = f"try {{ {call}; if ($LASTEXITCODE) {{ throw }} }}"
    reply = f'ConvertTo-Json -Compress @{{ systemMessage = "{notice}" }}'
    return f"{_OPENING}{attempt} catch {{ {reply} }}{_CLOSING}"


class Runner(StrEnum):
    """The program that a registration runs."""

    OURS = "knomit-hooks"
    BRIDGE = "knomit-bridge"
    KB = "kb"
    SHELL_SCRIPT = "shell script"


_SPELLINGS = {
    ("knomit-hooks", "hook"): Runner.OURS,
    ("knomit_hooks", "hook"): Runner.OURS,
    ("knomit-bridge", "claude", "hook"): Runner.BRIDGE,
    ("kb", "claude", "hook"): Runner.KB,
}


@dataclass(frozen=True)
class HookCommand:
    """A command that runs a knomit hook.

    `is_alone` says that it does nothing else of the user's. `is_usual` says that it is also spelt
    as we, in any release, or knomit's own tool spell it.
    """

    runner: Runner
    hook: str
    is_alone: bool
    is_usual: bool


def recognise(command: str) -> HookCommand | None:
    """Say which of our hooks `command` runs. Merely naming one, as `echo` might, is not that."""
    if len(command) > _LONGEST_COMMAND or not any(hook in command for hook in HOOKS):
        return None
    command = _QUIET_BEGINNING.sub("", _without_powershell_half(command))
    # Read as PowerShell, a backslash separates folders and does not escape.
    readings = (enumerate(commands_in(command, powershell=choice)) for choice in (False, True))
    for position, simple in chain.from_iterable(readings):
        if not simple.has_open_quote and (found := _recognise_words(simple.words)):
            runner, hook = found
            call, _, ending = command.partition(f" {hook}")
            is_plain = position == 0 and not _SIDE_EFFECT.search(call)
            is_alone = is_plain and _QUIET_ENDING.fullmatch(ending) is not None
            return HookCommand(runner, hook, is_alone, is_alone and _is_usual(runner, call))
    return None


def _sh_half(hook: str, notice: str) -> str:
    reply = json.dumps({"systemMessage": notice})
    fallback = f"{{ {DRAIN}; echo '{reply}'; }}" if notice else DRAIN
    return f"command -v knomit-hooks >/dev/null && knomit-hooks hook {hook} || {fallback}"


def _without_powershell_half(command: str) -> str:
    """Remove the half that we wrote. One that has been edited stays, and counts as the user's."""
    notice = match[1] if (match := _NOTICE.search(command)) else ""
    halves = (powershell_half(hook, notice) for hook in HOOKS)
    return command.removeprefix(next(filter(command.startswith, halves), ""))


def _is_usual(runner: Runner, call: str) -> bool:
    """Say whether we may rewrite the call: ours as we spell it, or the bridge under any path."""
    return "=" not in call if runner is Runner.BRIDGE else call == f"{Runner.OURS} hook"


def _recognise_words(words: list[str]) -> tuple[Runner, str] | None:
    while words and _ASSIGNMENT.match(words[0]):
        words = words[1:]
    program = program_name(words[0]) if words else ""
    if program in _SHELLS and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
        inner = recognise(words[2])
        return (inner.runner, inner.hook) if inner else None
    is_launcher = program in _SHELLS or _LAUNCHER.fullmatch(program)
    starts = range(len(words) if is_launcher else len(words[:1]))
    return next(filter(None, (_called(words[start : start + 4]) for start in starts)), None)


def _called(words: list[str]) -> tuple[Runner, str] | None:
    program = program_name(words[0])
    if program.removesuffix(".sh") == _STOP_HOOK:
        return Runner.SHELL_SCRIPT, _STOP_HOOK
    for spelling, runner in _SPELLINGS.items():
        *call, hook = (program, *words[1 : len(spelling) + 1])
        if tuple(call) == spelling and hook in HOOKS:
            return runner, hook
    return None
