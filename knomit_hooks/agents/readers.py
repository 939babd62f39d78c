"""Telling the command lines that plainly change no file. Any doubt is a no."""

from __future__ import annotations

from knomit_hooks.base.shell import commands_in

_READERS = (
    *("cat", "cd", "diff", "echo", "grep", "head", "ls", "nl", "pwd", "rg", "tail", "wc", "which"),
    *("dir", "get-childitem", "get-content", "select-string"),
)
_GIT_READERS = ("blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status")
_HARMLESS_REDIRECTIONS = ("2>&1", "2>/dev/null")
# A redirection, a command inside a word, or an option that writes a file or starts a program.
_DOUBTFUL = (">", "$(", "`", "--output", "--pre", "--open-files-in-pager", "-O")
_LONGEST_LINE = 2000


def only_reads(line: str, *, powershell: bool = False) -> bool:
    """Say whether `line` runs nothing but programs that read, and sends no output to a file."""
    for redirection in _HARMLESS_REDIRECTIONS:
        line = line.replace(redirection, "")
    if len(line) > _LONGEST_LINE or any(mark in line for mark in _DOUBTFUL):
        return False
    commands = commands_in(line, powershell=powershell)
    return bool(commands) and all(_is_reader(*command.words) for command in commands)


def _is_reader(program: str, first_argument: str = "", *_: str) -> bool:
    return first_argument in _GIT_READERS if program == "git" else program.lower() in _READERS
