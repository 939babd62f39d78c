"""A project that release 0.1.0 set up and used goes on working, updates, and uninstalls."""

import pytest

from tests.support.released import (
    URL,
    Release,
    as_recorded,
    assert_the_hooks_are_todays,
    run_registered,
    succeed,
)
from tests.support.sandbox import context_of, snapshot
from tests.support.scaffold import (
    BLOCK,
    CLAUDE_MD,
    MCP,
    SETTINGS,
    SKILL,
    TEMPLATE,
    companions,
    reformat,
    stock_copier,
)
from tests.support.transcripts import Conversation, corrected, proposals, queue, texts

RELEASE = Release("0.1.0")
PROJECT = RELEASE.project


@pytest.fixture
def original(box):
    return RELEASE.thaw(box)


@pytest.mark.parametrize("route", ["update", "newest", "oldest"])
def test_it_updates_by_each_route_and_uninstalls_to_the_same_bytes(box, original, route):
    if route == "update":
        succeed(box, "update")
    else:
        RELEASE.publish_before_today(box)
        box.commit()
        assert "The hooks have changed" in stock_copier(route, box)("update").stderr
        succeed(box, "merge")
        assert f"uv tool install git+{URL}" in box.read(SETTINGS)

    assert_the_hooks_are_todays(box)
    assert box.read(CLAUDE_MD) == f"{PROJECT['before'][CLAUDE_MD]}\n\n{BLOCK}"
    assert box.read(SKILL) == (TEMPLATE / SKILL).read_text()
    assert box.read(MCP) == PROJECT["written"][MCP]
    assert companions(box) == []
    RELEASE.assert_it_uninstalls(box, original)


@pytest.mark.parametrize("first", [[], ["update"]], ids=["as it is", "after an update"])
def test_it_uninstalls_though_a_formatter_has_been_over_it(box, original, first):
    for name in (*PROJECT["copied"], CLAUDE_MD):
        box.write(name, reformat(box.read(name)))
    if first:
        succeed(box, *first)

    RELEASE.assert_it_uninstalls(box, original)


@pytest.mark.parametrize("is_merged", [True, False])
def test_merge_alone_brings_the_new_hooks(box, original, is_merged):
    if not is_merged:
        box.write(SETTINGS, PROJECT["before"][SETTINGS])
        box.write(f"{SETTINGS}.knomit", RELEASE.template["template/_parts/settings.json"])

    assert "Run `knomit-hooks update`" in succeed(box, "merge").stdout

    assert_the_hooks_are_todays(box)
    RELEASE.assert_it_uninstalls(box, original)


@pytest.mark.parametrize("first", [[], ["update"]], ids=["as it is", "after an update"])
def test_each_registered_command_does_its_work(box, kb, original, first):
    box.bind("--repo", kb.repo)
    kb.principle("Serve small makers")
    kb.learn("Totals are integer cents", entities=["cart.py"])
    if first:
        succeed(box, *first)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(box.write("cart.py", ""))}}
    asked = {"questions": [{"question": "Tabs?", "options": []}], "answers": {"Tabs?": "Never"}}
    answer = {"tool_name": "AskUserQuestion", "tool_input": asked, "tool_response": asked}
    talk = Conversation(box, "fifth").begin().correct("no, use Decimal, not float")
    talk.save()
    compaction = talk.payload("PreCompact") | {"trigger": "auto"}

    assert "Serve small makers" in run_registered(box, "SessionStart", {"source": "startup"}).stdout
    assert "integer cents" in context_of(run_registered(box, "PostToolUse", edit))
    assert "Never" in context_of(run_registered(box, "PostToolUse", answer, index=1))
    assert "Decimal" in run_registered(box, "PreCompact", compaction).stdout
    run_registered(box, "Stop", talk.payload())
    talk.correct("no, use ruff").save()
    run_registered(box, "SessionEnd", talk.payload("SessionEnd"))
    assert {"no, use Decimal, not float", "no, use ruff"} <= set(texts(queue(box)))


@pytest.mark.usefixtures("original")
def test_its_queue_opens_unchanged_and_its_decisions_hold(box):
    stored = snapshot(box.project / ".octopus")

    assert as_recorded(queue(box), PROJECT["waiting"]) == PROJECT["waiting"]
    assert "no, use pnpm, not npm" in proposals(box, "show", PROJECT["waiting"][0]["id"])
    assert stored.items() <= snapshot(box.project / ".octopus").items()

    corrected(box, "fifth", "no, the port is 8080")
    later = Conversation(box, "sixth", at="2099-01-01T09:00:00.000Z").begin()
    later.correct("no, use tabs, not spaces").stop()

    recurred = {item["text"]: item["recurred"] for item in queue(box)}
    assert recurred["no, use tabs, not spaces"]
    assert "no, the port is 8080" not in recurred
