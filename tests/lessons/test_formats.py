"""Every later release must open the files in fixtures/proposals. Add to them; never edit them."""

import shutil

import pytest

from tests.support.review import lesson, proposals, queue
from tests.support.sandbox import FIXTURES, snapshot
from tests.support.transcripts import Conversation, corrected, texts

WAITING = [
    ("correction", "don't indent with spaces, use tabs", 2, True),
    ("regrep", "load_cart", 2, False),
    ("correction", "esse não era o `arquivo`", 1, False),
]


def first_conversation(box):
    """The conversation behind the older of the two proposal files."""
    talk = Conversation(box, "first").begin().edit("cart.py").correct("no, use tabs, not spaces")
    talk.correct("stop the server").correct("esse não era o `arquivo`")
    return talk.repeat(3, "read", "src/my cart.py").repeat(4, "grep", "load_cart")


@pytest.fixture
def folder(box):
    folder = box.project / ".octopus" / "proposals"
    return shutil.copytree(FIXTURES / "proposals" / "format-1", folder)


def waiting(box):
    return [tuple(item.values())[1:] for item in queue(box)]


def test_format_1_opens(box, folder):
    assert waiting(box) == WAITING
    assert box.cli("proposals", "list").stderr == ""
    shown = proposals(box, "show", queue(box)[0]["id"])
    assert "Promoted to CLAUDE.md" in shown
    assert "The agent did: Edit cart.py: b" in shown


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_conversation_filed_in_format_1_goes_on_in_its_file(box, folder, has_ledger):
    if not has_ledger:
        (folder / ".ledger.json").unlink()
    older = min(folder.glob("*.md"))

    first_conversation(box).correct("don't push").stop()

    assert older.read_text().count("The user said") == 4
    assert [item for item in waiting(box) if item[1] != "don't push"] == WAITING


@pytest.mark.parametrize(
    ("written", "retyped", "is_understood"),
    [
        ("2026-12-25T08:48:33Z", "2026-12-25T14:18:33+05:30", True),
        ("2026-12-25T08:48:33Z", "2026-12-25 08:48:33.250", True),
        ("2026-12-25T08:48:33Z", "25/12/2026", False),
        ('"correction"', '"Correction."', False),
    ],
)
def test_a_retyped_decision_is_understood_or_named(box, folder, written, retyped, is_understood):
    path = folder / "dispositions.jsonl"
    path.write_text(path.read_text().replace(written, retyped, 1))

    assert (waiting(box) == WAITING) == is_understood
    assert ("line 1" in box.cli("proposals", "list").stderr) != is_understood


def test_a_proposal_in_a_newer_format_is_named_and_left_alone(box, folder):
    older = min(folder.glob("*.md"))
    older.write_text(newer := older.read_text().replace("proposal v1", "proposal v2"))

    done = first_conversation(box).correct("don't push").stop()
    corrected(box, "third", "no, use pnpm")

    assert (done.reason, older.read_text()) == ("newer_format", newer)
    assert f"{older.name} is in a newer format; upgrade" in box.cli("proposals", "list").stderr
    assert "no, use pnpm" in texts(queue(box))


def test_decisions_in_a_newer_format_are_not_guessed_at(box, folder):
    (folder / "dispositions.jsonl").write_text('{"version": 2}\n')

    done = box.cli("proposals", "list")

    assert (done.returncode, done.stdout) == (1, "")
    assert "upgrade knomit-claude" in done.stderr


@pytest.fixture
def sifted(review):
    return shutil.copytree(FIXTURES / "proposals" / "verdicts-1", review.folder)


def test_verdicts_in_format_1_open(review, sifted):
    items = review.queue("--all")

    assert [(*tuple(item.values())[1:5], item.get("sure", "unsifted")) for item in items] == [
        ("correction", "Lint before pushing.", 1, True, None),
        ("correction", "Never amend a commit.", 3, False, True),
        ("regrep", "Carts load in cart.py.", 1, False, False),
        ("correction", "stop the server", 1, False, "unsifted"),
    ]
    assert "The user said: コミットは書き換えないで" in review("show", items[1]["id"])


def test_a_conversation_that_was_sifted_in_format_1_is_not_offered_again(review, sifted):
    review.said("third", "why did you rewrite the history?", "and a new remark")

    assert [entry["text"][:16] for entry in review.page()["entries"]] == ["and a new remark"]


@pytest.mark.parametrize(
    ("written", "retyped", "complaint"),
    [
        ("{", "", "not valid JSON"),
        ('"read"', '"seen"', "'read' is a required property"),
        ("2026-03-03T09:00:00Z", "03/03/2026", '"03/03/2026" is not a time'),
    ],
)
def test_a_damaged_verdict_is_named_and_hides_no_other(review, sifted, written, retyped, complaint):
    path = sifted / "verdict-0002.json"
    path.write_text(path.read_text().replace(written, retyped, 1))

    done = review.run("list")

    assert "Never amend a commit." in done.stdout
    assert str(path) in done.stderr
    assert complaint in done.stderr


def test_a_verdict_in_a_newer_format_is_not_guessed_at(review, sifted):
    (sifted / "verdict-0003.json").write_text('{"version": 2}')

    for action in ("list", "digest"):
        done = review.run(action)
        assert (done.returncode, done.stdout) == (1, "")
        assert "upgrade knomit-claude" in done.stderr


def test_a_queue_in_format_1_can_be_sifted_and_its_files_stay_as_they_are(review, folder):
    before, page = snapshot(folder), review.page()
    (promoted,) = (known["id"] for known in page["lessons"] if known["status"] == "recurred")

    review.sift(page, lesson("Indent with tabs.", "indent", joins=promoted))

    assert waiting(review.box)[0][:4] == ("correction", "Indent with tabs.", 2, True)
    assert snapshot(folder).items() > before.items()
