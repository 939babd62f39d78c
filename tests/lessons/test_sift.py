import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.review import id_of, lesson
from tests.support.sandbox import snapshot
from tests.support.transcripts import Conversation, texts

AMEND = "Please leave old commits as they are"
AMEND_AGAIN = "why did you rewrite the history?"
TABS = "no, use tabs, not spaces"
NO_AMENDING = "Never amend a commit."
LATER = "2099-01-01T09:00:00.000Z"


def sifted(review, **fields):
    """Sift a first conversation, and return the id of its lesson."""
    review.said("a", AMEND)
    review.sift(review.page(), lesson(NO_AMENDING, AMEND, **fields))
    return review.queue()[0]["id"]


def summary(review, *flags):
    return [(item["text"], item["sessions"], item["recurred"]) for item in review.queue(*flags)]


def test_lessons_come_first_and_the_rest_of_the_page_is_set_aside(box, review):
    review.said("a", AMEND, "stop the server", "now the footer")
    review.said("b", AMEND_AGAIN)
    review("backfill")
    review.sift(review.page(), lesson(NO_AMENDING, AMEND, AMEND_AGAIN))
    for session in "cde":
        review.said(session, TABS)
    review("backfill")

    assert summary(review) == [(NO_AMENDING, 2, False), (TABS, 3, False)]
    assert review.queue()[0]["signal"] == "correction"
    assert summary(review, "--all")[2:] == [("stop the server", 1, False)]
    assert "[set aside] stop the server" in review("list", "--all")
    assert "1 set aside" in review("list")
    assert box.git("status", "--porcelain") == ""
    assert not (review.folder / "dispositions.jsonl").exists()


def test_lessons_rank_by_recurrence_then_conversations_then_sureness(review):
    review.said("a", "say one", "say two", "say three", "say four")
    review.said("b", "say three")

    review.sift(
        review.page(),
        lesson("Sure", "two", sure=True),
        lesson("Doubtful", "one", sure=False),
        lesson("Twice", "three"),
        lesson("Written", "four", written_in="CLAUDE.md"),
    )

    assert texts(review.queue()) == ["Written", "Twice", "Sure", "Doubtful"]
    assert [item["recurred"] for item in review.queue()] == [True, False, False, False]
    assert "Already written in: CLAUDE.md" in review("show", review.queue()[0]["id"])


def test_setting_aside_is_no_discard_and_a_later_backfill_does_not_undo_it(review):
    review.said("a", TABS)
    review.sift(review.page())
    review("backfill")
    assert review.queue() == []

    review.said("b", TABS)
    review("backfill")

    assert summary(review) == [(TABS, 2, False)]


def test_a_verdict_outlasts_the_state_and_the_transcripts(box, review):
    identifier = sifted(review)
    shutil.rmtree(box.state)
    assert review.page()["entries"] == []
    shutil.rmtree(box.home / ".claude")

    shown = review("show", identifier)

    parts = [NO_AMENDING, f"The user said: {AMEND}", "I added the total.", "Date: 2026-03-01"]
    assert [part for part in parts if part not in shown] == []


def test_a_later_page_joins_a_known_lesson(review):
    identifier = sifted(review)
    review.said("b", AMEND_AGAIN)
    page = review.page()

    review.sift(page, lesson("Do not rewrite history.", AMEND_AGAIN, joins=identifier))

    assert page["lessons"] == [{"id": identifier, "text": NO_AMENDING, "status": "waiting"}]
    assert summary(review) == [(NO_AMENDING, 2, False)]
    assert "Also worded: Do not rewrite history." in review("show", identifier)


@pytest.mark.parametrize(
    ("decision", "said_at", "recurred"),
    [
        (["promote", "--to", "knomit"], LATER, [True]),
        (["promote", "--to", "knomit"], "2026-01-01T09:00:00.000Z", []),
        (["archive"], LATER, [False]),
        (["discard"], LATER, []),
    ],
)
def test_what_a_decided_lesson_does_when_it_is_said_again(review, decision, said_at, recurred):
    identifier = sifted(review, written_in=None)
    review(*decision, identifier)
    assert review.queue() == []
    review.said("b", AMEND_AGAIN, at=said_at)

    review.sift(review.page(), lesson(NO_AMENDING, AMEND_AGAIN, joins=identifier))

    assert [item["recurred"] for item in review.queue()] == recurred


def test_a_lesson_in_the_very_words_of_a_discarded_one_stays_away(review):
    review("discard", sifted(review))
    review.said("b", AMEND_AGAIN, at=LATER)

    review.sift(review.page(), lesson(NO_AMENDING, AMEND_AGAIN))

    assert review.queue() == []


def test_a_finding_joins_a_lesson_by_its_words_until_a_sift_says_otherwise(review):
    review.said("a", TABS)
    review.sift(review.page(), lesson("Indent with tabs.", TABS))
    review.said("b", "don't indent with spaces, use tabs")
    review("backfill")
    assert summary(review) == [("Indent with tabs.", 2, False)]

    review.sift(review.page())

    assert summary(review) == [("Indent with tabs.", 1, False)]


def test_two_lessons_of_one_message_are_decided_apart(review):
    review.said("a", "no, use tabs and never push")
    review("backfill")
    review.sift(review.page(), lesson("Use tabs.", "tabs"), lesson("Never push.", "tabs"))
    first, second = review.queue()

    review("discard", first["id"])

    assert review.queue() == [second]


def test_a_lesson_from_repeats_keeps_their_signal(box, review):
    for session in "ab":
        review.save(Conversation(box, session).repeat(3, "grep", "load_cart"))
    review("backfill")

    review.sift(review.page(), lesson("Carts load in cart.py.", "load_cart"))

    assert [(item["signal"], item["sessions"]) for item in review.queue()] == [("regrep", 2)]


def test_a_discard_after_the_page_was_printed_holds(review):
    review.said("a", TABS)
    review("backfill")
    page = review.page()
    review("discard", id_of(page, TABS))

    review.sift(page, lesson("Indent with tabs.", TABS))

    assert review.queue("--all") == []


def test_a_verdict_is_stored_privately_and_without_secrets(review):
    token = "ghp_" + "a1B2" * 9
    review.said("a", f"{AMEND}, token {token}")

    review.sift(review.page(), lesson(f"Use\n{token}\x1b", AMEND, written_in=token))

    (path,) = review.folder.glob("*.json")
    assert "a1B2" not in path.read_text()
    assert path.stat().st_mode & 0o077 == 0
    assert texts(review.queue()) == ["Use [redacted]"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (b"", "stdin is empty"),
        (b"Here it is: {}", "line 1, column 1"),
        (b"[]", "'object'"),
        (b" " * 2_000_000, "limit of 1 MiB"),
        ({"page": "0123456789ab"}, 'no page "0123456789ab"'),
        ({"page": "../../x"}, "proposals digest"),
        ({"lessons": None}, "$.lessons"),
        ({"text": " "}, "lessons[1].text, the lesson is blank"),
        ({"text": "x" * 1001}, "too long"),
        ({"entries": []}, "lessons[1].entries"),
        ({"entries": ["deadbeef"]}, '"deadbeef" is not an entry'),
        ({"joins": "deadbeef"}, 'no lesson has the id "deadbeef"'),
        ({"sure": "yes"}, "lessons[1].sure"),
        ({"join": "x"}, "'join' was unexpected"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_verdict_is_refused_whole(box, review, change, complaint):
    review.said("a", AMEND)
    page = review.page()
    good = {"text": NO_AMENDING, "entries": [id_of(page, AMEND)]}
    verdict = {"page": page["page"], "lessons": [good]}
    if isinstance(change, dict):
        is_outer = change.keys() <= verdict.keys()
        verdict |= change if is_outer else {"lessons": [good, good | change]}
        change = json.dumps(verdict).encode()

    done = review.run("sift", stdin=change)

    assert (done.returncode, snapshot(box.project)) == (1, {})
    assert complaint in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_verdict_may_come_from_powershell(review, encoding):
    review.said("a", AMEND)
    page = review.page()
    lessons = [{"text": "Não emende.", "entries": [id_of(page, AMEND)]}]
    verdict = json.dumps({"page": page["page"], "lessons": lessons}, ensure_ascii=False)

    review("sift", stdin=f"{verdict}\r\n".encode(encoding))

    assert texts(review.queue()) == ["Não emende."]


def test_a_page_whose_entries_are_sifted_or_gone_is_refused(review):
    talk = review.said("a", AMEND)
    first = review.page()
    review.save(talk.correct(AMEND_AGAIN))
    longer = review.page()
    review.sift(first)
    last = review.page()
    talk.path.unlink()

    for page, complaint in ((first, "already"), (longer, "already"), (last, "no longer")):
        lessons = [{"text": NO_AMENDING, "entries": [page["entries"][-1]["id"]]}]
        verdict = json.dumps({"page": page["page"], "lessons": lessons}).encode()
        assert complaint in review.run("sift", stdin=verdict).stderr
    assert review.queue() == []


def test_of_several_sifts_of_one_page_at_once_one_is_recorded(box, review):
    review.said("a", AMEND)
    verdict = json.dumps({"page": review.page()["page"], "lessons": []}).encode()

    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: box.cli("proposals", "sift", stdin=verdict), range(3)))

    assert sorted(run.returncode for run in runs) == [0, 1, 1]
    assert len(list(review.folder.glob("verdict-*"))) == 1
