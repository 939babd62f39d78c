"""Symbolic links stay links, and lead no write out of the project."""

import pytest

from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    ANSWERS,
    BLOCK,
    CLAUDE_MD,
    COMPANIONS,
    MCP,
    SETTINGS,
    SKILL,
    THEIRS,
)


def link(box, name, destination):
    path = box.project / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(destination)


@pytest.mark.parametrize("name", COMPANIONS)
@pytest.mark.parametrize("exists", [True, False], ids=["live", "dangling"])
def test_a_target_is_merged_through_its_link(box, cli, name, exists):
    if exists:
        box.write("shared/file", THEIRS[name])
    link(box, name, box.project / "shared/file")
    before = snapshot(box.project)

    cli("init", "--merge")
    assert (box.project / name).is_symlink()
    assert "knomit" in box.read("shared/file")

    cli("uninstall")
    assert snapshot(box.project) == before


def test_a_linked_skills_folder_is_written_through(box, cli):
    (box.project / ".agents/skills").mkdir(parents=True)
    link(box, ".claude/skills", "../.agents/skills")
    before = snapshot(box.project)

    cli("init")
    assert len(list(box.project.glob(".agents/skills/*/SKILL.md"))) == 10

    cli("uninstall")
    assert snapshot(box.project) == before


@pytest.mark.parametrize("name", [MCP, SETTINGS, CLAUDE_MD, SKILL, ".claude", ".claude/skills"])
@pytest.mark.parametrize("destination", ["../outside", ".git/outside"])
def test_a_link_that_leads_out_is_refused(box, cli, name, destination):
    outside = (box.project / destination).resolve()
    outside.mkdir()
    link(box, name, outside if name in (".claude", ".claude/skills") else outside / "file")

    assert "leads out of the project" in cli("init", "--merge", code=1).stderr
    assert snapshot(outside) == {}


def test_a_claude_md_from_outside_gets_a_companion_and_does_not_hold_up_the_rest(box, cli):
    outside = box.write("../CLAUDE.shared.md", THEIRS[CLAUDE_MD])
    link(box, CLAUDE_MD, outside)
    before = snapshot(box.project)

    cli("init")
    assert box.read(COMPANIONS[CLAUDE_MD]) == BLOCK

    cli("uninstall")
    assert snapshot(box.project) == before
    assert outside.read_text() == THEIRS[CLAUDE_MD]


@pytest.mark.parametrize("name", [SKILL, COMPANIONS[CLAUDE_MD]])
def test_a_link_in_the_place_of_our_own_file_cannot_overwrite_another(box, cli, name):
    box.write(CLAUDE_MD, THEIRS[CLAUDE_MD])
    link(box, name, box.write("src/cart.py", "total = 0\n"))
    before = snapshot(box.project)

    assert "is not ours to overwrite" in cli("init", code=1).stderr
    assert snapshot(box.project) == before


@pytest.mark.parametrize("name", [CLAUDE_MD, ".claude", ANSWERS])
def test_a_link_to_itself_is_named(box, cli, name):
    link(box, name, name)

    assert name in cli("init", "--merge", code=1).stderr
    assert list(snapshot(box.project)) == [name]
