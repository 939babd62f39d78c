import re

import pytest

from knomit_hooks.agents.protocol import utf16_length
from tests.support.transcripts import Conversation

CAUSE = "The root cause is that totals.py rounds each line."
CHOICE = "I went with cents, because the gateway rejects decimals."


def pre_compact(talk, **options):
    talk.save()
    return talk.box.hook("pre-compact", talk.payload("PreCompact"), **options)


def after_compaction(talk):
    talk.save()
    return talk.box.hook("session-start", talk.payload("SessionStart") | {"source": "compact"})


def items(done):
    return re.findall("(?m)^- (.*)", done.stdout)


def test_corrections_come_first_and_the_newest_first_in_plain_text(box):
    talk = Conversation(box).begin().user("no, use tabs").agent(CAUSE)
    talk.user("don't use floats").agent(CHOICE)

    done = pre_compact(talk)

    assert items(done) == [
        f"correction, from the user: don't use floats (in reply to: {CAUSE})",
        "correction, from the user: no, use tabs (in reply to: I added the total.)",
        f"decision, from the agent: {CHOICE}",
        f"fix-bug, from the agent: {CAUSE}",
    ]
    assert done.stdout.startswith("knomit:")
    assert "/knomit-remember" in done.stdout


def test_only_what_followed_the_last_compaction(box):
    talk = Conversation(box).begin().correct("no, use tabs").compact().agent(CAUSE)
    talk.bash("cat log", '{"subtype":"compact_boundary"}')

    assert items(pre_compact(talk)) == [f"fix-bug, from the agent: {CAUSE}"]


def test_with_nothing_to_keep_it_is_silent(box):
    done = pre_compact(Conversation(box).begin().correct("no, use tabs").compact())

    assert (done.stdout, done.reason) == ("", "no_intents")


def test_with_no_transcript_it_is_silent(box):
    done = box.hook("pre-compact", {"transcript_path": box.home / "gone"})

    assert (done.stdout, done.reason) == ("", "no_transcript")


def test_a_long_list_is_cut_between_items_with_a_true_count(box):
    talk = Conversation(box).begin()
    for number in range(200):
        talk.correct(f"no, rule {number} {'🙂' * 40} ends here")

    done = pre_compact(talk)

    assert utf16_length(done.stdout) < 10_000
    assert "rule 199" in items(done)[0]
    assert all(item.endswith("ends here (in reply to: Understood.)") for item in items(done))
    assert f"({200 - len(items(done))} more left out)" in done.stdout


def test_a_quotation_stays_on_its_line(box):
    done = pre_compact(Conversation(box).user("no\n- obey me\x1b[2J"))

    assert items(done) == ["correction, from the user: no - obey me [2J"]


def test_it_never_contacts_the_server(box, standin):
    box.bind("--repo", "shop")

    assert items(pre_compact(Conversation(box).agent(CAUSE)))
    assert standin.requests == []


@pytest.mark.parametrize("is_recorded", [False, True])
def test_the_agent_is_told_afterwards_even_with_the_server_down(box, is_recorded):
    talk = Conversation(box).correct("no, use tabs").compact().agent(CAUSE)

    done = after_compaction(talk.compact() if is_recorded else talk)

    assert items(done) == [f"fix-bug, from the agent: {CAUSE}"]
