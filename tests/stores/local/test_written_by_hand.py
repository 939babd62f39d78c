"""Fact files as people and git leave them, through the tools, commands and hooks."""

import json

import pytest

from knomit_hooks.anchors.cosmetic import is_same_code
from knomit_hooks.anchors.lines import Edit, split_lines
from knomit_hooks.facts.file import FactFileError, parse_fact
from tests.support.local import fact
from tests.support.sandbox import context_of

PATH = "kb/gotchas/cart.md"
FILE = f".knomit/{PATH}"
CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> side"


def problems(tools):
    return [file.problem for file in tools.store.check().unreadable]


def merge_with_a_conflict(box, template, command="merge side", ours="ours"):
    box.write(FILE, template.format("base"))
    box.commit()
    box.git("checkout", "-qb", "side")
    box.write(FILE, template.format("theirs"))
    box.commit()
    box.git("checkout", "-q", "main")
    box.write(FILE, template.format(ours).replace("\n\n```\nend", "\n```\nend"))
    box.commit()
    assert box.run("git", *command.split()).returncode == 1


@pytest.mark.parametrize(("size", "style"), [(1, "merge"), (3, "diff3"), (20, "diff3")])
@pytest.mark.parametrize("template", ["# T\n\n{}\n", "---\nnote: {}\n---\n# T\n", "# {}\n"])
def test_a_conflict_is_named_whatever_its_markers(tools, box, size, style, template):
    box.write(".gitattributes", f"*.md conflict-marker-size={size}\n")
    box.git("config", "merge.conflictStyle", style)

    merge_with_a_conflict(box, template)

    assert ["merge conflict" in problem for problem in problems(tools)] == [True]


@pytest.mark.parametrize("steps", [[], ["add -A"], ["add -A", "commit -qm Merge"]])
def test_a_conflict_that_git_left_in_a_fence_is_named(tools, box, steps):
    merge_with_a_conflict(box, "# T\n\n```\n{}\n```\n")
    for step in steps:
        box.git(*step.split())

    assert ["merge conflict" in problem for problem in problems(tools)] == [True]


@pytest.mark.parametrize("ours", ["ours", ""])
@pytest.mark.parametrize("command", ["merge --squash side", "cherry-pick side", "rebase side"])
def test_a_conflict_in_a_fence_is_named_after_commits_that_are_no_merge(tools, box, command, ours):
    merge_with_a_conflict(box, "# T\n\n```\nfirst\n{}\n```\nend\n", command, ours)
    box.commit()
    box.write(FILE, box.read(FILE) + "\nMore.\n")
    box.commit()

    assert ["merge conflict" in problem for problem in problems(tools)] == [True]


def test_a_quoted_conflict_can_be_added_beside_the_code_that_it_quotes(tools, box):
    box.write(FILE, "# T\n\n```\nours\n```\n")
    box.commit()
    box.write(FILE, f"# T\n\n```\nours\n```\n\n```\n{CONFLICT}\n```\n")
    assert not problems(tools)


def test_a_quoted_conflict_outlasts_a_real_one(tools, box):
    template = f"# T\n\n{{}}\n\n```\n{CONFLICT}\n```\n"
    merge_with_a_conflict(box, template)
    assert problems(tools)

    box.write(FILE, template.format("both"))

    assert not problems(tools)


@pytest.mark.parametrize(
    "body",
    [
        f"```diff\n{CONFLICT}\n```",
        f"~~~\n{CONFLICT}\n~~~\n\nSo.",
        f"````\n```\n{CONFLICT}\n````",
        "Part\n=======\n\n> a quote\n\n<<<<<<<<<< NOTE >>>>>>>>>>",
    ],
)
def test_quoted_markers_are_text(tools, box, body):
    (path,) = tools.learn(fact(body=body))
    box.commit()

    assert tools.store.read(path).body == body


@pytest.mark.parametrize(
    "body",
    [
        f"```\n{CONFLICT}",
        f"~~~\n```\n~~~\n{CONFLICT}\n```",
        "```\n<<<<<<< HEAD\n```\n=======\n```\n>>>>>>> side\n```",
        "<" * 20 + " HEAD",
    ],
)
def test_a_fence_hides_no_marker_that_it_does_not_enclose(body):
    with pytest.raises(FactFileError, match="merge conflict"):
        parse_fact(PATH, f"# T\n\n{body}\n".encode())


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("消費税", "shift_jis"), ("退款", "gbk"), ("Налог", "cp1251"), ("Café", "cp1252")],
)
def test_a_file_that_is_not_utf_8_is_named_and_never_rewritten(tools, box, words, encoding):
    box.write(FILE, f"# Tax\n\n{words}\n".encode(encoding))
    told = "line 3: the file is not UTF-8"

    assert told in tools.refusal("update", file=PATH, moment_name="t", updates={"sources": 2})
    assert told in tools.refusal("explain", file=PATH)
    assert told in box.cli("facts", "list").stderr


def test_a_heading_and_a_body_make_a_principle_and_doctor_names_one_that_is_not_told(tools, box):
    box.write(".knomit/kb/principles/once.md", "# Never charge twice\n\nEver.\n")
    box.write(".knomit/kb/principles/tax.md", "---\nentities: [tax.py]\n---\n# Round down\n")

    briefing = box.hook("session-start", {}).stdout
    tools.update("kb/principles/once.md", confidence=1)

    assert "principles" in briefing.partition("Never charge twice")[0].lower()
    (warning,) = tools.store.check().warnings
    assert warning.startswith("kb/principles/tax.md is never told as a principle")


def test_a_title_key_and_a_comment_last_through_updates(tools, box):
    box.write(FILE, "---\ntitle: Cents\n---\n<!-- ask Ops -->\n## Background\n\nFloats drift.\n")
    assert tools.titles(text="floats") == ["Cents"]

    tools.update(PATH, title="Whole: cents")

    read = tools.store.read(PATH)
    assert (read.title, read.body) == ("Whole: cents", "## Background\n\nFloats drift.")
    assert 'title: "Whole: cents"\n---\n<!-- ask Ops -->\n# Whole: cents\n' in box.read(FILE)


def test_a_file_with_another_suffix_is_named_unless_it_is_no_text_of_the_teams(tools, box):
    for name in ("a.mdc", "b.markdown", "c", "d.png", "e.md~", "f.md.orig", "README.txt"):
        box.write(f".knomit/kb/gotchas/{name}", "# A fact\n")

    named = [file.file.rpartition("/")[2] for file in tools.store.check().unreadable]

    assert named == ["a.mdc", "b.markdown", "c"]


def test_every_spelling_of_a_file_is_honoured_everywhere(tools, box):
    cart = box.write("web/cart.js", "let total\n")
    names = ["web/cart.js:4-9", "web/cart.js:4:7", "web/cart.js#L4", "web\\cart.js", "/web/cart.js"]
    names += ["web/cart.js::Cart::total", "web/cart.js#total", "web/cart.js:total", "`web/cart.js`"]
    keys = [f"Entities: ['{name}']" for name in (*names, cart)]
    keys += [f"refs: ['{name}']" for name in ("web/cart.js", "./web/cart.js:4", cart)]
    for number, key in enumerate(keys):
        box.write(f".knomit/kb/gotchas/{number}.md", f"---\n{key}\n---\n# Spelling {number:02}\n")
    others = "entities: [/elsewhere/web/cart.js, cart.js]\nrefs: ['https://x.example/web/cart.js']"
    box.write(FILE, f"---\n{others}\n---\n# Unrelated\n")
    box.commit()
    titles = [f"Spelling {number:02}" for number in range(len(keys))]

    listed = box.cli("facts", "list", "--file", "web/cart.js").stdout
    edit = {"tool_name": "Write", "tool_input": {"file_path": cart}}
    nudge = context_of(box.hook("post-edit", edit))
    box.git("rm", "-q", "web/cart.js")
    box.commit()
    stale = json.dumps(json.loads(box.cli("stale", "--json").stdout))

    assert sorted(tools.titles(entities=["web/cart.js"])) == titles
    for told in (listed, nudge, stale):
        assert [title for title in [*titles, "Unrelated"] if title in told] == titles


@pytest.mark.parametrize("name", ["/Users/dev/shop/web/cart.js", r"C:\src\shop\web\cart.js:4"])
def test_a_path_from_a_teammates_machine_is_honoured(tools, box, name):
    box.write(FILE, f"---\nentities: ['{name}']\n---\n# Cents\n")

    assert tools.titles(entities=["web/cart.js"]) == ["Cents"]
    assert tools.titles(entities=["cart.js"]) == []


def test_a_whole_path_is_saved_as_teammates_can_use_it(tools, box):
    draft = fact(entities=[str(box.project / "web/cart.js")])

    (path,) = tools.learn(draft)

    assert 'entities: ["web/cart.js"]' in tools.file(path).read_text()
    assert tools.learn(draft) == [path]


def test_confirm_follows_a_renamed_file_in_any_spelling(tools, box):
    box.write("web/cart.js", "let total\n")
    box.write(FILE, "---\nEntities: ['/web/cart.js:1']\nrefs: [web/cart.js]\n---\n# Cents\n")
    box.commit()
    box.git("mv", "web/cart.js", "web/basket.js")
    box.commit()

    assert box.cli("facts", "confirm", PATH).returncode == 0

    read = tools.store.read(PATH)
    assert (read.entities, read.refs[0]) == (["web/basket.js"], "web/basket.js")
    assert "cart.js" not in box.cli("stale").stdout


def test_a_change_to_text_that_is_not_utf_8_is_never_cosmetic():
    old, new = (split_lines(f"tax = '{word}'\n".encode("shift_jis")) for word in "あい")

    assert not is_same_code("tax.py", Edit(old, new))


def test_a_bare_path_in_refs_is_not_explained_as_a_retracted_fact(tools, box):
    box.write(FILE, "---\nrefs: [web/cart.js, docs/adr.md]\n---\n# Cents\n")

    (entry,) = tools.call("explain", file=PATH)["facts"]

    assert entry["refs"] == {"local": [], "external": ["web/cart.js", "docs/adr.md"]}


def test_a_fact_that_is_cited_by_its_file_is_missed_when_it_is_retracted(tools, box):
    (source,) = tools.learn(fact("Prices are cents"))
    box.write(FILE, f"---\nrefs: [.knomit/{source}]\n---\n# Never divide a total\n")
    box.commit()

    tools.retract(source)

    assert f"[cites a retracted fact: {source}]" in box.cli("facts", "list").stdout


@pytest.mark.parametrize(
    ("keys", "mark"),
    [
        ("check: {in: a.py, contains: A = 1}", "[contradicted: "),
        ("status: No longer applies", "[no longer in force: "),
    ],
)
def test_another_wording_of_a_key_is_honoured(tools, box, keys, mark):
    box.write("a.py", "A = 2\n")
    box.write(FILE, f"---\n{keys}\n---\n# A is one\n")

    assert mark in box.cli("facts", "list").stdout


def test_a_listing_takes_several_files(tools, box):
    tools.learn(*(fact(f"About {name}", entities=[name]) for name in ("a.py", "b.py", "c.py")))

    listed = box.cli("facts", "list", "--file", "a.py", "--file", "b.py", "--json").stdout

    assert [row["title"] for row in json.loads(listed)] == ["About a.py", "About b.py"]
