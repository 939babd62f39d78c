"""A bare `copier update` from one real commit to the next, alone and mixed with our commands.

Where Copier decides which of a user's files to merge or delete, the oldest is tried too.
"""

import shutil

import pytest

from knomit_hooks.install import choices
from knomit_hooks.install.origin import Origin
from tests.support.sandbox import Sandbox, snapshot
from tests.support.scaffold import (
    ANSWERS,
    BLOCK,
    CLAUDE_MD,
    COMMAND,
    COMPANIONS,
    MCP,
    RECORD,
    SETTINGS,
    SKILL,
    THEIRS,
    commands,
    companions,
    contents,
    entry,
    marked,
    on_both_copiers,
    run_from,
    servers,
    write_all,
)

OWN_SKILL = ".claude/skills/knomit-ours/SKILL.md"


@pytest.fixture
def copy_first(box, copier, releases):
    return lambda: copier("copy", "--defaults", "-r", releases.first, releases.source, ".")


@pytest.fixture
def init_first(cli, releases, monkeypatch):
    """The first release is this checkout, so this process can stand for its install."""
    origin = Origin(str(releases.source), releases.first)
    monkeypatch.setattr(choices, "installed_origin", lambda: origin)
    return lambda: cli("init", "--merge")


@on_both_copiers
def test_the_block_and_skills_are_refreshed_and_the_rest_is_kept(box, copier, copy_first, releases):
    copy_first()
    box.write(CLAUDE_MD, f"# Above\n{BLOCK}Below\n")
    box.write(MCP, {"mcpServers": servers(box) | THEIRS[MCP]["mcpServers"]})
    write_all(box, {SKILL: "Edited.", OWN_SKILL: "Mine."})
    shutil.rmtree(box.project / ".claude/skills/knomit-recall")
    kept = contents(box, [MCP, SETTINGS, OWN_SKILL])
    box.commit()

    copier("update")

    assert box.read(CLAUDE_MD) == f"# Above\n{releases.new_block}Below\n"
    assert contents(box, kept) == kept
    for name in (SKILL, COMMAND, ".claude/skills/knomit-recall/SKILL.md"):
        assert box.read(name) == (releases.source / "template" / name).read_text()
    assert companions(box) == [COMPANIONS[SETTINGS]]
    assert box.git("diff", "--name-only", "--diff-filter=U") == ""
    assert releases.second[:7] in box.read(ANSWERS)

    assert run_from(releases.source, box, "merge").returncode == 0
    assert [": ||" in command for command in commands(box, "PostToolUse")] == [False, True, False]
    assert companions(box) == []


@on_both_copiers
def test_unmerged_companions_are_refreshed_instead(box, copier, copy_first, releases):
    write_all(box, THEIRS | {COMMAND: "Mine."})
    kept = contents(box, [*THEIRS, COMMAND])
    copy_first()
    box.commit()

    copier("update")

    assert contents(box, kept) == kept
    assert box.read(COMPANIONS[CLAUDE_MD]) == releases.new_block
    assert companions(box) == list(COMPANIONS.values())


def test_a_teammate_updates_what_init_merged(box, copier, init_first, releases, dead_address):
    write_all(box, THEIRS | {SETTINGS: "{}"})
    original = contents(box)
    init_first()
    box.commit()
    teammate = Sandbox(box.root / "teammate", dead_address)
    teammate.git("pull", "-q", box.project)

    copier("update", user=teammate)

    assert teammate.read(CLAUDE_MD) == f"{THEIRS[CLAUDE_MD]}\n{releases.new_block}"
    assert contents(teammate, [MCP, SETTINGS, RECORD]) == contents(box, [MCP, SETTINGS, RECORD])

    assert run_from(releases.source, teammate, "uninstall").returncode == 0
    assert contents(teammate) == original
    assert snapshot(teammate.project).keys() == {".claude", *original}


@on_both_copiers
def test_a_project_that_ignores_dot_claude_keeps_what_is_in_it(box, copier, init_first, releases):
    proposal = ".octopus/proposals/2026-01-01.md"
    write_all(box, THEIRS | {".gitignore": ".claude/\n.octopus/\n", OWN_SKILL: "", proposal: "?"})
    init_first()
    kept = contents(box, [SETTINGS, OWN_SKILL, proposal])
    box.commit()

    copier("update")

    assert contents(box, kept) == kept
    assert releases.NEWS in box.read(SKILL)
    assert len(list(box.project.glob(".claude/skills/*/SKILL.md"))) == 11


def test_our_update_follows_a_stock_copy_and_leaves_copier_nothing_to_do(
    box, copier, copy_first, releases
):
    copy_first()

    assert run_from(releases.source, box, "update").returncode == 0
    assert box.read(CLAUDE_MD) == releases.new_block
    assert not (box.project / ".claude/knomit-saved").exists()

    box.commit()
    copier("update")
    assert set(box.git("status", "--porcelain").split()) <= {"M", ANSWERS}


def test_a_new_scope_waits_in_the_companion(box, cli, copier, copy_first):
    copy_first()
    box.commit()

    done = copier("update", "-d", "lens=work", "-d", "server=auto")

    assert list(servers(box)) == ["knomit-repo-shop"]
    assert "must replace any other knomit entry" in done.stderr
    cli("merge")
    assert servers(box) == {"knomit-lens-work": entry("--lens", "work")}


@on_both_copiers
@pytest.mark.parametrize(
    ("route", "text"),
    [("init", "# Shop\r\n"), ("copy and merge", marked("v9"))],
    ids=["CRLF, by init", "newer block, by copy and merge"],
)
def test_a_file_that_copier_cannot_merge_is_left_whole(
    box, cli, copier, copy_first, init_first, route, text
):
    box.write(CLAUDE_MD, text)
    if route == "init":
        init_first()
    else:
        copy_first()
        cli("merge")
    kept = box.read(CLAUDE_MD)
    box.commit()

    copier("update")

    assert box.read(CLAUDE_MD) == kept


@on_both_copiers
def test_an_ignored_claude_md_loses_nothing(box, copier, init_first):
    write_all(box, {CLAUDE_MD: THEIRS[CLAUDE_MD], ".gitignore": "CLAUDE.md\n"})
    init_first()
    kept = box.read(CLAUDE_MD)
    box.commit()

    copier("update")

    assert box.read(CLAUDE_MD) == kept
