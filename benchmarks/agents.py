"""Each other agent's hooks, as a multiple of Claude Code's on the same work."""

import itertools
import json
import statistics
from collections.abc import Callable, Iterator

from benchmarks.cited import LOCAL, project
from benchmarks.corpus import file_name
from benchmarks.harness import Figure, seconds
from tests.support import index
from tests.support.editing import hunks
from tests.support.sandbox import Sandbox

AGENTS = ("claude", "codex", "gemini", "copilot")
WITHIN = 1.1
ROUNDS = 32
OLD, NEW = "_5 = 0", "_5 = 1"

# A hook, its payload, and words that it must print or give as its reason.
Step = tuple[str, dict[str, object], str]


def measure() -> Iterator[Figure]:
    with project(LOCAL, 2_000, files=1_000) as box:
        _give_each_its_entry(box)
        work = _Work(box)
        yield from _compare(box, "session-start", work.start, rounds=12)
        index.settle(box)
        yield from _compare(box, "a command that changed nothing", work.command)
        yield from _compare(box, "an edit of cited lines", work.edit)


def _give_each_its_entry(box: Sandbox) -> None:
    config = json.loads(box.read(".mcp.json"))
    ((key, entry),) = config["mcpServers"].items()
    box.write(".gemini/settings.json", config)
    fields = "".join(f"{field} = {json.dumps(value)}\n" for field, value in entry.items())
    box.write(".codex/config.toml", f"[mcp_servers.{key}]\n{fields}")


class _Work:
    """Does one thing as an agent would, and returns the step that follows."""

    def __init__(self, box: Sandbox) -> None:
        self._box = box
        self._files = map(file_name, itertools.count(100))

    def start(self, agent: str) -> Step:
        return "session-start", {"source": "startup"}, "Principles"

    def command(self, agent: str) -> Step:
        tool = "run_shell_command" if agent == "gemini" else "Bash"
        return "post-edit", _used(tool, {"command": "ls"}), "no_edits"

    def edit(self, agent: str) -> Step:
        before = self._box.read(name := next(self._files))
        path = str(self._box.write(name, after := before.replace(OLD, NEW)))
        asked = {"file_path": path, "old_string": OLD, "new_string": NEW}
        patch = hunks(before, after)
        rows = ["*** Begin Patch", f"*** Update File: {name}", "@@", *patch[0]["lines"]]
        texts = {"originalContent": before, "newContent": after}
        payloads = {
            "claude": _used("Edit", asked, originalFile=before, structuredPatch=patch),
            "codex": _used("apply_patch", {"command": "\n".join([*rows, "*** End Patch"])}),
            "gemini": _used("replace", asked, returnDisplay=texts),
            "copilot": _used("Edit", {"path": path, "old_str": OLD, "new_str": NEW}),
        }
        return "post-edit", payloads[agent], "may no longer hold"


def _used(tool: str, asked: object, **result: object) -> dict[str, object]:
    return {"tool_name": tool, "tool_input": asked, "tool_response": result}


def _compare(
    box: Sandbox, case: str, step_for: Callable[[str], Step], rounds: int = ROUNDS
) -> Iterator[Figure]:
    """Time the agents turn about, and compare each run with Claude Code's in the same round."""
    times: dict[str, list[float]] = {agent: [] for agent in AGENTS}
    for number in range(rounds + 1):
        # The order turns, since a run can leave a refresh of the index to slow the next.
        first = number % len(AGENTS)
        for agent in AGENTS[first:] + AGENTS[:first]:
            times[agent].append(_time(box, agent, step_for(agent), times[agent]))
    # The first round compiles bytecode, and fills what is kept from one run to the next.
    claude = times.pop("claude")[1:]
    for agent, taken in times.items():
        ratio = statistics.median(ours / its for ours, its in zip(taken[1:], claude, strict=True))
        ours, its = (statistics.median(each) * 1000 for each in (taken[1:], claude))
        note = f"{ours:.0f} ms against {its:.0f} ms"
        yield Figure(f"{agent}: {case}", ratio, "x Claude Code", at_most=WITHIN, note=note)


def _time(box: Sandbox, agent: str, step: Step, earlier: list[float]) -> float:
    hook, payload, expected = step
    # Copilot is known by its payload, and each of its events is checked for being a repeat.
    is_copilot = agent == "copilot"
    whole = payload | {"session_id": agent} | ({"timestamp": len(earlier)} if is_copilot else {})
    env = {"COPILOT_CLI": "1"} if is_copilot else {}
    flag = agent if agent in ("codex", "gemini") else None

    def run() -> None:
        done = box.hook(hook, whole, env, agent=flag)
        assert expected in done.stdout + done.stderr or done.reason == "index_behind", done.stderr

    return seconds(run)
