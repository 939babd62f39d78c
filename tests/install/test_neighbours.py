"""What a project already relies on goes on working, by either route."""

import pytest

from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    CLAUDE_MD,
    MCP,
    SETTINGS,
    entry,
    group,
    replace_in,
    saved_texts,
    servers,
)


@pytest.fixture
def copy(copier, releases):
    return lambda: copier("copy", "--defaults", releases.old, ".")


@pytest.mark.parametrize("route", ["init", "copier"])
def test_the_model_still_gets_agents_md(box, cli, copy, claude, route):
    box.write("AGENTS.md", "Prices are in cents.\n")
    before = snapshot(box.project)

    copy() if route == "copier" else cli("init")

    first = claude.run("Hello").prompts[0].text
    assert "Prices are in cents." in first
    assert "## Shared memory (knomit)" in first
    cli("uninstall")
    assert snapshot(box.project) == before


def test_the_import_outlasts_a_stock_update_and_stays_beside_the_users_text(
    box, cli, copier, releases
):
    box.write("AGENTS.md", "Prices are in cents.\n")
    copier("copy", "--defaults", "-r", releases.first, releases.source, ".")
    opening = box.read(CLAUDE_MD).partition("\n\n")[0]
    box.write(CLAUDE_MD, box.read(CLAUDE_MD) + "Mine.\n")
    box.commit()

    copier("update")

    assert opening.endswith("\n@AGENTS.md")
    assert box.read(CLAUDE_MD) == f"{opening}\n\n{releases.new_block}Mine.\n"
    cli("uninstall")
    assert box.read(CLAUDE_MD) == f"{opening}\nMine.\n"


@pytest.mark.parametrize("then", [[], ["merge"], ["init"], ["update"]])
def test_an_entry_from_before_stock_copier_outlasts_uninstall(box, cli, copy, then):
    theirs = {"knomit-repo-shop": entry("--repo", "shop", "https://knomit.example.com")}
    box.write(MCP, {"mcpServers": theirs})
    copy()
    if then:
        cli(*then)

    cli("uninstall")

    assert servers(box) == theirs


def test_merge_does_not_trade_a_scope_for_the_folders_name(box, cli, copy):
    box.write(MCP, {"mcpServers": {"knomit": entry("--repo", "backend")}})
    copy()

    assert "init --merge` to keep the first" in cli("merge", code=1).stderr
    cli("init", "--merge")
    assert servers(box) == {"knomit": entry("--repo", "backend")}


def test_uninstall_saves_an_entry_and_a_hook_that_were_changed(box, cli):
    hook = "KNOMIT_MARKERS_ONLY=1 uv run knomit-hooks hook post-ask"
    box.write(SETTINGS, {"hooks": {"PostToolUse": [group(hook, matcher="AskUserQuestion")]}})
    cli("init", "--merge")
    replace_in(box.project / MCP, '"--repo"', '"--log", "relay.log", "--repo"')

    cli("uninstall")

    saved = "".join(saved_texts(box))
    assert hook in saved
    assert "relay.log" in saved


def test_init_in_a_subfolder_never_makes_a_second_set_up_unasked(box, cli):
    cli("init", "--repo", "backend")
    (box.project / CLAUDE_MD).unlink()
    inside = box.write("src/a.py", "").parent

    cli("init", "--merge", cwd=inside)
    refusal = cli("init", "--repo", "web", cwd=inside, code=2).stderr

    assert (box.project / CLAUDE_MD).exists()
    assert list(snapshot(inside)) == ["a.py"]
    assert "give . for a second set-up" in refusal


def test_a_hook_in_other_settings_and_a_wrapper_are_pointed_out(box, cli):
    hooks = {"SessionStart": [group("kb claude hook session-start")]}
    local = box.write(".claude/settings.local.json", {"hooks": hooks})
    box.write(MCP, {"mcpServers": {"knomit": {"command": "./knomit-mcp.sh"}}})

    steps = cli("init", "--merge").stdout.partition("Left to do:")[2]

    assert f"Remove the session-start hook from {local}" in steps
    assert 'Delete the entry "knomit"' in steps


def test_init_promises_only_what_merge_will_do(box, cli):
    cli("init", "--server", "https://knomit.example.com")

    said = cli("init", "--server", "").stdout

    assert "is replaced once you run this again with --merge" in said


@pytest.mark.parametrize(
    ("rule", "ignored"),
    [
        (".claude/", ".claude/settings.json, the skills, the review command"),
        (".mcp.json", ".mcp.json"),
        (".knomit/", "the facts in .knomit/kb"),
    ],
)
def test_what_git_ignores_is_said_not_to_reach_teammates(box, cli, rule, ignored):
    box.write(".gitignore", f"{rule}\n")

    said = cli("init", "--server=local").stdout

    assert f"git ignores {ignored}, so teammates will not get them" in said
    assert "Commit the files" not in said


def test_a_file_that_is_tracked_in_spite_of_a_rule_is_shared(box, cli):
    box.write(MCP, "{}")
    box.commit()
    box.write(".gitignore", ".mcp.json\n.knomit/\n")

    assert "Commit the files" in cli("init", "--merge").stdout


def test_a_value_that_makes_claude_code_drop_the_settings_is_named(box, cli):
    box.write(SETTINGS, {"model": 5})

    assert f"Fix {SETTINGS}: at $.model" in cli("init", "--merge").stdout


def test_a_folder_with_no_repository_is_told_to_make_one(box, cli):
    assert "git init" not in cli("init").stdout
    assert "git init" in cli("init", box.home / "web").stdout
