"""The `matcher` of a hook registration: nothing, `*`, a list of names or a regular expression."""

import re
from collections.abc import Sequence

_LIST = re.compile(r"[\w|, -]+", re.ASCII)
_SEPARATOR = re.compile(r"(\s*[|,]\s*)")


def matches(matcher: str, name: str) -> bool:
    """Say whether Claude Code would run a hook with this matcher for the tool or source `name`."""
    if matcher in ("", "*"):
        return True
    if _LIST.fullmatch(matcher):
        return name in _names(matcher)
    try:
        return re.search(matcher, name) is not None
    except re.error:
        return False


def widened(matcher: str, tools: Sequence[str]) -> str:
    """Return `matcher` with those of `tools` added that it misses, in its own style."""
    missing = [tool for tool in tools if not matches(matcher, tool)]
    separator = _SEPARATOR.search(matcher) if _LIST.fullmatch(matcher) else None
    joint = separator[0] if separator else "|"
    if missing and joint == "|" and set(_names(matcher)) < set(tools):
        return joint.join(tools)
    return joint.join([matcher, *missing])


def _names(matcher: str) -> list[str]:
    return _SEPARATOR.split(matcher.strip())[::2]
