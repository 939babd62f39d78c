"""The queue under a person's edits, a busy lock, size limits and unusual repositories."""

import json
import os
import shutil

import pytest

from knomit_hooks.base import files, limits, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons import count
from knomit_hooks.lessons.leftovers import file_leftovers
from knomit_hooks.project.root import find_project
from tests.support.sandbox import FIXTURES, snapshot
from tests.support.transcripts import Conversation, proposal_files, texts

TABS = "no, use tabs"
NOTE = "\nA note of my own.\n"


@pytest.fixture
def talk(review):
    """A conversation with one finding filed."""
    talk = review.said("a", TABS)
    review("backfill")
    return talk


def save_in_place(path):
    path.write_text(path.read_text() + NOTE)


def save_by_renaming(path):
    path.with_name("new").write_text(path.read_text() + NOTE)
    path.with_name("new").rename(path)


@pytest.mark.parametrize(
    ("step", "save"),
    [("fsync", save_in_place), ("chmod", save_by_renaming), ("replace", save_in_place)],
)
def test_a_save_between_our_read_and_our_rename_is_kept(box, review, talk, monkeypatch, step, save):
    (path,), real = proposal_files(box), getattr(os, step)

    def save_first(*arguments):
        monkeypatch.setattr(os, step, real)
        save(path)
        real(*arguments)

    talk.correct("don't push").save()
    monkeypatch.setattr(os, step, save_first)
    review("backfill")

    assert path.read_text().count(NOTE) == 1
    assert sorted(texts(review.queue())) == ["don't push", TABS]


def test_what_session_end_could_not_file_is_filed_by_another_conversation(box, review, talk):
    with files.Lock(str(review.folder / ".lock")):
        assert talk.correct("don't push").stop("SessionEnd").reason == "busy"
        with review.as_user():
            file_leftovers(find_project(str(box.project)))
    assert texts(review.queue()) == [TABS]

    Conversation(box, "b").begin().stop()

    assert sorted(texts(review.queue())) == ["don't push", TABS]
    assert (len(proposal_files(box)), list(box.state.glob("leftovers/*/*"))) == (1, [])


def test_a_rewind_withdraws_what_was_filed_before_it(box, review):
    talk = Conversation(box).begin().correct("no, use yards")
    talk.stop()

    talk.rewind("no, use yards", "no, use knots").stop()

    assert texts(review.queue()) == ["no, use knots"]


def test_what_was_read_under_other_settings_is_read_again(box, review):
    talk = Conversation(box).begin().correct("that's wrong, I said blue").repeat(2, "grep", "total")
    assert talk.stop(env={"KNOMIT_MARKERS_ONLY": "1"}).reason == "no_findings"

    talk.stop(env={"KNOMIT_REGREP_THRESHOLD": "2"})

    assert sorted(texts(review.queue())) == ["that's wrong, I said blue", "total"]


def test_a_change_to_a_detectors_data_changes_the_stamp(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PACKAGE", str(tmp_path))
    (cues := tmp_path / "signals" / "cues").mkdir(parents=True)
    (cues / "en.txt").write_text("no")
    before = state.code_stamp("signals")

    (cues / "en.txt").write_text("no, never")

    assert state.code_stamp("signals") != before


@pytest.fixture
def worktrees(box):
    """Two worktrees of a bare repository, which is the third folder."""
    box.commit()
    bare = box.home / "shop.git"
    box.git("clone", "-q", "--bare", box.project, bare)
    for name in "ab":
        box.git("worktree", "add", "-q", "-b", name, box.home / name, cwd=bare)
    return box.home / "a", box.home / "b", bare


def test_a_bare_repositorys_worktrees_share_one_queue(box, review, worktrees):
    first, second, bare = worktrees
    notice = Conversation(box, cwd=first).begin().correct(TABS).stop(cwd=first).stdout

    box.git("worktree", "remove", first, cwd=bare)

    assert texts(review.queue(cwd=second)) == [TABS]
    assert str(bare / ".octopus") in notice


def test_queues_that_0_1_0_kept_in_such_worktrees_are_taken_over(review, worktrees):
    released = FIXTURES / "proposals" / "format-1"
    shutil.copytree(released, review.folder)
    expected = review.queue()
    for worktree in worktrees[:2]:
        old = shutil.copytree(released, worktree / ".octopus" / "proposals")
        assert review.queue(cwd=worktree) == expected
        assert snapshot(old).items() > snapshot(review.folder).items()

    review("discard", expected[0]["id"], cwd=worktrees[0])

    assert review.queue(cwd=worktrees[1]) == expected[1:]


def test_only_our_own_drafts_are_cleared_away(review, talk):
    theirs, ours = (
        review.folder / ".notes.20260301.tmp",
        review.folder / ".a.md.1a2b3c4d.knomit.tmp",
    )
    theirs.touch(), ours.touch()

    review("archive", review.queue()[0]["id"])

    assert (theirs.exists(), ours.exists()) == (True, False)


@pytest.mark.parametrize(
    "rules", [b"*.tmp", b"", b"*\n!*.md\n", b" *\n", "*\r\n".encode("utf-16")], ids=repr
)
def test_a_committed_gitignore_lets_no_excerpt_into_git(box, review, rules):
    ignore = box.write(".octopus/proposals/.gitignore", rules)
    box.git("add", "-f", ignore)
    review.said("a", TABS)

    review("backfill")
    review.sift(review.page())

    box.git("add", "-A")
    assert box.git("ls-files") == ".octopus/proposals/.gitignore"
    assert ignore.read_bytes().startswith(rules)
    assert ignore.read_bytes().count(b"stay out of git") == 1


def test_a_full_proposal_goes_on_in_a_new_file(box, review, talk, monkeypatch):
    (full,) = proposal_files(box)
    full.write_text(before := full.read_text() + "My notes. " * 300)
    monkeypatch.setattr(limits, "CONFIG_BYTES", len(before) + 10)

    for words in ("don't push", "stop the server"):
        talk.correct(words).save()
        review("backfill")

    assert (full.read_text(), len(proposal_files(box))) == (before, 2)
    assert sorted(texts(review.queue())) == ["don't push", TABS, "stop the server"]


def test_a_ledger_of_15000_conversations_and_as_long_a_history_still_grow(review, talk):
    ledger, marks = review.folder / ".ledger.json", "0123456789ab " * 45
    entries = {f"{number}.md": [f"s{number}", marks] for number in range(15_000)}
    ledger.write_text(json.dumps({"version": 1, "files": entries}))
    (review.folder / "dispositions.jsonl").write_text(" " * (limits.CONFIG_BYTES - 1))

    review.said("b", "don't push")
    review("backfill")
    review("discard", next(item["id"] for item in review.queue() if item["text"] == TABS))

    assert texts(review.queue()) == ["don't push"]
    assert len(json.loads(ledger.read_text())["files"]) == 15_002


def test_a_record_that_could_not_be_read_back_is_not_written(review, talk, monkeypatch):
    monkeypatch.setattr(limits, "QUEUE_RECORD_BYTES", 100)

    done = review.run("discard", review.queue()[0]["id"])

    assert "dispositions.jsonl is larger than the limit" in done.stderr
    assert texts(review.queue()) == [TABS]


def test_a_long_queue_is_estimated_until_a_command_has_counted_it(box, review):
    def counted():
        with review.as_user():
            found = count.quick_count(find_project(str(box.project)), most_bytes=0)
        return found.number, found.is_exact

    review.said("a", TABS, "don't push")
    review("backfill")
    assert counted() == (1, False)
    review.queue()
    assert counted() == (2, True)
    review.said("b", "stop the server")
    review("backfill")
    assert counted() == (3, False)
    (review.folder / "dispositions.jsonl").write_text('{"version": 2}\n')
    with pytest.raises(KnomitError, match="newer format"):
        counted()
