"""The Claude Code plugin, validated, installed and used in the real client."""

import os
import re

import pytest

from tests.support.claude import EXECUTABLE
from tests.support.model import use
from tests.support.scaffold import ANSWERS, copy_product, entry, servers
from tests.support.wheelhouse import go_offline

PLUGIN = "knomit@knomit-claude"


@pytest.fixture
def source(box):
    copy_product(box, box.home / "knomit-claude")
    return box.home / "knomit-claude"


def plugin(claude, *arguments):
    done = claude.box.run(EXECUTABLE, "plugin", *arguments, env=claude.offline)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_it_is_valid_and_brings_one_command_alone(claude, source):
    without = claude.run("Hello", "Hello.").init
    for manifest in ("marketplace.json", "plugin.json"):
        assert "Validation passed" in plugin(
            claude, "validate", source / ".claude-plugin" / manifest
        )
    plugin(claude, "marketplace", "add", source)
    plugin(claude, "install", PLUGIN)

    session = claude.run("Hello", "Hello.")

    assert set(session.init["slash_commands"]) - set(without["slash_commands"]) == {"knomit:setup"}
    assert session.init["mcp_servers"] == []
    assert session.events("hook_response") == []


def test_its_command_installs_the_package_and_sets_the_project_up(box, claude, source, wheelhouse):
    go_offline(box, wheelhouse)
    box.env["PATH"] = f"{box.home}/.local/bin{os.pathsep}{box.env['PATH']}"
    market = {"knomit-claude": {"source": {"source": "git", "url": source.as_uri()}}}
    box.write("../.claude/settings.json", {"extraKnownMarketplaces": market})
    claude.run("Hello", "Hello.", env={"CLAUDE_CODE_SYNC_PLUGIN_INSTALL": "1"})
    plugin(claude, "install", PLUGIN)

    def run_the_step(prompt):
        (command,) = re.findall(r"```sh\s+(.*?)\s+```", prompt.news, re.DOTALL)
        return use("Bash", command=command, timeout=600_000)

    claude.run("/knomit:setup", run_the_step, "Done.", env={"SERVER": "another tool's"})

    assert "/octopus:review-proposals" in claude.model.prompts[-1].news
    assert list(servers(box).values()) == [entry("--repo", "shop", "local")]
    commit = box.git("rev-parse", "HEAD", cwd=source)
    assert f"_commit: {commit}\n_src_path: {source}\n" in box.read(ANSWERS)
    assert box.cli("doctor").returncode == 0
    assert box.cli("update").returncode == 0
