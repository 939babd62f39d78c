"""What a rewind abandons stays in the transcript, and is no longer the person's word."""

import json

import pytest

from knomit_hooks.agents.claude import rows
from knomit_hooks.agents.claude.transcript import ClaudeTranscript
from knomit_hooks.lessons import proposal
from knomit_hooks.lessons.messages import sent_messages
from knomit_hooks.lessons.proposal import Proposal
from knomit_hooks.lessons.signals.detectors import Detectors
from knomit_hooks.project.settings import Settings
from tests.support.transcripts import RECORDINGS, Conversation, queue, scan, texts

TABS, YARDS, KNOTS = "no, use tabs", "no, use yards", "no, use knots"


@pytest.fixture
def talk(box):
    talk = Conversation(box).begin().correct(TABS).user(YARDS)
    return talk.agent("The root cause is that the chart is drawn in yards.")


def found(talk):
    return [finding.text for finding in talk.findings()]


def test_every_turn_after_the_point_goes(talk):
    talk.call("Edit").refuse("no, not that file").correct("no, use feet").rewind(YARDS, KNOTS)

    assert found(talk) == [TABS, KNOTS]
    assert talk.findings()[1].said == ""


def test_a_rewind_can_be_rewound_and_can_end_in_a_command(talk):
    talk.rewind(YARDS, KNOTS).agent("Knots.").rewind(KNOTS, "<command-name>/help</command-name>")

    assert found(talk) == [TABS]


def test_the_same_words_sent_again_count_once(talk):
    assert found(talk.enqueue(YARDS).rewind(YARDS, YARDS)) == [TABS, YARDS]


@pytest.mark.parametrize(("fields", "left"), [({"turnPosition": {}}, []), ({}, [YARDS])])
def test_a_missing_parent_means_the_start_only_where_turns_are_numbered(box, fields, left):
    talk = Conversation(box).user(YARDS, **fields).agent("Yards.")

    assert found(talk.user(KNOTS, parentUuid=None, **fields)) == [*left, KNOTS]


def test_compaction_quotes_nothing_that_was_abandoned(box, talk):
    talk.rewind(YARDS, KNOTS).save()

    told = box.hook("pre-compact", talk.payload("PreCompact")).stdout

    assert "knots" in told
    assert "yards" not in told


def test_a_later_turn_learns_what_an_earlier_one_should_not_have_reported(talk):
    def read(part, saved):
        detectors = Detectors(talk.session, Settings({}), None, saved)
        for row in part:
            for event in rows.events_in(row):
                detectors.observe(event)
        return detectors

    first = read(talk.rows, None)
    second = read(talk.rewind(YARDS, KNOTS).rows[-1:], json.loads(json.dumps(first.saved())))

    assert second.taken_back == {first.finish()[1].key}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_quotation_is_removed_from_its_file_unless_a_person_has_touched_it(talk, newline):
    tabs, yards = talk.findings()
    both, one = (proposal.with_findings("", "s1", new, []) for new in ([tabs, yards], [tabs]))

    def without_yards(content):
        content = content.replace("\n", newline)
        filed = [entry.finding for entry in Proposal("a.md", content).entries]
        return proposal.without_findings(content, filed[1:]).replace(newline, "\n")

    assert without_yards(both) == one
    for edited in (f"{both}\nAsk the navigator.\n", both.replace("Use yards", "Prefer yards")):
        assert without_yards(edited) == edited


def test_a_recording_with_a_rewind_a_draft_taken_back_and_a_scheduled_prompt(box):
    recording = RECORDINGS / "taken_back.jsonl"
    corrections = [KNOTS, "no, first queued", "no, second queued"]

    with ClaudeTranscript(str(recording)) as transcript:
        sent = [each.message.text for each in sent_messages("s1", transcript)]

    assert sent == ["start here", KNOTS, "sleep again", *corrections[1:], "schedule it"]
    assert texts(scan(box, recording)["corrections"]) == corrections


def test_a_sent_message_has_its_findings_keys_and_the_lines_that_it_answers(box):
    talk = Conversation(box).begin().call("Edit").enqueue(TABS).interrupt().user(TABS)
    starts = [0]
    for line in talk.content().splitlines(keepends=True):
        starts.append(starts[-1] + len(line))

    with ClaudeTranscript(str(talk.save())) as transcript:
        _, sent = sent_messages(talk.session, transcript)

    assert sent.keys == talk.findings()[0].evidence
    assert (sent.reply_offset, sent.stopped_offset, sent.offset) == (*starts[1:3], starts[5])


def test_the_hook_takes_back_what_it_filed_before_the_rewind(box, talk):
    talk.stop()

    talk.rewind(YARDS, KNOTS).agent("Knots.").stop()

    assert sorted(texts(queue(box))) == [KNOTS, TABS]
