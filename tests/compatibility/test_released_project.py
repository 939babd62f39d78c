"""A project that release 0.1.0 set up and used goes on working, updates, and uninstalls."""

import json
import shutil

import pytest

from tests.support.sandbox import FIXTURES, REPOSITORY, context_of, snapshot
from tests.support.scaffold import (
    ANSWERS,
    BLOCK,
    CLAUDE_MD,
    HOOKS,
    MCP,
    SETTINGS,
    SKILL,
    TEMPLATE,
    companions,
    parsed,
    reformat,
    replace_in,
    stock_copier,
    write_all,
)
from tests.support.transcripts import Conversation, corrected, proposals, queue, texts

pytestmark = pytest.mark.slow

FROZEN = FIXTURES / "release-0.1.0"
OLD_TEMPLATE = json.loads((FROZEN / "template.json").read_bytes())
PROJECT = json.loads((FROZEN / "project.json").read_bytes())
URL = "https://git.example.com/acme/knomit-claude.git"
COMMIT = "0195acec66e533f58b7d8668ec1a502f7d750994"


@pytest.fixture
def original(box):
    """Give `box` the project as 0.1.0 left it, and return how it was before that."""
    write_all(box, PROJECT["before"])
    before = snapshot(box.project)
    write_all(box, {name: OLD_TEMPLATE[f"template/{name}"] for name in PROJECT["copied"]})
    write_all(box, PROJECT["written"])
    return before


def succeed(box, *arguments):
    done = box.cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done


def publish_both_releases(box):
    """Serve the old template and then today's at URL, since this checkout may have no history."""
    source = box.root / "source"
    write_all(box, {source / name: text for name, text in OLD_TEMPLATE.items()})
    box.git("init", "-q", cwd=source)
    replace_in(box.project / ANSWERS, COMMIT, box.commit(cwd=source))
    shutil.rmtree(source / "template")
    shutil.copytree(TEMPLATE, source / "template")
    shutil.copy(REPOSITORY / "copier.yml", source)
    box.commit(cwd=source)
    # git reads the local repository in the URL's place, so nothing leaves this machine.
    box.git("config", "--global", f"url.{source}.insteadOf", URL)


def registered(box, event):
    """List our registrations on `event`, as (matcher, command)."""
    groups = parsed(box, SETTINGS)["hooks"].get(event, [])
    pairs = ((one.get("matcher"), one["hooks"][0]["command"]) for one in groups)
    return [pair for pair in pairs if "knomit-hooks" in pair[1]]


def run_registered(box, event, payload, index=0):
    whole = {"session_id": "s1", "cwd": str(box.project), "hook_event_name": event} | payload
    done = box.run("sh", "-c", registered(box, event)[index][1], stdin=json.dumps(whole).encode())
    assert (done.returncode, done.stderr) == (0, "")
    return done


def assert_the_hooks_are_todays(box):
    for event, groups in HOOKS.items():
        assert [pair[0] for pair in registered(box, event)] == [
            one.get("matcher") for one in groups
        ]
    assert registered(box, "Stop")[0][1] == HOOKS["Stop"][0]["hooks"][0]["command"]


def assert_it_uninstalls(box, original):
    succeed(box, "uninstall")
    assert texts(queue(box)) == texts(PROJECT["waiting"])
    shutil.rmtree(box.project / ".octopus")
    assert snapshot(box.project) == original


@pytest.mark.parametrize("route", ["update", "newest", "oldest"])
def test_it_updates_by_each_route_and_uninstalls_to_the_same_bytes(box, original, route):
    if route == "update":
        succeed(box, "update")
    else:
        publish_both_releases(box)
        box.commit()
        assert "The hooks have changed" in stock_copier(route, box)("update").stderr
        succeed(box, "merge")
        assert f"uv tool install git+{URL}" in box.read(SETTINGS)

    assert_the_hooks_are_todays(box)
    assert box.read(CLAUDE_MD) == f"{PROJECT['before'][CLAUDE_MD]}\n\n{BLOCK}"
    assert box.read(SKILL) == (TEMPLATE / SKILL).read_text()
    assert box.read(MCP) == PROJECT["written"][MCP]
    assert companions(box) == []
    assert_it_uninstalls(box, original)


@pytest.mark.parametrize("first", [[], ["update"]], ids=["as it is", "after an update"])
def test_it_uninstalls_though_a_formatter_has_been_over_it(box, original, first):
    for name in (*PROJECT["copied"], CLAUDE_MD):
        box.write(name, reformat(box.read(name)))
    if first:
        succeed(box, *first)

    assert_it_uninstalls(box, original)


@pytest.mark.parametrize("is_merged", [True, False])
def test_merge_alone_brings_the_new_hooks(box, original, is_merged):
    if not is_merged:
        box.write(SETTINGS, PROJECT["before"][SETTINGS])
        box.write(f"{SETTINGS}.knomit", OLD_TEMPLATE["template/_parts/settings.json"])

    assert "Run `knomit-hooks update`" in succeed(box, "merge").stdout

    assert_the_hooks_are_todays(box)
    assert_it_uninstalls(box, original)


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
    keys = PROJECT["waiting"][0].keys()

    assert [{key: item[key] for key in keys} for item in queue(box)] == PROJECT["waiting"]
    assert "no, use pnpm, not npm" in proposals(box, "show", PROJECT["waiting"][0]["id"])
    assert stored.items() <= snapshot(box.project / ".octopus").items()

    corrected(box, "fifth", "no, the port is 8080")
    later = Conversation(box, "sixth", at="2099-01-01T09:00:00.000Z").begin()
    later.correct("no, use tabs, not spaces").stop()

    recurred = {item["text"]: item["recurred"] for item in queue(box)}
    assert recurred["no, use tabs, not spaces"]
    assert "no, the port is 8080" not in recurred
