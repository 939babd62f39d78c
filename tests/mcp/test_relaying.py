"""The relay with a healthy server."""

import json
import os
import signal
import threading

import pytest

from knomit_hooks.mcp.relay import CALLS_AT_ONCE
from tests.support.loopback import EVENT_STREAM, HANG, Reply, event
from tests.support.relay import (
    INITIALIZE,
    INITIALIZED,
    HeldCalls,
    learn,
    reason_of,
    request,
    tool_call,
    tool_result,
)

STATUS = {"jsonrpc": "2.0", "method": "notifications/tasks/status", "params": {"taskId": "1"}}


def methods(server):
    return [seen.json.get("method", seen.method) for seen in server.requests]


def test_a_whole_conversation_written_at_once_keeps_its_handshake_in_order(server, start):
    server.delay = 0.02
    relay = start()
    for message in (INITIALIZE, INITIALIZED, learn(1, "Prices are in cents")):
        relay.send(message)

    greeting, learnt = relay.finish()

    assert greeting["result"]["serverInfo"]["name"] == "knomit"
    assert tool_result(learnt)["written_to"]["branch"] == "agent/devbox-0a1b2c3d"
    assert methods(server) == ["GET", "initialize", INITIALIZED["method"], "tools/call", "DELETE"]
    assert (relay.process.returncode, relay.stderr) == (0, "")


def test_the_session_id_and_the_version_go_with_every_later_message(server, start):
    issued = []

    def note_the_session(seen):
        reply = server.respond(seen)
        issued.extend(reply.headers.values())
        return reply

    server.intercept = note_the_session
    start().shake_hands().finish()

    later = server.requests[2:]
    assert len(later) == 3
    assert {seen.headers["Mcp-Session-Id"] for seen in later} == set(issued)
    assert {seen.headers["MCP-Protocol-Version"] for seen in later} == {"2025-11-25"}
    assert not any("Authorization" in seen.headers for seen in server.requests)


def test_a_lens_needs_no_lookup(server, start):
    server.add_lens("storefront", "shop")

    assert start(["--lens", "storefront"]).shake_hands().bound_to() == "storefront"
    assert {seen.path for seen in server.requests} == {"/api/v1/lenses/storefront/mcp"}


@pytest.mark.parametrize("locale", [{}, {"LANG": "C", "PYTHONIOENCODING": "cp1252"}])
def test_both_directions_keep_every_byte(server, start, locale):
    relay = start(env=locale).shake_hands()
    odd = (
        '{"z": 1.10,"big":123456789012345678901234567890,"s":"não 日本 🛒 NaN\u2028\\u00e9\\ud800"}'
    )
    sent = f'{{"params":{odd}, "method":"x/new","id":7,"jsonrpc":"2.0"}}'.encode()
    answer = f'{{"result":{odd}, "id":7,"extra":null,"jsonrpc":"2.0"}}'.encode()
    server.intercept = lambda seen: Reply(200, answer)

    relay.send(sent)

    assert relay.receive_line() == answer + b"\n"
    assert server.requests[-1].body == sent


def test_a_reply_on_several_lines_becomes_one(server, relay):
    answer = {"jsonrpc": "2.0", "id": 1, "result": {"text": "two\nlines"}}
    pretty = json.dumps(answer, indent=2).replace("\n", "\r\n")
    server.intercept = lambda seen: Reply(200, pretty + "\n")

    assert relay.ask(tool_call(1)) == answer


def test_every_reply_may_be_an_event_stream(server, start):
    server.sse = True

    assert start().shake_hands().bound_to() == "shop"


def test_events_are_passed_on_as_they_come_from_a_stream_that_stays_open(server, relay):
    seen_by_client = threading.Event()
    answer = {"jsonrpc": "2.0", "id": 1, "result": {}}

    def stream():
        yield ": keep-alive\n\nid: 1\ndata:\n\ndata: not JSON\n\n" + event("message", STATUS)
        seen_by_client.wait(120)
        yield event("message", answer)
        yield HANG

    server.intercept = lambda seen: Reply(200, stream(), EVENT_STREAM) if seen.body else None

    assert relay.ask(tool_call(1)) == STATUS
    seen_by_client.set()
    assert relay.finish() == [answer]


def test_a_notification_may_be_answered_with_events_but_never_with_a_response(server, relay):
    stray = {"jsonrpc": "2.0", "id": None, "result": {}}
    events = event("message", STATUS) + event("message", stray)
    server.intercept = lambda seen: Reply(200, events, EVENT_STREAM)

    relay.send({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"})

    assert relay.finish() == [STATUS]


def test_discovery_is_refused_without_asking_the_server(server, start):
    server.intercept = lambda seen: HANG

    response = start().ask(request("probe", "server/discover"))

    assert (response["id"], response["error"]["code"]) == ("probe", -32601)
    assert server.requests == []


@pytest.mark.parametrize("calls", [1, CALLS_AT_ONCE + 5])
def test_a_ping_and_a_cancellation_overtake_slow_calls(server, relay, calls):
    held = HeldCalls(server)
    cancelled = threading.Event()
    hold = server.intercept
    server.intercept = lambda seen: cancelled.set() if b"cancelled" in seen.body else hold(seen)
    for id in range(calls):
        relay.send(tool_call(id))
    held.await_arrivals(min(calls, CALLS_AT_ONCE))

    relay.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 0}})
    relay.assert_alive()

    assert cancelled.wait(60)
    held.release()
    assert sorted(response["id"] for response in relay.finish()) == list(range(calls))


def test_each_of_many_concurrent_calls_is_answered_once(server, relay):
    for id in range(300):
        relay.send(learn(id, f"Fact {id}"))

    responses = relay.finish()

    assert sorted(response["id"] for response in responses) == list(range(300))
    assert len({tool_result(response)["commits"][0]["file"] for response in responses}) == 300
    assert methods(server).count("tools/call") == 300


def test_a_client_may_write_everything_before_it_reads_anything(box, server):
    # Each way, this is several times what a pipe holds.
    calls = [request(id, "tools/list", padding="x" * 8000) for id in range(60)]
    talk = "".join(f"{json.dumps(message)}\n" for message in (INITIALIZE, *calls))
    box.write("talk", talk)
    os.mkfifo(box.project / "all-written")
    reads_last = "{ cat talk; echo > all-written; } | knomit-bridge --repo shop"

    done = box.run("sh", "-c", reads_last + " | { read _ < all-written; cat; }")

    assert len(done.stdout.splitlines()) == 61


def test_the_session_ends_only_after_the_calls_in_flight(server, relay):
    held = HeldCalls(server)
    relay.send(tool_call(1))
    relay.process.stdin.close()
    held.await_arrivals()
    assert methods(server) == ["tools/call"]

    held.release()

    assert [tool_result(response)["binding"] for response in relay.finish()] == ["shop"]
    assert methods(server) == ["tools/call", "DELETE"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_session_and_answers_what_is_owed(server, relay, stop):
    held = HeldCalls(server)
    relay.send(tool_call(1))
    held.await_arrivals()

    relay.process.send_signal(stop)

    assert reason_of(relay.receive()) == "outcome_unknown"
    assert relay.process.wait(60) == 0
    assert methods(server) == ["tools/call", "DELETE"]
    assert "Traceback" not in relay.stderr
    held.release()


def test_a_client_that_stops_reading_still_gets_its_session_ended(box, server):
    talk = "".join(f"{json.dumps(m)}\n" for m in (INITIALIZE, INITIALIZED, tool_call(1)))

    done = box.run("sh", "-c", "knomit-bridge --repo shop | true", stdin=talk.encode())

    assert done.stderr == ""
    assert methods(server)[-1] == "DELETE"
