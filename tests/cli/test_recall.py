"""`facts recall`: the whole of a recall in one call, on either store."""

import re

import pytest

from knomit_hooks.base import tokens
from knomit_hooks.facts.checks import read_checks
from tests.support.editing import pinned


@pytest.fixture
def work(box, work):
    box.write("src/cart.py", "rate = 10\n")
    box.commit()
    return work


def recall(box, *arguments):
    done = box.cli("facts", "recall", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def titles(output):
    return re.findall(r"^- (.*) \(kb/", output, re.MULTILINE)


def test_it_gives_the_principles_the_files_facts_and_the_matches_with_marks(box, work):
    anchor = pinned(box, "src/cart.py", "1")
    work.learn("Be plain", "principles", domain=["global"])
    work.learn("Never lose a cent", "principles", domain=["billing"])
    work.learn("Ship daily", "principles", domain=["releases"])
    work.learn("Rate", body=f"See {anchor}.", refs=[anchor], domain=["billing/tax"])
    work.learn("Refunds round down", "decisions", body="The bank does.")
    box.write("src/cart.py", "rate = 15\n")
    box.write(".knomit/kb/gotchas/area/torn.md", "---\ntype: [\n---\n# Torn\n")

    output = recall(box, "how are refunds rounded?", "--file", "src/cart.py")

    assert titles(output) == ["Never lose a cent", "Be plain", "Rate", "Refunds round down"]
    assert "[stale: src/cart.py changed]\n  Cites src/cart.py:1\n  See src/cart.py:1." in output
    assert "  The bank does." in output
    assert "torn.md, line" in output
    assert not re.search("[0-9a-f]{12}", output)


@pytest.mark.parametrize(
    ("file", "is_covered"),
    [("src/new/tax.py", True), ("src", True), ("tests/test_tax.py", False), ("notes.md", False)],
)
def test_a_rule_is_about_a_file_that_does_not_exist_yet(box, work, file, is_covered):
    ban = {"in": "**/*.py", "except": "tests/", "forbids": r"float\("}
    work.learn("No floats", "conventions", type="policy", checks=read_checks([ban]))

    output = recall(box, "--file", file)

    assert (titles(output), r"float\(" in output) == (["No floats"] * is_covered, is_covered)


@pytest.mark.parametrize("body", ["Totals are kept in cents. " * 30, "金额以分为单位保存。" * 900])
def test_what_does_not_fit_is_listed_by_title_or_counted(box, work, body):
    for number in range(40):
        work.learn(f"Totals {number}", body=body, entities=["src/cart.py"])

    output = recall(box, "totals", "--file", "src/cart.py")

    assert len(output) <= 6000
    assert 1200 < tokens.estimate(output) <= 1500
    assert sum(not char.isascii() for char in output) < 750
    assert body[:20] in output
    assert re.search(r"\.md\) …$", output, re.MULTILINE)
    counted = sum(map(int, re.findall(r"\((\d+) more left out", output)))
    assert len(titles(output)) + counted == 40


@pytest.mark.parametrize(
    ("text", "measured"),
    [
        ("The provider overwrites refund requests weekly when the customer's number is gone.", 15),
        ("Der Zahlungsdienstleister verwirft Erstattungen, falls Kundennummern fehlen.", 27),
        ("if (skb_shinfo(skb)->nr_frags) memcpy(dst, kmap(pg), hdrlen);", 29),
    ],
)
def test_the_estimate_is_near_a_real_tokenizers_count(text, measured):
    assert 0.9 * measured <= tokens.estimate(text) <= 1.5 * measured


def test_a_server_gives_the_same(box, kb):
    box.write("cart.py", "rate = 10\n")
    box.commit()
    kb.principle("Be plain")
    kb.learn("Rate", refs=[box.cli("ref", "cart.py:1").stdout.strip()])
    kb.learn("Refunds round down")
    box.write("cart.py", "rate = 15\n")

    output = recall(box, "refunds", "--file", "cart.py")

    assert titles(output) == ["Be plain", "Rate", "Refunds round down"]
    assert "[stale: cart.py changed]" in output


def test_a_store_that_is_down_is_no_empty_memory(box):
    box.bind("--repo", "shop")

    done = box.cli("facts", "recall", "refunds")

    assert (done.returncode, done.stdout) == (1, "")


def test_a_server_is_listed_again_only_after_a_write(box, standin):
    box.bind("--repo", "shop")
    standin.add_repo("shop")
    listings = []

    def note_a_whole_listing(request):
        listings.extend(re.findall(r"/facts\?limit=500&offset=0$", request.path))

    def recalled():
        listings.clear()
        return sorted(titles(recall(box, "--file", "cart.py"))), bool(listings)

    standin.intercept = note_a_whole_listing
    # All in one second, so that no date shows a change.
    about = {"entities": ["cart.py"], "committed_at": 1}
    for title in ("One", "Two"):
        standin.put("shop", f"kb/gotchas/a/{title.lower()}.md", title, **about)
    assert [recalled(), recalled()] == [(["One", "Two"], True), (["One", "Two"], False)]

    standin.repo("shop").retract("kb/gotchas/a/one.md")
    standin.put("shop", "kb/gotchas/a/three.md", "Three", **about)
    assert recalled() == (["Three", "Two"], True)

    # A fact expires without any write.
    head = standin.repo("shop").head
    standin.put("shop", "kb/gotchas/a/two.md", "Two", expired=True, **about)
    standin.repo("shop").head = head
    assert recalled() == (["Three"], False)
