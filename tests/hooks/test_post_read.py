"""The titles that come with a file that is read, by a tool or through the shell."""

import json
import re
import sys

import pytest

from knomit_hooks.facts.checks import read_checks
from tests.hooks.conftest import CART
from tests.support.editing import Told, pinned


class Given:
    """What a read brought: its `text`, the `titles` in it, and any `reason`."""

    def __init__(self, told):
        self.text, self.reason = told.text, told.reason
        listed = self.text.partition("the team's facts about")[2]
        self.titles = re.findall(r"^- (.*) \(kb/", listed, re.MULTILINE)


def read(work, file, offset=None, limit=None, **payload):
    asked = {"file_path": work.box.project / file, "offset": offset, "limit": limit}
    return Given(Told(work.dispatch("post-read", tool_name="Read", tool_input=asked, **payload)))


def ran(work, command):
    return Given(work.shell(command))


@pytest.fixture
def shop(box, work):
    """Facts of each closeness, saved after the conversation's briefing."""
    box.write("src/cart.py", CART)
    box.commit()
    work.start()
    work.learn("Folder", "conventions", entities=["src/"])
    work.learn("Glob trap", entities=["**/*.py"])
    work.learn("File", "decisions", entities=["src/cart.py"])
    work.learn("Totals", "decisions", refs=[pinned(box, "src/cart.py", "3-5")])
    work.learn("Discounts", "invariants", refs=[pinned(box, "src/cart.py", "7-9")])
    return work


def test_the_lines_come_first_then_the_file_then_what_is_around_it_and_each_fact_once(shop):
    first, second, third = (read(shop, "src/cart.py", 3, 2) for _ in range(3))

    assert first.titles == ["Totals", "Discounts", "File"]
    assert second.titles == ["Glob trap", "Folder"]
    assert (third.text, third.reason) == ("", "already_mentioned")


def test_cited_lines_are_found_where_they_are_now(box, shop):
    box.write("src/cart.py", "# Moved\n" * 20 + CART)

    given = read(shop, "src/cart.py", 23, 2)

    assert given.titles[0] == "Totals"
    assert "[" not in given.text


@pytest.mark.parametrize(
    ("command", "first"),
    [
        ("sed -n 3,4p src/cart.py", "Totals"),
        ("cd src && head -n 4 cart.py", "Totals"),
        ("tail -2 src/cart.py", "Discounts"),
        ("cat src/cart.py | head -3", "Totals"),
        ("bash -c 'cat src/cart.py'", "Discounts"),
    ],
)
def test_a_file_that_a_command_prints_brings_its_titles(shop, command, first):
    given = ran(shop, command)

    assert (given.titles[0], len(given.titles), given.reason) == (first, 3, None)


@pytest.mark.parametrize("command", ["cat src/cart.py | wc -l", "cat src/gone.py", "ls src"])
def test_a_command_that_shows_no_file_brings_none(shop, command):
    assert ran(shop, command).text == ""


def test_a_rule_is_about_the_files_that_its_checks_cover(box, work):
    ban = {"in": "**/*.py", "except": "tests/", "forbids": r"float\("}
    work.learn("No floats", "conventions", type="policy", checks=read_checks([ban]))
    work.learn("Layout", "conventions", entities=["src/"])

    assert read(work, "tests/test_cart.py").reason == "no_facts"
    assert read(work, "src/cart.py").titles == ["No floats", "Layout"]


def test_titles_have_their_marks(box, work):
    box.write("src/cart.py", CART)
    box.commit()
    work.learn("Totals", refs=[pinned(box, "src/cart.py", "3-5")])
    work.learn("Rate", checks=read_checks([{"in": "src/cart.py", "contains": "rate = 10"}]))
    work.learn(
        "Lost", refs=[re.sub("@.*#", f"@{'1' * 40}:{'2' * 40}#", pinned(box, "src/cart.py", "1"))]
    )
    box.write("src/cart.py", CART.replace("sum", "max").replace("= 10", "= 15"))

    text = read(work, "src/cart.py").text

    assert re.search(r"Totals \S+ \[stale: src/cart.py changed\]", text)
    assert re.search(r"Rate \S+ \[contradicted: ", text)
    assert re.search(r"Lost \S+ \[not checked: ", text)


def test_a_read_skips_what_was_briefed_and_the_nudge_repeats_it(cart):
    assert read(cart, "src/cart.py").reason == "already_mentioned"
    assert "No floats" in cart.edit("src/cart.py", "import decimal", "import math").keep


def test_the_nudge_skips_what_a_read_gave_unless_it_is_to_be_checked(shop):
    read(shop, "src/cart.py")

    told = shop.edit("src/cart.py", "sum(items)", "max(items)")

    assert (told.check, sorted(told.keep)) == (["Totals"], ["Folder", "Glob trap"])
    assert read(shop, "src/cart.py").reason == "already_mentioned"


def test_a_subagent_has_heard_nothing_and_nor_has_a_compacted_agent(cart):
    assert len(read(cart, "src/cart.py", agent_id="a1").titles) == 3
    assert read(cart, "src/cart.py", agent_id="a1").titles == []
    cart.dispatch("pre-compact", trigger="auto")
    assert len(read(cart, "src/cart.py").titles) == 3


@pytest.mark.parametrize("title", ["Short", "A long title 🙂 " * 13])
def test_reads_keep_to_their_budgets_and_end_by_pointing_to_recall(work, title):
    for number in range(150):
        work.learn(f"{title}{number}", entities=["src/"])

    given = [read(work, f"src/{number}.py") for number in range(50)]

    texts = [one.text for one in given if one.text]
    sizes = [len(text.encode("utf-16-le")) // 2 for text in texts]
    assert max(sizes) <= 700
    assert 5500 < sum(sizes) <= 6000
    assert ["/knomit-recall" in text for text in texts] == [False] * (len(texts) - 1) + [True]
    assert (len(given[0].titles), given[-1].reason) == (3, "allowance_spent")
    assert read(work, "src/a.py", agent_id="a1").titles


@pytest.mark.parametrize(
    ("name", "value", "count"),
    [
        ("KNOMIT_READ_FACTS", "0", 0),
        ("KNOMIT_READ_FACTS", "1", 1),
        ("KNOMIT_READ_FACTS", "9", 5),
        ("KNOMIT_DISABLE_HOOKS", "post-read", 0),
    ],
)
@pytest.mark.parametrize(
    "how", [lambda w: read(w, "src/cart.py"), lambda w: ran(w, "cat src/cart.py")]
)
def test_a_setting_changes_the_number_or_switches_it_off(
    shop, monkeypatch, name, value, count, how
):
    monkeypatch.setenv(name, value)

    assert len(how(shop).titles) == count


def test_a_setting_that_is_no_number_is_named(shop, monkeypatch):
    monkeypatch.setenv("KNOMIT_READ_FACTS", "many")

    assert read(shop, "src/cart.py").reason == "invalid_setting"


def test_status_counts_the_titles(box, shop):
    asked = {"file_path": str(box.project / "src/cart.py")}
    box.hook("post-read", {"tool_name": "Read", "tool_input": asked})

    told = json.loads(box.cli("status", "--json").stdout)["told"]

    assert (told["reads_answered"], told["facts_on_reads"]) == (1, 3)


def imported_by(box, hook, tool, asked):
    payload = {"session_id": "s1", "cwd": str(box.project), "tool_name": tool, "tool_input": asked}
    command = (sys.executable, "-X", "importtime", "-m", "knomit_hooks", "hook", hook)
    done = box.run(*command, stdin=json.dumps(payload).encode())
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_facts_that_the_files_vouch_for_cost_neither_git_nor_the_store(box, shop):
    shop.start()
    read(shop, "src/cart.py", agent_id="warms up")
    shop.dispatch("pre-compact", trigger="auto")

    output, modules = imported_by(box, "post-read", "Read", {"file_path": "src/cart.py"})

    assert "Totals" in output
    assert not modules & {"typing", "subprocess", "knomit_hooks.memory.recall"}


def test_a_command_that_prints_no_file_is_not_parsed(box, cart):
    def is_parsed(command):
        _, modules = imported_by(box, "post-edit", "Bash", {"command": command})
        return "knomit_hooks.agents.effects" in modules

    assert is_parsed("cat src/cart.py")
    assert not is_parsed("make test 2>&1 | tail -n 5")
