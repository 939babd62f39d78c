import shutil

import pytest

from tests.support.review import proposals, queue
from tests.support.transcripts import Conversation, corrected, proposal_files, texts

TABS = "no, use tabs, not spaces"
TABS_AGAIN = "don't indent with spaces, use tabs"
DECISIONS = [("promote", "--to", "CLAUDE.md"), ("archive",), ("discard",)]


def decide_on_first(box, action, *flags):
    identifier = queue(box)[0]["id"]
    proposals(box, action, identifier, *flags)
    return identifier


def test_an_empty_queue_points_to_backfill_and_writes_nothing(box):
    assert queue(box) == []
    assert "backfill" in proposals(box, "list")
    assert not (box.project / ".octopus").exists()


def test_like_findings_are_one_item_ranked_by_conversations(box):
    corrected(box, "a", "don't push", "don't push", "don't push", TABS)
    corrected(box, "b", TABS_AGAIN)
    for session in "cde":
        Conversation(box, session).repeat(3, "read", "cart.py").stop()

    items = queue(box)

    assert [list(item) for item in items] == 3 * [["id", "signal", "text", "sessions", "recurred"]]
    assert [list(item.values())[1:] for item in items] == [
        ["reread", "cart.py", 3, False],
        ["correction", TABS, 2, False],
        ["correction", "don't push", 1, False],
    ]
    lines = proposals(box, "list").splitlines()[1:4]
    assert [line.split()[0] for line in lines] == [item["id"] for item in items]


def test_a_marker_outranks_a_likely_correction(box):
    corrected(box, "a", "don't push", "I said blue")

    assert texts(queue(box)) == ["don't push", "I said blue"]


def test_show_gives_each_wording_with_its_context_and_a_home(box):
    corrected(box, "a", TABS)
    identifier = queue(box)[0]["id"]
    corrected(box, "b", TABS_AGAIN)

    shown = proposals(box, "show", identifier)

    parts = [TABS, TABS_AGAIN, "I added the total.", "2 conversations", "CLAUDE.md", "feedback_"]
    assert [part for part in [*parts, *map(str, proposal_files(box))] if part not in shown] == []


@pytest.mark.parametrize("decision", DECISIONS, ids=lambda words: words[0])
def test_a_decision_outlasts_later_turns_lost_state_and_backfill(box, decision):
    talk = Conversation(box).begin().correct(TABS).repeat(3, "grep", "total")
    talk.stop()
    decide_on_first(box, *decision)
    decide_on_first(box, *decision)

    talk.grep("total").correct("don't push").stop()
    shutil.rmtree(box.state)
    talk.grep("total").stop()
    proposals(box, "backfill")

    assert texts(queue(box)) == ["don't push"]
    assert len(proposal_files(box)) == 1


def test_a_promoted_lesson_that_recurs_is_on_top_until_it_is_decided_again(box):
    corrected(box, "a", TABS)
    identifier = decide_on_first(box, "promote", "--to", "rules/style.md")
    for session in "bcd":
        corrected(box, session, "don't push")
    corrected(box, "e", TABS_AGAIN)

    top = queue(box)[0]

    assert (top["id"], top["text"], top["recurred"]) == (identifier, TABS_AGAIN, True)
    assert "[recurred]" in proposals(box, "list")
    assert "Promoted to rules/style.md" in proposals(box, "show", identifier)
    decide_on_first(box, "promote", "--to", "CLAUDE.md")
    assert texts(queue(box)) == ["don't push"]


@pytest.mark.parametrize(
    ("decision", "recurred"), list(zip(DECISIONS, [[True], [False], []], strict=True))
)
def test_what_comes_back_even_once_the_file_is_gone(box, decision, recurred):
    corrected(box, "a", TABS)
    decide_on_first(box, *decision)
    proposal_files(box)[0].unlink()

    corrected(box, "b", TABS_AGAIN)

    assert [item["recurred"] for item in queue(box)] == recurred


def test_a_discard_can_be_taken_back(box):
    corrected(box, "a", TABS)
    identifier = decide_on_first(box, "discard")
    proposal_files(box)[0].unlink()

    assert TABS in proposals(box, "archive", identifier)
    assert TABS in proposals(box, "show", identifier)
    corrected(box, "b", TABS)
    assert texts(queue(box)) == [TABS]


def test_discarding_a_bare_no_does_not_silence_every_other(box):
    corrected(box, "a", "no")
    decide_on_first(box, "discard")

    Conversation(box, "b").agent("I will drop the table.").correct("no").stop()

    assert texts(queue(box)) == ["no"]


@pytest.mark.parametrize(
    ("arguments", "code", "remedy"),
    [
        (["show", "nothing"], 1, "proposals list"),
        (["discard", ""], 1, "proposals list"),
        (["promote", "3f9a1c2e"], 2, "--to"),
        (["promote", "3f9a1c2e", "--to", " "], 2, "--to CLAUDE.md"),
        ([], 2, "ACTION"),
    ],
)
def test_a_mistake_names_its_remedy_and_decides_nothing(box, arguments, code, remedy):
    corrected(box, "a", TABS)

    done = box.cli("proposals", *arguments)

    assert done.returncode == code
    assert remedy in done.stderr
    assert texts(queue(box)) == [TABS]


@pytest.mark.parametrize("decision", DECISIONS, ids=lambda words: words[0])
def test_deciding_one_item_leaves_a_like_one_waiting(box, decision):
    wordings = (
        "don't edit old test fixtures, snapshots or goldens",
        "don't edit old tests to make them pass quickly",
        "don't edit the old tests",
    )
    for day, words in enumerate(wordings, 1):
        Conversation(box, f"s{day}", at=f"2026-03-0{day}T09:00:00Z").begin().correct(words).save()
    proposals(box, "backfill")
    first, second = queue(box)

    proposals(box, decision[0], first["id"], *decision[1:])

    assert queue(box) == [second]
    assert '"apart": ["' in box.read(".octopus/proposals/dispositions.jsonl")


def test_what_a_resumed_conversation_held_long_ago_is_no_recurrence(box):
    corrected(box, "a", TABS)
    decide_on_first(box, "promote", "--to", "CLAUDE.md")
    old = Conversation(box, "b").begin().correct(TABS_AGAIN)
    old.at = "2026-06-01T09:00:00.000Z"

    old.user("Add a footer").agent("Added.").stop()

    assert queue(box) == []


def test_the_answer_to_a_review_is_no_new_finding(box):
    talk = Conversation(box).begin().bash("knomit-hooks proposals list --json").agent("Keep it?")

    talk.correct("no to 2, and reword 1: use tabs").correct("don't push").stop()

    assert texts(queue(box)) == ["don't push"]


def test_a_discarded_lesson_is_not_announced_again(box):
    corrected(box, "a", TABS)
    decide_on_first(box, "discard")

    assert Conversation(box, "b").begin().correct(TABS_AGAIN).stop().stdout == ""


def test_a_refusal_is_shown_with_the_call_that_was_refused(box):
    talk = Conversation(box).begin().call("Edit", file_path="cart.py")
    refused = talk.call_id
    talk.call("Bash", command="pytest").call_id = refused

    talk.refuse("no, not like that").stop()

    filed = proposal_files(box)[0].read_text()
    assert "The agent did: `Edit cart.py`" in filed
    assert "Suggested text" not in filed
