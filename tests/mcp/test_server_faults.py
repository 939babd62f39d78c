"""Whatever the server does, each request gets one answer that says why, and the relay lives."""

import threading

import pytest

from tests.support.loopback import DROP, EVENT_STREAM, HANG, Reply
from tests.support.relay import INITIALIZE, learn, reason_of, request, tool_call, tool_result
from tests.support.standin.mcp import LOST_SESSION


def count(server, method):
    return sum(seen.json.get("method") == method for seen in server.requests)


def on_calls(server, reply):
    """Answer tool calls, and only those, with what `reply` returns."""
    server.intercept = lambda seen: reply(seen) if seen.json.get("method") == "tools/call" else None


def refusal(id, message):
    return {"jsonrpc": "2.0", "id": id, "error": {"code": -32700, "message": message}}


@pytest.mark.parametrize("greets_again", [True, False])
def test_a_server_that_is_down_at_the_start_and_comes_up_later(server, start, greets_again):
    server.stop()
    relay = start()
    for message in (INITIALIZE, tool_call(1)):
        response = relay.ask(message)
        assert (response["id"], reason_of(response)) == (message["id"], "server_unreachable")
        assert server.url in response["error"]["message"]
        assert "Start it" in response["error"]["message"]

    server.start()
    if greets_again:
        relay.shake_hands()

    assert relay.bound_to() == "shop"
    assert count(server, "initialize") == count(server, "notifications/initialized") == 1


def test_a_server_that_goes_down_and_comes_back(server, relay):
    server.stop()
    assert reason_of(relay.ask(learn(1, "Lost"))) == "server_unreachable"
    server.start()

    assert relay.bound_to() == "shop"
    assert not any(b"Lost" in seen.body for seen in server.requests)


def test_a_restart_between_two_calls_goes_unnoticed(server, relay):
    server.stop()
    server.start()

    assert relay.bound_to() == "shop"


def test_a_lost_session_is_opened_again_once_for_all_the_calls_that_find_out(server, relay):
    relay.assert_alive()
    lost = server.requests[-1].headers["Mcp-Session-Id"]
    together = threading.Barrier(5)

    def forget(seen):
        if seen.headers["Mcp-Session-Id"] != lost:
            return None
        together.wait(60)
        return LOST_SESSION

    server.intercept = forget
    for id in range(5):
        relay.send(tool_call(id))

    assert [tool_result(response)["binding"] for response in relay.finish()] == ["shop"] * 5
    assert [seen.json for seen in server.requests if b'"initialize"' in seen.body] == [INITIALIZE]
    assert count(server, "notifications/initialized") == 1


def test_a_session_that_is_lost_twice_is_an_error(server, relay):
    on_calls(server, lambda seen: LOST_SESSION)

    assert reason_of(relay.ask(tool_call(1))) == "session_lost"
    assert (count(server, "initialize"), count(server, "tools/call")) == (1, 2)


def test_a_refused_second_handshake_is_reported_and_the_call_is_not_resent(server, relay):
    def refuse(seen):
        if seen.json.get("method") == "initialize":
            return Reply(200, refusal("hello", "too many sessions"))
        return LOST_SESSION if seen.body else None

    server.intercept = refuse
    response = relay.ask(tool_call(1))

    assert response["id"] == 1
    assert "too many sessions" in response["error"]["message"]
    assert count(server, "tools/call") == 1


def test_a_repo_that_vanishes_is_not_a_lost_session(server, relay):
    problem = {"title": "Repo not found", "detail": 'no repo named "shop"'}
    on_calls(server, lambda seen: Reply(404, problem, "application/problem+json"))

    assert reason_of(relay.ask(tool_call(1))) == "repo_not_found"
    assert len(server.requests) == 1


@pytest.mark.parametrize("kind", ["repo", "lens"])
def test_an_unknown_scope_is_named_and_works_once_it_exists(server, start, kind):
    relay = start([f"--{kind}", "later"])

    response = relay.ask(INITIALIZE)

    assert reason_of(response) == f"{kind}_not_found"
    for part in ("later", server.url, "create it"):
        assert part in response["error"]["message"]
    server.add_repo("later")
    server.add_lens("later", "shop")
    assert relay.bound_to() == "later"


def test_a_call_before_the_handshake_is_told_so(server, start):
    assert "send `initialize` first" in start().ask(tool_call(1))["error"]["message"]


@pytest.mark.parametrize(("status", "kind"), [(401, "--repo"), (403, "--lens")])
def test_a_server_that_wants_a_login_is_pointed_to_kb(server, start, status, kind):
    server.intercept = lambda seen: Reply(status, refusal("hello", "no token"))

    message = start([kind, "shop"]).ask(INITIALIZE)["error"]["message"]

    assert f"{server.url} answered {status}" in message
    assert "--bridge kb" in message


LOST_ANSWERS = {
    "no reply": lambda: DROP,
    "half a body": lambda: Reply(200, iter(['{"jsonrpc":"2.0",', DROP])),
    "half an event": lambda: Reply(200, iter(['data: {"jsonrpc"', DROP]), EVENT_STREAM),
    "a stream with no answer": lambda: Reply(200, ": bye\n\n", EVENT_STREAM),
    "an empty body": lambda: Reply(202),
    "a web page": lambda: Reply(200, "<html>", "text/html"),
    "other JSON": lambda: Reply(200, {"ok": True}),
    "another call's answer": lambda: Reply(200, {"jsonrpc": "2.0", "id": 99, "result": {}}),
    "NaN": lambda: Reply(200, '{"jsonrpc": "2.0", "id": 1, "result": {"score": NaN}}'),
    "deep nesting": lambda: Reply(200, "[" * 100_000),
    "bad gzip": lambda: Reply(200, "{}", headers={"Content-Encoding": "gzip"}),
    "a gateway that gave up": lambda: Reply(504, "<html>", "text/html"),
}


@pytest.mark.parametrize("fault", LOST_ANSWERS)
def test_a_write_whose_answer_is_lost_is_never_sent_again(server, relay, fault):
    on_calls(server, lambda seen: server.respond(seen) and LOST_ANSWERS[fault]())

    response = relay.ask(learn(1, "Once only"))

    assert (response["id"], reason_of(response)) == (1, "outcome_unknown")
    assert "outcome is unknown" in response["error"]["message"]
    assert server.url in response["error"]["message"]
    relay.assert_alive()
    assert count(server, "tools/call") == 1


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply(500, "<html>", "text/html"), "answered 500"),
        (Reply(503, {"title": "Store is down"}), "Store is down"),
        (Reply(307, headers={"Location": "/elsewhere"}), "answered 307"),
        (Reply(400, refusal(None, "request body is not valid json")), "body is not valid json"),
        (Reply(400, refusal(1, "in its own words")), "in its own words"),
    ],
)
def test_a_refusal_reaches_the_call_that_it_is_for(server, relay, reply, said):
    on_calls(server, lambda seen: reply)

    response = relay.ask(tool_call(1))

    assert response["id"] == 1
    assert said in response["error"]["message"]
    assert len(server.requests) == 1


def test_some_other_program_at_the_address_is_called_that(server, start):
    server.intercept = lambda seen: Reply(404, "<html>", "text/html")

    response = start(["--lens", "any"]).ask(INITIALIZE)

    assert "check that the address is knomit's" in response["error"]["message"]


def test_a_failed_notification_is_told_on_stderr_only(server, relay):
    server.intercept = lambda seen: Reply(500)

    relay.send({"jsonrpc": "2.0", "method": "notifications/cancelled"})

    assert relay.finish() == []
    assert "notifications/cancelled: the knomit server" in relay.stderr


def test_a_hung_server_fails_the_handshake(server, start):
    server.intercept = lambda seen: HANG

    assert reason_of(start(timeouts={"QUICK": 0.1}).ask(INITIALIZE)) == "server_timeout"


def test_a_hung_call_is_given_up(server, start):
    relay = start(timeouts={"CALL": 0.1}).shake_hands()
    on_calls(server, lambda seen: HANG)

    assert reason_of(relay.ask(tool_call(1))) == "outcome_unknown"
    relay.assert_alive()


def test_a_hung_server_cannot_keep_the_relay_from_ending(server, start):
    relay = start(timeouts={"LAST_ANSWERS": 0.1, "GOODBYE": 0.1}).shake_hands()
    server.intercept = lambda seen: HANG
    relay.send(request(1, "tools/list"))

    assert [reason_of(response) for response in relay.finish()] == ["outcome_unknown"]
    assert relay.process.returncode == 0
