"""`knomit-hooks report --format markdown`, judged as a Markdown parser sees it."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from knomit_hooks.base import text
from knomit_hooks.facts.checks import read_checks
from knomit_hooks.memory.audit.impact import Impact, Remark
from knomit_hooks.report.summary import render_summary
from tests.support.anchors import TOTAL

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
ALL_CLEAR = re.compile("(?i)no rule")
NO_FLOATS = {"type": "policy", "checks": read_checks({"in": "*.py", "forbids": r"float\("})}
RATE = {"checks": read_checks({"in": "tax.py", "contains": "RATE = 0.2"})}


def summary(shop, *arguments):
    code, out, err = shop.run("report", "--format", "markdown", *arguments)
    assert (code, err) == (0, "")
    return out


def sections(markdown):
    """Map each heading to the names of the facts below it."""
    parts = (part.partition("\n") for part in markdown.split("\n### ")[1:])
    return {head: re.findall(r"\(`kb/\S*/(\w+)\.md`\)", body) for head, _, body in parts}


def start_branch(shop):
    shop.box.commit()
    shop.box.git("checkout", "-qb", "work")


def test_it_gives_what_the_branch_did_to_the_code_and_nothing_older(shop):
    shop.learn("total", TOTAL)
    shop.learn("rate", "tax.py:1", **RATE)
    shop.learn("floats", **NO_FLOATS)
    shop.box.write("old.py", "x = float(1)\n")
    start_branch(shop)
    assert ALL_CLEAR.search(summary(shop, "--since", "main"))
    shop.edit("net + tax", "net - tax")
    shop.edit("0.2", "float(0.3)", "tax.py")
    shop.box.commit()
    out = summary(shop, "--since", "main")
    assert list(sections(out).items())[:3] == [
        ("Contradicted (1)", ["rate"]),
        ("Rules broken (1)", ["floats"]),
        ("Made stale (1)", ["total"]),
    ]
    assert "`tax.py:1`: does not contain `RATE = 0.2`" in out
    assert "`tax.py:1`: `RATE = float(0.3)`" in out
    assert "old.py" not in out
    assert not ALL_CLEAR.search(out)
    assert "old.py:1" in summary(shop)


def test_it_gives_the_facts_that_the_branch_wrote(local):
    for title in ("kept", "reworded", "dropped", "moved", "confirmed"):
        local.learn(title, TOTAL if title == "confirmed" else "tax.py")
    local.learn("resting", refs=[local.path("dropped")])
    start_branch(local)
    local.edit("Why.", "Because.", f".knomit/{local.path('reworded')}")
    local.box.git("rm", "-q", f".knomit/{local.path('dropped')}")
    local.box.git("mv", f".knomit/{local.path('moved')}", ".knomit/kb/gotchas/shop/there.md")
    local.edit("net + tax", "net - tax")
    local.box.commit()
    assert local.run("facts", "confirm", local.path("confirmed"))[0] == 0
    local.learn("uncommitted")
    assert sections(summary(local, "--since", "main")) == {
        "Made stale (1)": ["resting"],
        "Added (1)": ["uncommitted"],
        "Changed (2)": ["reworded", "there"],
        "Retracted (1)": ["dropped"],
    }


def test_a_server_gives_what_was_saved_meanwhile_and_says_what_it_cannot(served):
    served.box.env["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    start_branch(served)
    served.learn("new")
    out = summary(served, "--since", "main")
    assert sections(out) == {"Added or changed on the server (1)": ["new"]}
    assert "retracted ones cannot be listed" in out


def test_a_fact_file_that_cannot_be_read_is_neither_retracted_nor_an_all_clear(local):
    path = local.learn("total", TOTAL)
    start_branch(local)
    local.box.write(f".knomit/{path}", "---\ntype: [\n---\n# total\n")
    out = summary(local, "--since", "main")
    assert list(sections(out)) == ["Not checked (1)"]
    assert path in out
    assert not ALL_CLEAR.search(out)


def test_a_shallow_clone_gives_what_there_is_and_says_so(local):
    local.learn("rate", **RATE)
    start_branch(local)
    local.edit("0.2", "0.3", "tax.py")
    local.box.commit()
    local.clone("--depth=1")
    out = summary(local, "--since", "origin/main")
    assert sections(out) == {"Contradicted (1)": ["rate"]}
    assert "shallow" in out
    assert "could not be worked out" in out


@pytest.mark.parametrize(
    ("script", "cause"),
    [("rm -rf .git; git init -q", "no commits"), ("rm -rf .git", "not in a git repository")],
)
def test_a_project_with_no_history_gives_what_there_is_and_says_so(local, script, cause):
    local.learn("rate", **RATE)
    local.learn("total", TOTAL)
    local.edit("0.2", "0.3", "tax.py")
    local.edit("net + tax", "net - tax")
    local.box.run("sh", "-ec", script).check_returncode()
    out = summary(local, "--since", "main")
    assert sections(out).pop("Contradicted (1)") == ["rate"]
    assert local.path("total") in out
    assert cause in out


def test_a_mistyped_revision_is_refused(local):
    code, out, err = local.run("report", "--format", "markdown", "--since", "mian")
    assert (code, out) == (2, "")
    assert '"mian"' in err


def with_everywhere(words, count=1):
    items = [Remark(words, words, words, words, n % 2 == 1) for n in range(count)]
    return render_summary(Impact(words, words, 1, [words], *[items] * 8))


PIECES = (
    *("@dev", "#12", "GH-12", "a/b#1", "deadbeef", "www.example.com", "http://example.com", "$x$"),
    *("<img src=x>", "![a](b)", "[a]: b", "`", "```", "|", "\\", "*", "_", "~~", "&#64;", ":a:"),
    *("\n", " ", " ", "# ", "1. ", "1)", "- ", "> ", "---", "word", "é", "(", ")", "!", "\u200b"),
)


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("`a``@dev`")
@example("1. one")
@example("2)")
def test_other_peoples_text_stays_text(words):
    words = words if text.one_line(words) else "x"
    tokens = PARSER.parse(with_everywhere(words, 2))
    assert [t.type for t in tokens] == [t.type for t in PARSER.parse(with_everywhere("x", 2))]
    inline = [child for token in tokens for child in token.children or ()]
    assert {t.type for t in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert sum(t.type == "strong_open" for t in inline) == 1
    prose = " ".join(t.content for t in inline if t.type == "text")
    assert not re.search(r"[@#$<]|GH-\d|deadbeef|www\.|://|:a:", prose)
    assert text.one_line(words) in [t.content for t in inline if t.type == "code_inline"]


@pytest.mark.parametrize("words", ["𝒳" * 9000, "` " * 9000, "`" * 9000, "@ " * 9000])
def test_it_stays_under_githubs_limit_and_counts_the_rest(words):
    out = with_everywhere(words, 3000)
    assert len(out.encode()) < 1 << 20
    assert len(re.findall(r"^- and \d+ more$", out, re.MULTILINE)) == 8
