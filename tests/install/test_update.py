"""`knomit-hooks update`, from one release of the product to the next."""

import shutil

import pytest

from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    ANSWERS,
    BLOCK,
    CLAUDE_MD,
    COMMAND,
    COMPANIONS,
    MCP,
    SETTINGS,
    SKILL,
    THEIRS,
    commands,
    companions,
    contents,
    entry,
    parsed,
    replace_in,
    run_from,
    saved_texts,
    servers,
    write_all,
)


@pytest.mark.parametrize("git", ["none", "dirty and ignoring .claude"])
def test_all_that_is_ours_is_refreshed_whatever_the_state_of_git(box, cli, releases, git):
    proposal = ".octopus/proposals/2026-01-01.md"
    write_all(box, THEIRS | {".gitignore": ".claude/\n", proposal: "A lesson."})
    if git == "none":
        shutil.rmtree(box.project / ".git")
    cli("init", "--merge")
    kept = contents(box, [MCP, proposal])
    (box.project / ".claude/skills/knomit-recall/SKILL.md").unlink()

    assert run_from(releases.source, box, "update").returncode == 0

    assert box.read(CLAUDE_MD) == f"{THEIRS[CLAUDE_MD]}\n{releases.new_block}"
    for name in (SKILL, COMMAND, ".claude/skills/knomit-recall/SKILL.md"):
        assert box.read(name) == (releases.source / "template" / name).read_text()
    assert [": ||" in command for command in commands(box, "PostToolUse")] == [False, True, False]
    assert commands(box, "SessionStart")[0] == "./warm-up.sh"
    assert contents(box, kept) == kept
    assert companions(box) == saved_texts(box) == []


def test_an_older_install_refuses_to_downgrade(box, cli, releases):
    assert run_from(releases.source, box, "init").returncode == 0
    before = snapshot(box.project)

    for command in (["update"], ["init"], ["init", "--merge"]):
        done = cli(*command, code=1)
        assert f"would downgrade it; upgrade knomit-claude from {releases.source}" in done.stderr
        assert snapshot(box.project) == before

    cli("uninstall")
    assert snapshot(box.project) == {}


def test_what_was_never_merged_is_not_merged_now(box, cli):
    write_all(box, THEIRS)
    before = contents(box)
    cli("init")
    (box.project / COMPANIONS[CLAUDE_MD]).unlink()

    cli("update")

    assert contents(box) == before
    assert companions(box) == list(COMPANIONS.values())


def test_an_edited_block_is_saved_before_it_is_replaced(box, cli):
    cli("init")
    replace_in(box.project / CLAUDE_MD, "## Shared", "## Our shared")

    cli("update")

    assert box.read(CLAUDE_MD) == BLOCK
    assert saved_texts(box) == [BLOCK.replace("## Shared", "## Our shared")]


def test_edits_to_the_entry_and_to_a_timeout_outrank_the_saved_answers(box, cli):
    cli("init", "--server", "https://kb.example.com")
    edited = {"knomit-repo-shop": entry("--lens", "work", "https://new.example.com")}
    box.write(MCP, {"mcpServers": edited})
    replace_in(box.project / SETTINGS, '"timeout": 10', '"timeout": 99')

    cli("update")

    assert servers(box) == edited
    assert "lens: work" in box.read(ANSWERS)
    assert parsed(box, SETTINGS)["hooks"]["Stop"][0]["hooks"][0]["timeout"] == 99
    assert companions(box) == []


def test_a_project_that_was_never_set_up_is_told_what_to_run(box, cli):
    assert "run `knomit-hooks init --merge`" in cli("update", code=1).stderr
    assert snapshot(box.project) == {}


def test_it_works_from_a_pre_commit_hook_in_a_linked_worktree(box, cli):
    cli("init")
    (box.project / SKILL).unlink()
    box.commit()
    box.git("worktree", "add", "-q", box.home / "fix")
    box.write(".git/hooks/pre-commit", "#!/bin/sh\nknomit-hooks update\n").chmod(0o755)

    box.commit(cwd=box.home / "fix")

    assert (box.home / "fix" / SKILL).exists()
    assert box.git("diff", "--stat", "main", "HEAD", cwd=box.home / "fix") == ""
