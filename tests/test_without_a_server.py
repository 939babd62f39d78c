"""The main job in the real Claude Code, with the local store and no server anywhere."""

import re

from tests.support.claude import Claude
from tests.support.model import use
from tests.support.sandbox import Sandbox

TITLE = "Cart totals exclude tax"


def save_with_the_printed_anchor(prompt):
    fact = {"topic": "invariants", "category": "cart", "title": TITLE, "body": "Checkout adds it."}
    refs = re.findall(r"src://\S+", prompt.news)
    tool = "mcp__knomit-repo-shop__knomit_learn"
    return use(tool, moment_name="tax", facts=[fact | {"entities": ["cart.py"], "refs": refs}])


def test_a_remembered_fact_reaches_a_teammate_and_their_edit_brings_it_up(
    box, claude, tmp_path, dead_address
):
    assert box.cli("init", "--server", "local").returncode == 0
    box.commit()
    box.write("cart.py", "def total(items):\n    return sum(items)\n")

    yours = claude.run(
        "/knomit-remember totals exclude tax",
        use("Bash", command="knomit-hooks ref --uncommitted cart.py:1-2"),
        save_with_the_printed_anchor,
    )
    box.commit("The code and its fact")

    (file,) = box.git("ls-files", ".knomit/kb").splitlines()
    path = file.removeprefix(".knomit/")
    assert "# Remember a lesson" in yours.prompts[0].text
    assert path in yours.prompts[-1].news

    teammate = Sandbox(tmp_path / "teammate", dead_address)
    teammate.git("pull", "-q", box.project, "main")
    assert "Nothing is stale" in teammate.cli("stale").stdout
    cart = teammate.project / "cart.py"

    theirs = Claude(teammate, claude.model).run(
        "Add tax",
        use("Read", file_path=cart),
        use("Edit", file_path=cart, old_string="sum(items)", new_string="sum(items) * 1.2"),
    )

    first, after_reading, after_editing = theirs.prompts
    assert f"{TITLE} ({path})" in first.text
    assert TITLE not in after_reading.news
    for words in (TITLE, path, "/knomit-update", "/knomit-retract"):
        assert words in after_editing.news
    assert teammate.cli("stale").returncode == 1
