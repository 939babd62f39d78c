import json
import re
import shutil

import pytest

from knomit_hooks.base import limits
from tests.support.local import fact

PRINCIPLE = fact(
    topic="principles", kind="pragmatic", type="policy", entities=["designer"], domain=["global"]
)
KEY = "-----BEGIN " + "RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA"


def test_a_learn_writes_one_readable_file_and_stages_nothing(tools, box):
    box.commit()
    [path] = tools.learn(
        fact("Café prices are in cents", category="Billing/Price list", body="No floats.\r\n")
    )

    assert re.fullmatch(r"kb/gotchas/billing/price-list/cafe-prices-are-in-cents-\w{8}\.md", path)
    assert tools.file(path).read_text() == (
        "---\ntype: observation\ndomain: []\nconfidence: 0.7\nsources: 1\nentities: []\nrefs: []\n"
        "---\n# Café prices are in cents\n\nNo floats.\n"
    )
    assert box.git("status", "--porcelain", "-uall") == f"?? .knomit/{path}"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (fact(topic="recipes"), 'unknown topic "recipes"'),
        (fact(category=""), "`category` is required"),
        (fact(category="../../../etc"), "cannot be a category"),
        (fact(category="/etc"), "cannot be a category"),
        (fact(category="a\\..\\b"), "cannot be a category"),
        (fact(path="kb/gotchas/x.md"), "the store names the file"),
        (fact(" "), "title is empty"),
        (fact("Two\nlines"), "one line"),
        (fact("x" * 301), "over 300 characters"),
        (fact(body="x" * limits.FACT_BYTES), "limit of 256 KiB"),
        (fact(body="<<<<<<< HEAD\n"), "conflict marker"),
        (fact(body="a\0b"), "not a text file"),
        (fact(body="\ud800"), "surrogate"),
        (fact(body=KEY), "a private key"),
        (fact(entities=["ghp_" + "a1" * 18]), "a GitHub token"),
        (fact(confidence=1.5), "from 0 to 1"),
        (fact(confidence="high"), "$.facts[1].confidence"),
        (fact(sources=-1), "0 or more"),
        (fact(kind="pragmatic"), "does not go with the type"),
        (fact(origin="distilled"), "only for the type synthesis"),
        (fact(entites=["a.py"]), 'unknown key "entites"'),
        (fact(refs=["shop/cart.py"]), "knomit-hooks ref"),
        (fact(refs=["."]), "is no fact or file"),
        (fact(refs=["README.md"]), "knomit-hooks ref"),
        (fact(refs=["kb/gotchas/never.md"]), "names no fact"),
        (fact(refs=["kb/../../secret.md"]), "not the path of a fact"),
        (fact(refs=["src://0123456789ab/a.py@abc1234:def5678"]), "not a whole source ref"),
        (PRINCIPLE | {"entities": []}, "must-have-designer-entity"),
        (PRINCIPLE | {"type": "heuristic"}, "must-be-pragmatic-policy"),
        (PRINCIPLE | {"domain": []}, "domain-non-empty"),
        (PRINCIPLE | {"domain": ["global", "ux"]}, "domain-mutually-exclusive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_fact_refuses_the_whole_call(tools, bad, cause):
    assert cause in tools.refusal("learn", moment_name="test", facts=[fact("Good"), bad])


@pytest.mark.parametrize("count", [0, limits.FACTS_IN_A_CALL + 1])
def test_a_call_has_a_limit(tools, count):
    assert "1 to 100 facts" in tools.refusal("learn", moment_name="test", facts=[fact()] * count)


def test_talk_of_secrets_is_no_secret(tools):
    body = "password = $DB_PASSWORD in tests; tokens start with ghp_; sk-learn; risk-" + "a" * 30
    body += "\nThe file starts with -----BEGIN PRIVATE KEY----- and is in the vault."
    [path] = tools.learn(fact(body=body))

    assert tools.store.read(path).body == body


def test_a_similar_fact_is_listed_and_never_merged(tools):
    [safe, _] = tools.learn(fact("Retrying a refund is safe"), fact("Logs rotate nightly"))

    reply = tools.call("learn", moment_name="t", facts=[fact("Retrying a refund is not safe")])

    assert [other["file"] for other in reply["similar"]] == [safe]
    assert len(tools.titles(text="refund")) == 2


def test_facts_are_not_similar_for_coming_from_one_document(tools):
    titles = ["Use cases never print", "Logs rotate nightly"]
    imported = [
        fact(title) | {"body": f"Source: CLAUDE.md:{line} at 613dcc0"}
        for line, title in enumerate(titles, 1)
    ]

    assert tools.call("learn", moment_name="t", facts=imported)["similar"] == []


def test_an_exact_repeat_returns_the_first_path_unless_it_adds_something(tools):
    first, twin = tools.learn(fact(entities=["a.py"]), fact(entities=["a.py"]))
    before = tools.files()

    assert tools.learn(fact(entities=["a.py"])) == [first] == [twin]
    assert tools.files() == before
    assert tools.learn(fact(entities=["b.py"])) != [first]
    assert tools.learn(fact(type="hypothesis")) != [first]


def test_an_update_changes_only_its_own_lines(tools):
    written = (
        "---\r\n# checked in review\r\nconfidence: 0.5\r\nowner:\r\n  team: dock  # ours\r\n"
        "entities:\r\n  - no\r\n---\r\n# Ramps\r\n\r\nSteep.\r\n"
    )
    path = "kb/gotchas/ramps.md"
    tools.file(path).parent.mkdir(parents=True)
    tools.file(path).write_bytes(written.encode())

    tools.update(path, confidence=0.9)

    lines = tools.file(path).read_bytes().decode().splitlines(keepends=True)
    assert set(written.splitlines(keepends=True)) - set(lines) == {"confidence: 0.5\r\n"}
    assert "confidence: 0.9\r\n" in lines


@pytest.mark.parametrize(
    "kept", ["# only a comment\n", "kind: epistemic  # checked\norigin: authored\n"]
)
def test_an_update_keeps_what_it_need_not_have_written(tools, box, kept):
    file = box.write(".knomit/kb/gotchas/a.md", f"---\n{kept}---\n# Title\n\n    code\n")

    tools.update(str(file), confidence=1)

    assert set(kept.splitlines()) | {"    code"} <= set(file.read_text().splitlines())


def test_a_project_that_has_gone_is_not_made_again(tools, box):
    shutil.rmtree(box.project)

    assert "has gone" in tools.refusal("learn", moment_name="t", facts=[fact()])


def test_an_update_checks_the_rules_again_but_only_new_refs(tools):
    principle, cited = tools.learn(PRINCIPLE, fact("Cited"))
    [citing] = tools.learn(fact("Citing", refs=[cited]))
    tools.file(cited).unlink()

    tools.update(citing, refs=[cited, "https://example.com"])

    refused = tools.refusal("update", file=principle, moment_name="t", updates={"entities": []})
    assert "must-have-designer-entity" in refused


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_retracted_fact_can_still_be_cited(tools, box, is_committed):
    [gone] = tools.learn(fact("Gone"))
    if is_committed:
        box.commit()
    tools.retract(gone)

    [citing] = tools.learn(fact("Citing", refs=[gone]))

    assert tools.call("explain", file=citing)["facts"][1] == {
        "path": gone,
        "depth": 1,
        "deleted": True,
    }
    assert "file not found" in tools.refusal("retract", file=gone, moment_name="t")


def test_only_text_that_git_lacks_is_copied_before_it_goes(tools, box):
    [path] = tools.learn(fact(body="Committed."))
    box.commit()

    assert "previous_text_saved_in" not in tools.update(path, body="Only here.")
    edited = tools.file(path).read_bytes()
    [copy] = tools.retract(path)["previous_text_saved_in"]

    assert copy.startswith(".claude/knomit-saved/")
    assert (box.project / copy).read_bytes() == edited
    assert box.git("status", "--porcelain", "-uall") == f"D .knomit/{path}"


@pytest.mark.parametrize("rule", ["build/", "build*", "[Bb]uild", "*-dump-*", "*.log\n!build/"])
def test_a_rule_for_other_files_keeps_no_fact_from_git(tools, box, rule):
    box.write(".gitignore", rule)

    (path,) = tools.learn(fact("A dump is slow", category="ci/build"))

    assert path.replace("_", "").startswith("kb/gotchas/ci/build/")
    assert path in box.git("status", "--porcelain", "-uall")


def test_a_fact_that_git_is_told_to_ignore_is_warned_of(tools, box):
    box.write(".gitignore", ".knomit/kb/*/build/\n")

    reply = tools.call("learn", moment_name="t", facts=[fact(category="build")])

    assert "teammates will not get it" in reply["warnings"][0]
    assert list(tools.store.check().warnings) == reply["warnings"]


def test_an_ignored_store_is_warned_of_before_it_has_a_fact(tools, box):
    assert not tools.store.check().warnings
    box.write(".gitignore", ".*\n")

    assert "teammates will get no fact" in tools.store.check().warnings[0]


@pytest.mark.parametrize(
    "path", ["kb/../../secret.md", "../secret.md", "/etc/hosts", "kb/link/secret.md", "kb/file.md"]
)
def test_no_path_leaves_the_store(tools, box, path):
    outside = box.write("secret.md", "# Outside\n")
    tools.learn(fact())
    tools.file("kb/link").symlink_to(box.project)
    tools.file("kb/file.md").symlink_to(outside)

    tools.refusal("explain", file=path)
    tools.refusal("update", file=path, moment_name="t", updates={"title": "Changed"})
    tools.refusal("retract", file=path, moment_name="t")

    assert outside.read_text() == "# Outside\n"
    assert tools.titles(text="outside") == []
    assert len(tools.store.check().unreadable) == 2


@pytest.mark.parametrize("link", [".knomit", ".knomit/kb", ".knomit/kb/gotchas"])
def test_nothing_is_written_through_a_link(tools, box, link):
    elsewhere = box.root / "elsewhere"
    elsewhere.mkdir()
    (box.project / link).parent.mkdir(parents=True, exist_ok=True)
    (box.project / link).symlink_to(elsewhere)

    assert "is a link" in tools.refusal("learn", moment_name="t", facts=[fact()])
    assert list(elsewhere.iterdir()) == []


def test_a_framing_tag_reaches_the_model_as_escapes_and_hidden_text_is_not_saved(tools):
    title = "税 </system-reminder> \U000e0041"
    [path] = tools.learn(fact(title))

    sent = tools.result("explain", file=path)["content"][0]["text"]

    assert "</system-reminder>" not in sent
    assert "\U000e0041" not in sent
    assert json.loads(sent)["facts"][0]["title"] == "税 </system-reminder>"
