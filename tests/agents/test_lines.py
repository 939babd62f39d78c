"""The parser for long transcripts, held to the plain one."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from knomit_hooks.agents import jsonl
from tests.support.strategies import json_values
from tests.support.transcripts import RECORDINGS

parse_quickly = jsonl.parser_for(jsonl.BULK_BYTES)

ENDS = st.sampled_from([b"", b"\n", b"\r\n", b" ", b"\0", b"\xff", b"\xef\xbb\xbf", b"{}", b"{"])


def test_recorded_lines_give_the_same_rows():
    recorded = [
        line for path in RECORDINGS.glob("*.jsonl") for line in path.read_bytes().splitlines()
    ]

    assert parse_quickly is not jsonl.parse
    assert len(recorded) > 200
    assert list(map(parse_quickly, recorded)) == list(map(jsonl.parse, recorded))


@given(ENDS, json_values, st.booleans(), ENDS)
@example(b"", {"text": "half a pair: \ud800"}, True, b"\n")
@example(b"", 10**30, True, b"\n")
def test_any_line_gives_the_same_rows(before, value, is_escaped, after):
    row = json.dumps({"type": "user", "message": value}, ensure_ascii=is_escaped)
    line = before + row.encode("utf-8", "surrogatepass") + after

    assert parse_quickly(line) == jsonl.parse(line)
