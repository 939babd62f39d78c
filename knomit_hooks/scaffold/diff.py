"""A change as a unified diff, for --dry-run."""

import difflib
from collections.abc import Iterable, Iterator

from knomit_hooks.base import text
from knomit_hooks.scaffold.plan import Change

_CONTEXT = 3
# A control character of the project's would reach the terminal.
_VISIBLE = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


def unified_diff(change: Change) -> str:
    """Return the diff of one file, safe to print in a terminal."""
    lines = [
        "--- /dev/null\n" if change.before is None else f"--- a/{change.name}\n",
        "+++ /dev/null\n" if change.after is None else f"+++ b/{change.name}\n",
        *_hunks(_lines(change.before), _lines(change.after)),
    ]
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    # difflib is quadratic in lines that repeat, so it sees only the stretch that we have edited.
    head = _shared_lines(old, new)
    tail = _shared_lines(reversed(old[head:]), reversed(new[head:]))
    head, tail = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    for hunk in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        yield f"@@ -{_range(head, old_start, old_end)} +{_range(head, new_start, new_end)} @@\n"
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def _shared_lines(old: Iterable[str], new: Iterable[str]) -> int:
    count = 0
    for one, other in zip(old, new, strict=False):
        if one != other:
            break
        count += 1
    return count


def _range(offset: int, start: int, end: int) -> str:
    """Format a hunk's range. An empty one is given by the line before it."""
    return f"{offset + start + (end > start)},{end - start}"


def _lines(data: bytes | None) -> list[str]:
    *whole, last = text.decode(data or b"").replace("\r\n", "\n").translate(_VISIBLE).split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])
