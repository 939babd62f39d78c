"""The hooks, as processes, on the payloads of Codex, Gemini CLI, Copilot CLI and Cursor."""

import json

import pytest

from knomit_hooks.agents import api
from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.agents.protocol import sender_of
from knomit_hooks.base.errors import KnomitError
from tests.support.editing import pinned
from tests.support.other_transcripts import GeminiTalk
from tests.support.payloads import Replay, recorded
from tests.support.sandbox import FIXTURES

AGENTS = ("codex", "gemini", "copilot")
FARE = "def fare(km):\n    return km * 120\n"
BLOCK, BRIEFING = "## Shared memory (knomit)", "titles from the team's shared memory"
SETTINGS = ".gemini/settings.json"
PASTED = "Ours.\n<!-- knomit:integration v3 -->\nText\n<!-- /knomit:integration -->\n"


@pytest.fixture
def work(box, work):
    box.write("src/fare.py", FARE)
    box.commit()
    work.learn("A fare is 120 a km", refs=[pinned(box, "src/fare.py", "2")])
    return work


def raise_the_fare(box):
    box.write("src/fare.py", FARE.replace("120", "125"))


def test_the_registered_entries_never_change():
    """Codex skips a hook whose entry has changed, until its user has approved it again."""
    entries = {
        agent: [
            (hook, trigger.event, trigger.matcher, trigger.timeout)
            for hook, triggers in api.agent_named(agent).triggers.items()
            for trigger in triggers
        ]
        for agent in ("codex", "gemini")
    }

    assert entries["codex"] == [
        ("session-start", "SessionStart", "", 10),
        ("post-edit", "PostToolUse", "apply_patch|Bash", 5),
        ("propose-knowledge-update", "Stop", "", 10),
        ("propose-knowledge-update", "SessionEnd", "", 3),
    ]
    assert entries["gemini"] == [
        ("session-start", "SessionStart", "", 10),
        ("session-start", "BeforeAgent", "", 10),
        ("post-read", "AfterTool", "^(read_file)$", 5),
        ("post-edit", "AfterTool", "^(replace|write_file|run_shell_command)$", 5),
        ("propose-knowledge-update", "AfterAgent", "", 10),
        ("propose-knowledge-update", "SessionEnd", "", 5),
    ]


def test_only_copilots_payloads_are_taken_for_copilots():
    folders = [*(FIXTURES / "agents").iterdir(), FIXTURES / "payloads"]
    senders = {
        folder.name: {sender_of(json.loads(path.read_bytes())) for path in folder.glob("*.json")}
        for folder in folders
    }

    assert senders.pop("copilot") == {"copilot"}
    assert senders == {name: {"claude"} for name in ("codex", "gemini", "payloads")}


@pytest.mark.parametrize(
    ("agent", "name", "event", "skill"),
    [
        ("codex", "after_edit", "PostToolUse", "run $knomit-update "),
        ("gemini", "after_edit", "AfterTool", "run the knomit-update skill "),
        ("copilot", "after_edit", None, "run /knomit-update "),
        ("copilot", "after_edit_patch", None, "run /knomit-update "),
        ("copilot", "after_edit_patch_camel_case", None, "run /knomit-update "),
    ],
)
def test_an_edit_is_answered_in_the_agents_own_form(box, work, agent, name, event, skill):
    raise_the_fare(box)

    done = Replay(box, agent)("post-edit", name)

    context = {"additionalContext": done.text}
    nested = {"hookSpecificOutput": {"hookEventName": event} | context}
    assert done.reply == (nested if event else context)
    assert "may no longer hold:\n- src/fare.py: A fare is 120 a km" in done.text
    assert skill in done.text


@pytest.mark.parametrize("agent", AGENTS)
def test_a_read_brings_a_title_once(box, work, agent):
    hook = "post-edit" if agent == "codex" else "post-read"

    first, second = (Replay(box, agent)(hook, "after_read") for _ in range(2))

    assert "A fare is 120 a km" in first.text
    assert second.stdout == ""


@pytest.mark.parametrize(
    ("agent", "asked", "lines"),
    [
        ("gemini", {"start_line": 5, "end_line": 9}, (5, 9)),
        ("gemini", {"start_line": 5}, (5, -1)),
        ("gemini", {"end_line": 9}, (1, 9)),
        ("gemini", {}, (1, -1)),
        ("copilot", {"view_range": [5, -1]}, (5, -1)),
        ("copilot", {"view_range": "all"}, (1, -1)),
    ],
)
def test_a_read_says_which_lines(agent, asked, lines):
    payload = recorded(agent, "after_read")
    payload["tool_input"] |= asked

    (read,) = api.agent_named(agent).parse("post-read", payload).reads

    assert (read.path, read.lines) == ("/home/dev/ferry/src/fare.py", lines)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_command_that_failed_may_still_have_edited(box, work, agent):
    replay = Replay(box, agent)
    replay("session-start", "session_start")
    raise_the_fare(box)

    assert "A fare is 120 a km" in replay("post-edit", "after_shell_failed").text


@pytest.mark.parametrize("agent", ["gemini", "copilot"])
def test_a_read_or_an_edit_that_failed_is_not_answered(box, work, agent):
    replay, edit = Replay(box, agent), recorded(agent, "after_edit", box.project)
    asked = {key: edit[key] for key in ("tool_name", "tool_input")}

    for done in (
        replay("post-read", "after_read_failed"),
        replay("post-edit", "after_read_failed", **asked),
    ):
        assert (done.stdout, done.reason) == ("", "tool_failed")


@pytest.mark.parametrize(
    ("agent", "size"),
    [
        ("codex", lambda text: len(text.encode())),
        ("gemini", lambda text: len(text) + 3 * (text.count("<") + text.count(">"))),
        ("copilot", len),
    ],
)
def test_output_stays_within_the_cap_as_the_agent_counts(box, work, agent, size):
    for number in range(60):
        title = f"{'運賃 <> /knomit-why ' * 10}{number}"
        work.learn(title, "principles", domain=["global"], entities=["designer", "src/fare.py"])
    raise_the_fare(box)
    replay = Replay(box, agent)

    for done in (replay("session-start", "session_start"), replay("post-edit", "after_edit")):
        assert 7_000 < size(done.text) < 10_000


@pytest.mark.parametrize(("agent", "is_repeated"), [("codex", 0), ("gemini", 1), ("copilot", 1)])
def test_a_resumed_agent_is_briefed_only_if_it_has_lost_the_briefing(box, work, agent, is_repeated):
    replay = Replay(box, agent)

    first, second = (replay("session-start", "session_start", source="resume") for _ in range(2))

    assert (first.text.count(BRIEFING), first.text.count(BLOCK)) == (1, agent != "copilot")
    assert second.text == first.text * is_repeated


def test_codex_is_given_all_again_after_a_compaction(box, work):
    replay = Replay(box, "codex")

    assert replay("session-start", "session_start").text in (
        replay("session-start", "session_start_compact").text
    )


def test_copilot_is_briefed_again_by_the_first_hook_after_a_compaction(box, work):
    replay = Replay(box, "copilot")
    replay("session-start", "session_start")
    assert BRIEFING not in replay("post-edit", "after_shell_failed").text

    assert replay("pre-compact", "pre_compact").stdout == ""
    raise_the_fare(box)
    first, second = replay("post-edit", "after_edit"), replay("post-edit", "after_shell_failed")

    assert "may no longer hold" in first.text
    assert BRIEFING in first.text
    assert second.stdout == ""


def test_gemini_is_briefed_again_by_the_first_prompt_after_a_compression(box, work):
    replay, talk = Replay(box, "gemini"), GeminiTalk(box)

    def prompt():
        fields = {"hook_event_name": "BeforeAgent", "transcript_path": str(talk.save())}
        return replay("session-start", "session_start", **fields)

    started = replay("session-start", "session_start")
    assert prompt().stdout == ""
    talk.user("What is a <state_snapshot>?").agent("A summary.")
    assert prompt().stdout == ""

    talk.user("<state_snapshot>So far.</state_snapshot>")
    first, second = prompt(), prompt()

    context = {"hookEventName": "BeforeAgent", "additionalContext": started.text}
    assert (first.reply, second.stdout) == ({"hookSpecificOutput": context}, "")


def test_gemini_is_briefed_by_the_first_prompt_after_a_clear(box, work):
    replay = Replay(box, "gemini")
    assert replay("session-start", "session_start", source="clear").stdout == ""

    first, second = (
        replay("session-start", "session_start", hook_event_name="BeforeAgent") for _ in range(2)
    )

    assert (first.text.count(BRIEFING), second.stdout) == (1, "")


def test_geminis_precompress_makes_nothing_be_told_again(box, work):
    replay = Replay(box, "gemini")
    assert replay("post-read", "after_read").text

    compress = replay("pre-compact", "session_end", hook_event_name="PreCompress", trigger="auto")

    assert (compress.stdout, compress.reason) == ("", "other_agent")
    assert replay("post-read", "after_read").stdout == ""


@pytest.mark.parametrize(
    ("agent", "files", "is_given"),
    [
        ("codex", {"AGENTS.md": "Ours."}, True),
        ("codex", {"AGENTS.md": PASTED}, False),
        ("codex", {"AGENTS.md": PASTED, "AGENTS.override.md": "Mine."}, True),
        ("codex", {".codex/config.toml": 'project_doc_fallback_filenames = ["CLAUDE.md"]'}, False),
        ("codex", {".codex/config.toml": "[mcp_servers"}, True),
        ("gemini", {"AGENTS.md": PASTED, "GEMINI.md": "Ask me@CLAUDE.md or @GEMINI.md"}, True),
        ("gemini", {"GEMINI.md": "@docs/all.md", "docs/all.md": "See @../CLAUDE.md"}, False),
        ("gemini", {SETTINGS: {"context": {"fileName": ["CLAUDE.md"]}}}, False),
        ("gemini", {SETTINGS: {"context": {"fileName": "A.md"}}, "GEMINI.md": PASTED}, False),
        ("gemini", {"GEMINI.md": PASTED.encode("utf-16")}, True),
    ],
)
def test_the_block_is_given_unless_a_file_gives_it(box, agent, files, is_given):
    box.bind("--repo", "shop")
    for name, content in ({"CLAUDE.md": PASTED} | files).items():
        box.write(name, content)

    done = Replay(box, agent)("session-start", "session_start")

    assert done.text.count(BLOCK) == is_given


@pytest.mark.parametrize("agent", AGENTS)
def test_the_end_of_a_turn_says_nothing_to_the_model(agent):
    said = api.Response("Go on", "Review it with /octopus:review-proposals.")
    notices = {
        "codex": '{"systemMessage": "Review it with $review-proposals."}',
        "gemini": '{"systemMessage": "Review it with /octopus:review-proposals."}',
        "copilot": "",
    }

    assert api.agent_named(agent).render(api.TurnEnded(), said) == notices[agent]


def test_a_path_is_not_taken_for_a_skill():
    text = "See /knomit-hooks/x, /knomit-a.md and kb/knomit-why, then run /knomit-why."

    assert api.agent_named("codex").reworded(text) == text.replace("run /", "run $")


@pytest.mark.parametrize("hook", HOOKS)
def test_in_cursor_every_hook_does_nothing(box, work, hook):
    payload = {"conversation_id": "c", "cursor_version": "2", "workspace_roots": [box.project]}
    edit = {"tool_name": "Write", "tool_input": {"file_path": box.project / "src/fare.py"}}

    done = box.hook(hook, payload | edit | {"transcript_path": None})

    assert (done.stdout, done.reason) == ("", "other_agent")


@pytest.mark.parametrize("flags", [["--agent", "aider"], ["--agent=aider"], ["--agent"]])
def test_an_unknown_agent_is_left_for_doctor(box, work, flags):
    done = box.cli("hook", "session-start", *flags, stdin=b"{}")

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "unknown_agent: there is no agent" in box.cli("doctor", "--json").stdout


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("asked", [None, 7, [], {}, "{", {"path": "a\0", "file_path": "a\0"}])
def test_a_tool_input_of_any_shape_is_refused_by_name_or_read_as_a_command(agent, asked):
    payload = recorded(agent, "after_edit") | {"tool_input": asked, "tool_response": {}}

    try:
        flaw = api.agent_named(agent).parse("post-edit", payload).flaw
    except KnomitError as refusal:
        flaw = refusal

    assert flaw.reason in ("invalid_payload", "unreadable_patch")
