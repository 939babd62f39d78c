"""The official MCP SDK and the real Claude Code, each through the relay."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

from tests.support.model import use
from tests.support.sandbox import BIN, FIXTURES

FACT = {
    "topic": "gotchas",
    "category": "runtime/currency",
    "title": "Yen has no minor unit",
    "body": "Do not divide by a hundred.",
}


@pytest.mark.parametrize("sse", [False, True])
def test_the_mcp_sdk_lists_learns_and_finds(box, server, sse):
    server.sse = sse
    relay = StdioServerParameters(
        command=str(BIN / "knomit-bridge"), args=["--repo", "shop"], env=box.env, cwd=box.project
    )

    async def converse():
        async with Client(relay) as client:
            listed = await client.list_tools()
            await client.call_tool("knomit_learn", {"moment_name": "test", "facts": [FACT]})
            queries = [client.call_tool("knomit_query", {"text": t}) for t in ("yen", "euro")]
            return listed.tools, await asyncio.gather(*queries)

    tools, results = asyncio.run(asyncio.wait_for(converse(), 120))

    recorded = json.loads((FIXTURES / "knomit" / "tools.json").read_bytes())
    assert [tool.name for tool in tools] == [tool["name"] for tool in recorded]
    found = [json.loads(result.content[0].text)["facts"] for result in results]
    assert [[fact["title"] for fact in facts] for facts in found] == [[FACT["title"]], []]
    assert server.requests[-1].method == "DELETE"


def test_claude_code_is_told_why_the_server_cannot_be_reached(box, claude, dead_address):
    box.bind("--repo", "shop")

    session = claude.run("Hello")

    assert f"cannot reach a knomit server at {dead_address}" in session.prompts[0].text


def test_what_claude_code_remembers_opens_the_next_conversation(box, server, claude):
    done = box.run("knomit-bridge", "claude", "init", "--repo", "shop")
    assert done.returncode == 0, done.stderr
    skill = box.read(".claude/skills/knomit-remember/SKILL.md")
    tool = "mcp__knomit-repo-shop__knomit_learn"

    first = claude.run(
        "/knomit-remember how the yen is counted", use(tool, moment_name="yen", facts=[FACT])
    )
    second = claude.run("Add a currency")

    asked, told = first.prompts
    assert skill.rstrip().splitlines()[-1] in asked.text
    assert "how the yen is counted" in asked.text
    assert FACT["title"] not in asked.text
    assert "kb/gotchas/runtime/currency/" in told.news
    assert FACT["title"] in second.prompts[0].text
    assert [seen.method for seen in server.requests].count("DELETE") == 2
