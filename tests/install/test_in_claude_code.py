"""What set-up registers, as the real Claude Code runs it."""

import json
import shutil

from tests.support.model import ask, use
from tests.support.scaffold import CLAUDE_MD, MCP, SETTINGS, THEIRS, group


def test_without_the_package_only_session_start_speaks(box, cli, claude):
    cli("init")
    bare_path = "/usr/bin:/bin"
    assert shutil.which("knomit-hooks", path=bare_path) is None
    # Larger than a pipe holds, so the client is still writing when the shell has finished.
    large = use("Write", file_path=box.project / "large.txt", content="a line\n" * 100_000)

    with claude.session(env={"PATH": bare_path}) as session:
        session.say("Write it", large, ask("Tabs?", "Yes", "No"), answers={"Tabs?": "No"})

    start, *others = responses = session.events("hook_response")
    assert {(event["outcome"], event["stderr"]) for event in responses} == {("success", "")}
    assert "uv tool install" in json.loads(start["stdout"])["systemMessage"]
    assert [(event["hook_name"], event["stdout"]) for event in others] == [
        ("PostToolUse:Write", ""),
        ("PostToolUse:AskUserQuestion", ""),
        ("Stop", ""),
    ]
    assert "not on PATH or cannot start" not in session.prompts[-1].text


def test_debugging_shows_why_a_hook_skipped(cli, claude):
    cli("init")

    session = claude.run("Hello", env={"KNOMIT_DEBUG": "1"})

    assert "server_unreachable" in session.events("hook_response")[0]["stderr"]


def test_files_merged_in_windows_style_work_for_both_tools(box, standin, cli, claude):
    standin.add_repo("shop")
    settings = {"hooks": {"SessionStart": [group("echo Their hook ran.")]}}
    texts = {SETTINGS: json.dumps(settings, indent="\t"), MCP: "{}", CLAUDE_MD: THEIRS[CLAUDE_MD]}
    for name, text in texts.items():
        box.write(name, "\ufeff" + text.replace("\n", "\r\n"))
    cli("init", "--merge")

    session = claude.run("Hello")

    started = [e for e in session.events("hook_response") if e["hook_event"] == "SessionStart"]
    assert [event["outcome"] for event in started] == ["success", "success"]
    assert [server["name"] for server in session.init["mcp_servers"]] == ["knomit-repo-shop"]
    for words in ("Their hook ran.", "Prices are in cents.", "Shared memory (knomit)"):
        assert words in session.prompts[0].text
