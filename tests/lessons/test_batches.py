"""`proposals review`, `draft` and `apply`: a whole batch at a time, and nothing before a yes."""

import json
import re
import textwrap

import pytest

from tests.support.review import lesson
from tests.support.sandbox import REPOSITORY, snapshot
from tests.support.transcripts import Conversation

COMMAND = REPOSITORY / "template" / ".claude" / "commands" / "octopus" / "review-proposals.md"
SAID = {"cents": "no, money is in cents", "push": "don't push", "server": "stop the server"}


@pytest.fixture
def ids(box, review):
    """Sift three lessons, and return their ids by subject."""
    box.bind("--repo", "shop", "local")
    box.write("cart.py", "def total(items):\n    cents = sum(items)\n    return float(cents)\n")
    box.write("CLAUDE.md", "Never push.\n")
    box.commit()
    review.said("a", *SAID.values())
    review.sift(review.page(), *(lesson(f"About {word}.", word) for word in SAID))
    return {item["text"][6:-1]: item["id"] for item in review.queue()}


@pytest.fixture
def draft(ids):
    """The command's own example, for those lessons."""
    example = re.search(r"(?s)<<'DRAFT'\n(.*?) *DRAFT\n", COMMAND.read_text())[1]
    lessons = json.loads(textwrap.dedent(example))["lessons"]
    return [one | {"id": ids[word]} for one, word in zip(lessons, SAID, strict=True)]


def send(review, action, lessons, **options):
    return review.run(action, stdin=json.dumps({"lessons": lessons}).encode(), **options)


def kept(review, lessons):
    return re.search(r"apply (\w+)`", send(review, "draft", lessons).stdout)[1]


def facts(box):
    return json.loads(box.cli("facts", "list", "--json").stdout)


def test_review_gives_each_lesson_with_its_evidence_and_the_facts_like_it(box, review, ids):
    box.cli("facts", "add", "About cents.", "--topic", "gotchas").check_returncode()
    review.said("b", "we only ship on Tuesdays")

    shown = review("review")

    assert shown.startswith("Entries to sift from conversations: 1, on about 1 page.\n")
    assert "few facts (1): `knomit-hooks proposals digest --history`" in shown
    assert re.search(
        rf"{ids['cents']} About cents. {{correction, in 1 conversation}}\n"
        r"2026-03-01 no, money is in cents {after: I added the total.}\nLike kb/gotchas/",
        shown,
    )
    assert "Lessons: 2 of 3." in (some := review("review", "--limit", "2"))
    assert "The others follow" in some
    assert "The others follow" not in shown
    assert "About cents" not in review("review", ids["push"])


def test_review_needs_no_store(box, review, ids):
    box.bind("--repo", "shop")

    done = review.run("review")

    assert "Lessons: 3 of 3." in done.stdout
    assert "the facts cannot be read" in done.stderr


def test_a_draft_is_tried_and_writes_nothing(box, review, ids, draft):
    before = snapshot(box.project)

    said = send(review, "draft", draft).stdout

    assert f"{ids['cents']} fact 1: 1 check passed" in said
    assert "fact 2: the rule matches 1 place now" in said
    assert "cart.py:3: return float(cents)" in said
    assert snapshot(box.project) == before


def test_applying_saves_the_facts_and_records_each_decision(box, review, ids, draft):
    name = kept(review, draft)

    said = review("apply", name)

    assert f"Promoted {ids['push']} to CLAUDE.md\nArchived {ids['server']}\n" in said
    assert said.endswith("Saved 2 facts. Lessons left: 0.\n")
    assert "Promoted to kb/invariants/cart/" in review("show", ids["cents"])
    assert "Never use float for money" in box.cli("check").stdout
    assert "Saved 0 facts" in review("apply", name)
    assert all(
        "confidence: 0.9\n" in one.read_text() for one in box.project.glob(".knomit/kb/*/*/*")
    )
    assert len(facts(box)) == 2


def test_a_lesson_that_got_no_yes_is_left_waiting(box, review, ids, draft):
    review("apply", kept(review, draft), "--except", ids["cents"], ids["server"])

    assert facts(box) == []
    assert {item["id"] for item in review.queue()} == {ids["cents"], ids["server"]}


def test_a_mistyped_exception_or_draft_applies_nothing(review, ids, draft):
    name = kept(review, draft[:2])

    for arguments in ([name, "--except", "00000000"], [name, "--except", ids["server"]], ["../x"]):
        assert review.run("apply", *arguments).returncode == 1

    assert len(review.queue()) == 3


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"checks": [{"in": "cart.py", "contains": "euros"}]}, "check 1 fails"),
        ({"checks": [{"forbids": "float"}]}, "check 1 fails"),
        ({"checks": [{"matches": "("}]}, "check 1"),
        ({"rule": True}, "needs a check with `forbids`"),
        ({"topic": "principles"}, "only a person"),
        ({"cite": ["gone.py:1-2"]}, "gone.py"),
        ({"body": "Use ghp_" + "a1B2c3D4e5F6" * 3}, "secret"),
    ],
)
def test_one_refusal_is_named_and_nothing_is_kept_or_written(box, review, draft, fields, cause):
    draft[1]["facts"] = [{"topic": "gotchas", "title": "Totals"} | fields]
    before = snapshot(box.project)

    tried, applied = send(review, "draft", draft), send(review, "apply", draft)

    assert (tried.returncode, applied.returncode) == (1, 1)
    assert re.search(rf"{draft[1]['id']} fact 1 REFUSED: .*{cause}", tried.stdout)
    assert re.search(rf"lesson {draft[1]['id']}: .*{cause}", applied.stderr)
    assert "apply" not in tried.stdout
    assert snapshot(box.project) == before


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "give `facts` or `to`, or else `drop`"),
        ({"to": "CLAUDE.md", "drop": "archive"}, "or else `drop`"),
        ({"to": "RULES.md"}, "there is no file RULES.md"),
        ({"drop": "later"}, "$.lessons[2].drop"),
    ],
)
def test_an_unclear_lesson_applies_nothing(box, review, ids, draft, fields, cause):
    done = send(review, "apply", [*draft[:2], {"id": ids["server"]} | fields])

    assert cause in done.stderr
    assert (facts(box), len(review.queue())) == ([], 3)


def test_a_draft_that_cannot_be_kept_is_applied_from_stdin(box, review, draft):
    blocked = {"XDG_STATE_HOME": box.write("../blocked", "")}

    assert "apply < DRAFT" in send(review, "draft", draft, env=blocked).stdout
    assert "Lessons left: 1" in send(review, "apply", draft[1:], env=blocked).stdout


def test_a_sift_can_print_the_next_page(review):
    review.said("a", *(f"{number} {'show the total ' * 30}" for number in range(70)))
    verdict = json.dumps({"page": review.page()["page"], "lessons": []}).encode()

    said = review("sift", "--next", stdin=verdict)

    assert said.partition("\n")[2] == review("digest")
    assert "This is the last page" in said


@pytest.mark.parametrize("action", ["review", "draft"])
def test_the_answer_to_a_review_is_no_correction(box, action):
    talk = Conversation(box).begin().bash(f"knomit-hooks proposals {action}").agent("Keep these?")

    assert talk.correct("no, leave out the third").findings() == []


def test_a_fact_that_is_like_a_lesson_comes_with_its_mark(box, review, ids):
    added = box.cli("facts", "add", "About cents.", "--topic", "gotchas")
    file = f".knomit/{added.stdout.strip()}"
    box.write(file, box.read(file).replace("\n", "\nstatus: superseded\n", 1))

    assert "About cents. [no longer in force: status superseded]" in review("review")
