"""Which files an agent's shell command reads, edits and searches, and which are the project's.

Nothing is run: it is all worked out from the command line.
"""

from __future__ import annotations

import os
import re
from functools import lru_cache

from knomit_hooks.agents.events import DEFAULT_READ_LINES
from knomit_hooks.agents.printers import KEYWORDS, POWERSHELL_PRINTERS, WHOLE_PRINTERS
from knomit_hooks.base import shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knomit_hooks.agents.events import ShellCommand

    Lines = tuple[int, int]

_MOST_EXAMINED = 20_000

# Claude Code makes its worktrees inside the project.
_WORKTREES = ".claude/worktrees/"
_OUTSIDE_VARIABLES = ("$home", "$tmp", "$temp", "$env:", "$xdg_")
_PROJECT_VARIABLES = ("$PWD", "$CLAUDE_PROJECT_DIR", "$(git ", "$(pwd)")
_OUTPUT_SUFFIXES = (".log", ".out", ".output")
_ROTATION = ".0123456789"

# Splitting a command line into steps.
_SHELLS = ("sh", "bash", "zsh")
_POWERSHELLS = ("pwsh", "powershell")
_CHANGE_FOLDER = ("cd", "pushd", "set-location", "push-location", "sl")
# From where a command ended to where it may have begun. `_` is a folder that `cd ..` has left.
_WAYS_BACK = (".", *("../" * depth for depth in range(1, 7)), "_", "_/_", "_/_/_")

# Programs that print files.
_WHOLE_FILE = (1, DEFAULT_READ_LINES)
# A file's length is unknown, so its last lines are counted back from a line that none has.
_LAST_LINE = 10**9
_DEFAULT_COUNT = 10
_FIRST, _LAST = ("-totalcount", "-head", "-first"), ("-tail", "-last")
_WITH_VALUE = ("-n", "-c", "--lines", "-encoding", "-skip", *_FIRST, *_LAST)

# Programs that change files.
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

# Programs that search files.
_GREPS = ("grep", "egrep", "fgrep", "ugrep")
# Programs that run another, named somewhere among their arguments.
_WRAPPERS = ("command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xargs", "find")
_POWERSHELL_LISTERS = ("get-childitem", "gci", "ls", "dir", "get-item")
_POWERSHELL_WITH_VALUE = ("-pattern", "-context", "-include", "-exclude", "-filter", "-encoding")

_SHORT_WITH_VALUE = {"grep": "ABCDdefm", "git": "ABCefm", "rg": "ABCEMTdefgjmrt"}
_LONG_WITH_VALUE = frozenset(
    """
    after-context before-context binary-files colors context context-separator devices directories
    encoding engine exclude exclude-dir exclude-from file glob iglob ignore-file include label
    max-columns max-count max-depth max-filesize pre regexp replace sort sortr threads type
    type-add type-not
    """.split()  # noqa: SIM905
)
_NO_PATTERN_ARGUMENT = frozenset(("f", "file", "files", "type-list", "help", "version"))


class Effects:
    """What one command line does to files.

    `edited` is None if any file may have changed. `reads` leaves out the files that are edited
    too. `outputs` are filled with a program's output, and `searches` maps patterns to paths.
    """

    def __init__(self, line: str, folder: str, is_powershell: bool) -> None:
        steps = _steps_in(line, folder, is_powershell)
        self.edited = edited = _edits_in(steps, line)
        reads = _reads_in(steps)
        self.reads = [] if edited is None else [read for read in reads if read[0] not in edited]
        self.outputs = _outputs_in(steps)
        self.searches = _searches_in(steps)


def effects_of(call: ShellCommand) -> Effects:
    """Return what `call` does to files. The result is shared, and must not be changed."""
    return _effects(call.subject[:_MOST_EXAMINED], call.origin.cwd, call.is_powershell)


def files_printed(line: str, folder: str, is_powershell: bool) -> list[tuple[str, Lines]]:
    """List the files that `line` printed, with the lines shown. The last line of a file is -1.

    `folder` is where it began or, as some agents report, where its `cd` has led.
    """
    line = f"{line[:_MOST_EXAMINED]}\npwd"
    starts = (os.path.normpath(os.path.join(folder, way)) for way in _WAYS_BACK)
    readings = (_steps_in(line, start, is_powershell) for start in starts)
    ending_there = (one for one in readings if one and one[-1].folder == os.path.normpath(folder))
    steps = next(ending_there, None) or _steps_in(line, folder, is_powershell)
    printed = []
    for path, lines in _reads_in(steps):
        first, last = lines
        if last == _LAST_LINE:
            first -= _LAST_LINE + 1
        is_to_the_end = last in (_LAST_LINE, first + DEFAULT_READ_LINES - 1)
        printed.append((path, (first, -1 if is_to_the_end else last)))
    return printed


class Places:
    """The folders that hold the project: its `root`, and where the conversation began."""

    def __init__(self, root: str | None, first_cwd: str) -> None:
        self._root = root
        self.first_cwd = first_cwd

    def name_of(self, path: str) -> str | None:
        """Name a normalised `path` as every checkout would, or return None if it is outside.

        A log counts as outside: it holds a command's output, and nothing about the project.
        """
        if path.rstrip(_ROTATION).endswith(_OUTPUT_SUFFIXES):
            return None
        for root in (self._root, self.first_cwd):
            if root and f"{path}{os.sep}".startswith(root.rstrip(os.sep) + os.sep):
                name = path[len(root) :].replace(os.sep, "/").lstrip("/") or "."
                return name.split("/", 3)[-1] if name.startswith(_WORKTREES) else name
        # A transcript that names no working folder leaves no way to tell.
        return None if self.first_cwd else path


def located(folder: str, path: str) -> str:
    """Join `path` to `folder`, unless it starts from the home folder or a like place."""
    return _joined(folder, os.path.expanduser(path) if path[:2] == "~/" else path)


# An agent names the same few files all through a conversation.
@lru_cache(maxsize=1024)
def _joined(folder: str, path: str) -> str:
    if path.startswith("~") or path[:8].replace("{", "").lower().startswith(_OUTSIDE_VARIABLES):
        path = os.sep + path
    return os.path.normpath(os.path.join(folder, path))


class _Step:
    """One command. `program` is in lower case, with no folder and no ".exe"."""

    def __init__(self, command: shell.SimpleCommand, folder: str, is_powershell: bool) -> None:
        words = command.words
        start = 0
        while start + 1 < len(words) and _precedes_program(words[start]):
            start += 1
        self.command = command
        self.folder = folder
        self.is_powershell = is_powershell
        self.program = _program_of(words[start])
        self.arguments = words[start + 1 :]

    def path(self, argument: str) -> str:
        """Return the path that `argument` names."""
        return located(self.folder, argument.replace("\\", "/") if self.is_powershell else argument)

    def operands(self, with_value: tuple[str, ...] = ()) -> list[str]:
        """Return the arguments that are not options, or the value of one in `with_value`."""
        if not with_value:
            return [word for word in self.arguments if not word.startswith("-")]
        pairs = zip(["", *self.arguments], self.arguments, strict=False)
        return [
            word
            for before, word in pairs
            if not word.startswith("-") and self._spelling(before) not in with_value
        ]

    def value_of(self, *options: str) -> str:
        """Return the argument that follows one of `options`, or ""."""
        pairs = zip(self.arguments, self.arguments[1:], strict=False)
        return next((word for before, word in pairs if self._spelling(before) in options), "")

    def _spelling(self, option: str) -> str:
        return option.lower() if self.is_powershell else option


def _program_of(word: str) -> str:
    """Return the name of the program that `word` runs."""
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def _steps_in(line: str, folder: str, is_powershell: bool = False) -> list[_Step]:
    """Return the steps of `line`, run in `folder`, following each `cd` and each `sh -c`."""
    steps = []
    for command in shell.commands_in(line, powershell=is_powershell):
        step = _Step(command, folder, is_powershell)
        if step.program in _CHANGE_FOLDER:
            folder = step.path(next(iter(step.operands()), "~"))
        elif step.program in _SHELLS and (script := step.value_of("-c", "-lc")):
            steps += _steps_in(script, folder)
        elif step.program in _POWERSHELLS and (script := step.value_of("-c", "-Command")):
            steps += _steps_in(script, folder, is_powershell=True)
        else:
            steps.append(step)
    return steps


def _precedes_program(word: str) -> bool:
    return word in KEYWORDS or "=" in word or word.startswith("$")


def _reads_in(steps: list[_Step]) -> Iterator[tuple[str, Lines]]:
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


def _edits_in(steps: list[_Step], line: str) -> list[str] | None:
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


def _outputs_in(steps: list[_Step]) -> list[str]:
    """List the files that are filled with a program's output, as by `make > result.txt`."""
    outputs: list[str] = []
    for step in steps:
        if step.program in ("tee", "tee-object", "out-file"):
            outputs += map(step.path, step.operands())
        elif step.program not in _TYPISTS:
            outputs += map(step.path, step.command.outputs)
    return outputs


def _files_read(step: _Step) -> list[str]:
    if step.program == "sed":
        return step.operands()[1:] + step.command.inputs
    is_counted = step.is_powershell or step.program in ("head", "tail")
    return step.operands(_WITH_VALUE if is_counted else ()) + step.command.inputs


def _lines_shown(step: _Step) -> Lines | None:
    """Return the lines of its input that `step` prints as they are, if that is all it does."""
    if step.is_powershell and step.program in (*POWERSHELL_PRINTERS, "select-object", "select"):
        if last := _number(step.value_of(*_LAST)):
            return _LAST_LINE - last + 1, _LAST_LINE
        skipped = _number(step.value_of("-skip"))
        return skipped + 1, skipped + (_number(step.value_of(*_FIRST)) or DEFAULT_READ_LINES)
    if step.program in WHOLE_PRINTERS:
        return _WHOLE_FILE
    if step.program in ("head", "tail"):
        return _end_shown(step)
    if step.program == "sed" and "-n" in step.arguments and not _is_editor(step):
        return _range_printed(next(iter(step.operands()), ""))
    return None


def _end_shown(step: _Step) -> Lines:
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


def _is_editor(step: _Step) -> bool:
    programs = {step.program}
    if step.program in _LAUNCHERS or step.program.startswith("python"):
        programs.update(map(_program_of, step.arguments))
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


def _searches_in(steps: list[_Step]) -> dict[str, list[str]]:
    """Map each pattern that `steps` search files for to the files and folders searched."""
    searches: dict[str, list[str]] = {}
    for previous, step in zip([None, *steps], steps, strict=False):
        if not (search := _SEARCHES.get(step.program)):
            continue
        patterns, paths = search(step, previous if step.command.is_fed else None)
        for pattern in filter(str.strip, patterns):
            places = _places_searched(step, paths or [step.path(".")], steps)
            searches.setdefault(pattern, []).extend(places)
    return searches


def _places_searched(search: _Step, paths: list[str], steps: list[_Step]) -> list[str]:
    """Return where a search looks, if the line tells.

    Files that come from a variable, `xargs` or a substitution are where the other steps point.
    """
    known = [path for path in paths if not _starts_with_variable(path, search.folder)]
    following = steps[steps.index(search) + 1 :][:1]
    is_given_files = search.program == "xargs" or any(
        step.command.is_captured and not step.command.is_fed for step in following
    )
    if known and not (is_given_files and known == [search.path(".")]):
        return known
    named = [
        step.path(word.rpartition("=")[2])
        for step in steps
        if step is not search
        for word in step.command.words
        if "/" in word or "*" in word
    ]
    return [path for path in named if not _starts_with_variable(path, search.folder)] or known


def _starts_with_variable(path: str, folder: str) -> bool:
    """Say whether `path`, joined to `folder`, hangs on a variable that could point anywhere."""
    start = path.removeprefix(folder).lstrip(os.sep).replace("{", "")
    is_variable = start.startswith("$") and not start.startswith(_PROJECT_VARIABLES)
    return is_variable or ("$" in folder and not any(map(folder.__contains__, _PROJECT_VARIABLES)))


def _grep(step: _Step, feeder: _Step | None) -> tuple[list[str], list[str]]:
    """Return the patterns and paths of grep, rg or git grep, run directly or by a wrapper."""
    is_direct = step.program in _GREPS or step.program == "rg"
    names = [step.program] if is_direct else [step.program, *map(_program_of, step.arguments)]
    at = _searcher_in(names)
    if at is None:
        return [], []
    program = "git" if "git" in names[:at] else "rg" if names[at] == "rg" else "grep"
    patterns, paths, options = _read_arguments(step.arguments[at:], program)
    paths = [path for path in paths if path != "-"] + step.command.inputs
    is_recursive = program == "grep" and not options.isdisjoint(("r", "R", "recursive"))
    has_files = program == "git" or "xargs" in names[:at] or is_recursive or paths
    if step.command.is_fed and not has_files:
        return [], []
    if lister := next((s for s in (step, feeder) if s and s.program == "find"), None):
        return patterns, [lister.path(path) for path in lister.arguments[:1]]
    if program == "git" and step.arguments[0] == "-C":
        paths = [os.path.join(step.value_of("-C"), path) for path in paths or ["."]]
    return patterns, list(map(step.path, paths or ["."]))


def _select_string(step: _Step, feeder: _Step | None) -> tuple[list[str], list[str]]:
    """Return the pattern and paths of Select-String. It searches files that a pipe lists."""
    operands = step.operands(_POWERSHELL_WITH_VALUE)
    pattern = step.value_of("-pattern") or (operands.pop(0) if operands else "")
    if feeder is None:
        return [pattern], list(map(step.path, operands))
    if feeder.program not in _POWERSHELL_LISTERS:
        return [], []
    return [pattern], list(map(feeder.path, feeder.operands(_POWERSHELL_WITH_VALUE)))


def _findstr(step: _Step, feeder: _Step | None) -> tuple[list[str], list[str]]:
    """Return the pattern and paths of Windows' findstr, whose options start with a slash."""
    literals = [word[3:] for word in step.arguments if word.lower().startswith("/c:")]
    operands = [word for word in step.arguments if not word.startswith("/")]
    patterns, paths = (literals, operands) if literals else (operands[:1], operands[1:])
    return (patterns, list(map(step.path, paths))) if paths else ([], [])


def _searcher_in(names: list[str]) -> int | None:
    """Return the position of the word that names the search program, if one is run."""
    for position, name in enumerate(names):
        before = names[position - 1] if position else ""
        if name in (*_GREPS, "rg") and (names[0] != "find" or before in ("-exec", "-execdir")):
            return position
        if name == "git":
            return _git_grep_in(names, position + 1)
        if names[0] not in _WRAPPERS:
            break
    return None


def _git_grep_in(names: list[str], position: int) -> int | None:
    while position < len(names) and (names[position].startswith("-") or "=" in names[position]):
        position += 2 if names[position] in ("-C", "-c") else 1
    return position if names[position : position + 1] == ["grep"] else None


def _read_arguments(arguments: list[str], program: str) -> tuple[list[str], list[str], set[str]]:
    """Return the patterns, the paths, and the names of the options."""
    patterns: list[str] = []
    operands: list[str] = []
    options: set[str] = set()
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            operands.extend(rest)
        elif argument.startswith("-") and argument != "-":
            names, value, wants_value = _read_option(argument, program)
            options.update(names)
            value = next(rest, "") if wants_value else value
            if names[-1] in ("e", "regexp"):
                patterns.append(value)
        else:
            operands.append(argument)
    if patterns or options & _NO_PATTERN_ARGUMENT:
        return patterns, operands, options
    return operands[:1], operands[1:], options


def _read_option(argument: str, program: str) -> tuple[list[str], str, bool]:
    """Return the names in "-rnA3" or "--glob=x", the value attached, and whether one follows."""
    if argument.startswith("--"):
        name, equals, value = argument[2:].partition("=")
        takes_value = name in _LONG_WITH_VALUE or (name == "color" and program == "rg")
        return [name], value, takes_value and not equals
    for end, letter in enumerate(argument[1:], 2):
        if letter in _SHORT_WITH_VALUE[program]:
            return list(argument[1:end]), argument[end:], end == len(argument)
    return list(argument[1:]), "", False


_SEARCHES = {
    **dict.fromkeys((*_GREPS, "rg", "git", *_WRAPPERS), _grep),
    **dict.fromkeys(("select-string", "sls"), _select_string),
    "findstr": _findstr,
}

# Each detector asks about the same call in turn, and an agent runs the same commands many times.
_effects = lru_cache(maxsize=64)(Effects)
