"""Find the patterns that a shell command searches files for."""

import os

from knomit_hooks.signals.steps import Step, program_of, steps_in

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


def patterns_in(line: str) -> list[str]:
    """List each pattern once. A grep that only filters another command's output has none."""
    return list(searches_in(steps_in(line, "")))


def searches_in(steps: list[Step]) -> dict[str, list[str]]:
    """Map each pattern that `steps` search files for to the files and folders searched."""
    searches: dict[str, list[str]] = {}
    for previous, step in zip([None, *steps], steps, strict=False):
        if not (search := _SEARCHES.get(step.program)):
            continue
        patterns, paths = search(step, previous if step.command.is_fed else None)
        for pattern in filter(str.strip, patterns):
            searches.setdefault(pattern, []).extend(paths or [step.path(".")])
    return searches


def _grep(step: Step, feeder: Step | None) -> tuple[list[str], list[str]]:
    """Return the patterns and paths of grep, rg or git grep, run directly or by a wrapper."""
    is_direct = step.program in _GREPS or step.program == "rg"
    names = [step.program] if is_direct else [step.program, *map(program_of, step.arguments)]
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


def _select_string(step: Step, feeder: Step | None) -> tuple[list[str], list[str]]:
    """Return the pattern and paths of Select-String. It searches files that a pipe lists."""
    operands = step.operands(_POWERSHELL_WITH_VALUE)
    pattern = step.value_of("-pattern") or (operands.pop(0) if operands else "")
    if feeder is None:
        return [pattern], list(map(step.path, operands))
    if feeder.program not in _POWERSHELL_LISTERS:
        return [], []
    return [pattern], list(map(feeder.path, feeder.operands(_POWERSHELL_WITH_VALUE)))


def _findstr(step: Step, feeder: Step | None) -> tuple[list[str], list[str]]:
    """Return the pattern and paths of Windows' findstr, whose options start with a slash."""
    literals = [word[3:] for word in step.arguments if word.lower().startswith("/c:")]
    operands = [word for word in step.arguments if not word.startswith("/")]
    patterns, paths = (literals, operands) if literals else (operands[:1], operands[1:])
    return (patterns, list(map(step.path, paths))) if paths else ([], [])


_SEARCHES = {
    **dict.fromkeys((*_GREPS, "rg", "git", *_WRAPPERS), _grep),
    **dict.fromkeys(("select-string", "sls"), _select_string),
    "findstr": _findstr,
}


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
