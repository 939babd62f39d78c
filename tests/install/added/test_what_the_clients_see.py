"""What the real clients make of a project that has every agent, and doctor of their approvals."""

import re
from collections import Counter

import pytest

from tests.support.added import CODEX_HOOKS, EVERY_AGENT, findings, loaded
from tests.support.clients.drivers import Codex, Copilot, Gemini
from tests.support.clients.packages import why_absent
from tests.support.needs import need
from tests.support.scaffold import TEMPLATE, group

pytestmark = pytest.mark.slow

SET_UP = ("init", "--merge", "--server", "local", *EVERY_AGENT)
FOR_THE_MODEL = {path.name for path in (TEMPLATE / ".claude/skills").iterdir()} - {
    "knomit-principle"
}
PRINCIPLE = "# Set down a principle"


@pytest.fixture(autouse=True)
def _clients_are_installed():
    need(why_absent())


@pytest.mark.parametrize(
    ("driver", "is_linked"),
    [(Codex, False), (Codex, True), (Gemini, False), (Gemini, True), (Copilot, False)],
)
def test_the_block_and_each_skill_come_once(box, cli, driver, is_linked):
    box.write("GEMINI.md", "Prices are in cents.\n")
    if is_linked:
        (box.project / "AGENTS.md").symlink_to(box.write("CLAUDE.md", "# Shop\n").name)
        (box.project / ".agents").mkdir()
        (box.project / ".agents/skills").symlink_to("../.claude/skills")
    else:
        box.write("AGENTS.md", "# Shop\n")
    cli(*SET_UP)

    with driver(box) as client:
        client.approve_hooks()
        (heard,) = client.run("Hello")

    assert heard.count("## Shared memory (knomit)") == 1
    listed = re.findall(r"<name>(knomit-\w+)</name>|^- (knomit-\w+):", heard, re.MULTILINE)
    assert Counter(map("".join, listed)) == dict.fromkeys(FOR_THE_MODEL, 1)
    assert PRINCIPLE not in heard


@pytest.mark.parametrize("driver", [Codex, Gemini])
def test_the_block_comes_where_no_hook_runs(box, cli, driver):
    """Codex's hooks are not approved, and Gemini loads none in a subfolder."""
    cli(*SET_UP)

    with driver(box) as client:
        (heard,) = client.run("Hello", cwd=box.write("src/a.py", "").parent)

    assert heard.count("## Shared memory (knomit)") == 1


def test_a_person_can_start_the_hidden_skills_in_codex(box, cli):
    cli(*SET_UP)

    with Codex(box) as codex:
        (heard,) = codex.run("$knomit-principle and then $review-proposals")

    assert PRINCIPLE in heard
    assert "knomit-hooks proposals digest" in heard


def test_a_person_can_start_the_principle_in_gemini(box, cli):
    cli(*SET_UP)
    cli("facts", "add", "Prices are in cents", "--topic=gotchas")

    with Gemini(box) as gemini:
        (heard,) = gemini.run("/knomit-principle")

    assert PRINCIPLE in heard
    assert heard.count("titles from the team's shared memory") == 1


def test_doctor_sees_which_hooks_codex_has_approved(box, cli):
    cli("init", "--server", "local", "--agent", "codex")
    assert "not trusted" in findings(cli, "codex")[0][1]
    with Codex(box) as codex:
        codex.approve_hooks()
    assert findings(cli, "codex") == []

    hooks = loaded(box, CODEX_HOOKS)
    hooks["hooks"]["SessionStart"].insert(0, group("./warm-up.sh"))
    hooks["hooks"]["PostToolUse"][0]["hooks"][0]["timeout"] = 9
    box.write(CODEX_HOOKS, hooks)

    [(status, detail)] = findings(cli, "codex")
    assert status == "warning"
    assert detail.endswith(": session-start, post-edit")
