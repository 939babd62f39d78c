"""The relay's arguments. The hooks read them out of .mcp.json, so both share this parser."""

VALUE_FLAGS = ("repo", "lens", "log")


class Arguments:
    """A parsed command line. `spans` gives the positions that each flag and its value take up."""

    def __init__(self) -> None:
        self.flags: dict[str, str] = {}
        self.spans: dict[str, list[range]] = {}
        self.unknown_flags: list[str] = []
        self.words: list[str] = []


def parse_arguments(arguments: list[str]) -> Arguments:
    """Read `--repo x`, `-repo x` and `--repo=x` in any order. A missing value is ""."""
    parsed = Arguments()
    position = 0
    while position < len(arguments):
        position = _take_one(arguments, position, parsed)
    return parsed


def _take_one(arguments: list[str], start: int, parsed: Arguments) -> int:
    argument, end = arguments[start], start + 1
    if not argument.startswith("-"):
        parsed.words.append(argument)
        return end
    name, equals, value = argument.lstrip("-").partition("=")
    following = arguments[end] if end < len(arguments) and not equals else None
    if name not in VALUE_FLAGS:
        parsed.unknown_flags.append(argument)
        # Another release's flag may have a value, which must not be taken for the address.
        return end + 1 if following and _could_be_a_value(following) else end
    if following is not None and not following.startswith("--"):
        value, end = following, end + 1
    parsed.flags[name] = value
    parsed.spans.setdefault(name, []).append(range(start, end))
    return end


def _could_be_a_value(word: str) -> bool:
    return not word.startswith("-") and "://" not in word
