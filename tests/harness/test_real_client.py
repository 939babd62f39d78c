"""Each way in which tests drive the real Claude Code does what they take it to do."""

from tests.support.model import SUBAGENT_TASK, SUMMARY, ask, use


def test_one_turn_with_a_tool_a_hook_and_a_subagent(box, claude):
    hook = {"hooks": [{"type": "command", "command": "echo Prices are in cents"}]}
    box.write(".claude/settings.json", {"hooks": {"SessionStart": [hook]}})
    claude.model.subagent_steps.append("Nothing to report.")

    session = claude.run(
        "Add a module",
        use("Write", file_path=box.project / "tax.py", content="RATE = 20\n"),
        use("Agent", description="Look", prompt=SUBAGENT_TASK, run_in_background=False),
        "Added.",
    )

    assert box.read("tax.py") == "RATE = 20\n"
    assert "Prices are in cents" in session.prompts[0].text
    assert "Prices are in cents" not in session.prompts[1].news
    assert len(claude.model.subagent_prompts) == 1
    assert [path.stem for path in claude.transcripts()] == [session.init["session_id"]]


def test_a_conversation_with_a_question_an_interrupt_and_both_compactions(claude):
    with claude.session() as session:
        question = ask("Which type?", "Decimal", "Float")
        reply = session.say("Choose", question, "Noted.", answers={"Which type?": "Float"})
        assert reply == "Noted."
        assert '"Which type?"="Float"' in session.prompts[-1].news

        session.interrupt("Think it over")
        session.compact()
        session.say("Go on")
        assert SUMMARY in session.prompts[-1].text

        claude.model.fill_context()
        session.say("Say a great deal")
        session.say("And more")

    triggers = [
        event["compact_metadata"]["trigger"] for event in session.events("compact_boundary")
    ]
    assert triggers == ["manual", "auto"]
    assert "[Request interrupted by user]" in claude.transcripts()[0].read_text()
    assert len(claude.model.compaction_prompts) == 2
