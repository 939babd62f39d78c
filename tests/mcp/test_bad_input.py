"""What the client sends that is not an ordinary request, and messages at the limits."""

import itertools
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knomit_hooks.base import limits
from knomit_hooks.base.jsonrpc import BadMessageError, parse_message, too_large
from tests.support.loopback import EVENT_STREAM, Reply
from tests.support.relay import reason_of, request, tool_call

LIMIT = limits.MCP_MESSAGE_BYTES
ID_FIRST = b'{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"id":6,"x":%b}}'
ID_LAST = b'{"method":"tools/call","params":{"x":%b,"id":6},"jsonrpc":"2.0","id":5}'
ANSWER = b'{"jsonrpc":"2.0","id":5,"result":{"x":%b}}'

REFUSED = [
    (b"{", None, -32700),
    (b'{"jsonrpc":"2.0","id":1,"method":', None, -32700),
    (b'{"jsonrpc":"2.0","id":1,"method":"\xff"}', None, -32700),
    (b'{"jsonrpc":"2.0","id":' + b"9" * 5000 + b',"method":"ping"}', None, -32700),
    (b'{"jsonrpc":"2.0","id":1,"method":"a","params":NaN}', None, -32700),
    (json.dumps([request(1, "ping")]).encode(), None, -32600),
    (b"[]", None, -32600),
    (b"42", None, -32600),
    (b'{"id":1,"method":"ping"}', 1, -32600),
    (b'{"jsonrpc":"2.0","id":2}', 2, -32600),
    (b'{"jsonrpc":"2.0","id":3,"method":7}', 3, -32600),
    (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', None, -32600),
    (b'{"jsonrpc":"2.0","id":true,"method":"ping"}', None, -32600),
    (b'{"jsonrpc":"2.0","id":1e999,"method":"ping"}', None, -32600),
    (ID_FIRST % (b"[" * 300 + b"]" * 300), 5, -32600),
    (ID_LAST % (b"[" * 1_000_000 + b"]" * 1_000_000), 5, -32600),
]


def padded(template, size):
    return template % (b'"%b"' % (b"x" * (size - len(template % b'""'))))


def test_what_is_not_a_message_is_refused_and_never_reaches_the_server(server, relay):
    responses = [relay.ask(line) for line, _, _ in REFUSED]

    assert [(r["id"], r["error"]["code"]) for r in responses] == [row[1:] for row in REFUSED]
    assert server.requests == []
    relay.assert_alive()


def test_a_response_from_the_client_is_passed_on_and_not_answered(server, relay):
    response = {"jsonrpc": "2.0", "id": 5, "result": {}}

    relay.send(response)

    assert relay.finish() == []
    assert server.requests[0].json == response


def test_blank_lines_a_bom_crlf_and_a_missing_last_newline_are_fine(relay):
    first, last = (json.dumps(request(id, "ping")).encode() for id in (0, ""))

    relay.process.stdin.write(b"\n \r\n\xef\xbb\xbf" + first + b"\r\n" + last)

    assert {response["id"]: response["result"] for response in relay.finish()} == {0: {}, "": {}}


@pytest.mark.parametrize("as_event", [False, True])
def test_a_message_of_exactly_the_limit_passes_both_ways(server, relay, as_event):
    sent, answer = padded(ID_LAST, LIMIT), padded(ANSWER, LIMIT)
    reply = Reply(200, b"data: %b\n\n" % answer, EVENT_STREAM) if as_event else Reply(200, answer)
    server.intercept = lambda seen: reply if seen.body else None

    relay.send(sent + b"\r")

    # Comparing inside the assert would have pytest work out a difference of 64 MiB.
    arrived = (relay.receive_line() == answer + b"\n", server.requests[0].body == sent)
    assert arrived == (True, True)


@pytest.mark.parametrize(("template", "excess"), [(ID_FIRST, 1), (ID_LAST, 5), (ID_LAST, 2**21)])
def test_a_larger_request_is_refused_under_its_own_id(server, relay, template, excess):
    response = relay.ask(padded(template, LIMIT + excess))

    assert response["id"] == 5
    assert "larger than the limit of 64 MiB" in response["error"]["message"]
    assert server.requests == []
    relay.assert_alive()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this cap")
def test_a_line_ten_times_the_limit_is_refused_under_a_cap_on_memory(box):
    script = f"ulimit -v 400000; head -c {10 * LIMIT} /dev/zero | knomit-bridge --repo shop"

    done = box.run("sh", "-c", script)

    assert done.returncode == 0, done.stderr
    assert "larger than the limit" in json.loads(done.stdout)["error"]["message"]


@pytest.mark.parametrize("content_type", ["application/json", EVENT_STREAM])
def test_an_endless_reply_is_cut_off(server, relay, content_type):
    endless = itertools.chain([b"data: "], itertools.repeat(b"x" * limits.MIB))
    server.intercept = lambda seen: Reply(200, endless, content_type)

    response = relay.ask(tool_call(5))

    assert (response["id"], reason_of(response)) == (5, "too_large")
    server.intercept = None
    relay.assert_alive()


JSON = st.recursive(
    st.none() | st.integers() | st.text('id",:{}\\ é') | st.just("2.0"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["id", "method", "x"]), inner),
    max_leaves=6,
)
MEMBERS = st.dictionaries(st.sampled_from(["jsonrpc", "id", "method", "params", "result"]), JSON)


@given(MEMBERS)
def test_an_id_read_from_the_edges_is_never_the_wrong_one(members):
    line = json.dumps(members).encode()

    assert too_large(line, line).id in (None, members.get("id"))


@given(MEMBERS.map(lambda members: json.dumps({"jsonrpc": "2.0"} | members).encode()) | st.binary())
def test_any_line_is_either_refused_or_kept_as_it_is(line):
    try:
        message = parse_message(line)
    except BadMessageError as error:
        outcome = error.reason
    else:
        outcome = "kept" if message.line == line else "changed"
    assert outcome in ("kept", "parse_error", "invalid_request")
