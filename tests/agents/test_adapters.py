"""Claude Code's payloads become neutral events, and the hooks serve any agent that gives those."""

import json

import pytest

from knomit_hooks.agents import api
from knomit_hooks.agents.claude.adapter import ClaudeCode
from knomit_hooks.base.text import Room
from knomit_hooks.hooks.runner import dispatch
from tests.support.editing import Workshop

CLAUDE = api.agent_named("claude")
HUNK = {"newStart": 2, "lines": ["-a", "+b"]}


def test_every_event_says_whose_it_is_and_where():
    payload = {"session_id": "s", "agent_id": "a", "cwd": "/shop", "transcript_path": "/t.jsonl"}

    event = CLAUDE.parse("pre-compact", payload)

    assert isinstance(event, api.Compacting)
    assert list(vars(event).values()) == list(payload.values())


@pytest.mark.parametrize(
    ("source", "is_new", "is_compacted"),
    [
        ("startup", True, False),
        ("clear", True, False),
        (None, True, False),
        ("resume", False, False),
        ("fork", False, False),
        ("compact", False, True),
    ],
)
def test_a_start_says_what_kind_it_is(source, is_new, is_compacted):
    event = CLAUDE.parse("session-start", {"source": source})

    assert (event.is_new, event.is_compacted) == (is_new, is_compacted)


@pytest.mark.parametrize(
    ("name", "kind"), [("Stop", api.TurnEnded), ("SessionEnd", api.SessionEnded)]
)
def test_one_hook_hears_of_both_endings(name, kind):
    assert type(CLAUDE.parse("propose-knowledge-update", {"hook_event_name": name})) is kind


@pytest.mark.parametrize(
    ("patch", "hunks"),
    [([HUNK], [(2, ["-a", "+b"])]), ([HUNK, {"newStart": "9"}], []), ("@@", []), (None, [])],
)
def test_a_patch_is_taken_whole_or_not_at_all(patch, hunks):
    payload = {"tool_input": {"file_path": "a.py"}, "tool_response": {"structuredPatch": patch}}

    (edit,) = CLAUDE.parse("post-edit", payload).edits

    assert edit.hunks == hunks


def test_a_failed_command_is_answered_under_its_own_event():
    payload = {"tool_name": "Bash", "tool_input": {"command": "make"}, "duration_ms": 1500}
    event = CLAUDE.parse("post-edit", payload | {"hook_event_name": "PostToolUseFailure"})

    printed = json.loads(CLAUDE.render(event, api.Response("Mind this")))

    assert (event.command, event.edits, event.seconds) == ("make", [], 1.5)
    assert printed == {
        "hookSpecificOutput": {
            "hookEventName": "PostToolUseFailure",
            "additionalContext": "Mind this",
        }
    }


def test_words_for_the_model_never_restart_it_after_a_turn():
    assert CLAUDE.render(api.TurnEnded(), api.Response("Go on")) == ""


class Terse(ClaudeCode):
    """An agent that shares Claude Code's settings, but none of its payloads, output or limits."""

    room = Room(900, lambda words: len(words.encode()))

    def tools_for(self, hook):
        return ()

    def parse(self, hook, payload):
        return api.FilesEdited([api.ReportedEdit(payload)], conversation="one")

    def render(self, event, response):
        return f"> {response.for_model}"


def test_another_agent_is_nudged_in_its_own_form_and_within_its_own_room(box, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", box.env["XDG_STATE_HOME"])
    box.bind("--repo", "shop", "local")
    work, path = Workshop(box), box.write("cart.py", "total = 0\n")
    for number in range(12):
        work.learn(f"{'é' * 30} {number}", entities=["cart.py"])
    workspace = api.Workspace(Terse(), work.workspace().project)

    printed = dispatch("post-edit", str(path), workspace).output

    assert printed.startswith("> knomit: ")
    assert "- cart.py: é" in printed
    assert "more left out" in printed
    assert len(printed.encode()) <= Terse.room.size
