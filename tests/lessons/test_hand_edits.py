"""The folder is the user's. What they do in it is no error, and is not undone."""

import shutil
import textwrap

import pytest

from tests.support.review import proposals, queue
from tests.support.transcripts import Conversation, corrected, proposal_files, texts

SHELL_HOOKS_FILE = """\
# Knowledge update proposal

## Re-read files
- src/cart.py (4 reads)
"""


@pytest.fixture
def talk(box):
    talk = Conversation(box).begin().correct("não, use tabs").repeat(3, "grep", "total")
    talk.stop()
    return talk


@pytest.fixture
def path(box, talk):
    return proposal_files(box)[0]


def without(line_with, content):
    return "".join(line for line in content.splitlines(True) if line_with not in line)


@pytest.mark.parametrize("loses_state", [False, True])
@pytest.mark.parametrize(
    ("edit", "left"),
    [
        (lambda path: path.unlink(), []),
        (lambda path: path.write_text(""), []),
        (lambda path: path.write_text(without("`total`", path.read_text())), ["não, use tabs"]),
        (lambda path: path.write_text(without("The user said", path.read_text())), ["total"]),
        (lambda path: path.rename(path.with_name("tabs.md")), ["não, use tabs", "total"]),
        (lambda path: path.with_name(".ledger.json").write_text("["), ["não, use tabs", "total"]),
    ],
    ids=["deleted", "emptied", "a search cut", "a correction cut", "renamed", "ledger damaged"],
)
def test_later_turns_add_only_what_is_new(box, talk, path, edit, left, loses_state):
    edit(path)
    assert texts(queue(box)) == left
    if loses_state:
        shutil.rmtree(box.state)

    done = talk.grep("total").correct("don't push").stop()

    assert (done.stdout, done.reason) == ("", None)
    assert sorted(texts(queue(box))) == ["don't push", *left]
    assert len(proposal_files(box)) == 1


def test_deleting_the_whole_folder_clears_the_queue(box, talk):
    shutil.rmtree(box.project / ".octopus")

    talk.grep("total").stop()

    assert not (box.project / ".octopus").exists()


def test_a_rewording_and_a_note_are_kept_and_shown(box, talk, path):
    reworded = path.read_text().replace("`não, use tabs`", "Makefiles take tabs")
    path.write_text(reworded.replace("\n## Re-greps", "The team agrees.\n\n## Re-greps"))

    talk.correct("don't push").stop()

    (item,) = (item for item in queue(box) if item["text"] == "Makefiles take tabs")
    assert "The team agrees." in proposals(box, "show", item["id"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read_and_stays_as_it_was_saved(box, talk, path, encoding):
    path.write_text(path.read_text(), encoding, newline="\r\n")

    talk.grep("total").correct("não faça push").stop()

    content = path.read_bytes().decode(encoding)
    assert sorted(texts(queue(box))) == ["não faça push", "não, use tabs", "total"]
    assert content.count("\n") == content.count("\r\n")
    assert "`não, use tabs`" in content
    assert "`total`: 4 times" in content


def test_a_file_that_is_not_utf_8_is_named_and_keeps_its_bytes(box, talk, path):
    path.write_text(path.read_text(), "cp1252")

    talk.grep("total").correct("no, do not push").stop()

    assert "`não, use tabs`".encode("cp1252") in path.read_bytes()
    assert "is not UTF-8" in box.cli("proposals", "list").stderr


def test_a_copy_of_a_file_counts_once(box, path):
    shutil.copy(path, path.with_name("copy.md"))

    assert [item["sessions"] for item in queue(box)] == [1, 1]


def test_a_broken_decision_is_named_and_the_others_hold(box, path):
    path.with_name("dispositions.jsonl").write_text('{"id": "half')
    proposals(box, "discard", queue(box)[0]["id"])

    assert texts(queue(box)) == ["total"]
    assert "dispositions.jsonl, line 1" in box.cli("proposals", "list").stderr


def test_the_shell_hooks_file_is_offered_as_it_is_and_never_changed(box):
    theirs = box.write(".octopus/proposals/2026-03-01-090000.md", SHELL_HOOKS_FILE)
    (item,) = queue(box)
    assert item["signal"] == "reread"
    assert "- src/cart.py (4 reads)" in proposals(box, "show", item["id"])

    corrected(box, "s1", "no, use tabs")
    proposals(box, "discard", item["id"])

    assert texts(queue(box)) == ["no, use tabs"]
    assert theirs.read_text() == SHELL_HOOKS_FILE


@pytest.mark.parametrize(
    "edit",
    [
        lambda line: textwrap.fill(line, 40, break_long_words=False, break_on_hyphens=False),
        lambda line: line.replace(" <!--", "\n  <!--"),
        lambda line: line.replace("-->", "--> only in `src/`"),
    ],
    ids=["wrapped", "the comment on its own line", "a remark after the comment"],
)
def test_a_change_of_layout_loses_no_finding(box, path, edit):
    header, *lines = path.read_text().splitlines()
    path.write_text("\n".join([header, *map(edit, lines)]))

    assert texts(queue(box)) == ["não, use tabs", "total"]
    assert box.cli("proposals", "list").stderr == ""


def test_a_comment_that_was_spoilt_is_named(box, path):
    path.write_text(path.read_text().replace("count=3", "count=many"))

    assert texts(queue(box)) == ["não, use tabs"]
    assert f"{path} has a `knomit:` comment" in box.cli("proposals", "list").stderr


def test_a_newer_ledger_is_left_alone(talk, path):
    ledger = path.with_name(".ledger.json")
    ledger.write_text('{"version": 2}')

    assert talk.correct("don't push").stop().reason == "newer_format"
    assert ledger.read_text() == '{"version": 2}'
