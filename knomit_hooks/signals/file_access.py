"""Which files the steps of a shell command show to the agent, and which they change."""

from __future__ import annotations

import os
import re

from knomit_hooks.claude.rows import DEFAULT_READ_LINES
from knomit_hooks.signals.steps import Step, program_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Lines = tuple[int, int]

_WHOLE_FILE = (1, DEFAULT_READ_LINES)
# A file's length is unknown, so its last lines are counted back from a line that none has.
_LAST_LINE = 10**9
_DEFAULT_COUNT = 10
_PRINTERS = ("cat", "nl", "bat", "less", "more")
_POWERSHELL_PRINTERS = ("get-content", "gc", "cat", "type")
_FIRST, _LAST = ("-totalcount", "-head", "-first"), ("-tail", "-last")
_WITH_VALUE = ("-n", "-c", "--lines", "-encoding", "-skip", *_FIRST, *_LAST)

_TYPISTS = ("cat", "echo", "printf")
_EDITED_IN_PLACE = ("sed", "gsed", "perl", "ruby", "awk", "gawk")
_LAUNCHERS = ("xargs", "find", "sudo", "env", "uv", "uvx", "npx", "pnpm", "poetry", "bunx")
_EDITORS = frozenset(
    """
    mv cp rm tee patch truncate ed sd black isort prettier gofmt goimports rustfmt clang-format
    set-content add-content out-file move-item copy-item remove-item
    """.split()  # noqa: SIM905
)
_EDITING_ARGUMENTS = frozenset(("format", "fmt", "--fix", "--write"))
_GIT_EDITS = frozenset(
    "checkout switch restore reset stash pull merge rebase apply revert cherry-pick mv rm".split()  # noqa: SIM905
)
_INTERPRETERS = ("python", "node", "ruby", "perl", "php")


def reads_in(steps: list[Step]) -> Iterator[tuple[str, Lines]]:
    """Yield each file that is printed for the agent, with the first and last line shown."""
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        is_filter = step.command.is_fed and not step.operands()
        if is_filter or not (lines := _lines_shown(step)):
            continue
        if step.command.is_captured:
            # Of all pipes, only one such as `cat FILE | head` still shows the file.
            is_trimmed = following and following.command.is_fed and lines == _WHOLE_FILE
            lines = _lines_shown(following) if following and is_trimmed else None
        if lines:
            yield from ((step.path(name), lines) for name in _files_read(step) if _is_literal(name))


def edits_in(steps: list[Step], line: str) -> list[str] | None:
    """List the files that the steps of `line` may change. None means that any file may change."""
    edited: list[str] = []
    for step in steps:
        edited += map(step.path, step.command.outputs)
        if _is_editor(step):
            names = [name for name in step.operands() if os.path.splitext(name)[1][1:].isalnum()]
            if not names or not all(map(_is_literal, names[-1:])) or step.program == "find":
                return None
            edited += map(step.path, names)
        elif step.program.startswith(_INTERPRETERS) and "write" in line:
            edited += map(step.path, re.findall(r"""["']([^"'\s]{1,300})["']""", line))
    return edited


def outputs_in(steps: list[Step]) -> list[str]:
    """List the files that are filled with a program's output, as by `make > result.txt`."""
    outputs: list[str] = []
    for step in steps:
        if step.program in ("tee", "tee-object", "out-file"):
            outputs += map(step.path, step.operands())
        elif step.program not in _TYPISTS:
            outputs += map(step.path, step.command.outputs)
    return outputs


def _files_read(step: Step) -> list[str]:
    if step.program == "sed":
        return step.operands()[1:] + step.command.inputs
    is_counted = step.is_powershell or step.program in ("head", "tail")
    return step.operands(_WITH_VALUE if is_counted else ()) + step.command.inputs


def _lines_shown(step: Step) -> Lines | None:
    """Return the lines of its input that `step` prints as they are, if that is all it does."""
    if step.is_powershell and step.program in (*_POWERSHELL_PRINTERS, "select-object", "select"):
        if last := _number(step.value_of(*_LAST)):
            return _LAST_LINE - last + 1, _LAST_LINE
        skipped = _number(step.value_of("-skip"))
        return skipped + 1, skipped + (_number(step.value_of(*_FIRST)) or DEFAULT_READ_LINES)
    if step.program in _PRINTERS:
        return _WHOLE_FILE
    if step.program in ("head", "tail"):
        return _end_shown(step)
    if step.program == "sed" and "-n" in step.arguments and not _is_editor(step):
        return _range_printed(next(iter(step.operands()), ""))
    return None


def _end_shown(step: Step) -> Lines:
    attached = next((word for word in step.arguments if word.startswith("-")), "")
    given = step.value_of("-n", "--lines") or attached.lstrip("-lines=")
    count = _number(given.lstrip("+")) or _DEFAULT_COUNT
    if step.program == "head":
        return 1, count
    if given.startswith("+"):
        return count, count + DEFAULT_READ_LINES - 1
    return _LAST_LINE - count + 1, _LAST_LINE


def _range_printed(script: str) -> Lines | None:
    """Read a sed script such as "10,20p"."""
    first, _, last = script.removesuffix("p").partition(",")
    if not (script.endswith("p") and (start := _number(first))):
        return None
    if last == "$":
        return start, start + DEFAULT_READ_LINES - 1
    return start, start + _number(last[1:]) if last.startswith("+") else max(start, _number(last))


def _is_editor(step: Step) -> bool:
    programs = {step.program}
    if step.program in _LAUNCHERS or step.program.startswith("python"):
        programs.update(map(program_of, step.arguments))
    if not programs.isdisjoint(_EDITED_IN_PLACE):
        return any(map(_asks_for_in_place, step.arguments))
    if step.program == "git":
        return not _GIT_EDITS.isdisjoint(step.operands(("-C", "-c"))[:1])
    is_search = "grep" in step.program or step.program == "rg"
    is_formatter = not (is_search or _EDITING_ARGUMENTS.isdisjoint(step.arguments))
    return is_formatter or not programs.isdisjoint(_EDITORS)


def _asks_for_in_place(argument: str) -> bool:
    is_cluster = argument.startswith("-") and argument[1:].lstrip("Eaglnprsuw0").startswith("i")
    return is_cluster or argument.startswith("--in-place")


def _is_literal(name: str) -> bool:
    """Say whether `name` is one file as it stands, and no pattern or variable."""
    return bool(name) and not any(mark in name for mark in "*?${")


def _number(word: str) -> int:
    return int(word) if word.isdecimal() and len(word) < 9 else 0
