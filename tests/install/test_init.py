"""`init` without --merge, and what all four commands share."""

import pytest

from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    BLOCK,
    CLAUDE_MD,
    COMMAND,
    COMPANIONS,
    HOOKS,
    MCP,
    SETTINGS,
    SKILL,
    THEIRS,
    companions,
    contents,
    entry,
    marked,
    parsed,
    saved_texts,
    servers,
    write_all,
)


def test_existing_files_are_untouched_and_get_companions(box, cli):
    write_all(box, THEIRS)
    before = contents(box)

    done = cli("init")

    assert contents(box) == before
    assert servers(box, COMPANIONS[MCP]) == {"knomit-repo-shop": entry("--repo", "shop")}
    assert parsed(box, COMPANIONS[SETTINGS]) == {"hooks": HOOKS}
    assert box.read(COMPANIONS[CLAUDE_MD]) == BLOCK
    assert "Run `knomit-hooks merge`" in done.stdout


def test_it_needs_no_git_and_leaves_the_approval_to_the_user(box):
    folder = box.root / "shop"

    done = box.cli("init", folder, env={"PATH": box.env["PATH"].partition(":")[0]})

    assert done.returncode == 0, done.stderr
    assert '"knomit-repo-shop". Its default answer is no' in done.stdout
    assert [list(parsed(box, path)) for path in folder.glob(".claude/*.json")] == [["hooks"]] * 2
    assert "enable" not in (folder / SETTINGS).read_text()
    assert not (box.home / ".claude").exists()
    assert list((box.root / "tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("text", "verdict", "gets_companion"),
    [
        ("# Shop\n", "has no knomit block", True),
        (f"```\n{BLOCK}```\n", "has no knomit block", True),
        (f"# Shop\n{BLOCK}", "has the current knomit block (v3)", False),
        (BLOCK.replace("\n", "\r\n"), "has the current knomit block (v3)", False),
        (marked("v2"), "has a stale knomit block (v2)", True),
        (marked(""), "has a stale knomit block (unversioned)", True),
        (marked("v3"), "has a stale knomit block (the current marker", True),
        (marked("v5"), "has a newer knomit block (v5)", False),
        (marked("v2") * 2, "do not make one block", True),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_the_state_of_the_block_is_reported(box, cli, text, verdict, gets_companion):
    box.write(CLAUDE_MD, text)

    assert verdict in cli("init").stdout
    assert box.read(CLAUDE_MD) == text
    assert bool(companions(box)) == gets_companion


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"], ids=["as written", "checked out on Windows"])
def test_a_second_run_changes_nothing_and_warns_of_nothing(box, cli, line_end):
    cli("init")
    for name, (_, data) in snapshot(box.project).items():
        # CRLF in CLAUDE.md is news to the answers file, since stock Copier cannot merge it.
        if data and name != CLAUDE_MD:
            box.write(name, data.replace(b"\n", line_end))
    before = snapshot(box.project)

    done = cli("init")

    assert snapshot(box.project) == before
    assert done.stdout.endswith("(v3).\nNothing needed changing.\n")


def test_a_skill_of_ours_is_overwritten_once_its_text_is_saved(box, cli):
    write_all(box, {SKILL: "Edited.", ".claude/skills/deploy/SKILL.md": "Mine."})

    done = cli("init")

    assert "name: knomit-why" in box.read(SKILL)
    assert box.read(".claude/skills/deploy/SKILL.md") == "Mine."
    assert saved_texts(box) == ["Edited."]
    assert "saved in .claude/knomit-saved/" in done.stdout
    assert "knomit-saved" not in box.git("status", "--porcelain", "--untracked-files=all")


def test_the_projects_own_command_and_proposals_are_never_touched(box, cli):
    theirs = {COMMAND: "Review them my way.", ".octopus/proposals/20260101-1200.md": "# Lessons\n"}
    write_all(box, theirs)
    before = snapshot(box.project)

    for arguments in (["init", "--merge"], ["update"]):
        assert "is the project's own" in cli(*arguments).stdout
        assert {name: box.read(name) for name in theirs} == theirs

    assert f"proposals stay, in {box.project}/.octopus/proposals" in cli("uninstall").stdout
    assert snapshot(box.project) == before


def test_a_dry_run_prints_the_diff_that_the_real_run_makes(box, cli):
    write_all(box, THEIRS)
    for command in (["init"], ["merge"], ["init", "--merge", "--lens=work"], ["uninstall"]):
        before = snapshot(box.project)

        diff = cli(*command, "--dry-run").stdout
        assert snapshot(box.project) == before

        cli(*command)
        assert box.run("git", "apply", "--reverse", stdin=diff.encode()).returncode == 0
        assert snapshot(box.project) == before
        box.run("git", "apply", stdin=diff.encode()).check_returncode()


def test_a_diff_of_a_long_file_gives_the_true_line_numbers(box, cli):
    lines = "".join(f"Line {number % 150}\n" for number in range(1000))
    box.write(CLAUDE_MD, lines + marked("v2") + lines)

    diff = cli("init", "--merge", "--dry-run").stdout.partition("+++ b/CLAUDE.md\n")[2]

    assert diff.startswith(f"@@ -998,8 +998,{len(BLOCK.splitlines()) + 5} @@\n Line 97\n")


def test_a_diff_sends_no_control_character_to_the_terminal(box, cli):
    box.write(CLAUDE_MD, "\x1b[2Jclear\n")

    assert " \\x1b[2Jclear\n" in cli("init", "--merge", "--dry-run").stdout


@pytest.mark.parametrize("command", ["init", "merge", "update", "uninstall"])
def test_help_has_an_example_and_a_file_is_no_project(box, cli, command):
    assert f"example:\n  knomit-hooks {command} " in cli(command, "--help").stdout
    assert "is not a folder" in cli(command, box.write("a.txt", ""), code=2).stderr


def test_the_project_is_found_from_a_subfolder(box, cli):
    write_all(box, THEIRS)
    cli("init")

    cli("merge", cwd=box.write("src/a.py", "").parent)

    assert companions(box) == []


def test_a_linked_worktree_takes_the_main_checkouts_name(box, cli):
    box.commit()
    box.git("worktree", "add", "-q", box.home / "fix-123")

    assert 'The scope is repo "shop"' in cli("init", box.home / "fix-123").stdout


def test_the_home_folder_gets_a_warning(box, cli):
    assert "is your user settings, which every project runs" in cli("init", box.home).stdout
