"""Finding knomit's bridge in a command line, behind whatever starts it: uvx, env, sh -c, docker."""

from knomit_hooks.knomit.arguments import VALUE_FLAGS, parse_arguments

BRIDGE = "knomit-bridge"
KB = "kb"

_WINDOWS_SUFFIXES = (".exe", ".cmd", ".bat")


class Launch:
    """One start of `program`, with the `arguments` and the `env` that the command line gives it.

    `start` is where those arguments begin among the entry's `args`. It is None when they are
    inside one string, as for `sh -c`, and so cannot be edited one by one.
    """

    __slots__ = ("arguments", "env", "program", "start")

    def __init__(
        self, program: str, arguments: list[str], start: int | None, env: dict[str, str]
    ) -> None:
        self.program = program
        self.arguments = arguments
        self.start = start
        self.env = env


def program_name(command: str) -> str:
    """Reduce `C:\\bin\\kb.exe` or `/usr/bin/kb` to `kb`."""
    name = command.replace("\\", "/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith(_WINDOWS_SUFFIXES) else name


def find_launch(command: str, arguments: list[str]) -> Launch | None:
    """Say how this command line starts `knomit-bridge` or `kb`, if it does."""
    if (program := program_name(command)) in (BRIDGE, KB):
        return Launch(program, arguments, 0, {})
    return _among_words([command, *arguments]) or _inside_a_string([command, *arguments])


def _among_words(words: list[str]) -> Launch | None:
    # From the end, since a launcher may name the package before the program.
    for position in reversed(range(len(words))):
        before, after = words[:position], words[position + 1 :]
        if (program := _program_in(words[position])) and _is_run(words[position], before, after):
            return Launch(program, after, position, _assignments(before))
    return None


def _assignments(words: list[str]) -> dict[str, str]:
    """Collect our variables from words such as `KNOMIT_SERVER=URL`, for env, docker or a shell."""
    parts = (word.removeprefix("--env=").partition("=") for word in words)
    return {name: value for name, _, value in parts if name.startswith("KNOMIT_") and value}


def _program_in(word: str) -> str | None:
    """Recognise a program by its path, or as a package or image with a version after its name."""
    if word.startswith(("-", "http://", "https://", "unix://")):
        return None
    name = program_name(word)
    if name.startswith(BRIDGE) and name[len(BRIDGE) :][:1] in "@=:~" and " " not in name:
        return BRIDGE
    return KB if name == KB else None


def _is_run(word: str, before: list[str], after: list[str]) -> bool:
    """Tell a program from a flag's value, or from a folder that happens to have its name."""
    if before and before[-1].startswith("-") and before[-1].lstrip("-") in VALUE_FLAGS:
        return False
    if "/" not in word and "\\" not in word and program_name(word) != KB:
        return True
    given = parse_arguments(after)
    return bool(given.flags) or any("://" in word or word == "local" for word in given.words)


def _inside_a_string(words: list[str]) -> Launch | None:
    """Look into each word that is itself a command line, for a shell to run."""
    for position, word in enumerate(words):
        if " " not in word or not (BRIDGE in word or f"{KB} -" in word):
            continue
        earlier = words[:position]
        for inner in _commands_in(word, parameters=words[position + 2 :]):
            if launch := _among_words(inner) or _inside_a_string([w for w in inner if w != word]):
                env = _assignments(earlier) | launch.env
                return Launch(launch.program, launch.arguments, None, env)
            earlier += inner
    return None


def _commands_in(line: str, parameters: list[str]) -> list[list[str]]:
    """Return the words of each command in `line`, with `parameters` in the place of "$@"."""
    # Few entries get here, and the lexer's patterns take time to compile.
    from knomit_hooks.base.shell import commands_in

    # A backslash separates folders on Windows.
    commands = commands_in(line.replace("\\ ", "_").replace("\\", "/"))
    return [
        [part for word in command.words for part in (parameters if word == "$@" else [word])]
        for command in commands
    ]
