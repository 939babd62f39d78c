"""What MCP asks of us, and what real clients send."""

import json

import pytest

from knomit_hooks.base import schema, state
from knomit_hooks.mcp.arguments import checked
from knomit_hooks.mcp.relay import CALLS_AT_ONCE
from tests.support.local import fact
from tests.support.relay import INITIALIZE, HeldCalls, learn, request, tool_call, tool_result

LOCAL = ("--repo", "shop", "local")
RULES = schema.load("tools")["$defs"]


def cancel(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


def example(rule):
    """Return a value that fills every field of `rule`. Its strings look like JSON."""
    if "anyOf" in rule:
        return example(rule["anyOf"][-1])
    if rule["type"] == "object":
        return {name: example(part) for name, part in rule.get("properties", {}).items()}
    if rule["type"] == "array":
        return [example(rule["items"])]
    plain = {"string": '["1"]', "number": 0.5, "integer": 2, "boolean": False}
    return rule["enum"][0] if "enum" in rule else plain[rule["type"]]


def as_text(value):
    if isinstance(value, dict):
        return json.dumps({name: as_text(part) for name, part in value.items()})
    if isinstance(value, list):
        return json.dumps([as_text(part) for part in value])
    return value if isinstance(value, str) else json.dumps(value)


@pytest.mark.parametrize("name", RULES)
def test_json_text_is_accepted_at_every_depth_and_a_string_stays_one(name):
    value = example(RULES[name])

    assert checked(as_text(value), RULES[name], name) == value


@pytest.mark.parametrize("text", ["billing", "[billing", '{"a": 1}', "7", "[" * 5000])
def test_text_that_is_no_list_is_refused_as_before(tools, text):
    assert "is not of type 'array'" in tools.refusal("query", domain=text)


@pytest.mark.parametrize("text", ["NaN", "1e999"])
def test_an_endless_number_in_text_is_refused(tools, text):
    assert "endless" in tools.refusal("query", text="a", limit=text)


@pytest.mark.parametrize("arguments", [LOCAL, LOCAL[:2]])
def test_either_store_takes_json_text(server, start, arguments):
    relay = start(arguments).shake_hands()
    facts = as_text([fact("42", body="[1]", domain=["billing"], confidence=0.9)])

    relay.ask(tool_call(1, "knomit_learn", moment_name="t", facts=facts))
    found = relay.ask(tool_call(2, "knomit_query", domain='["billing"]', limit="5"))

    assert [(row["title"], row["body"]) for row in tool_result(found)["facts"]] == [("42", "[1]")]


@pytest.mark.parametrize("arguments", [LOCAL, LOCAL[:2]])
def test_the_version_that_needs_batches_is_never_agreed(server, start, arguments):
    hello = request(1, "initialize", **INITIALIZE["params"] | {"protocolVersion": "2025-03-26"})

    assert start(arguments).ask(hello)["result"]["protocolVersion"] == "2024-11-05"


def test_a_cancelled_call_saves_nothing_and_is_not_answered(start, tools):
    relay = start(LOCAL).shake_hands()

    with state.lock(tools.store.state, "write"):
        relay.send(learn(1, "Called off"))
        relay.send(learn("1", "Wanted"))
        relay.assert_alive()
        relay.send(cancel(1))
        relay.send(cancel([]))
        relay.assert_alive()

    assert [response["id"] for response in relay.finish()] == ["1"]
    assert tools.titles(sort="recent") == ["Wanted"]


def test_a_call_cancelled_while_it_waits_its_turn_never_reaches_the_server(server, relay):
    held = HeldCalls(server)
    for id in range(CALLS_AT_ONCE):
        relay.send(tool_call(id))
    held.await_arrivals(CALLS_AT_ONCE)

    relay.send(learn("late", "Called off"))
    relay.send(cancel("late"))
    relay.assert_alive()
    held.release()

    assert "late" not in [response["id"] for response in relay.finish()]
    assert not any(b"Called off" in seen.body for seen in server.requests)


def test_a_command_names_the_version_and_ends_its_session(server, box):
    box.bind("--repo", "shop")

    assert box.cli("facts", "add", "A fact", "--topic", "gotchas").returncode == 0

    opening, *later = [seen for seen in server.requests if seen.path.endswith("/mcp")]
    assert b"initialize" in opening.body
    assert {seen.headers["MCP-Protocol-Version"] for seen in later} == {"2025-06-18"}
    assert later[-1].method == "DELETE"
