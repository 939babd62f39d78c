"""Facts that are no longer in force, where they meet checks, saving, reviews and a push."""

import json

import pytest

from tests.support.local import fact

OLD = "kb/gotchas/retry/old.md"
SUPERSEDED = "status: superseded"
NO_EVAL = {"in": "*.py", "forbids": r"eval\("}


def write(box, path, *keys):
    box.write(f".knomit/{path}", "\n".join(["---", *keys, "---", "# A fact", ""]))


def add_key(tools, path, key):
    file = tools.file(path)
    file.write_text(file.read_text().replace("\n", f"\n{key}\n", 1))


def first_item(tools, kind):
    step = tools.call("review")
    while True:
        ids = {"session_id": step["session_id"], "item_id": step["item"]["id"]}
        if step["item"]["type"] == kind:
            return ids
        step = tools.call("review", **ids, response='{"decisions": []}')


@pytest.fixture(autouse=True)
def _shop(box):
    box.bind("--repo", "shop", "local")
    box.write("retry.py", "LIMIT = 5\neval(x)\n")


def test_a_date_that_cannot_be_read_retires_nothing(box):
    unreadable, rule = "until: we leave Python", "kb/conventions/code/no-eval.md"
    write(box, OLD, unreadable, "checks: [{in: retry.py, contains: LIMIT = 3}]")
    write(box, rule, unreadable, "type: policy", f"checks: {json.dumps([NO_EVAL])}")
    box.commit()

    assert [row["fact"] for row in json.loads(box.cli("stale", "--json").stdout)] == [OLD]
    assert "Contradicted: 1 · Rules broken: 1" in box.cli("report", "--format", "markdown").stdout
    assert rule in box.cli("facts", "list", "--file", "retry.py").stdout


def test_the_summary_does_not_call_a_retired_fact_stale(box, tools):
    box.commit()
    anchor = box.cli("ref", "retry.py:1").stdout.strip()
    retired, live = tools.learn(fact("Five tries", refs=[anchor]), fact("A limit", refs=[anchor]))
    add_key(tools, retired, SUPERSEDED)
    box.write("retry.py", "LIMIT = 9\n")

    summary = box.cli("report", "--format", "markdown").stdout

    assert (live in summary, retired in summary) == (True, False)


def test_the_code_of_a_retired_fact_fails_no_gate_and_adds_to_no_count(box, tools):
    box.commit()
    anchor = box.cli("ref", "retry.py:1").stdout.strip()
    checks = [{"in": "retry.py", "contains": "LIMIT = 5"}]
    for path in tools.learn(fact("Five tries", refs=[anchor], checks=checks), fact("Loose")):
        add_key(tools, path, SUPERSEDED)
    box.write("retry.py", "LIMIT = 9\n")

    stale, status = box.cli("stale", "--json"), json.loads(box.cli("status", "--json").stdout)

    assert (stale.returncode, stale.stdout.strip()) == (0, "[]")
    assert status["stale"] == {"count": 0, "retired": 2, "next": "knomit-hooks stale"}
    assert status["unanchored"]["count"] == 0
    assert "stale fact" not in box.cli("doctor").stdout


def test_a_retired_fact_can_be_learnt_again(tools):
    (retired,) = tools.learn(fact("Five tries"))
    add_key(tools, retired, SUPERSEDED)

    (again,) = tools.learn(fact("Five tries"))

    assert again != retired
    assert tools.learn(fact("Five tries")) == [again]


@pytest.mark.parametrize("key", [SUPERSEDED, "expires: 2999-01-01"])
def test_a_merge_does_not_retire_a_fact_by_way_of_another(tools, key):
    paths = tools.learn(fact("The price cache lags a sale"), fact("The price cache lags the sale"))
    add_key(tools, paths[0], key)
    merged = {"path": paths[1], "title": "Both", "body": "Why."}
    response = json.dumps({"decisions": [], "merges": [{"paths": paths, "merged": merged}]})

    refusal = tools.refusal("review", **first_item(tools, "prune"), response=response)

    assert f"{paths[0]} has `{key.partition(':')[0]}`" in refusal


def test_a_synthesis_does_not_bring_a_retired_rule_back(tools):
    rule, *_ = tools.learn(
        fact("No eval", domain=["cache"], type="policy", checks=[NO_EVAL]),
        *(fact(title, domain=["cache"], body=title) for title in ("Euros show", "Deploys hang")),
    )
    add_key(tools, rule, SUPERSEDED)
    synthesis = {"path": "kb/gotchas/cache/x.md", "title": "Summary", "body": "Why."}
    response = json.dumps({"synthesize": [synthesis], "retract": [rule]})

    tools.call("review", **first_item(tools, "distill"), response=response)

    (row,) = tools.call("query", text="Summary")["facts"]
    assert (row["type"], "checks" in row) == ("synthesis", False)


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_a_push_does_not_bring_a_retired_fact_back(box, standin, facts, flags):
    live = "kb/gotchas/retry/new.md"
    write(box, OLD, SUPERSEDED)
    write(box, live, f"refs: [{OLD}]")

    for _ in range(2):
        done = facts("push", standin.url, *flags)
        assert (done.code, f"{OLD} (not copied, as it is no longer" in done.out) == (0, True)
    assert flags or list(standin.repo("shop").facts) == [live]


def test_a_push_says_that_the_server_still_has_a_retired_fact(box, standin, facts):
    write(box, OLD, "type: observation")
    facts("push", standin.url)
    write(box, OLD, "type: observation", SUPERSEDED)

    assert "retract it there" in facts("push", standin.url).out
