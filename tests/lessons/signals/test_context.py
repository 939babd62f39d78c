import json

from knomit_hooks.agents.claude.transcript import ClaudeTranscript
from knomit_hooks.lessons.signals.detectors import Detectors
from knomit_hooks.project.settings import Settings
from tests.support.transcripts import Conversation


def read_on(talk, offset=0, saved=None):
    """Read what is new, as a turn's hook does. Return the place, the state and the findings."""
    with ClaudeTranscript(str(talk.save())) as transcript:
        detectors = Detectors("s1", Settings({}), None, saved, transcript=transcript)
        transcript.offset = offset
        for event in transcript.events():
            detectors.observe(event)
        return transcript.offset, json.loads(json.dumps(detectors.saved())), detectors.finish()


def test_an_earlier_turn_is_quoted_from_the_transcript_and_not_from_the_state(box):
    talk = Conversation(box).begin().edit("db.py", "password = 'wombat42'").agent("It connects.")
    offset, saved, _ = read_on(talk)

    *_, found = read_on(talk.correct("no, use the pool").correct("no, the other"), offset, saved)

    assert "connects" not in str(saved)
    assert "db.py" not in str(saved)
    assert [(each.said, each.did) for each in found] == [
        ("It connects.", "Edit db.py: password = [redacted]"),
        ("Understood.", ""),
    ]


def test_another_row_in_the_saved_place_is_not_quoted(box):
    talk = Conversation(box).begin()
    offset, saved, _ = read_on(talk)
    talk.rows[-1]["uuid"] = talk.rows[0]["uuid"]

    *_, found = read_on(talk.correct("no, use the pool"), offset, saved)

    assert [each.said for each in found] == [""]
