"""A server that is late, slow or replaced."""

import itertools
import json
import time

import pytest

from tests.support.loopback import EVENT_STREAM, Reply
from tests.support.model import use
from tests.support.relay import INITIALIZE, INITIALIZED, learn, reason_of, request, tool_call

CLAUDE_CODE = INITIALIZE | {
    "params": INITIALIZE["params"] | {"clientInfo": {"name": "claude-code", "version": "2"}}
}


def test_claude_code_gets_no_tools_until_the_server_is_up(server, start):
    server.stop()
    relay = start(timeouts={"FIRST_RETRY": 0.02, "LONGEST_RETRY": 0.02})

    told = relay.ask(CLAUDE_CODE)["result"]["instructions"]
    relay.send(INITIALIZED)

    assert server.url in told
    assert "--server local" in told
    assert relay.ask(request(1, "tools/list"))["result"] == {"tools": []}
    assert reason_of(relay.ask(tool_call(2))) == "server_unreachable"
    relay.assert_alive()
    server.start()
    assert relay.receive()["method"] == "notifications/tools/list_changed"
    assert len(relay.ask(request(3, "tools/list"))["result"]["tools"]) == 8


def test_a_fault_that_needs_a_person_still_fails_claude_codes_handshake(server, start):
    assert reason_of(start(["--repo", "nope"]).ask(CLAUDE_CODE)) == "repo_not_found"


def test_the_tools_appear_in_a_conversation_that_began_without_them(box, server, claude):
    box.bind("--repo", "shop")
    server.stop()

    with claude.session() as session:
        session.say("Hello")
        server.start()
        for _ in range(100):
            session.say("Anything new?")
            if "mcp__knomit__knomit_repos" in json.dumps(session.prompts[-1].body):
                break
            time.sleep(0.3)
        session.say("Which repo?", use("mcp__knomit__knomit_repos"))

    assert '"binding": "shop"' in session.prompts[-1].news


@pytest.mark.parametrize(
    ("message", "reason"),
    [(request(1, "tools/list"), "server_timeout"), (tool_call(1), "outcome_unknown")],
)
def test_a_reply_that_trickles_for_ever_is_given_up(server, start, message, reason):
    relay = start(timeouts={"QUICK": 1, "CALL": 0.3, "GOODBYE": 0.1}).shake_hands()
    trickle = (time.sleep(0.02) or ": wait\n" for _ in itertools.count())
    server.intercept = lambda seen: Reply(200, trickle, EVENT_STREAM) if seen.body else None

    assert reason_of(relay.ask(message)) == reason


def name_another_branch(server):
    """Have the server give out a branch of which it will deny all knowledge afterwards."""
    about = Reply(200, {"name": "shop", "agent_branch": "agent/old-00000000"})
    server.intercept = lambda seen: about if seen.path.endswith("/repos/shop") else None


def test_a_write_that_fails_on_a_replaced_servers_old_branch_goes_to_the_new(server, start):
    name_another_branch(server)
    relay = start(timeouts={"BRANCH_TRUSTED": 600}).shake_hands()
    server.intercept = None

    assert "isError" not in relay.ask(learn(1, "Once"))["result"]
    paths = [seen.path for seen in server.requests if b"Once" in seen.body]
    assert ["agent:old" in path for path in paths] == [True, False]


def test_a_read_does_not_stay_on_an_old_branch_that_still_answers(server, start):
    server.put("shop", "kb/gotchas/a/1.md", "Prices are in cents")
    name_another_branch(server)
    relay = start(timeouts={"BRANCH_TRUSTED": 0}).shake_hands()
    server.intercept = None

    assert "in cents" in str(relay.ask(tool_call(1, "knomit_query", sort="recent")))


def test_a_tool_that_fails_on_the_right_branch_is_not_called_again(server, relay):
    assert relay.ask(tool_call(1, "knomit_learn"))["result"]["isError"]
    assert sum(b"knomit_learn" in seen.body for seen in server.requests) == 1


def test_the_local_store_serves_once_chosen_if_no_server_ever_answered(box, start):
    relay = start(timeouts={"FIRST_RETRY": 0.02, "LONGEST_RETRY": 0.02})
    relay.ask(CLAUDE_CODE)
    box.bind("--repo", "shop", "local")

    assert relay.receive()["method"] == "notifications/tools/list_changed"
    assert "isError" not in relay.ask(learn(1, "Kept here"))["result"]
    assert len(list(box.project.glob(".knomit/kb/gotchas/*/*.md"))) == 1


def test_a_conversation_that_has_used_a_server_never_goes_local(box, server, relay):
    server.stop()
    box.bind("--repo", "shop", "local")

    assert reason_of(relay.ask(learn(1, "Lost"))) == "store_changed"
    assert not (box.project / ".knomit").exists()


def test_no_variable_makes_the_relay_serve_the_local_store(box, start):
    box.bind("--repo", "shop", "${STORE}")
    relay = start(["--repo", "shop", "local"], env={"STORE": "local"})

    assert reason_of(relay.ask(INITIALIZE)) == "invalid_address"


def test_a_token_in_the_url_reaches_no_message(start, dead_address):
    relay = start(["--repo", "shop", f"{dead_address}/gate-8812x"], env={"GATE": "gate-8812x"})

    assert f"{dead_address}/${{GATE}} " in relay.ask(CLAUDE_CODE)["result"]["instructions"]
