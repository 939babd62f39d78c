"""The programs that print files, and a glance at whether a command line may run one on a file.

Every shell command gets the glance, and only those that pass it pay for `effects`.
"""

WHOLE_PRINTERS = ("cat", "nl", "bat", "less", "more")
POWERSHELL_PRINTERS = ("get-content", "gc", "cat", "type")
# Words of the shell's own that can stand before a program.
KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")

_PRINTERS = frozenset((*WHOLE_PRINTERS, *POWERSHELL_PRINTERS, "head", "tail", "sed"))
_SCRIPT_OPTIONS = ("-c", "-lc", "-command")
_ONE_COMMAND_A_LINE = str.maketrans("|;&()`", "\n" * 6)


def may_print_a_file(line: str) -> bool:
    """Say whether a printer in `line` is given a file, as it is not in `make | tail -5`."""
    commands = line.lower().replace("\\\n", " ").translate(_ONE_COMMAND_A_LINE).split("\n")
    return any(_gives_a_printer_a_file(command.split()) for command in commands)


def _gives_a_printer_a_file(words: list[str]) -> bool:
    is_program = True
    for position, word in enumerate(words):
        program = word.strip("\"'").replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
        if is_program and program in _PRINTERS:
            return _names_a_file(program, words[position + 1 :])
        precedes_one = word in KEYWORDS or "=" in word or word.startswith("$")
        is_program = (is_program and precedes_one) or word in _SCRIPT_OPTIONS
    return False


def _names_a_file(program: str, arguments: list[str]) -> bool:
    operands = 0
    for word in arguments:
        if word.startswith((">", "<<")):
            break
        operands += not (word.startswith(("-", "+", "2>")) or word.isdecimal())
    return operands > 1 and "-n" in arguments if program == "sed" else operands > 0
