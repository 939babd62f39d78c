"""Checks through the tools: the local store's, and a server's by way of the relay."""

import json

import pytest

from knomit_hooks.facts.checks import read_checks
from knomit_hooks.facts.checks_block import FENCE, split_block, with_block
from tests.support import index
from tests.support.loopback import Reply
from tests.support.relay import request, tool_call, tool_result

LIMIT = {"in": "retry.py", "contains": "LIMIT = 3"}
NO_EVAL = {"in": ["*.py"], "except": "tests/", "forbids": r"eval\("}
RULE = {"kind": "pragmatic", "type": "policy", "checks": [NO_EVAL]}


def fact(title="Three tries", **fields):
    return {"topic": "gotchas", "category": "retry", "title": title, "body": "Why."} | fields


class Client:
    def __init__(self, relay):
        self.relay = relay

    def ask(self, tool, **arguments):
        return self.relay.ask(tool_call(1, f"knomit_{tool}", **arguments))

    def learn(self, *facts):
        return tool_result(self.ask("learn", moment_name="test", facts=list(facts)))

    def save(self, **fields):
        return self.learn(fact(**fields))["commits"][0]["file"]

    def update(self, path, **updates):
        return self.ask("update", file=path, moment_name="test", updates=updates)

    def rows(self):
        return tool_result(self.ask("query", sort="recent"))["facts"]


@pytest.fixture(autouse=True)
def _code(box):
    box.write("retry.py", "LIMIT = 3\neval(x)\n")


@pytest.fixture(params=["local", "server"])
def client(request, box, start):
    if request.param == "server":
        return Client(request.getfixturevalue("relay"))
    box.bind("--repo", "shop", "local")
    return Client(start(("--repo", "shop", "local")).shake_hands())


def test_both_tools_offer_checks(client):
    listed = client.relay.ask(request(1, "tools/list"))["result"]["tools"]
    arguments = {tool["name"]: tool["inputSchema"].get("properties") for tool in listed}
    assert "checks" in arguments["knomit_learn"]["facts"]["items"]["properties"]
    assert "checks" in arguments["knomit_update"]["updates"]["properties"]


def test_checks_are_saved_shown_and_kept_by_an_update_of_the_body(client, box):
    path = client.save(checks=[LIMIT])
    box.write("retry.py", "LIMIT = 5\n")
    tool_result(client.update(path, body="Because."))
    (row,) = client.rows()
    assert (row["body"], row["checks"], row["contradicted"]) == ("Because.", [LIMIT], True)
    assert client.update(path, checks=[LIMIT])["result"]["isError"]
    five = LIMIT | {"contains": "LIMIT = 5"}
    tool_result(client.update(path, checks=[five]))
    (row,) = client.rows()
    assert (row["body"], row["checks"], "contradicted" in row) == ("Because.", [five], False)
    tool_result(client.update(path, checks=[]))
    assert "checks" not in client.rows()[0]


def test_saving_a_rule_gives_its_matches_and_only_a_rule_may_have_any(client):
    reply = client.learn(fact(**RULE))
    path, place = reply["commits"][0]["file"], {"file": "retry.py", "line": 2, "text": "eval(x)"}
    assert reply["rules"] == [{"file": path, "matches": 1, "places": [place]}]
    assert client.update(path, kind="epistemic", type="observation")["result"]["isError"]


def test_the_very_next_edit_is_judged_by_a_rule_as_it_now_stands(client, box):
    def is_caught(name, code):
        box.write(name, code)
        return "breaks a rule" in index.edit(box, name).stdout

    box.commit()
    index.start_session(box)
    assert not is_caught("a.py", "eval(a)\n")

    path = client.save(**RULE)
    assert is_caught("b.py", "eval(b)\n")
    tool_result(client.update(path, checks=[NO_EVAL | {"forbids": r"exec\("}]))
    assert (is_caught("c.py", "eval(c)\n"), is_caught("d.py", "exec(d)\n")) == (False, True)
    tool_result(client.ask("retract", file=path, moment_name="test"))
    assert not is_caught("e.py", "exec(e)\n")
    added = box.cli("facts", "add", "No pickle", "--topic", "conventions", "--forbids", "pickle")
    assert added.returncode == 0, added.stderr
    assert is_caught("f.py", "import pickle\n")


@pytest.mark.parametrize(
    ("check", "cause"), [(NO_EVAL, "at line 2"), (LIMIT | {"within": "a"}, '"within"')]
)
def test_one_bad_check_saves_nothing(client, check, cause):
    facts = [fact("Sound"), fact(checks=[check])]
    result = client.ask("learn", moment_name="test", facts=facts)["result"]
    assert (result["isError"], cause in result["content"][0]["text"]) == (True, True)
    assert client.rows() == []


def answer_next_call(server, act):
    """Have the server do `act` with the next tool call's arguments, and reply with its result."""

    def answer(seen):
        if seen.method != "POST" or seen.json.get("method") != "tools/call":
            return server.respond(seen)
        del server.answer
        content = [{"type": "text", "text": json.dumps(act(seen.json["params"]["arguments"]))}]
        return Reply(200, {"jsonrpc": "2.0", "id": seen.json["id"], "result": {"content": content}})

    server.answer = answer


def stored(server, path):
    return [check.data for check in split_block(server.repo("shop").find(path).body)[1]]


def test_checks_outlast_the_servers_merge_of_a_near_duplicate(server, relay):
    client = Client(relay)
    path = client.save(**RULE)
    assert FENCE in server.repo("shop").find(path).body

    def merge(arguments):
        server.put("shop", path, "Reworded", body=arguments["facts"][0]["body"])
        return {"commits": [{"file": path}]}

    answer_next_call(server, merge)
    client.save(checks=[LIMIT])
    assert stored(server, path) == [LIMIT, NO_EVAL]
    assert server.repo("shop").find(path).type == "policy"


def test_checks_outlast_the_merge_that_starts_a_review(server, relay):
    client = Client(relay)
    loser, winner = client.save(checks=[LIMIT]), client.save(title="Thrice")

    def merge(arguments):
        server.retract("shop", loser)
        server.put("shop", winner, "Three tries at most", body="Why.", committed_at=2**31)
        return {"done": True}

    answer_next_call(server, merge)
    assert tool_result(client.ask("review")) == {"done": True}
    assert stored(server, winner) == [LIMIT]


@pytest.mark.parametrize("kind", ["merge", "distil"])
def test_an_answer_to_a_servers_review_hands_checks_on(server, relay, kind):
    client = Client(relay)
    paths = [client.save(checks=[LIMIT]), client.save(title="No eval", **RULE)]
    heir = {"path": "kb/gotchas/retry/x.md", "title": "Both", "body": "Why."}
    answers = {
        "merge": {"decisions": [], "merges": [{"paths": paths, "merged": heir}]},
        "distil": {"synthesize": [heir], "retract": paths},
    }
    answer_next_call(server, lambda arguments: json.loads(arguments["response"]))
    sent = tool_result(client.ask("review", session_id="s", response=json.dumps(answers[kind])))
    got = sent["merges"][0]["merged"] if kind == "merge" else sent["synthesize"][0]
    assert (got["body"], got["type"]) == (
        with_block("Why.", read_checks([LIMIT, NO_EVAL])),
        "policy",
    )


def test_a_row_that_the_server_cut_short_still_has_its_checks(server, relay):
    client = Client(relay)
    row = {"file": client.save(checks=[LIMIT]), "body": f"Why.\n\n{FENCE}\n- {{"}
    answer_next_call(server, lambda _: {"facts": [row | {"body_truncated": True}]})
    (shown,) = client.rows()
    assert (shown["body"], shown["checks"]) == ("Why.", [LIMIT])


def test_a_row_has_the_same_verdict_on_either_store(client, box):
    box.commit()
    ref = box.cli("ref", "retry.py:1").stdout.strip()
    client.learn(fact("Checked", refs=[ref], checks=[LIMIT]), fact("Cited", refs=[ref]), fact())

    def verdicts():
        rows = sorted(client.rows(), key=lambda row: row["title"])
        return [(row.get("verdict"), row.get("holds", False)) for row in rows]

    assert verdicts() == [("current", False), ("current", False), (None, False)]
    box.write("retry.py", "LIMIT = 3; WAIT = 1\n")
    assert verdicts() == [("stale", True), ("stale", False), (None, False)]
    box.write("retry.py", "LIMIT = 4\n")
    assert verdicts() == [("contradicted", False), ("stale", False), (None, False)]


def test_each_fact_of_a_servers_explanation_is_judged_as_far_as_it_can_be(server, relay, box):
    box.commit()
    old = box.cli("ref", "retry.py:1").stdout.strip()
    box.write("retry.py", "LIMIT = 4\n")
    box.commit()
    new = box.cli("ref", "retry.py:1").stdout.strip()
    checked = with_block("Why.", read_checks([LIMIT]))
    rows = [
        {"path": "kb/a/b/c.md", "body": "Why.", "refs": {"local": [], "external": [new]}},
        {"path": "kb/a/b/c.md", "body": "Why.", "refs": {"local": [], "external": [old]}},
        {"path": "kb/a/b/d.md", "body": checked},
        {"path": "kb://0123456789ab/kb/a/b/d.md", "body": checked},
        {"path": "kb/a/b/gone.md", "body": "W", "body_truncated": True, "entities": [new]},
        {"path": "kb/a/b/e.md", "body": "Why.", "expires": "2020-01-01T00:00:00Z"},
        {"path": "kb/a/b/f.md", "body": None, "refs": 7, "entities": [7], "frontmatter": []},
    ]
    answer_next_call(server, lambda _: {"facts": rows})

    shown = tool_result(Client(relay).ask("explain", file="kb/a/b/c.md"))["facts"]

    expected = ["current", "stale", "contradicted", "not_checked", "not_checked", "retired", None]
    assert [row.get("verdict") for row in shown] == expected


def test_a_files_bare_path_in_refs_is_saved_as_an_entity(client, box):
    box.write("docs/why.md", "Because.\n")
    link = "https://example.com/why"
    path = client.save(refs=["retry.py", link], entities=["Retry"])
    tool_result(client.update(path, refs=[link, "docs/why.md"]))

    saved = client.rows()[0]["frontmatter"]

    assert (saved["entities"], saved["refs"]) == (["Retry", "retry.py", "docs/why.md"], [link])


def test_push_and_pull_translate(box, server, tools, facts):
    box.commit()
    (path,) = tools.learn(fact(**RULE))
    assert facts("push", server.url).code == 0
    assert stored(server, path) == [NO_EVAL]
    tools.file(path).unlink()
    assert facts("pull", server.url, "--force").code == 0
    assert FENCE not in tools.file(path).read_text()
    assert tools.call("explain", file=path)["facts"][0]["checks"] == [NO_EVAL]


def review_item(tools, kind):
    """Return the arguments that answer the first item of a kind, less the answer."""
    step = tools.call("review", effort="high")
    while True:
        ids = {"session_id": step["session_id"], "item_id": step["item"]["id"]}
        if step["item"]["type"] == kind:
            return ids
        step = tools.call("review", **ids, response='{"decisions": []}')


@pytest.mark.parametrize("kind", ["prune", "distill"])
def test_a_local_review_hands_checks_on_or_refuses(tools, kind):
    paths = tools.learn(
        fact("The price cache lags a sale", domain=["cache"], checks=[LIMIT]),
        fact("The price cache lags after a sale", domain=["cache"], **RULE),
        *(fact(title, domain=["cache"], body=title) for title in ("Euros show", "Deploys hang")),
    )[:2]

    def response(**fields):
        heir = {"path": "kb/gotchas/cache/x.md", "title": "Both", "body": "Why."} | fields
        merge = {"decisions": [], "merges": [{"paths": paths, "merged": heir}]}
        return json.dumps(merge if kind == "prune" else {"synthesize": [heir], "retract": paths})

    ids = review_item(tools, kind)
    assert "is a rule" in tools.refusal("review", **ids, response=response(type="insight"))
    tools.call("review", **ids, response=response())
    (row,) = tools.call("query", text="Both")["facts"]
    assert (row["checks"], row["type"]) == ([LIMIT, NO_EVAL], "policy")


def test_a_merge_that_would_make_nine_checks_is_refused(tools):
    nine = [{"forbids": f"absent{number}"} for number in range(9)]
    paths = tools.learn(
        fact("The price cache lags a sale", checks=nine[:5]),
        fact("The price cache lags after a sale", checks=nine[5:]),
    )
    merged = {"path": paths[0], "title": "Both", "body": "Why."}
    response = json.dumps({"decisions": [], "merges": [{"paths": paths, "merged": merged}]})
    assert "9 checks" in tools.refusal("review", **review_item(tools, "prune"), response=response)


def test_a_review_cannot_save_a_check_that_was_never_tried(tools):
    paths = tools.learn(fact("The price cache lags a sale"), fact("The price cache lags the sale"))
    body = with_block("Why.", read_checks([{"in": "retry.py", "contains": "LIMIT = 9"}]))
    merged = {"path": paths[0], "title": "Both", "body": body}
    response = json.dumps({"decisions": [], "merges": [{"paths": paths, "merged": merged}]})
    refusal = tools.refusal("review", **review_item(tools, "prune"), response=response)
    assert "a review adds no check" in refusal


def test_nor_can_a_servers_review(server, relay):
    heir = {"path": "kb/gotchas/retry/x.md", "title": "Both", "body": "Why.", "checks": [LIMIT]}
    reply = Client(relay).ask("review", session_id="s", response=json.dumps({"synthesize": [heir]}))
    assert "a review adds no check" in reply["result"]["content"][0]["text"]
