"""The reader of server-sent events."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knomit_hooks.stores.server.sse import EventTooLargeError, read_events

STREAMS = {
    b"event: message\ndata: a\n\n": [b"a"],
    b"data:a\r\n\r\ndata: b\r\rdata: c\n\r": [b"a", b"b", b"c"],
    b"data: a\r\ndata\r\ndata:  b\r\n\r\n": [b"a\n\n b"],
    b"\xef\xbb\xbfdata: a\n\n\xef\xbb\xbfdata: b\n\n": [b"a"],
    b": data: a\nid: 1\nretry: 5\nDATA: b\ndata : c\n\n": [],
    b"event: other\ndata: a\n\ndata: b\n\n": [b"b"],
    b"event: other\n\ndata: a\n\n": [b"a"],
    b"data:\n\n": [],
    b"data: a\n\ndata: unfinished\n": [b"a"],
    "data: a\u2028b\x0b\x0c\x1c\x85: c\n\n".encode(): ["a\u2028b\x0b\x0c\x1c\x85: c".encode()],
}


def bytewise(stream):
    return [bytes([byte]) for byte in stream]


@pytest.mark.parametrize("stream", STREAMS)
def test_a_stream_reads_the_same_whole_or_a_byte_at_a_time(stream):
    assert list(read_events([stream], 100)) == STREAMS[stream]
    assert list(read_events(bytewise(stream), 100)) == STREAMS[stream]


PIECES = st.sampled_from([b"data:", b"event:", b"message", b" ", b"x", b":", b"\r", b"\n", b""])


@given(st.lists(PIECES, max_size=40))
def test_where_the_chunks_end_never_matters(chunks):
    assert list(read_events(chunks, 1000)) == list(read_events([b"".join(chunks)], 1000))


@pytest.mark.parametrize("event", [b"data: 12345\n\n", b"data: 12\ndata: 45\n\n"])
def test_the_limit_is_on_each_events_data(event):
    assert [len(data) for data in read_events([event * 3], 5)] == [5, 5, 5]
    with pytest.raises(EventTooLargeError):
        list(read_events([event], 4))


@pytest.mark.parametrize("piece", [b"x", b"data: x\n", b"data\n"])
def test_an_event_that_never_ends_is_refused(piece):
    with pytest.raises(EventTooLargeError):
        list(read_events(itertools.repeat(piece), 1000))


def test_an_event_is_given_before_the_next_chunk_is_asked_for():
    chunks = iter([b"data: a\r\r", b"later"])

    assert next(read_events(chunks, 100)) == b"a"
    assert list(chunks) == [b"later"]
