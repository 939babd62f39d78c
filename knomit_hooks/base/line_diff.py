"""A diff of two lists of lines that stays quick on long files. difflib alone can take minutes."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

# One of difflib's opcodes: what happened, then a slice of the old lines and one of the new.
Step = tuple[str, int, int, int, int]

# difflib's time grows with the product of the two lengths.
_MOST_PAIRS = 1_000_000
_CONTEXT_LINES = 3


def diff_lines(old: list[bytes], new: list[bytes]) -> list[Step]:
    """List the steps that turn `old` into `new`."""
    head = common_head(old, new)
    tail = common_head(old[head:][::-1], new[head:][::-1])
    inner = _matches(old[head : len(old) - tail], new[head : len(new) - tail])
    runs = [(0, 0, head), *((a + head, b + head, size) for a, b, size in inner)]
    steps: list[Step] = []
    end = new_end = 0
    for a, b, size in [*filter(lambda run: run[2], runs), (len(old) - tail, len(new) - tail, tail)]:
        if (a, b) != (end, new_end):
            fate = "insert" if a == end else "delete" if b == new_end else "replace"
            steps.append((fate, end, a, new_end, b))
        end, new_end = a + size, b + size
        if size:
            if steps and steps[-1][0] == "equal":
                _, a, _, b, _ = steps.pop()
            steps.append(("equal", a, end, b, new_end))
    return steps


def hunks(old: list[bytes], new: list[bytes]) -> list[list[Step]]:
    """Group the steps as a unified diff does, with a few unchanged lines around each change."""
    groups: list[list[Step]] = [[]]
    for step in diff_lines(old, new):
        fate, start, end, new_start, new_end = step
        is_between_changes = bool(groups[-1]) and (end, new_end) != (len(old), len(new))
        if fate != "equal" or (is_between_changes and end - start <= 2 * _CONTEXT_LINES):
            groups[-1].append(step)
            continue
        kept = min(end - start, _CONTEXT_LINES)
        groups[-1].append((fate, start, start + kept, new_start, new_start + kept))
        groups.append([(fate, end - kept, end, new_end - kept, new_end)])
    return [group for group in groups if any(step[0] != "equal" for step in group)]


def common_head(old: list[bytes], new: list[bytes]) -> int:
    """Count the lines that both versions start with."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))


def _matches(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int, int]]:
    """Yield (old index, new index, length) for each run of lines that both have, in order."""
    landmarks = _landmarks(old, new) if len(old) * len(new) > _MOST_PAIRS else []
    start = new_start = 0
    for end, new_end in [*landmarks, (len(old), len(new))]:
        if 0 < (end - start) * (new_end - new_start) <= _MOST_PAIRS:
            between = SequenceMatcher(None, old[start:end], new[new_start:new_end])
            yield from ((start + a, new_start + b, n) for a, b, n in between.get_matching_blocks())
        if end < len(old):
            yield end, new_end, 1
        start, new_start = end + 1, new_end + 1


def _landmarks(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """Pair the most lines that stand once in each version and in the same order (patience diff)."""
    in_old, in_new = Counter(old), Counter(new)
    unique = {line: n for n, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    pile_tops: list[int] = []
    earlier: dict[int, int | None] = {}
    for index in (unique[line] for line in old if line in unique):
        pile = bisect(pile_tops, index)
        earlier[index] = pile_tops[pile - 1] if pile else None
        pile_tops[pile : pile + 1] = [index]
    old_index = {line: n for n, line in enumerate(old)}
    chain = []
    last = pile_tops[-1] if pile_tops else None
    while last is not None:
        chain.append((old_index[new[last]], last))
        last = earlier[last]
    return chain[::-1]
