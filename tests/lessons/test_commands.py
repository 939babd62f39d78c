import os
import pty
import subprocess
import termios

import pytest
from rich.cells import cell_len

from tests.support.sandbox import BIN
from tests.support.transcripts import Conversation, texts


@pytest.fixture
def ids(box, review):
    """Fill the queue with 25 items."""
    talk = Conversation(box).begin().correct("no, " + "合計を直して🙂" * 30)
    for number in range(24):
        talk.repeat(3, "grep", f"name_{number}_{'long_' * 30}")
    review.save(talk)
    review("backfill")
    return [item["id"] for item in review.queue()]


def in_terminal(box, columns, *arguments):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    command = [BIN / "knomit-hooks", "proposals", *arguments]
    subprocess.run(command, cwd=box.project, env=box.environment(), stdout=theirs, check=True)
    printed = os.read(ours, 65536).decode()
    os.close(ours), os.close(theirs)
    return printed.splitlines()


def test_a_terminal_gets_twenty_rows_and_a_pipe_all(box, review, ids):
    lines = in_terminal(box, 50, "list")

    assert [line.split()[0] for line in lines[1:21]] == ids[:20]
    assert "5 more" in lines[22]
    assert max(map(cell_len, lines)) == 50
    assert [line.split()[0] for line in review("list").splitlines()[1:26]] == ids


@pytest.mark.parametrize("columns", [30, 61, 80])
def test_the_table_fits_whatever_the_script(review, ids, columns):
    lines = review("list", env={"COLUMNS": columns}).splitlines()

    assert max(map(cell_len, lines)) == columns


def test_limit_cuts_the_table_and_the_json(review, ids):
    assert [item["id"] for item in review.queue("--limit", "2")] == ids[:2]
    assert "23 more" in review("list", "--limit", "2")
    for wrong in ("0", "-1", "many"):
        assert "whole number of 1 or more" in review.run("list", "--limit", wrong).stderr


@pytest.mark.parametrize("action", ["archive", "discard"])
def test_several_ids_are_decided_together_or_not_at_all(review, ids, action):
    refused = review.run(action, ids[0], "nothing", ids[1])
    assert (refused.returncode, len(review.queue())) == (1, 25)
    assert '"nothing"' in refused.stderr

    review(action, ids[0], ids[1], ids[0].upper())

    assert [item["id"] for item in review.queue()] == ids[2:]
    assert (review.folder / "dispositions.jsonl").read_text().count("\n") == 2


def test_show_dates_each_finding(review):
    for day in "12":
        review.said(day, "don't push", at=f"2026-03-0{day}T09:00:00.000Z")
    review("backfill")

    shown = review("show", review.queue()[0]["id"])

    assert shown.index("Date: 2026-03-02") < shown.index("Date: 2026-03-01")


@pytest.mark.parametrize(
    ("where", "is_warned"),
    [
        *((there, False) for there in ("CLAUDE.md", "CLAUDE.md#git", "../CLAUDE.md:3", "knomit")),
        ("CLAUD.md", True),
    ],
)
def test_promoting_to_a_missing_file_is_recorded_with_a_warning(box, review, where, is_warned):
    box.write("CLAUDE.md", "")
    review.said("a", "don't push")
    review("backfill")
    below = box.write("src/cart.py", "").parent

    done = review.run("promote", review.queue()[0]["id"], "--to", where, cwd=below)

    assert (done.returncode, texts(review.queue())) == (0, [])
    assert (f"there is no file {where}" in done.stderr) == is_warned
