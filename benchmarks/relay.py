"""What `knomit-bridge` costs: time added to a call, time to start, and memory."""

import http.client
import itertools
import json
import statistics
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager

from benchmarks.harness import Figure, peak_megabytes, percentile_95, sandbox, seconds
from knomit_hooks.base import limits
from tests.support.relay import INITIALIZE, INITIALIZED, tool_call
from tests.support.sandbox import Sandbox
from tests.support.standin import spawn
from tests.support.standin.store import AGENT_BRANCH

BRIDGE = "knomit-bridge"
ENTRY = ("--repo", "shop")
QUERY = tool_call(1, "knomit_query", path="kb/invariants/")

Ask = Callable[[dict[str, object]], bytes]


def measure() -> Iterable[Figure]:
    with spawn("--corpus") as url, sandbox(url) as box:
        yield _added_to_a_call(box, url)
        yield start_up("relay", box, *ENTRY)
        yield _growth(box)
        yield from _peaks(box)


def _added_to_a_call(box: Sandbox, url: str, calls: int = 1000) -> Figure:
    with running_relay(box, *ENTRY) as (relayed, _), _direct(url) as direct:
        relayed(INITIALIZE)
        pairs = [
            (seconds(lambda: relayed(QUERY)) * 1000, seconds(lambda: direct(QUERY)) * 1000)
            for _ in range(calls)
        ]
    through, straight = (statistics.median(times) for times in zip(*pairs, strict=True))
    note = f"{through:.2f} ms against {straight:.2f} ms direct"
    return Figure("relay: added to a call", through - straight, "ms", at_most=3, note=note)


def start_up(group: str, box: Sandbox, *arguments: str, runs: int = 20) -> Figure:
    def time_one() -> float:
        relay = running_relay(box, *arguments)
        with ExitStack() as stack:
            return seconds(lambda: stack.enter_context(relay)[0](INITIALIZE)) * 1000

    times = [time_one() for _ in range(runs)]
    note = f"p95 {percentile_95(times):.0f} ms"
    name = f"{group}: start to the answer to initialize"
    return Figure(name, statistics.median(times), "ms", at_most=400, note=note)


def _growth(box: Sandbox, warm_up: int = 500, calls: int = 10_000) -> Figure:
    sizes = []
    with running_relay(box, *ENTRY) as (ask, pid):
        ask(INITIALIZE)
        ids = itertools.count()
        for count in (warm_up, calls):
            for id in itertools.islice(ids, count):
                ask(QUERY | {"id": id})
            sizes.append(resident_megabytes(pid))
    note = f"{sizes[0]:.1f} MB, then {sizes[1]:.1f} MB"
    name = f"relay: memory growth over {calls:,} calls"
    return Figure(name, sizes[1] - sizes[0], "MB", at_most=2, note=note)


def _peaks(box: Sandbox) -> Iterator[Figure]:
    """Past the limit, a longer line must cost nothing more."""
    handshake = _line(INITIALIZE) + _line(INITIALIZED)
    for mebibytes, at_most in ((63, 350), (256, 200)):
        call = _line(tool_call(1, padding="x" * mebibytes * limits.MIB))
        peak = peak_megabytes(box, BRIDGE, *ENTRY, stdin=handshake + call)
        yield Figure(f"relay: peak memory, a {mebibytes} MiB line", peak, "MB", at_most=at_most)


def _line(message: dict[str, object]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _checked(response: bytes) -> bytes:
    if b'"result"' not in response or b'"isError"' in response:
        raise RuntimeError(f"a call failed, so its time means nothing: {response!r}")
    return response


@contextmanager
def running_relay(box: Sandbox, *arguments: str) -> Iterator[tuple[Ask, int]]:
    command, pipe = [BRIDGE, *arguments], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=box.project, env=box.env, stdin=pipe, stdout=pipe
    ) as process:

        def ask(message: dict[str, object]) -> bytes:
            process.stdin.write(_line(message))
            process.stdin.flush()
            return _checked(process.stdout.readline())

        yield ask, process.pid


@contextmanager
def _direct(url: str) -> Iterator[Ask]:
    """Call the server on one connection, with the leanest client at hand."""
    route = f"/api/v1/repos/shop/branches/{AGENT_BRANCH.replace('/', ':')}/mcp"
    headers = {"Content-Type": "application/json"}
    with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection:

        def ask(message: dict[str, object]) -> bytes:
            connection.request("POST", route, _line(message), headers)
            reply = connection.getresponse()
            headers.setdefault("Mcp-Session-Id", reply.headers["Mcp-Session-Id"])
            return _checked(reply.read())

        ask(INITIALIZE)
        yield ask


def resident_megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024 / 1e6
