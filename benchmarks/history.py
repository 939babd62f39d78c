"""`proposals digest --history` on a long history, in which three commits in ten are fixes."""

import json
import random
from collections.abc import Iterable

from benchmarks.harness import Figure, cpu_seconds, in_milliseconds, peak_megabytes, sandbox
from tests.support.sandbox import Sandbox

COMMITS = 50_000

_COMMAND = ("knomit-hooks", "proposals", "digest", "--history")
_WHY = "The gateway paid order {0} twice when it timed out, because the retry had a new key.\n"
_MESSAGES = (
    *["Add a report of orders by day ({0})\n\nIt has the totals, and a link to each order.\n"] * 7,
    *[f"Fix double payments ({{0}})\n\n{_WHY}\nSigned-off-by: dev <dev@example.com>\n"] * 2,
    "Fix a typo ({0})\n",
)
_CODE = "def total(items):\n    # Sum the lines.\n    return sum(i.price for i in items)\n" * 10


def import_commits(box: Sandbox, count: int) -> None:
    """Make `main` a history of `count` commits, an hour apart, over as many as 2,000 files."""
    chance, stream = random.Random(1), []
    for number in range(count):
        message, file = chance.choice(_MESSAGES).format(number), chance.randrange(2_000)
        warning = f"# Do not retry step {file}: it pays.\n" * (count > 2_000 and file % 4 == 0)
        content = f"{warning}VERSION = {number}\n{_CODE}"
        stream.append(
            f"commit refs/heads/imported\ncommitter dev <dev@example.com> "
            f"{1_600_000_000 + number * 3600} +0000\ndata {len(message)}\n{message}"
            f"M 644 inline src/area{file % 40}/part{file}.py\ndata {len(content)}\n{content}\n"
        )
    done = box.run("git", "fast-import", "--quiet", stdin="".join(stream).encode(), timeout=600)
    done.check_returncode()
    box.git("reset", "-q", "--hard", "imported")


def measure() -> Iterable[Figure]:
    with sandbox() as box:
        import_commits(box, COMMITS)

        def print_page() -> None:
            assert json.loads(box.run(*_COMMAND, "--json").stdout)["entries"]

        name = f"proposals digest --history, first page of {COMMITS:,} commits"
        yield in_milliseconds(name, print_page, 5000, runs=3)
        yield Figure("The same, in CPU time", cpu_seconds(box, *_COMMAND), "s")
        yield Figure("The same, peak memory", peak_megabytes(box, *_COMMAND), "MB")
