"""`uninstall`, in projects that have been lived in since they were set up."""

import json

import pytest

from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    CLAUDE_MD,
    HOOKS,
    MCP,
    RECORD,
    SETTINGS,
    SKILL,
    THEIRS,
    entry,
    group,
    parsed,
    replace_in,
    saved_texts,
    servers,
    write_all,
)


@pytest.mark.parametrize("theirs", [{}, THEIRS, {SETTINGS: "{,}"}], ids=["new", "usual", "broken"])
def test_init_without_a_merge_is_undone(box, cli, theirs):
    write_all(box, theirs)
    before = snapshot(box.project)
    cli("init")

    cli("uninstall")

    assert snapshot(box.project) == before


def test_what_the_user_has_added_to_our_files_stays(box, cli):
    cli("init")
    settings = parsed(box, SETTINGS)
    settings["hooks"]["PostToolUse"][0]["hooks"] += group("./format.sh")["hooks"]
    box.write(SETTINGS, settings)
    box.write(MCP, {"mcpServers": servers(box) | THEIRS[MCP]["mcpServers"]})
    box.write(CLAUDE_MD, f"Above\n{box.read(CLAUDE_MD)}Below\n")
    box.write(".claude/skills/knomit-recall/notes.md", "Mine.")

    cli("uninstall")

    shared = group("./format.sh", matcher=HOOKS["PostToolUse"][0]["matcher"])
    assert parsed(box, SETTINGS) == {"hooks": {"PostToolUse": [shared]}}
    assert parsed(box, MCP) == THEIRS[MCP]
    assert box.read(CLAUDE_MD) == "Above\nBelow\n"
    assert list(snapshot(box.project / ".claude/skills")) == [
        "knomit-recall",
        "knomit-recall/notes.md",
    ]


def test_no_edit_to_a_part_of_ours_is_lost(box, cli):
    cli("init")
    box.write(SKILL, "Edited.")
    replace_in(box.project / CLAUDE_MD, "## Shared", "## Our shared")
    box.write(MCP, {"mcpServers": {"knomit-repo-shop": entry("--repo", "shop", env={"A": "b"})}})
    mixed = "./log.sh; knomit-hooks hook session-start"
    box.write(SETTINGS, {"hooks": {"SessionStart": [group(mixed)]}})

    done = cli("uninstall")

    block, old_entry = saved_texts(box)
    assert "## Our shared" in block
    assert '"A": "b"' in old_entry
    assert box.read(SKILL) == "Edited."
    assert mixed in box.read(SETTINGS)
    for words in ("has been edited, so it stays", "also runs session-start", "knomit-saved"):
        assert words in done.stdout


def test_a_file_that_has_been_broken_since_stops_it_all(box, cli):
    cli("init")
    replace_in(box.project / SETTINGS, '"timeout": 5', '"timeout": 5,')
    before = snapshot(box.project)

    assert f"{SETTINGS}, line " in cli("uninstall", code=1).stderr
    assert snapshot(box.project) == before


def test_an_ordinary_project_needs_no_record(box, cli):
    write_all(box, THEIRS)

    cli("init", "--merge")

    assert not (box.project / RECORD).exists()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format": 1', '"format": 2', "upgrade knomit-claude"),
        ('"empty_folders": []', '"empty_folders": 1', "restore it from git, or delete it"),
        ('"": ""', '"": "junk"', "restore it from git, or delete it"),
    ],
)
def test_a_record_that_cannot_be_trusted_is_refused(box, cli, old, new, words):
    box.write(SETTINGS, "{}")
    cli("init", "--merge")
    replace_in(box.project / RECORD, old, new)
    before = snapshot(box.project)

    assert words in cli("uninstall", code=1).stderr
    assert snapshot(box.project) == before


def test_hooks_that_were_pasted_in_twice_all_go(box, cli):
    cli("init")
    ours = f'"hooks": {json.dumps(parsed(box, SETTINGS)["hooks"])}'
    box.write(SETTINGS, f'{{"model": "opus", {ours}, {ours}}}')

    cli("uninstall")

    assert box.read(SETTINGS) == '{"model": "opus"}'
