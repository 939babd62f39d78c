"""The main job, end to end: a project from the template, in the real Claude Code."""

import pytest

from knomit_hooks.project.activity import told_recently
from knomit_hooks.project.root import find_project
from tests.support.model import SUBAGENT_TASK, ask, use
from tests.support.sandbox import Sandbox

SKILLS = [
    "recall",
    "remember",
    "decided",
    "why",
    "update",
    "retract",
    "review",
    "harden",
    "hypothesize",
]


@pytest.fixture
def box(tmp_path, dead_address):
    return Sandbox(tmp_path, dead_address, name="My Project é")


@pytest.fixture(autouse=True)
def _set_up(box, kb, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", box.env["XDG_STATE_HOME"])
    (box.project / ".mcp.json").unlink()
    box.write("cart.py", "def total(items):\n    return sum(items)\n")
    done = box.cli("init", "--repo", kb.repo)
    assert done.returncode == 0, done.stderr
    box.commit()


def edit_cart(box):
    path = box.project / "cart.py"
    edit = use("Edit", file_path=path, old_string="sum(items)", new_string="float(sum(items))")
    return use("Read", file_path=path), edit


def test_the_first_request_holds_the_principles_the_block_and_the_skills(kb, claude):
    kb.principle("Não invente escassez 🙂")

    session = claude.run("Hello")

    first = session.prompts[0].text
    assert "Não invente escassez 🙂" in first
    assert "## Shared memory (knomit)" in first
    assert [name for name in SKILLS if f"- knomit-{name}: " not in first] == []
    assert "- knomit-principle" not in first
    assert {event["outcome"] for event in session.events("hook_response")} == {"success"}


def test_an_edit_is_followed_by_a_nudge_even_after_cd(box, kb, claude):
    path = kb.learn("Totals are integer cents", refs=[box.cli("ref", "cart.py").stdout.strip()])
    (box.project / "docs").mkdir()

    session = claude.run("Round it", use("Bash", command="cd docs"), *edit_cart(box))

    before, after = session.prompts[-2:]
    assert "may no longer hold" not in before.text
    assert f"cart.py: Totals are integer cents ({path})" in after.news
    assert "/knomit-update" in after.news


def test_a_broken_rule_is_told_after_a_write_and_after_a_command_that_fails(box, claude):
    rule = ("Never use floats", "--in", "*.py", "--forbids", r"float\(")
    added = box.cli("facts", "add", "--topic", "conventions", "--category", "money", *rule)
    assert added.returncode == 0, added.stderr
    write = use("Write", file_path=box.project / "tax.py", content="\nrate = float(20)\n")
    command = use("Bash", command="echo 'fee = float(1)' >> tax.py; false")

    session = claude.run("Add tax", write, command, use("Bash", command="ls"))

    written, ran, listed = (prompt.news for prompt in session.prompts[-3:])
    assert "- tax.py:2: Never use floats" in written
    assert "rate = float(20)" in written.partition("breaks a rule")[2]
    assert "- tax.py:3: Never use floats" in ran
    assert "tax.py:2" not in ran
    assert "breaks a rule" not in listed
    assert box.cli("check").stdout.count("rule broken: Never use floats") == 2


def test_a_subagent_is_nudged_too(box, kb, claude):
    kb.learn("Totals are integer cents", refs=[box.cli("ref", "cart.py:2").stdout.strip()])
    claude.model.subagent_steps.extend(edit_cart(box))
    task = {"description": "Round", "prompt": SUBAGENT_TASK, "run_in_background": False}

    claude.run("Delegate", use("Agent", **task))

    assert "cart.py: Totals are integer cents" in claude.model.subagent_prompts[-1].news


def test_an_answered_question_is_followed_by_a_nudge(claude):
    question = "Which type for money?"

    session = claude.run("Ask", ask(question, "Decimal", "Float"), answers={question: "Decimal"})

    assert f"{question} → Decimal" in session.prompts[-1].news
    assert "/knomit-decided" in session.prompts[-1].news


def test_candidates_reach_the_summariser_and_then_the_agent(kb, claude):
    kb.principle("Serve small makers")
    correction = "no, money is always stored as integer cents"

    with claude.session() as session:
        session.say("Add tax", "I stored it as a float.")
        session.say(correction, "Changed.")
        session.compact()
        session.say("Go on")

    assert correction in claude.model.compaction_prompts[0].news.partition("Additional Instr")[2]
    after = session.prompts[-1].text.partition("SessionStart:compact")[2]
    assert correction in after
    assert "/knomit-remember" in after
    assert "Serve small makers" in after


def test_with_the_server_down_the_conversation_is_undisturbed(box, claude, dead_address):
    session = claude.run("Round it", *edit_cart(box), env={"KNOMIT_SERVER": dead_address})

    responses = session.events("hook_response")
    assert {(event["outcome"], event["output"]) for event in responses} == {("success", "")}
    assert "float" in box.read("cart.py")


@pytest.mark.parametrize("mode", ["default", "auto"])
def test_a_shell_edit_is_followed_by_a_nudge_even_if_the_command_fails(box, kb, claude, mode):
    kb.learn("Totals are integer cents", refs=[box.cli("ref", "cart.py:2").stdout.strip()])
    kb.learn("Python is formatted", entities=["*.py"])
    commands = [
        "cat cart.py",
        "sed -i.bak s/sum/max/ cart.py",
        "cat cart.py",
        "sed -i.bak s/max/min/ cart.py; false",
    ]
    steps = [use("Bash", command=command) for command in commands]

    session = claude.run("Change it", *steps, mode=mode, flags=["--allowedTools=Bash(sed:*)"])

    news = [prompt.news for prompt in session.prompts[1:]]
    assert ["cart.py: Totals are integer cents" in said for said in news] == [False, True] * 2
    assert "Python is formatted" in news[1]
    assert "PostToolUseFailure:Bash hook additional context" in news[3]
    told = told_recently(find_project(str(box.project)))
    assert (told["briefings"], told["nudges"], told["facts_touched"]) == (1, 2, 2)
