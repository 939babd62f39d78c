"""What gets into the queue and the digest, and what comes first there."""

import pytest

from tests.support.review import lesson
from tests.support.transcripts import Conversation

DAILY = "Summarise the commits. Never use emoji."


@pytest.fixture
def daily_script(box, review):
    """A person's correction, and then three runs of a script."""
    review.said("person", "no, use tabs, not spaces").stop()
    for day in "abc":
        talk = Conversation(box, day).enqueue(DAILY).user(DAILY, entrypoint="sdk-cli")
        review.save(talk.repeat(3, "grep", "load_cart").agent("Done.")).stop()


def texts(rows):
    return [row["text"] for row in rows]


def test_what_a_person_typed_comes_before_a_scripts_prompt(review, daily_script):
    assert texts(review.queue()) == ["no, use tabs, not spaces", DAILY, "load_cart"]
    assert "use tabs" in review.page()["entries"][0]["text"]


def test_it_still_does_once_both_are_sifted(review, daily_script):
    review.sift(review.page(), lesson("No emoji.", "emoji"), lesson("Tabs.", "tabs"))

    assert texts(review.queue()) == ["Tabs.", "No emoji."]


@pytest.mark.parametrize(
    "stub",
    [
        "<command-name>/review</command-name>\n<command-args>{}</command-args>",
        "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
        "<command-args>{}</command-args>",
    ],
)
def test_words_after_a_command_are_in_the_digest(box, review, stub):
    words = "don't touch the lockfile, we pin by hand"
    review.save(Conversation(box).user(stub.format("src/cart.py")).user(stub.format(words)))

    [entry] = texts(review.page()["entries"])

    assert entry.startswith(f"/review {words}")


def test_a_typed_answer_is_in_the_digest_and_a_picked_one_is_not(box, review):
    options = [{"label": "Redis, managed"}, {"label": "Memcached"}]
    answers = {"Cache?": "Memcached, Redis, managed", "Queue?": "we never add a broker here"}
    details = {"questions": [{"options": options}], "answers": answers}
    review.save(Conversation(box).user("ok").call("AskUserQuestion").result(toolUseResult=details))

    [entry] = texts(review.page()["entries"])

    assert entry.startswith("we never add a broker here")


def test_notes_typed_beside_a_picked_answer_are_in_the_digest(box, review):
    details = {
        "questions": [{"options": [{"label": "Yes"}]}],
        "answers": {"Run the tests?": "Yes"},
        "annotations": {"Run the tests?": {"notes": "they need the database up first"}},
    }
    review.save(Conversation(box).user("ok").call("AskUserQuestion").result(toolUseResult=details))

    [entry] = texts(review.page()["entries"])

    assert entry.startswith("Yes, they need the database up first")


def test_many_conversations_outrank_one_whose_rule_is_written_down(review):
    for session in "wxyz":
        review.said(session, "no, use tabs, not spaces")
    review.said("d", "no, run the linter")
    written = lesson("Lint.", "linter", written_in="CLAUDE.md")

    review.sift(review.page(), written, lesson("Tabs.", "tabs"))

    assert texts(review.queue()) == ["Tabs.", "Lint."]


@pytest.mark.parametrize("rule", ["---", "=" * 40, "─" * 20, "----- output -----", "* * *"])
def test_output_between_ruled_lines_is_no_correction(box, rule):
    pasted = f"{rule}\nThe total should not be negative\nNever call this twice\n{rule}"
    talk = Conversation(box).begin().user(f"Here is the run:\n{pasted}")

    assert talk.findings() == []
    assert len(talk.agent("I see.").user(f"{pasted}\nFrom now on use tabs.").findings()) == 1


def test_show_takes_several_ids(review):
    review.said("a", "no, use tabs, not spaces", "no, run the linter").stop()
    first, second = (item["id"] for item in review.queue())

    assert review("show", first, second) == f"{review('show', first)}\n{review('show', second)}"


@pytest.mark.parametrize(
    "command",
    [
        "grep total §/cart.py",
        "F=§/cart.py; grep total $F",
        'for f in §/*; do grep total "$f"; done',
        "ls §/old | xargs grep total",
        "find §/old -type f | sort | xargs grep total",
        "grep total $(ls §/old)",
        "grep total <(cat §/cart.py)",
    ],
)
@pytest.mark.parametrize(("folder", "found"), [("/elsewhere/run", 0), ("src/part", 1)])
def test_a_search_counts_only_in_the_project(box, command, folder, found):
    talk = Conversation(box).begin()
    for number in range(3):
        talk.bash(command.replace("§", f"{folder}{number}"))

    assert len(talk.findings()) == found
