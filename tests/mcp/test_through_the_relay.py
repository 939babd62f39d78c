"""The local store as Claude Code meets it: behind real relays, which race and are killed."""

import asyncio
import contextlib
import errno
import itertools
import json
import os
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters

from knomit_hooks.memory.briefing import choose
from tests.support.local import fact
from tests.support.relay import RelayProcess, request, tool_call, tool_result
from tests.support.sandbox import BIN, FIXTURES

ENTRY = ("--repo", "shop", "local")

# Makes one call, and dies as it is about to make its Nth change to the project's files.
_DIES_AT = """
import json, os, sys, types
from pathlib import Path
from tests.support.local import Tools

project, steps = sys.argv[1], int(sys.argv[2])
tools = Tools(types.SimpleNamespace(project=Path(project)))
step = tools.call("review", effort="high")

def count(event, arguments):
    global steps
    is_change = event in ("os.rename", "os.remove") or event == "open" and arguments[1] == "x"
    if is_change and str(arguments[0]).startswith(project):
        steps -= 1
        if steps < 0:
            os.kill(os.getpid(), 9)

sys.addaudithook(count)
paths = [fact["path"] for fact in step["item"]["facts"]]
merged = {"path": "kb/gotchas/x/y.md", "title": "Merged", "body": "Both."}
response = json.dumps({"decisions": [], "merges": [{"paths": paths, "merged": merged}]})
tools.call("review", session_id=step["session_id"], response=response)
"""


def shape(schema):
    """Reduce a schema to its names, types and required keys, less `checks`, which is ours."""
    properties = schema.get("properties", {})
    children = {name: shape(child) for name, child in properties.items() if name != "checks"}
    items = schema.get("items", {})
    rules = (schema["type"], schema.get("required", []), schema.get("enum"))
    return rules, children, shape(items) if "properties" in items else None


def test_the_mcp_sdk_gets_knomits_eight_tools_and_no_server_is_needed(tools, box):
    command = str(BIN / "knomit-bridge")
    relay = StdioServerParameters(command=command, args=list(ENTRY), env=box.env, cwd=box.project)

    async def converse():
        async with Client(relay) as client:
            listed = await client.list_tools()
            await client.call_tool("knomit_learn", {"moment_name": "t", "facts": [fact("Yen")]})
            return listed.tools, await client.call_tool("knomit_query", {"text": "yen"})

    listed, found = asyncio.run(asyncio.wait_for(converse(), 120))

    recorded = json.loads((FIXTURES / "knomit" / "tools.json").read_bytes())
    assert {tool.name: shape(tool.input_schema) for tool in listed} == {
        tool["name"]: shape(tool["inputSchema"]) for tool in recorded
    }
    assert json.loads(found.content[0].text)["facts"][0]["title"] == "Yen"


def test_an_unknown_method_or_tool_is_a_protocol_error(tools, box):
    with RelayProcess(box, *ENTRY) as relay:
        relay.shake_hands()

        assert relay.ask(request(1, "resources/list"))["error"]["code"] == -32601
        assert relay.ask(tool_call(2, "knomit_nope"))["error"]["code"] == -32602
        assert relay.bound_to() == "shop"


def test_ten_relays_writing_at_once_lose_nothing(tools, box):
    [shared] = tools.learn(fact("Shared"))
    shutil.rmtree(box.state)
    fields = [{"body": "new"}, {"confidence": 1}, {"sources": 5}, {"domain": ["dock"]}]
    with contextlib.ExitStack() as stack:
        relays = [stack.enter_context(RelayProcess(box, *ENTRY)) for _ in range(10)]
        for number, relay in enumerate(relays):
            for turn in range(3):
                facts = [fact(f"Own {number} {turn}"), fact("Said by all")]
                relay.send(tool_call(turn, "knomit_learn", moment_name="t", facts=facts))
            updates = fields[number % len(fields)]
            relay.send(tool_call(3, "knomit_update", file=shared, moment_name="t", updates=updates))
        replies = [tool_result(relay.receive()) for relay in relays for _ in range(4)]
        seen = tool_result(relays[0].ask(tool_call(4, "knomit_query", path="kb/", limit=100)))

    paths = {commit["file"] for reply in replies for commit in reply.get("commits", [])}
    assert len(paths) == 31
    assert {row["file"] for row in seen["facts"]} == paths | {shared}
    kept = tools.store.read(shared)
    assert (kept.body, kept.confidence, kept.sources, kept.domain) == ("new", 1, 5, ["dock"])
    assert os.listdir(box.project / ".knomit") == ["kb"]


def test_a_kill_at_any_step_of_a_merge_loses_no_fact_and_leaves_no_half_file(tools, box):
    sources = {"The cache lags", "The cache lags a little"}
    tools.learn(*map(fact, sources))
    box.commit()

    for steps in itertools.count():
        done = box.run(sys.executable, "-c", _DIES_AT, box.project, steps, cwd=FIXTURES.parents[1])
        tools.reopen()
        titles = set(tools.titles(sort="recent"))
        assert titles == sources or "Merged" in titles
        assert not tools.store.check().unreadable
        assert all(line.endswith(".md") for line in box.git("status", "-s", "-uall").splitlines())
        assert os.listdir(box.project / ".knomit") == ["kb"]
        if done.returncode != -9:
            break
        box.git("checkout", ".")
        box.git("clean", "-fdq")

    assert (done.returncode, titles) == (0, {"Merged"}), done.stderr
    assert steps >= 4


@pytest.mark.parametrize(("call", "fails_at"), [("fsync", 0), ("fsync", 1), ("replace", 1)])
def test_a_full_disk_refuses_the_whole_call(tools, monkeypatch, call, fails_at):
    tools.learn(fact("Before"))
    calls, real = itertools.count(), getattr(os, call)

    def fill_up(*arguments):
        if next(calls) == fails_at:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(*arguments)

    monkeypatch.setattr(os, call, fill_up)
    facts = [fact("One", category="one"), fact("Two", category="two")]

    assert "No space left" in tools.refusal("learn", moment_name="t", facts=facts)


def test_a_deleted_or_damaged_cache_is_rebuilt_under_a_running_relay(tools, box):
    tools.learn(fact("Kept"))

    shutil.rmtree(box.state)
    assert tools.titles(text="kept") == ["Kept"]
    next(box.state.rglob("index.sqlite")).write_bytes(b"not a database" * 100)
    assert tools.titles(text="kept") == ["Kept"]


def test_facts_can_be_read_even_where_no_cache_can_be_kept(tools, box):
    tools.learn(fact("Kept"))
    shutil.rmtree(box.state)
    box.state.write_text("a file, where the state directory should be")

    assert "XDG_STATE_HOME" in tools.refusal("learn", moment_name="t", facts=[fact()])
    assert tools.titles(text="kept") == ["Kept"]
    assert [fact.title for fact in choose(tools.store).recent] == ["Kept"]
    assert "Kept" in box.cli("facts", "list").stdout
