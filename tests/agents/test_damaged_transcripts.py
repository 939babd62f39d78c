import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harness import hook_peak_megabytes
from knomit_hooks.agents.claude import rows
from knomit_hooks.base import limits
from tests.support.strategies import with_one_change
from tests.support.transcripts import RECORDINGS, Conversation, proposal_files, queue, texts

HOOK = "propose-knowledge-update"
BOTH = ["no, use tabs", "não, usa o outro"]


@pytest.fixture
def talk(box):
    return Conversation(box).begin().correct(BOTH[0]).correct(BOTH[1])


def between(lines, inserted):
    return b"".join([*lines[:4], inserted, *lines[4:]])


DAMAGE = {
    "a broken line": lambda lines: between(lines, b'{"type":"user","mess\n'),
    "half a row before a whole one": lambda lines: between(lines, b'{"parentUuid":null,"ty'),
    "bytes that are no text": lambda lines: between(lines, b"\xff\xfe\x00\x81\n"),
    "zeros left by a crash": lambda lines: between(lines, b"\0" * 4096),
    "other JSON": lambda lines: between(lines, b'[1]\nnull\n"no"\n{"type":["user"]}\n'),
    "deep nesting": lambda lines: between(lines, b"[" * 100_000 + b"\n"),
    "a huge number": lambda lines: between(lines, b'{"a":' + b"9" * 5000 + b"}\n"),
    "all on one line": lambda lines: b"".join(line.strip() for line in lines) + b"\n",
    "a row after bookkeeping": lambda lines: between(lines, b'{"type":"progress"}'),
    "no last line end": lambda lines: b"".join(lines[:5]).rstrip(),
    "CRLF and blank lines": lambda lines: b"".join(line[:-1] + b"\r\n\r\n" for line in lines),
    "a byte-order mark": lambda lines: b"\xef\xbb\xbf" + b"".join(lines),
    "spaces and sorted keys": lambda lines: b"".join(
        json.dumps(json.loads(line), sort_keys=True).encode() + b"\n" for line in lines
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_rest_is_read(talk, damage):
    content = DAMAGE[damage](talk.content().splitlines(keepends=True))

    assert texts(talk.scan(content)["corrections"]) == BOTH


def test_a_raw_line_separator_does_not_split_a_row(box):
    talk = Conversation(box).begin().correct("no, use\u2028tabs")

    assert "\u2028".encode() in talk.content()
    assert texts(talk.scan()["corrections"]) == ["no, use tabs"]


def test_a_half_written_line_waits_for_its_end(box, talk):
    whole = talk.content()

    talk.stop(content=whole[: whole.index("ã".encode()) + 1])
    assert texts(queue(box)) == BOTH[:1]

    talk.stop()
    assert sorted(texts(queue(box))) == BOTH


def test_a_transcript_that_was_replaced_is_read_from_its_start(box, talk):
    talk.stop()

    Conversation(box).begin().correct("don't push").repeat(9, "bash", "make").stop()

    assert "don't push" in texts(queue(box))


@pytest.mark.parametrize("hook", [HOOK, "pre-compact"])
def test_a_line_of_20_megabytes_is_read_in_little_memory(box, hook):
    talk = Conversation(box).begin().correct("no, use tabs 🙂 " + "word " * 4_000_000)

    (found,) = talk.scan()["corrections"]

    assert found["text"].startswith("no, use tabs 🙂 word")
    assert hook_peak_megabytes(box, hook, talk.payload()) < 40


@pytest.mark.parametrize("unit", ["\\", '"', '\\"x', "\x01", "合", "ab\n"])
def test_words_after_a_huge_paste_are_found_wherever_its_escapes_fall(box, unit):
    talk = Conversation(box).begin()
    for shift in range(6):
        talk.correct(f"<pasted_content>{'x' * shift}{unit * 800_000}</pasted_content>no, {shift}")

    assert texts(talk.scan()["corrections"]) == [f"no, {shift}" for shift in range(6)]


@pytest.mark.parametrize(("excess", "reason"), [(0, None), (1, "too_large")])
def test_a_line_over_the_limit_is_passed_over_with_a_reason(box, talk, excess, reason):
    lines = talk.content().splitlines(keepends=True)

    done = talk.stop(content=between(lines, b"\n".rjust(limits.TRANSCRIPT_LINE_BYTES + excess)))

    assert done.reason == reason
    assert sorted(texts(queue(box))) == BOTH


def test_memory_does_not_grow_with_the_file(box):
    talk = Conversation(box).begin().bash("cat big", "x" * 100_000)

    def peak(copies):
        talk.save(talk.content() * copies)
        return hook_peak_megabytes(box, HOOK, talk.payload() | {"session_id": str(copies)})

    assert peak(600) < peak(6) + 10


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: None, "no_transcript"),
        (os.mkdir, "unreadable_transcript"),
        (os.mkfifo, "unreadable_transcript"),
        (lambda path: path.write_text("Dear diary\n"), "invalid_transcript"),
        (lambda path: path.write_text('{"type":"user"}\n', "utf-16"), "invalid_transcript"),
        (lambda path: path.touch(), "no_findings"),
    ],
    ids=["missing", "a folder", "a pipe", "prose", "UTF-16", "empty"],
)
def test_what_is_no_transcript_is_skipped_in_silence(box, make, reason):
    make(box.home / "t.jsonl")

    done = box.hook(HOOK, {"transcript_path": box.home / "t.jsonl"})

    assert (done.stdout, done.reason, proposal_files(box)) == ("", reason, [])


@pytest.mark.parametrize("payload", [{}, {"transcript_path": None}, {"transcript_path": "a\0"}])
def test_a_payload_that_names_no_transcript(box, payload):
    done = box.hook(HOOK, payload)

    assert (done.stdout, done.reason) == ("", "no_transcript")


def test_no_row_of_another_shape_costs_the_rows_after_it(box):
    recorded = map(json.loads, (RECORDINGS / "interactive.jsonl").read_bytes().splitlines())
    wanted = st.sampled_from([row for row in recorded if list(rows.events_in(row))])

    @settings(max_examples=300)
    @given(wanted.flatmap(with_one_change).filter(lambda row: isinstance(row, dict)))
    def check(row):
        talk = Conversation(box).begin()
        talk.rows.append(row)
        assert talk.correct("no, use tabs").findings()[-1].text == "no, use tabs"

    check()


@pytest.mark.parametrize("blank", [" ", "\0", "\x1b"])
def test_a_finding_with_nothing_to_show_is_left_out(box, blank):
    talk = Conversation(box).repeat(3, "grep", blank).call("").refuse(blank)

    assert talk.scan() == {"corrections": [], "rereads": [], "regreps": [], "intents": []}
    assert talk.stop().reason == "no_findings"


def test_half_a_surrogate_pair_in_any_field_still_gives_json(box):
    row = Conversation(box).user("no \ud83d", uuid="\ud83d").rows[0]

    (found,) = Conversation(box).scan(json.dumps(row).encode())["corrections"]

    assert (found["uuid"], found["text"]) == ("\ud83d", "no ?")
