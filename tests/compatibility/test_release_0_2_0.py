"""A project that release 0.2.0 set up and used keeps its facts, its queue and its own files."""

import json

import pytest

from tests.support.relay import INITIALIZE, RelayProcess, tool_call
from tests.support.released import (
    Release,
    as_recorded,
    assert_the_hooks_are_todays,
    run_registered,
    succeed,
)
from tests.support.sandbox import context_of, snapshot
from tests.support.scaffold import (
    ANSWERS,
    BLOCK,
    CLAUDE_MD,
    MCP,
    SETTINGS,
    SKILL,
    TEMPLATE,
    companions,
    only_inserts,
    replace_in,
    servers,
    stock_copier,
)
from tests.support.transcripts import Conversation, corrected, proposals, queue

RELEASE = Release("0.2.0")
PROJECT = RELEASE.project

# For each anchored fact: its file, some text that it cites, and what an edit makes of that.
EDITS = {
    "Totals are integer cents": ("src/cart.py", "item.cents", "item.euros"),
    "An empty cart costs 0: it is no error": ("src/cart.py", "len(items)", "len(set(items))"),
    "Limits are read once, at start": ("config/limits.toml", "50", "60"),
    "The footer greets in Deutsch and 中文": ("src/receipt.py", "Grüße", "Hallo"),
    "Tax rounds down": ("src/tax.py", "// 100", "/ 100"),
}
ANCHORS = [ref for fact in PROJECT["facts"] for ref in fact["refs"] if ref.startswith("src://")]


@pytest.fixture(autouse=True)
def original(box):
    return RELEASE.thaw(box)


def answer(box, *arguments, **options):
    return json.loads(succeed(box, *arguments, "--json", **options).stdout)


def stale(box, **options):
    rows = answer(box, "stale", "--fail-on", "none", **options)
    return [(row["title"], row["status"]) for row in rows]


def assert_each_edit_makes_its_fact_stale(box, project):
    assert stale(box, cwd=project) == []
    for title, (file, old, new) in EDITS.items():
        before = (project / file).read_bytes()
        replace_in(project / file, old, new)
        assert stale(box, cwd=project) == [(title, "changed")]
        (project / file).write_bytes(before)


def test_every_fact_opens_whole_and_no_file_changes(box):
    stored = snapshot(box.project)

    shown = [answer(box, "facts", "show", row["fact"]) for row in answer(box, "facts", "list")]

    assert as_recorded(shown, PROJECT["facts"]) == PROJECT["facts"]
    assert not any("stale" in fact for fact in shown)
    assert snapshot(box.project) == stored


def test_its_mcp_entry_finds_a_fact(box):
    arguments = servers(box)["knomit-repo-shop"]["args"]

    with RelayProcess(box, *arguments) as relay:
        relay.ask(INITIALIZE)
        found = relay.ask(tool_call(1, "knomit_query", text="merged migrations"))

    assert "Never edit a merged migration" in found["result"]["content"][0]["text"]


def test_saving_one_of_its_facts_again_adds_nothing(box):
    stored = snapshot(box.project)

    saved = succeed(box, "facts", "add", "Serve small makers", "--topic", "principles")

    assert saved.stdout.split()[0] in [fact["fact"] for fact in PROJECT["facts"]]
    assert snapshot(box.project) == stored


def test_its_anchors_are_current_until_the_cited_text_is_edited(box):
    assert box.git("rev-parse", "HEAD") == PROJECT["head"]

    assert_each_edit_makes_its_fact_stale(box, box.project)


def test_its_digests_tell_the_same_in_a_clone_without_the_cited_versions(box):
    for file in ("src/cart.py", "src/receipt.py"):
        box.write(file, f"import os\n{box.read(file)}")
    box.commit()
    clone = box.home / "clone"
    box.git("clone", "-q", "--depth", "1", box.project.as_uri(), clone)
    blobs = [ref.rpartition(":")[2].partition("#")[0] for ref in ANCHORS if "#L" in ref]
    assert [box.run("git", "cat-file", "-e", id, cwd=clone).returncode for id in blobs] == [1] * 4

    assert_each_edit_makes_its_fact_stale(box, clone)


def test_a_stale_fact_can_be_confirmed_and_keeps_all_else(box):
    (old,) = (fact for fact in PROJECT["facts"] if "empty cart" in fact["title"])
    file, cited, edited = EDITS[old["title"]]
    replace_in(box.project / file, cited, edited)

    succeed(box, "facts", "confirm", old["fact"])

    assert stale(box) == []
    (new,) = as_recorded([answer(box, "facts", "show", old["fact"])], [old])
    assert new | {"refs": old["refs"]} == old
    assert [ref for ref in old["refs"] if ref in new["refs"]] == old["refs"][::2]


@pytest.mark.parametrize(
    ("file", "title"),
    [
        ("src/cart.py", "Totals are integer cents"),
        ("migrations/0001_orders.sql", "Never edit a merged migration"),
    ],
    ids=["cited", "under a glob"],
)
def test_its_registered_hooks_bring_its_facts(box, file, title):
    assert "Serve small makers" in run_registered(box, "SessionStart", {"source": "startup"}).stdout

    path = box.write(file, "rewritten\n")
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(path)}}

    assert title in context_of(run_registered(box, "PostToolUse", edit))


def test_its_queue_opens_unchanged(box):
    stored = snapshot(box.project)

    assert as_recorded(queue(box), PROJECT["waiting"]) == PROJECT["waiting"]
    assert as_recorded(answer(box, "proposals", "list", "--all"), PROJECT["all"]) == PROJECT["all"]
    assert "don't push to main" in proposals(box, "show", PROJECT["waiting"][0]["id"])
    assert snapshot(box.project) == stored


def test_what_it_sifted_is_not_offered_again(box):
    Conversation(box, "third").begin().correct("no, use pnpm, not npm").save()

    offered = [entry["text"] for entry in answer(box, "proposals", "digest")["entries"]]

    assert any("dates are stored in UTC" in text for text in offered)
    assert not any("pnpm" in text or "other button" in text for text in offered)


def test_its_decisions_hold(box):
    corrected(box, "fifth", "no, the port is 8080")
    later = Conversation(box, "sixth", at="2099-01-01T09:00:00.000Z").begin()
    later.correct("no, use tabs, not spaces").correct("never log card numbers").save()

    run_registered(box, "Stop", later.payload())

    recurred = {item["text"]: item["recurred"] for item in queue(box)}
    assert recurred["no, use tabs, not spaces"]
    assert not recurred["never log card numbers"]
    assert "no, the port is 8080" not in recurred


def test_doctor_finds_nothing_broken(box):
    report = answer(box, "doctor")

    checks = {check["name"]: check for check in report["checks"]}
    assert report["ok"]
    assert {checks[name]["status"] for name in ("store", "repo", "stale", "relay")} == {"ok"}
    assert checks["post-read"]["status"] == "warning"
    assert "knomit-hooks update" in checks["post-read"]["fix"]
    assert f"{len(PROJECT['facts'])} facts" in checks["repo"]["detail"]


def test_it_uninstalls_to_the_same_bytes(box, original):
    RELEASE.assert_it_uninstalls(box, original)


@pytest.mark.parametrize("route", ["update", "newest", "oldest"])
def test_it_updates_by_each_route_and_keeps_all_that_is_the_users(box, original, route):
    stored = {name: snapshot(box.project / name) for name in (".knomit", ".octopus")}
    if route == "update":
        succeed(box, "update")
    else:
        today = RELEASE.publish_before_today(box)
        box.commit()
        stock_copier(route, box)("update")
        assert today[:7] in box.read(ANSWERS)
        succeed(box, "merge")

    assert_the_hooks_are_todays(box)
    assert box.read(SKILL) == (TEMPLATE / SKILL).read_text()
    block = f"\n\n{BLOCK}".replace("\n", "\r\n")
    assert box.read(CLAUDE_MD) == PROJECT["before"][CLAUDE_MD] + block
    assert only_inserts(PROJECT["before"][SETTINGS], box.read(SETTINGS))
    assert box.read(MCP) == PROJECT["written"][MCP]
    assert companions(box) == []
    assert {name: snapshot(box.project / name) for name in stored} == stored
    assert stale(box) == []
    RELEASE.assert_it_uninstalls(box, original)
