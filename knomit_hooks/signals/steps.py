"""Break a shell tool call into steps: which program ran, on what, and in which folder."""

from knomit_hooks.base import shell
from knomit_hooks.signals.places import located

_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
_SHELLS = ("sh", "bash", "zsh")
_POWERSHELLS = ("pwsh", "powershell")
_CHANGE_FOLDER = ("cd", "pushd", "set-location", "push-location", "sl")


class Step:
    """One command. `program` is in lower case, with no folder and no ".exe"."""

    def __init__(self, command: shell.Command, folder: str, is_powershell: bool) -> None:
        words = command.words
        start = 0
        while start + 1 < len(words) and _precedes_program(words[start]):
            start += 1
        self.command = command
        self.folder = folder
        self.is_powershell = is_powershell
        self.program = program_of(words[start])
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


def program_of(word: str) -> str:
    """Return the name of the program that `word` runs."""
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def steps_in(line: str, folder: str, is_powershell: bool = False) -> list[Step]:
    """Return the steps of `line`, run in `folder`, following each `cd` and each `sh -c`."""
    steps = []
    for command in shell.commands_in(line, powershell=is_powershell):
        step = Step(command, folder, is_powershell)
        if step.program in _CHANGE_FOLDER:
            folder = step.path(next(iter(step.operands()), "~"))
        elif step.program in _SHELLS and (script := step.value_of("-c", "-lc")):
            steps += steps_in(script, folder)
        elif step.program in _POWERSHELLS and (script := step.value_of("-c", "-Command")):
            steps += steps_in(script, folder, is_powershell=True)
        else:
            steps.append(step)
    return steps


def _precedes_program(word: str) -> bool:
    return word in _KEYWORDS or "=" in word or word.startswith("$")
