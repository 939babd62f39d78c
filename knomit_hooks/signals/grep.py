"""Which patterns a shell command searches files for."""

from knomit_hooks.signals import shell

_GREPS = ("grep", "egrep", "fgrep", "ugrep")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
# Programs that run another, named somewhere among their arguments.
_WRAPPERS = ("command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xargs", "find")
_SHELLS = ("sh", "bash", "zsh")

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
    if not _may_search(line):
        return []
    found = (pattern for command in shell.commands_in(line) for pattern in _searched(command))
    return list(dict.fromkeys(filter(str.strip, found)))


def _may_search(line: str) -> bool:
    return "grep" in line or "rg " in line


def _searched(command: shell.Command) -> list[str]:
    words = command.words
    if not _may_search(" ".join(words)):
        return []
    start = next((i for i, w in enumerate(words) if w not in _KEYWORDS and "=" not in w), 0)
    names = [word.rpartition("/")[2] for word in words[start:]]
    if names[0] in _SHELLS and len(names) > 2 and names[1] in ("-c", "-lc"):
        return patterns_in(words[start + 2])
    at = _searcher_in(names)
    if at is None:
        return []
    program = "git" if "git" in names[:at] else "rg" if names[at] == "rg" else "grep"
    patterns, paths, options = _read_arguments(words[start + at + 1 :], program)
    is_recursive = program == "grep" and not options.isdisjoint(("r", "R", "recursive"))
    has_files = program == "git" or "xargs" in names[:at] or is_recursive or set(paths) - {"-"}
    return patterns if has_files or not command.is_fed else []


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
