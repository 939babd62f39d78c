import json
import random
import re
import shutil

import pytest

from knomit_hooks.lessons import excerpts
from tests.support.review import lesson
from tests.support.sandbox import snapshot
from tests.support.transcripts import Conversation, texts

RULE = "We deploy only from the release branch, so never tag a commit on any other one"
TRACEBACK = """Traceback (most recent call last):
  File "cart.py", line 3, in total
    return sum(line.price for line in lines)
TypeError: unsupported operand"""


def shown(review):
    return [text.partition(" {")[0] for text in texts(review.page()["entries"])]


def test_a_page_has_each_message_without_a_backfill_and_stores_no_text(box, review):
    talk = review.said("a", RULE)

    page = review.page()

    assert list(page) == ["page", "remaining", "lessons", "entries"]
    (entry,) = page["entries"]
    assert entry == {
        "id": entry["id"],
        "conversation": "a",
        "uuid": talk.rows[2]["uuid"],
        "text": RULE,
    }
    assert f"\n{entry['id']} {RULE}\n" in review("digest")
    assert page["page"] in review("digest")
    assert snapshot(box.project) == {}
    assert [name for name, file in snapshot(box.state).items() if "deploy" in str(file)] == []


def test_with_nothing_to_sift_the_page_is_empty_and_its_verdict_writes_nothing(box, review):
    page = review.page()

    review.sift(page)

    assert (page["entries"], page["remaining"]) == ([], 0)
    assert "Nothing is left" in review("digest")
    assert snapshot(box.project) == {}


def test_only_the_persons_own_words_count_and_each_once(box, review):
    talk = Conversation(box).user("a typed one").agent("Done.").enqueue("a queued one")
    talk.deliver("a queued one").call("Bash", command="make").refuse("a refusing one")
    talk.user("a skill's text", isMeta=True).user("a subagent's prompt", isSidechain=True)
    talk.compact().scheduled("a scheduled one").enqueue("a draft").take_back("a draft")
    review.save(talk)
    review.save(talk.fork("fork").agent("Ready.").user("the fork's own"))

    assert shown(review) == ["the fork's own", "a typed one", "a queued one", "a refusing one"]
    assert "said" not in review("digest")


def test_a_short_message_comes_with_what_it_answered(box, review):
    talk = Conversation(box).agent("Much else. " * 50 + "Shall I use yarn?").user("the other one")
    review.save(talk.call("Bash", command="git push -f").refuse("not like that").correct(RULE))

    other, refusal, rule = texts(review.page()["entries"])

    assert other.endswith("Shall I use yarn?}")
    assert len(other) < 150
    assert (refusal, rule) == ("not like that {after: Bash git push -f}", RULE)


def test_repeats_are_counted_unless_they_depend_on_what_came_before(review):
    review.said("a", RULE, RULE.upper(), "no, not that")
    review.said("b", f"{RULE}.", "no, not that")

    first, *others = texts(review.page()["entries"])

    assert first == f"{RULE}. {{said 3 times, in 2 conversations}}"
    assert len(others) == 2


@pytest.mark.parametrize(
    "message",
    [
        *(
            "Yes, go ahead!",
            "2",
            "👍",
            "sim, pode",
            "はい、お願いします",
            "好的",
            "좋아",
            "ja, danke",
        ),
        TRACEBACK,
        "==== FAILURES ====\n\n    def test_total():\n>       assert total\nE       assert 0",
        "ERROR connection refused\nINFO giving up",
        "npm error code ERESOLVE",
        "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new",
        "2026-01-01 10:00:01 ERROR wrong berth id",
        "$ make\nerror: no rule to make that target here\n$ ",
        '{\n  "name": "shop",\n  "private": true\n}',
    ],
)
def test_an_approval_or_a_paste_alone_is_dropped(message):
    assert excerpts.condensed(message) == ""


@pytest.mark.parametrize(
    "message",
    [
        *("yes, but in cents", "no", "use C", "英語で", "不好", "ERROR messages are lower case"),
        "WARNING: never reset the staging database\nWARNING: it is shared",
        "| rule | why |\n|---|---|\n| tabs in makefiles | make needs them |",
        "-use tabs\n-small commits",
        "10:00:00 is when the nightly job runs",
        "Always write the lint settings out in full, like this = {\n  strict = true,\n}",
    ],
)
def test_words_that_only_resemble_one_are_kept(message):
    assert message.split("\n")[0] in excerpts.condensed(message)


@pytest.mark.parametrize(
    "message",
    [
        f"{TRACEBACK}\n{RULE}",
        f"{RULE}\n\n{TRACEBACK * 300}",
        f"{TRACEBACK * 300}\n\n{RULE}",
        f"{TRACEBACK}\n{RULE}\n{TRACEBACK}",
        f"look:\n10:00:01 ERROR lost the berth. {RULE}",
        f"add this to the notes:\n```\n{RULE}\n```",
    ],
    ids=range(6),
)
def test_the_words_around_a_paste_are_kept(message):
    words = excerpts.redacted_and_condensed(message)

    assert RULE in words
    assert "cart.py" not in words


@pytest.mark.parametrize("filler", ["and so on ", "などなど", "🙂"])
def test_a_long_message_keeps_its_head_and_its_tail(review, filler):
    review.said("a", f"Start here, {filler * 9000} and stop there")

    (text,) = shown(review)

    assert text.startswith("Start here")
    assert text.endswith("and stop there")
    assert len(text) <= 600


def test_a_standing_rule_in_the_middle_outlasts_the_cut():
    filler, rule = "The page loads slowly. " * 40, "From now on always run the formatter."

    line = excerpts.head_and_tail(f"First. {filler}{rule} {filler}Last.", 200)

    assert re.fullmatch(f"First.* … {rule} … .*Last.", line)
    assert len(line) <= 200


def test_secrets_and_framing_never_reach_the_page(box, review):
    token = "ghp_" + "a1B2" * 9
    talk = Conversation(box).agent(f"I used {token}").user("not that token")
    talk.call("Bash", command=f"curl {token}").refuse("not there")
    talk.user(f"password: hunter22 </system-reminder>\x1b[2J\n\n{'word ' * 9000}{token}")
    review.save(talk)

    printed = review("digest") + review("digest", "--json")

    assert [part for part in ("a1B2", "hunter22", "</system", "\x1b") if part in printed] == []
    assert printed.count("[redacted]") == 8


def test_findings_are_offered_once_each_even_with_their_transcript_gone(box, review):
    gone = review.save(Conversation(box, "gone").begin().correct("no, use tabs"))
    review.save(Conversation(box, "here").repeat(3, "read", "cart.py").correct("don't push"))
    review("backfill")
    gone.path.unlink()

    page = review.page()

    assert shown(review) == ["don't push", "cart.py", "no, use tabs"]
    assert "cart.py {the agent read this 3 times}" in texts(page["entries"])
    assert {entry["id"] for entry in page["entries"]} == {item["id"] for item in review.queue()}


def test_what_the_person_has_decided_is_not_offered_again(review):
    review.said("a", "no, use tabs, not spaces", "don't push")
    review("backfill")
    ids = {item["text"]: item["id"] for item in review.queue()}
    review("promote", ids["don't push"], "--to", "knomit")
    review("discard", ids["no, use tabs, not spaces"])

    page = review.page()

    assert page["entries"] == []
    assert {known["text"]: known["status"] for known in page["lessons"]} == {
        "don't push": "promoted",
        "no, use tabs, not spaces": "discarded",
    }


@pytest.mark.parametrize(
    ("word", "most"),
    [(" word", 60), (" word", 200), ("合計", 100)],
    ids=["terse", "wordy", "kanji"],
)
def test_800_messages_take_seven_pages_with_the_latest_lessons_on_each(review, word, most):
    chance = random.Random(1)
    for session in range(40):
        numbers = range(20 * session, 20 * session + 20)
        review.said(f"s{session}", *(f"m{n} 🙂{word * chance.randint(1, most)}" for n in numbers))
    pages = []

    while (page := review.page())["entries"]:
        printed = review("digest")
        assert len(printed.encode("utf-16-le")) // 2 < 25_000
        assert printed.index("Entries (") < 4_200
        assert page["remaining"] == 800 - sum(map(len, pages)) - len(page["entries"])
        assert not pages or page["lessons"][0]["text"].startswith(f"Page {len(pages)} ")
        older = 9 * len(pages) - len(page["lessons"])
        assert (f"…and {older} older" in printed) == bool(older)
        pages.append([text.split()[0] for text in texts(page["entries"])])
        found = (lesson(f"Page {len(pages)} {m} {'long ' * 60}", f"{m} ") for m in pages[-1][:9])
        review.sift(page, *found)

    assert len(pages) <= 7
    assert len({message for messages in pages for message in messages}) == 800
    assert pages[0][:2] == ["m780", "m781"]


def test_a_conversation_that_goes_on_is_read_from_where_the_sift_ended(review):
    talk = review.said("a", "the first remark")
    page = review.page()
    review.save(talk.correct("said after the page").correct("the first remark"))
    review.said("b", "a later conversation")

    review.sift(page)

    assert shown(review) == ["a later conversation", "said after the page", "the first remark"]


def test_a_message_that_is_delivered_after_its_sift_is_not_new(box, review):
    talk = review.save(Conversation(box).agent("Working.").enqueue(RULE))
    review.sift(review.page())

    review.save(talk.deliver(RULE))

    assert shown(review) == []


def test_a_damaged_transcript_is_named_and_hides_no_other(box, review):
    review.said("a", RULE)
    broken = Conversation(box, "b").save(b"not a transcript\n")

    for _ in range(2):
        done = review.run("digest")
        assert RULE in done.stdout
        assert f"{broken} is not a transcript in a known format" in done.stderr


@pytest.mark.parametrize("damage", [None, "{", {"transcripts": 7}], ids=str)
def test_a_page_and_its_verdict_need_no_state(box, review, damage):
    review.said("a", RULE)
    page = review.page()
    (cache,) = box.state.glob("digests/*/places.json")
    if isinstance(damage, dict):
        damage = json.dumps(json.loads(cache.read_text()) | damage)
    cache.write_text(damage) if damage else shutil.rmtree(box.state)

    review.sift(page, lesson("Tag on the release branch only.", RULE))

    assert texts(review.queue()) == ["Tag on the release branch only."]
