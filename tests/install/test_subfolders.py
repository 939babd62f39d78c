"""The copy of our hooks in settings.local.json, for a Claude Code that starts in a subfolder."""

import json

import pytest

from tests.support.model import use
from tests.support.sandbox import snapshot
from tests.support.scaffold import SETTINGS, group, only_inserts, parsed, replace_in

LOCAL = ".claude/settings.local.json"
PERMISSIONS = '{\r\n\t"permissions": {"allow": ["Bash(ls)"]}\r\n}'


def checks(box, name, cwd=None):
    report = json.loads(box.cli("doctor", "--json", cwd=cwd).stdout)
    return [(one["status"], one["fix"]) for one in report["checks"] if one["name"] == name]


def is_copied(box):
    return parsed(box, LOCAL)["hooks"] == parsed(box, SETTINGS)["hooks"]


@pytest.mark.parametrize("start", ["shop", "shop/src", "linked/src"])
def test_claude_code_runs_each_hook_once_wherever_it_starts(box, cli, claude, start):
    cli("init", "--server=local")
    box.write("src/fare.py", "FARE = 1\n")
    cli("facts", "add", "Fares are whole cents", "--topic=invariants", "--cite=src/fare.py:1")
    box.commit()
    box.git("worktree", "add", "-q", "../linked")
    fare = box.home / start.partition("/")[0] / "src/fare.py"
    edit = use("Edit", file_path=fare, old_string="1", new_string="1.5")

    session = claude.run("Raise it", use("Read", file_path=fare), edit, cwd=box.home / start)

    ran = [one for one in session.events("hook_response") if one["hook_name"] != "PostToolUse:Read"]
    assert [one["hook_name"] for one in ran] == ["SessionStart:startup", "PostToolUse:Edit", "Stop"]
    assert all("Fares are whole cents" in one["stdout"] for one in ran[:2])


@pytest.mark.parametrize(
    "theirs", [None, "", "{}", '{"hooks": { }}\n', PERMISSIONS, f"\ufeff{PERMISSIONS}"]
)
def test_it_only_inserts_stays_out_of_git_and_is_taken_back(box, cli, theirs):
    exclude = box.write(".git/info/exclude", "*.log")
    if theirs is not None:
        box.write(LOCAL, theirs)
    before = snapshot(box.project)

    cli("init")

    assert is_copied(box)
    assert only_inserts(theirs or "", (box.project / LOCAL).read_bytes().decode())
    assert "local" not in box.git("status", "--porcelain", "--untracked-files=all")
    assert "Nothing needed changing" in cli("update").stdout
    cli("uninstall")
    assert (snapshot(box.project), exclude.read_text()) == (before, "*.log")


def test_it_stays_out_of_a_repository_that_is_made_later(box, cli):
    box.project = box.home / "new"
    cli("init", box.project, cwd=box.home)
    box.git("init", "-q")

    assert is_copied(box)
    assert "local" not in box.git("status", "--porcelain", "--untracked-files=all")
    cli("uninstall")
    assert snapshot(box.project) == {}


def test_a_tracked_file_is_edited_only_by_a_merge(box, cli):
    box.write(LOCAL, PERMISSIONS)
    box.commit()

    assert f"git tracks {LOCAL}" in cli("init").stdout
    assert "hooks" not in parsed(box, LOCAL)
    assert "commit its copy" in cli("merge").stdout
    assert is_copied(box)
    assert "knomit" not in box.read(".git/info/exclude")


def test_a_file_that_cannot_be_parsed_stays_and_stops_nothing(box, cli):
    box.write(LOCAL, "{,}")

    assert f"{LOCAL}, line 1" in cli("init", "--merge").stdout
    cli("uninstall")
    assert box.read(LOCAL) == "{,}"


def test_a_hook_in_the_users_own_spelling_stays(box, cli):
    own = [group("KNOMIT_DEBUG=1 knomit-hooks hook session-start")]
    box.write(LOCAL, {"hooks": {"SessionStart": own}})

    assert "Remove the session-start hook" in cli("init").stdout
    assert parsed(box, LOCAL)["hooks"]["SessionStart"] == own
    cli("uninstall")
    assert parsed(box, LOCAL) == {"hooks": {"SessionStart": own}}


def test_a_teammate_is_given_the_command_and_it_changes_nothing_shared(box, cli):
    cli("init", "--server=local")
    box.commit()
    box.git("clone", "-q", ".", "../clone")
    box.project = box.home / "clone"

    assert checks(box, "subfolders") == [("warning", "knomit-hooks merge")]
    cli("merge")
    assert checks(box, "subfolders") == checks(box, "post-edit") == [("ok", "")]
    assert box.git("status", "--porcelain") == ""


def test_a_copy_that_has_drifted_is_noticed_and_renewed(box, cli):
    cli("init", "--server=local")
    replace_in(box.project / SETTINGS, "hook post-ask ||", "hook post-ask || : ||")

    assert checks(box, "post-ask") == [("broken", "knomit-hooks merge")]
    cli("merge")
    assert sorted(map(str, parsed(box, LOCAL)["hooks"]["PostToolUse"])) == sorted(
        map(str, parsed(box, SETTINGS)["hooks"]["PostToolUse"])
    )


def test_a_linked_worktree_leaves_the_copy_to_the_main_checkout(box, cli):
    box.git("commit", "-q", "--allow-empty", "-m", "Root")
    box.git("worktree", "add", "-q", "../linked")

    said = cli("init", cwd=box.home / "linked").stdout

    assert f"run `knomit-hooks merge` in {box.project}" in said
    assert list(box.home.glob(f"*/{LOCAL}")) == []


def test_a_project_below_the_top_gets_none_since_its_neighbours_would_run_it(box, cli):
    cli("init", "--server=local", box.project / "web")

    assert list(box.project.rglob("settings.local.json")) == []
    assert "--settings" in checks(box, "subfolders", cwd=box.project / "web")[0][1]


def test_the_projects_variables_outrank_the_shells_as_they_do_at_the_root(box, cli):
    box.write(SETTINGS, {"env": {"KNOMIT_DISABLE_HOOKS": "all"}})
    cli("init", "--merge", "--server=local")
    inside = box.write("src/a.py", "").parent
    client = {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": inside, "KNOMIT_DISABLE_HOOKS": "post-ask"}

    done = box.hook("session-start", {"cwd": str(inside)}, env=client, cwd=inside)

    assert done.reason == "disabled"
