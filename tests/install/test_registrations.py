"""Telling our hooks from other people's, so that each runs once and only ours go."""

import json

import pytest

from knomit_hooks.install.claude.hook_commands import Runner, recognise
from knomit_hooks.install.claude.registrations import matches
from scripts.write_settings import settings_text
from tests.support.scaffold import HOOKS, SETTINGS, commands, group, parsed

START = HOOKS["SessionStart"][0]["hooks"][0]
OURS = START["command"]
EDIT, ASK, READ = HOOKS["PostToolUse"]
POST_EDIT = EDIT["hooks"][0]["command"]
ADDED = "Bash|PowerShell|EnterWorktree|ExitWorktree"
OLD_MATCHER = "Edit|Write|MultiEdit|NotebookEdit"


def merged(box, cli, hooks):
    box.write(SETTINGS, {"hooks": hooks})
    cli("init", "--merge")
    assert "Nothing needed changing" in cli("update").stdout
    return parsed(box, SETTINGS)["hooks"]


def test_the_template_registers_what_the_table_of_hooks_says():
    assert json.loads(settings_text())["hooks"] == HOOKS, "the table changed: run `make revision`"


def test_every_command_that_we_register_is_recognised_as_usual():
    handlers = [one for groups in HOOKS.values() for each in groups for one in each["hooks"]]

    found = [recognise(handler["command"]) for handler in handlers]

    assert {(one.runner, one.is_usual) for one in found} == {(Runner.OURS, True)}
    assert all(handler["timeout"] > 0 for handler in handlers)


@pytest.mark.parametrize(
    "command",
    [
        "./scripts/backup-knomit.sh",
        "echo knomit-hooks hook session-start",
        "echo 'run; knomit-hooks hook session-start'",
        "my-knomit-hooks hook session-start",
        "knomit-hooks hook session-start-extra",
        "knomit-hooks doctor",
        "./warm-up.sh # or && knomit-hooks hook session-start",
        "knomit-hooks hook 'session-start",
    ],
)
def test_a_command_that_merely_names_us_is_left_alone(box, cli, command):
    merged(box, cli, {"SessionStart": [group(command)]})
    assert commands(box, "SessionStart") == [command, OURS]

    cli("uninstall")
    assert commands(box, "SessionStart") == [command]


@pytest.mark.parametrize(
    "command",
    [
        "/opt/venv/bin/knomit-hooks hook session-start",
        '"$HOME/My Tools/knomit-hooks" hook session-start',
        "C:\\Tools\\knomit-hooks.exe hook session-start",
        "uv run --quiet knomit-hooks hook session-start",
        "python3 -m knomit_hooks hook session-start",
        "KNOMIT_DEBUG=1 knomit-hooks hook session-start",
        "KNOMIT_DEBUG=1 knomit-bridge claude hook session-start",
        "bash -lc 'knomit-hooks hook session-start'",
        "cd app && knomit-hooks hook session-start",
        "command -v direnv >/dev/null && knomit-hooks hook session-start",
        "knomit-hooks hook session-start | tee -a log",
        "& 'C:\\My Tools\\knomit-hooks.exe' hook session-start",
        "try { knomit-hooks hook session-start } catch {}",
        OURS.replace("try { ", "try { Start-Sleep 1; "),
        OURS.replace("&& knomit-hooks", "&& /opt/bin/knomit-hooks"),
    ],
)
def test_a_spelling_of_the_users_is_kept_and_does_not_run_twice(box, cli, command):
    merged(box, cli, {"SessionStart": [group(OURS), group(command)]})

    assert commands(box, "SessionStart") == [command]


@pytest.mark.parametrize(
    "command",
    [
        "knomit-hooks hook session-start",
        "knomit-hooks hook session-start 2>/dev/null || true",
        "knomit-hooks hook session-start; exit 0",
        OURS.replace("git+URL", "git+https://git.example.com/knomit-claude.git"),
        "knomit-bridge claude hook session-start",
        "/usr/local/bin/knomit-bridge.exe claude hook session-start",
    ],
)
def test_a_usual_spelling_is_refreshed_where_it_stands(box, cli, command):
    theirs = group("./warm-up.sh", command, matcher="startup")
    theirs["hooks"][1]["timeout"] = 60

    (after,) = merged(box, cli, {"SessionStart": [theirs]})["SessionStart"]

    assert after == theirs | {"hooks": [theirs["hooks"][0], START | {"timeout": 60}]}


def test_a_handler_with_args_is_recognised(box, cli):
    handler = {"type": "command", "command": "knomit-hooks", "args": ["hook", "pre-compact"]}

    hooks = merged(box, cli, {"PreCompact": [{"hooks": [handler]}]})

    assert hooks["PreCompact"] == [{"hooks": [handler]}]


def test_a_narrow_matcher_is_widened_for_our_hook_alone(box, cli):
    shared = group("./format.sh", "knomit-bridge claude hook post-edit", matcher="Edit|Write")

    hooks = merged(box, cli, {"PostToolUse": [shared]})

    assert hooks["PostToolUse"] == [
        group("./format.sh", matcher="Edit|Write"),
        *HOOKS["PostToolUse"],
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (OLD_MATCHER, EDIT["matcher"]),
        ("Edit,Write,MultiEdit,NotebookEdit", EDIT["matcher"].replace("|", ",")),
        ("Edit, Write", EDIT["matcher"].replace("|", ", ")),
        (f"{OLD_MATCHER}|mcp__fs__write", f"{OLD_MATCHER}|mcp__fs__write|{ADDED}"),
        ("^(.*Edit|Write)$", f"^(.*Edit|Write)$|{ADDED}"),
        ("*", "*"),
        (None, None),
    ],
)
@pytest.mark.parametrize("command", [POST_EDIT, "uv run knomit-hooks hook post-edit"], ids=len)
def test_a_matcher_gains_the_tools_that_it_misses_where_it_stands(box, cli, before, after, command):
    hooks = merged(box, cli, {"PostToolUse": [group(command, matcher=before), ASK]})

    matchers = [one.get("matcher") for one in hooks["PostToolUse"]]
    assert matchers == [after, ASK["matcher"], READ["matcher"]]
    assert commands(box, "PostToolUse")[:1] == commands(box, "PostToolUseFailure") == [command]


@pytest.mark.parametrize(
    ("theirs", "for_the_shell"),
    [
        (["./format.sh; knomit-hooks hook post-edit"], POST_EDIT),
        (["./format.sh", "/opt/knomit-hooks hook post-edit"], "/opt/knomit-hooks hook post-edit"),
    ],
    ids=["one command", "one group"],
)
def test_no_other_work_of_the_users_starts_to_run_after_shell_commands(
    box, cli, theirs, for_the_shell
):
    shared = group(*theirs, matcher=OLD_MATCHER)

    first, second, *_ = merged(box, cli, {"PostToolUse": [shared]})["PostToolUse"]

    assert first == shared
    assert (second["matcher"], second["hooks"][0]["command"]) == (ADDED, for_the_shell)
    assert commands(box, "PostToolUseFailure") == [for_the_shell]


@pytest.mark.parametrize(
    ("matcher", "tools"),
    [
        ("Edit|Write", ["Edit", "Write"]),
        ("Edit , Write", ["Edit", "Write"]),
        ("Edit$", ["Edit", "NotebookEdit"]),
        ("edit", []),
        ("Edit(", []),
    ],
)
def test_which_tools_a_matcher_matches(matcher, tools):
    assert [tool for tool in ("Edit", "Write", "NotebookEdit") if matches(matcher, tool)] == tools


@pytest.mark.parametrize(
    "before", ['X="$(touch ran)" ', "X=`id` ", "X=1 >log ", OURS.split("try")[0] + "rm x #'} "]
)
def test_a_command_with_a_side_effect_does_not_count_as_the_hook_alone(before):
    found = recognise(f"{before}knomit-hooks hook post-edit")

    assert found is None or not found.is_alone


def test_the_shell_stop_hook_stays_and_is_named(box, cli):
    script = "bash .octopus/hooks/propose-knowledge-update.sh"
    box.write(SETTINGS, {"hooks": {"Stop": [group(script)]}})

    assert "a shell script also runs" in cli("init", "--merge").stdout
    assert parsed(box, SETTINGS)["hooks"]["Stop"] == [group(script), *HOOKS["Stop"]]

    cli("uninstall")
    assert commands(box, "Stop") == [script]


def test_odd_items_of_other_peoples_do_not_get_in_the_way(box, cli):
    odd = [None, "text", {"hooks": 3}, {"hooks": [{"type": "prompt"}, {"command": 7}]}]

    assert merged(box, cli, {"Stop": odd, "Future": 1}) == HOOKS | {
        "Stop": odd + HOOKS["Stop"],
        "Future": 1,
    }
