import json

import pytest

from tests.support.local import fact

NOTHING = {"prune": {"decisions": []}, "distill": {"synthesize": []}}
MERGED = {"path": "kb/gotchas/cache/lag.md", "title": "The cache lags", "body": "By a minute."}


@pytest.fixture
def paths(tools):
    return tools.learn(
        fact("The price cache lags a sale", entities=["PriceCache"], refs=["https://a.example"]),
        fact("The price cache lags after a sale", entities=["cache.py"], domain=["cache"]),
        fact("Euros are shown to Swiss buyers", domain=["cache"]),
        fact("Deploys time out", domain=["cache/warming"]),
        fact("Unrelated"),
    )


def answer(step, response):
    ids = {"session_id": step["session_id"], "item_id": step["item"]["id"]}
    return ids | {"response": json.dumps(response)}


def walk(tools, **start):
    """Change nothing, and return each item's type and paths."""
    items, step = [], tools.call("review", **start)
    while not step.get("done"):
        items.append((step["item"]["type"], {shown["path"] for shown in step["item"]["facts"]}))
        step = tools.call("review", **answer(step, NOTHING[step["item"]["type"]]))
    return items


def test_a_review_groups_by_words_and_by_domain_and_changes_nothing_by_itself(tools, paths):
    before = tools.files()

    assert walk(tools) == [("prune", set(paths[:2])), ("distill", set(paths[1:4]))]
    assert tools.files() == before


def test_a_group_comes_back_when_it_changes_or_when_asked_for(tools, paths):
    everything = walk(tools)

    assert tools.call("review")["groups_left_out"] == {"unchanged_since_their_last_review": 2}
    assert walk(tools, effort="high") == everything
    assert walk(tools, effort="high", domain=["cache"]) == everything[1:]
    tools.update(paths[0], body="Seen again.")
    assert walk(tools) == everything[:1]


@pytest.mark.parametrize("into_a_source", [False, True])
def test_a_merge_replaces_its_sources_and_inherits_what_it_leaves_out(tools, paths, into_a_source):
    merged = MERGED | ({"path": paths[0]} if into_a_source else {})
    response = {"decisions": [], "merges": [{"paths": paths[:2], "merged": merged}]}

    ending = tools.call("review", **answer(tools.call("review"), response))

    assert ending["summary"] == {"Pruned": 0, "Merged": 1, "Updated": 0, "Synthesized": 0}
    [row] = tools.call("query", text="lags")["facts"]
    assert row["title"] == "The cache lags"
    assert set(row["frontmatter"]["entities"]) == {"PriceCache", "cache.py"}
    assert row["frontmatter"]["refs"] == ["https://a.example"]


def test_an_invalid_answer_is_refused_whole_and_the_item_stays_open(tools, paths):
    step = tools.call("review")
    retract = {"path": paths[0], "action": "retract"}

    def merging(sources=paths[:2], **fields):
        return {"decisions": [], "merges": [{"paths": sources, "merged": MERGED | fields}]}

    for response, cause in [
        ({}, "'decisions' is a required property"),
        ({"decisions": [retract, {"path": paths[4], "action": "retract"}]}, "not in this item"),
        ({"decisions": [retract, retract | {"action": "keep"}]}, "decided twice"),
        ({"decisions": [retract, {"path": paths[1], "action": "update"}]}, "needs a `confidence`"),
        (merging(paths[:1]), "two facts or more"),
        (merging(type="rumour"), "merged.type"),
        (merging(path="kb/recipes/x/y.md"), "unknown topic"),
        (merging(path="kb/gotchas/../../y.md"), "cannot be a category"),
        (merging(path="kb/principles/x/y.md"), "writes no principle"),
        (merging(confidence=7), "from 0 to 1"),
    ]:
        assert cause in tools.refusal("review", **answer(step, response))
    assert "not valid JSON" in tools.refusal("review", **answer(step, {}) | {"response": "{"})
    assert "open item is 1" in tools.refusal("review", **answer(step, {}) | {"item_id": 2})

    assert tools.call("review", session_id=step["session_id"]) == step


def test_a_fact_that_changed_after_it_was_shown_is_not_retracted_unseen(tools, paths):
    step = tools.call("review")
    tools.update(paths[0], body="A condition that the reviewer has not read.")
    retraction = answer(step, {"decisions": [{"path": paths[0], "action": "retract"}]})

    assert "has changed since it was read" in tools.refusal("review", **retraction)
    tools.call("review", session_id=step["session_id"])
    tools.call("review", **retraction)
    assert not tools.file(paths[0]).exists()


def test_what_a_review_distils_is_what_hypothesize_walks(tools, paths):
    assert tools.call("hypothesize")["done"]
    step = tools.call("review", domain=["cache"])
    synthesis = MERGED | {"title": "Derived data trails", "refs": paths[1:4]}
    assert tools.call("review", **answer(step, {"synthesize": [synthesis]}))["done"]

    step = tools.call("hypothesize")
    shown = step["item"]["fact"]
    assert (shown["type"], shown["origin"], shown["refs"]) == ("synthesis", "distilled", paths[1:4])
    assert shown["domain"] == ["cache", "cache/warming"]
    assert tools.retract(paths[1])["cited_by"] == [shown["path"]]
    ids = {"session_id": step["session_id"], "item_id": step["item"]["id"]}
    assert tools.call("hypothesize", **ids)["done"]
    assert "has ended" in tools.refusal("hypothesize", **ids)
