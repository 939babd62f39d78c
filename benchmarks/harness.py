"""Timing whole processes, turn about with the floor: `python -c "import json"`."""

import json
import operator
import os
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from tests.support.sandbox import Sandbox

FLOOR = (sys.executable, "-c", "import json")

# A child's peak starts from its parent's, so the command is started by a process this small.
_REPORT_PEAK = """
import os, sys
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
print(os.wait4(pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=sys.stderr)
"""

# Counts the command and the processes that it waited for, and none that another thread started.
_REPORT_CPU = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Figure:
    """One result. It is held to `at_most` or `at_least`, where one is given."""

    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def is_met(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        too_low = self.at_least is not None and self.value < self.at_least
        return not (too_high or too_low)


@contextmanager
def sandbox(address: str | None = None) -> Iterator[Sandbox]:
    """Yield a fresh user and project. With no `address`, their server is down."""
    # A refresh of the index may still be writing when the folder is removed.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root, socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield Sandbox(root, address or f"http://127.0.0.1:{held.getsockname()[1]}")


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keep the threads and processes that start within to one core, where the system can.

    A virtual machine's cores can differ in speed, which must not count in a comparison.
    """
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def cpu_seconds(box: Sandbox, *command: object) -> float:
    """Run a command, and return its user and system time."""
    done = box.run(sys.executable, "-S", "-c", _REPORT_CPU, *command, timeout=1200)
    done.check_returncode()
    return float(done.stderr.split()[-1])


def side_by_side(long: Callable[[], float], short: Callable[[], float]) -> tuple[float, float]:
    """Take one measurement, and the mean of another that is repeated for as long as that takes.

    A machine's speed drifts from minute to minute, in CPU time too. This way both feel the drift.
    """
    with on_one_core(), ThreadPoolExecutor(1) as pool:
        underway, shorts = pool.submit(long), [short()]
        while not underway.done():
            shorts.append(short())
        return underway.result(), statistics.mean(shorts)


def percentile_95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def against_floor(
    name: str,
    box: Sandbox,
    action: Callable[[], object],
    at_most: float | None,
    prepare: Callable[[], object] = lambda: None,
    runs: int = 60,
) -> Figure:
    """Give the median of `action`'s time over that of the floor just before it.

    `prepare` is not timed.
    """
    floors, times = [], []
    for _ in range(runs + 1):
        prepare()
        with on_one_core():
            floors.append(seconds(lambda: box.run(*FLOOR)))
            times.append(seconds(action))
    # The first run compiles bytecode and warms the disk cache.
    floor, median = statistics.median(floors[1:]), statistics.median(times[1:])
    tail = percentile_95(times[1:]) / percentile_95(floors[1:])
    note = f"p95 {tail:.2f}x; {median * 1000:.0f} ms against {floor * 1000:.0f} ms"
    ratio = statistics.median(map(operator.truediv, times[1:], floors[1:]))
    return Figure(name, ratio, "x floor", at_most=at_most, note=note)


def in_milliseconds(
    name: str,
    action: Callable[[], object],
    at_most: float | None,
    prepare: Callable[[], object] = lambda: None,
    runs: int = 15,
) -> Figure:
    times = []
    for _ in range(runs):
        prepare()
        times.append(seconds(action) * 1000)
    note = f"p95 {percentile_95(times):.0f} ms"
    return Figure(name, statistics.median(times), "ms", at_most=at_most, note=note)


def peak_megabytes(box: Sandbox, *command: object, stdin: bytes = b"") -> float:
    done = box.run(sys.executable, "-S", "-c", _REPORT_PEAK, *command, stdin=stdin)
    return int(done.stderr.split()[-1]) / 1e6


def hook_peak_megabytes(box: Sandbox, event: str, payload: dict[str, object]) -> float:
    whole = {"session_id": "s1", "cwd": str(box.project)} | payload
    stdin = json.dumps(whole, default=str).encode()
    return peak_megabytes(box, "knomit-hooks", "hook", event, stdin=stdin)
