"""What every command has in common."""

import contextlib
import os
import pty
import subprocess

import pytest

from knomit_hooks import __version__


@pytest.mark.parametrize("program", ["knomit-hooks", "knomit-bridge"])
def test_version(box, program):
    assert box.run(program, "--version").stdout == f"{program} {__version__}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["docter"],
        ["doctor", "--jsn"],
        ["init", "--repo"],
        ["init", "--repo", "a", "--lens", "b"],
        ["proposals"],
        ["proposals", "promote", "3f9a1c2e"],
        ["scan"],
        ["stale", "--fail-on", "gone"],
    ],
    ids=" ".join,
)
def test_misuse_is_exit_two_with_the_usage(box, arguments):
    done = box.cli(*arguments)

    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("usage: knomit-hooks")


@pytest.mark.parametrize(
    "command",
    ["doctor", "stale", "status", "proposals list", "update", "uninstall", "init", "ref a.py"],
)
def test_a_deleted_working_folder_is_named_as_the_cause(box, command):
    done = box.run("sh", "-c", f"mkdir gone; cd gone; rmdir ../gone; knomit-hooks {command}")

    assert done.returncode == 1
    assert "the current folder no longer exists" in done.stderr


def on_a_terminal(box, *arguments, env):
    ours, theirs = pty.openpty()
    variables = box.environment({"TERM": "xterm"} | env)
    command = ["knomit-hooks", *arguments]
    with subprocess.Popen(command, cwd=box.project, env=variables, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        # Reading a terminal whose last writer has gone is an error, not an end of file.
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    return shown.decode()


def test_colour_needs_a_terminal_and_no_objection(box):
    assert "\x1b[" in on_a_terminal(box, "doctor", env={})
    assert "\x1b[" not in on_a_terminal(box, "doctor", env={"NO_COLOR": "1"})
    assert "\x1b[" not in box.cli("doctor", env={"FORCE_COLOR": "1"}).stdout


def test_stale_shows_its_progress_on_a_terminal(box, kb):
    box.commit()
    kb.learn("Totals are integer cents")

    assert "Reading facts" in on_a_terminal(box, "stale", env={})
    assert box.cli("stale").stderr == ""


@pytest.mark.parametrize("action", ["push", "pull"])
def test_a_transfer_shows_its_progress_on_a_terminal(box, standin, action):
    box.bind("--repo", "shop", "local")
    box.write(".knomit/kb/gotchas/cart/tax.md", "# Totals exclude tax\n")
    box.cli("facts", "push", standin.url).check_returncode()

    assert "100%" in on_a_terminal(box, "facts", action, standin.url, env={})
    assert box.cli("facts", action, standin.url).stderr == ""


def test_a_reader_that_has_gone_causes_no_complaint(box):
    done = box.run("sh", "-c", "knomit-hooks doctor --json | true")

    assert done.stderr == ""


@pytest.mark.parametrize(
    "command", ["stale", "proposals backfill", "scan none.jsonl", "hook post-ask"]
)
def test_a_settings_file_that_is_ignored_is_named(box, command):
    box.commit()
    box.write(".claude/settings.json", '{\n  "env": {"KNOMIT_MARKERS_ONLY": "1",}\n}')

    done = box.cli(*command.split(), stdin=b"{}", env={"KNOMIT_DEBUG": "1"})

    assert "settings.json, line 2, column " in done.stderr
    assert "we ignore that file" in done.stderr


def test_add_shows_a_person_what_a_fact_may_contradict(box):
    box.bind("--repo", "shop", "local")
    add = ("facts", "add", "--topic", "gotchas")
    first = box.cli(*add, "Retrying a refund is safe").stdout.strip()
    like = f"Like {first}: Retrying a refund is safe"

    assert like in box.cli(*add, "Never retry a refund", "--dry-run").stdout
    assert like in on_a_terminal(box, *add, "Never retry a refund", env={})
    assert box.cli(*add, "Retry a refund once").stdout.count("\n") == 1
