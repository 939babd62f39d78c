"""The right fact before the edit, in the real Claude Code."""

import pytest

from tests.support.model import SUBAGENT_TASK, use

TITLE = "Totals are integer cents"
RECALL = "knomit-hooks facts recall 'totals; touch ran' --file 'cart.py'"


@pytest.fixture(autouse=True)
def _set_up(box):
    box.write("cart.py", "def total(items):\n    return sum(items)\n")
    box.commit()
    assert box.cli("init", "--repo", "shop", "--server", "local").returncode == 0


def learn(box):
    fact = (TITLE, "--topic", "decisions", "--body", "Floats drift.", "--cite", "cart.py:2")
    assert box.cli("facts", "add", *fact).returncode == 0


def brief_on_others(box):
    """Five newer facts keep the title out of the briefing."""
    for number in range(5):
        box.write(
            f".knomit/kb/gotchas/other/{number}.md", f"---\ntype: observation\n---\n# No {number}\n"
        )


def edit(box):
    return use("Edit", file_path=box.project / "cart.py", old_string="sum", new_string="max")


def asked_for(session):
    requests = (one["request"] for one in session.received if one["type"] == "control_request")
    return [request["tool_name"] for request in requests]


@pytest.mark.parametrize("tool", ["Read", "Bash"])
def test_the_title_arrives_before_the_edit_in_a_subagent_too(box, claude, tool):
    learn(box)
    box.commit()
    brief_on_others(box)
    asked = {"file_path": box.project / "cart.py"} if tool == "Read" else {"command": "cat cart.py"}
    claude.model.subagent_steps.extend([use(tool, **asked), edit(box)])
    task = {"description": "Round", "prompt": SUBAGENT_TASK, "run_in_background": False}

    session = claude.run("Round it", use(tool, **asked), use("Agent", **task))

    for before, after in (session.prompts[:2], claude.model.subagent_prompts[:2]):
        assert TITLE not in before.text
        assert f"facts about cart.py:\n- {TITLE}" in after.news
        assert "Floats drift." not in after.text
    assert "max" in box.read("cart.py")


def test_a_file_that_is_printed_after_a_cd_is_found(box, claude):
    box.write("src/tax.py", "rate = 20\n")
    box.write(".knomit/kb/gotchas/tax/a.md", "---\nentities: [src/tax.py]\n---\n# Whole rates\n")
    box.commit()
    brief_on_others(box)

    session = claude.run("Look", use("Bash", command="cd src && cat tax.py"))

    assert "facts about src/tax.py:\n- Whole rates" in session.prompts[-1].news


def test_a_typed_recall_asks_for_no_permission_and_runs_none_of_its_words(box, claude):
    learn(box)

    session = claude.run(
        "/knomit-recall totals $(touch ran) !`touch ran`", use("Bash", command=RECALL)
    )

    assert "Floats drift." in session.prompts[-1].news
    assert asked_for(session) == []
    assert not (box.project / "ran").exists()


@pytest.mark.parametrize(("allowed", "asked"), [([], ["Skill"]), (["Skill(knomit-recall)"], [])])
def test_one_allow_rule_covers_a_recall_that_the_model_starts(box, claude, allowed, asked):
    learn(box)
    box.write(f"{box.env['CLAUDE_CONFIG_DIR']}/settings.json", {"permissions": {"allow": allowed}})

    session = claude.run(
        "Round it", use("Skill", skill="knomit-recall"), use("Bash", command=RECALL)
    )

    assert "Floats drift." in session.prompts[-1].news
    assert asked_for(session) == asked
