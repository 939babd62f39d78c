import os
import pty
import shutil
import subprocess

from tests.support.sandbox import BIN, snapshot
from tests.support.transcripts import (
    Conversation,
    corrected,
    proposal_files,
    proposals,
    queue,
    texts,
)


def earlier(box, session, words, cwd=None):
    talk = Conversation(box, session, cwd).begin().correct(words)
    talk.save()
    return talk


def test_running_it_twice_adds_nothing(box):
    earlier(box, "a", "no, use tabs")
    earlier(box, "b", "now the footer")
    corrected(box, "c", "don't push")

    assert "Read 3 transcripts and added 1 finding." in proposals(box, "backfill")
    before = snapshot(box.project)
    shutil.rmtree(box.state)

    assert "added 0 findings" in proposals(box, "backfill")
    assert snapshot(box.project) == before
    assert sorted(texts(queue(box))) == ["don't push", "no, use tabs"]


def test_a_resumed_conversation_goes_on_in_the_same_file(box):
    talk = earlier(box, "a", "no, use tabs")
    proposals(box, "backfill")

    talk.correct("don't push").stop()

    (path,) = proposal_files(box)
    assert path.read_text().count("The user said") == 2


def test_only_this_projects_transcripts(box):
    for folder in (box.project / "admin", box.home / "shop-admin"):
        folder.mkdir()
    earlier(box, "a", "no, ours", box.project / "admin")
    earlier(box, "b", "no, a neighbour's", box.home / "shop-admin")
    earlier(box, "c", "no, a vanished neighbour's", box.home / "shop2")

    proposals(box, "backfill")

    assert texts(queue(box)) == ["no, ours"]


def test_an_old_finding_is_no_recurrence(box):
    corrected(box, "a", "no, use tabs")
    proposals(box, "promote", queue(box)[0]["id"], "--to", "CLAUDE.md")
    Conversation(box, "b", at="2020-01-01T09:00:00.000Z").correct("no, use tabs").save()

    assert "added 1 finding" in proposals(box, "backfill")
    assert queue(box) == []


def test_an_unreadable_transcript_is_named_and_the_rest_are_read(box):
    earlier(box, "a", "no, use tabs").path.with_name("b.jsonl").write_text("Dear diary\n")

    done = box.cli("proposals", "backfill")

    assert done.returncode == 0
    assert "b.jsonl" in done.stderr
    assert texts(queue(box)) == ["no, use tabs"]


def test_with_no_transcripts_it_says_where_it_looked(box):
    assert str(box.home / ".claude" / "projects") in proposals(box, "backfill")
    assert snapshot(box.project) == {}


def test_progress_is_drawn_on_a_terminal_and_nowhere_else(box):
    earlier(box, "a", "no, use tabs")
    screen, terminal = pty.openpty()
    command = [BIN / "knomit-hooks", "proposals", "backfill"]
    variables = box.environment({"TERM": "xterm"})

    with open(screen, "rb", buffering=0) as drawn:
        subprocess.run(command, cwd=box.project, env=variables, stderr=terminal, check=True)
        os.write(terminal, b"\nend\n")
        output = b"".join(iter(drawn.readline, b"end\r\n"))
        os.close(terminal)

    assert b"Reading transcripts" in output
    assert box.cli("proposals", "backfill").stderr == ""
