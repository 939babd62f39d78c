"""Lessons from the transcripts of Codex and Gemini CLI, in the one queue and digest."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomit_hooks.agents import events
from knomit_hooks.agents.transcripts import open_transcript
from tests.support.other_transcripts import CodexTalk, GeminiTalk
from tests.support.review import Review, lesson
from tests.support.strategies import with_one_change
from tests.support.transcripts import RECORDINGS, Conversation, queue, scan, texts

OTHERS = RECORDINGS / "others"
PNPM = "no, use pnpm for the lockfile"
DOVER = "No, Dover closes at midnight. Remember that."

each_agent = pytest.mark.parametrize("start", [CodexTalk, GeminiTalk])


def events_of(path, kind=events.Event):
    with open_transcript(str(path)) as transcript:
        return [event for event in transcript.events() if isinstance(event, kind)]


def entries(box):
    return [entry["text"].partition(" {")[0] for entry in Review(box).page()["entries"]]


@pytest.mark.parametrize(
    ("agent", "typed", "read"),
    [
        ("codex", ["Raise the fare to 125.", "Keep it in cents.", DOVER], "cat src/fare.py"),
        ("gemini", ["Raise the fare to 125.", DOVER], "src/fare.py"),
    ],
)
def test_a_recording_gives_each_message_and_call_once(box, agent, typed, read):
    path = OTHERS / f"{agent}.jsonl"

    assert [event.text for event in events_of(path, events.Message)] == typed
    assert [e.text for e in events_of(path, events.Reply)] == ["The fare is now 125.", "Saved."]
    first, edit, _, _ = events_of(path, events.ToolCall)
    assert (first.subject, edit.written[-3:]) == (read, "125")
    assert texts(scan(box, path)["corrections"]) == [DOVER]


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_reading_in_pieces_gives_the_same_events(tmp_path, agent):
    whole, path, found, offset = OTHERS / f"{agent}.jsonl", tmp_path / "t.jsonl", [], 0
    for line in whole.read_bytes().splitlines(keepends=True):
        for piece in (line[:40], line[40:]):
            with path.open("ab") as file:
                file.write(piece)
            with open_transcript(str(path)) as transcript:
                transcript.offset = offset
                found += transcript.events()
                offset = transcript.offset

    def outline(events):
        return [(type(e), e.origin.uuid, e.origin.cwd, e.origin.offset) for e in events]

    assert outline(found) == outline(events_of(whole))


def test_a_correction_given_to_three_agents_is_one_item(box):
    Conversation(box).begin().correct(PNPM).stop()
    assert CodexTalk(box).begin().correct(PNPM).stop() is None
    assert GeminiTalk(box).begin().correct(PNPM).stop() is None

    assert "added 0 findings" in Review(box)("backfill")
    assert [(item["text"], item["sessions"]) for item in queue(box)] == [(PNPM, 3)]


@each_agent
def test_the_digest_and_show_have_the_exchange(box, start):
    start(box).begin().injected("never use tabs, says a hook").correct(PNPM).save()
    review = Review(box)

    assert entries(box) == ["Add a total to the cart", PNPM]
    review.sift(review.page(), lesson("Use pnpm.", "pnpm"))
    shown = review("show", review.queue()[0]["id"])
    assert f"The agent said: I added the total.\n  The user said: {PNPM}" in shown


@each_agent
def test_repeats_are_counted_across_turns(box, start):
    talk = start(box).begin()
    for _ in range(3):
        talk.user("Go on").read("src/cart.py").shell("rg load_cart").agent("Done.").stop()

    found = {(item["signal"], item["text"]) for item in queue(box)}
    assert found == {("reread", "src/cart.py"), ("regrep", "load_cart")}


@each_agent
def test_what_is_rewound_leaves_the_queue_and_the_digest(box, start):
    talk = start(box).begin().correct("no, use tabs").correct(PNPM)
    talk.stop()

    talk.rewind().stop()

    assert texts(queue(box)) == ["no, use tabs"]
    assert entries(box) == ["Add a total to the cart", "no, use tabs"]


@pytest.mark.parametrize("is_read_between", [False, True])
def test_the_last_of_geminis_rows_wins(box, is_read_between):
    talk = GeminiTalk(box).begin().read("a.py")
    for _ in range(3):
        talk.again(tokens={"total": 1})
        if is_read_between:
            talk.stop()
    talk.user("no, use tabs")
    if is_read_between:
        talk.stop()

    talk.again(content=[{"text": PNPM}]).again().stop()

    assert texts(queue(box)) == [PNPM]
    assert entries(box) == ["Add a total to the cart", PNPM]


def test_only_the_persons_words_are_theirs(box):
    gemini = GeminiTalk(box).user("<hook_context>no, never</hook_context>\n\nfirst")
    gemini.user("second\n--- Content from referenced files ---\nno, never")
    gemini.message("user", [{"text": "no, never"}], displayContent=[{"text": "third"}])
    gemini.user("System: no, never").user("Please continue.").message("info", "no, never")
    gemini.user("<state_snapshot>no, never</state_snapshot>")
    codex = CodexTalk(box).user("<environment_context>no, never</environment_context>first")
    codex.user("# Context from my IDE setup:\nno, never\n## My request for Codex:\nsecond")
    codex.injected("no, never").user("$knomit-recall").user("third")
    subagent = CodexTalk(box, "c2", source={"subagent": "review"}).user("no, never")

    for talk in (gemini, codex):
        said = [event.text for event in events_of(talk.save(), events.Message)]
        assert said == ["first", "second", "third"]
    assert events_of(subagent.save()) == []


@each_agent
def test_another_projects_transcripts_are_never_read(box, start):
    for name in ("shop-admin", "shop/nested", "shop/src"):
        (box.home / name).mkdir()
    box.git("init", "-q", cwd=box.project / "nested")
    for name in ("shop-admin", "shop/nested", "gone/shop", "shop/src"):
        start(box, name.replace("/", "-"), box.home / name).user(f"Work in {name}").save()

    assert entries(box) == ["Work in shop/src"]


def test_geminis_hash_names_the_project_where_no_note_does(box):
    for name, cwd in (("ours", box.project), ("shop", box.home / "other" / "shop")):
        path = GeminiTalk(box, name, cwd, folder=name).user(f"Work on {name}").save()
        (path.parent.parent / ".project_root").unlink()

    assert entries(box) == ["Work on ours"]


def test_codex_without_paginated_history(box):
    talk = CodexTalk(box, history_mode="legacy")
    talk.row("event_msg", type="agent_message", message="I used npm.")

    found = talk.row("event_msg", type="user_message", message=PNPM).scan()

    assert texts(found["corrections"]) == [PNPM]


def test_a_later_format_of_codexs_is_named(box):
    talk = CodexTalk(box).item("Prompt", text=PNPM)
    talk.row("event_msg", type="task_complete", last_agent_message="Done.")

    assert talk.stop() == "unknown_format"
    assert "format is unknown" in Review(box).run("digest").stderr


@pytest.mark.parametrize(
    ("start", "row"),
    [
        (CodexTalk, {"type": "turn", "payload": {"role": "user", "text": PNPM}}),
        (GeminiTalk, {"id": "1", "role": "user", "content": PNPM}),
        (GeminiTalk, {"id": "1", "type": "user", "parts": [{"text": PNPM}]}),
    ],
)
def test_strange_rows_are_named_unless_there_is_dialogue_too(box, start, row):
    assert start(box, "empty").stop() != "unknown_format"
    assert start(box, "mixed").add(row).begin().stop() != "unknown_format"
    assert start(box, "later").add(row).stop() == "unknown_format"


def test_a_rollout_with_an_unknown_header_is_named_if_that_mentions_the_project(box):
    for name, cwd in (("ours", box.project), ("theirs", box.home / "other")):
        talk = CodexTalk(box, name)
        talk.rows = [{"kind": "header", "folder": str(cwd)}]
        talk.save()

    said = Review(box).run("digest").stderr

    assert "ours.jsonl is in an unknown format" in said
    assert "theirs" not in said


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((OTHERS / "copilot.jsonl").read_text(), "is a Copilot CLI transcript"),
        ('{"role": "user", "message": {"content": "no, use tabs"}}\n', "an unknown format"),
        ('{"type": "user", "text": "no, use tabs"}\n', "an unknown format"),
        ('{\n "projectHash": "1",\n "messages": [\n {}\n ]\n}\n', "known format"),
    ],
    ids=["copilot", "roles", "types", "one document"],
)
def test_an_unknown_format_is_named(box, content, cause):
    path = Conversation(box).save(content.encode())

    done = box.cli("scan", path)

    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert cause in Review(box).run("digest").stderr
    assert cause in Review(box).run("backfill").stderr


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_no_row_of_another_shape_costs_the_rows_after_it(tmp_path, agent):
    header, *lines = (OTHERS / f"{agent}.jsonl").read_text().splitlines()
    wanted = [json.loads(line) for line in lines if "response_item" not in line]

    @settings(max_examples=200)
    @given(st.sampled_from(wanted).flatmap(with_one_change))
    def check(row):
        (path := tmp_path / "t.jsonl").write_text("\n".join([header, json.dumps(row), *lines, ""]))
        assert DOVER in [event.text for event in events_of(path, events.Message)]

    check()
