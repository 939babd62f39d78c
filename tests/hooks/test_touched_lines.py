"""post-edit tells the facts whose cited lines were touched from the others about a file."""

import shutil

import pytest

from knomit_hooks.anchors.lines import undo_hunks
from tests.support.editing import hunks, pinned
from tests.support.index import age_index, query, start_session

CART = "src/cart.py"


def test_touched_facts_come_first_and_the_rest_are_to_keep_to(cart):
    told = cart.edit(CART, "rate = 10", "rate = 15")

    assert (told.check, told.keep) == (["Discounts"], ["No floats", "Totals"])


def test_a_nudge_with_nothing_to_check_still_names_both_skills(cart):
    told = cart.edit(CART, "import decimal", "import math")

    assert told.check == []
    assert "/knomit-update" in told.text
    assert "/knomit-retract" in told.text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_fact_is_raised_again_whenever_its_lines_are_touched_wherever_they_sit(cart, line_end):
    cart.box.write(CART, cart.box.read(CART).replace("\n", line_end))
    steps = [
        ("import decimal", "import a\nimport b\nimport c\nimport d\nimport e", []),
        ("import d", "import f", []),
        ("cents = sum(items)", "check(items)\n    cents = sum(items)", ["Totals"]),
        ("def discount", "# Half up.\ndef discount", []),
        ("check(items)", "verify(items)", ["Totals"]),
        ("    rate = 10", "", ["Discounts"]),
    ]

    told = [cart.edit(CART, old, new) for old, new, _ in steps]

    assert [one.check for one in told] == [expected for _, _, expected in steps]
    assert [one.keep for one in told[1:]] == [[]] * 5


def test_a_write_touches_only_what_it_changes(cart):
    before = cart.box.read(CART)
    after = "# Prices.\n" + before.replace("sum(items)", "len(items)")
    asked = {"file_path": cart.box.write(CART, after), "content": after}

    told = cart.post_edit(
        tool_name="Write", tool_input=asked, tool_response={"originalFile": before}
    )

    assert told.check == ["Totals"]


@pytest.mark.parametrize(("line_end", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-16")])
def test_lines_are_followed_into_a_file_that_git_does_not_see_as_lines(cart, line_end, encoding):
    before = cart.box.read(CART).replace("\n", line_end)
    after = before.replace("10", "15", 1)
    asked = {"file_path": CART, "old_string": "= 10", "new_string": "= 15"}
    cart.box.write(CART, after.encode(encoding))

    told = cart.post_edit(tool_input=asked, tool_response={"originalFile": before})
    cart.box.write(CART, after.replace("sum", "len").encode(encoding))

    assert told.check == ["Discounts"]
    assert cart.shell("ls").check == ["Totals"]


def test_lines_that_cannot_be_found_are_to_be_checked_once(cart):
    cart.learn("Past the end", refs=[pinned(cart.box, CART, "50-60")])

    assert cart.edit(CART, "decimal", "math").check == ["Past the end"]
    assert cart.edit(CART, "math", "os").check == []


@pytest.mark.parametrize("tool", ["Edit", "MultiEdit"])
def test_with_no_response_an_edit_is_judged_by_what_was_asked(cart, tool):
    cart.box.write(CART, cart.box.read(CART).replace("sum", "max").replace("= 10", "= 15"))
    step = {"old_string": "= 10", "new_string": "= 15"}
    asked = {"file_path": CART} | (step if tool == "Edit" else {"edits": [step]})

    assert cart.post_edit(tool_name=tool, tool_input=asked).check == ["Discounts"]


def test_lines_that_could_not_be_judged_once_are_watched_from_then_on(cart):
    for old, new in [("sum", "max"), ("max", "min")]:
        cart.box.write(CART, cart.box.read(CART).replace(old, new))

        assert cart.post_edit(tool_input={"file_path": CART}).check == ["Totals"]


def test_a_fact_on_a_whole_file_is_to_be_checked_once(cart):
    cart.learn("Whole", refs=[pinned(cart.box, CART)])

    assert cart.edit(CART, "rate = 10", "rate = 15").check == ["Discounts", "Whole"]
    assert cart.edit(CART, "import decimal", "import math").reason == "already_mentioned"


@pytest.mark.parametrize("by", ["digests that the refresh derived", "git"])
def test_on_a_server_lines_that_have_moved_are_followed(box, work, kb, by):
    box.bind("--repo", kb.repo, kb.url)
    box.write(CART, "".join(f"line {number}\n" for number in range(1, 10)))
    box.commit()
    kb.learn("Totals", refs=[pinned(box, CART, "3-5")])
    kb.learn("Discounts", refs=[pinned(box, CART, "7-9")])
    box.write(CART, "\n" * 4 + box.read(CART))
    start_session(box)
    if by == "git":
        query(box, "UPDATE facts SET derived_digests = NULL")
    else:
        shutil.rmtree(box.project / ".git" / "objects")

    assert work.edit(CART, "line 4", "changed").check == ["Totals"]


def test_touched_facts_that_do_not_fit_are_still_to_be_checked_at_the_next_edit(cart):
    ref = pinned(cart.box, CART, "8")
    for number in range(35):
        cart.learn(f"{number} " + "word " * 55, refs=[ref])

    first = cart.edit(CART, "rate = 10", "rate = 15")
    second = cart.edit(CART, "import decimal", "import math")

    assert len(first.text) < 10_000
    assert second.check
    assert len({*first.check, *second.check}) == 36
    assert sorted(first.keep + second.keep) == ["No floats", "Totals"]


@pytest.mark.parametrize(
    "response",
    [
        "text",
        {"originalFile": 7, "structuredPatch": [7]},
        {"structuredPatch": [{"newStart": 900, "lines": [" a", None]}]},
    ],
)
def test_a_response_of_an_unknown_shape_leaves_the_cited_facts_to_be_checked(work, response):
    work.box.write("a.py", "a\n")
    work.learn("A fact", refs=["src://shop/a.py#L1"])
    work.start()

    told = work.post_edit(tool_input={"file_path": "a.py"}, tool_response=response)

    assert (told.check, told.reason) == (["A fact"], None)


@pytest.mark.parametrize("after", ["", "a\n", "x\na\nb\n", "a\nb\n" + "c\n" * 20 + "y\n"])
def test_undoing_the_clients_hunks_gives_the_earlier_lines(after):
    before = "a\n" + "c\n" * 20 + "d\n"

    reported = [(hunk["newStart"], hunk["lines"]) for hunk in hunks(before, after)]
    assert undo_hunks(reported, after.encode().split()) == before.encode().split()


def test_an_edit_to_a_fact_file_is_no_edit_to_code(cart):
    path = cart.learn("On Markdown", entities=["*.md"])

    told = cart.edit(f".knomit/{path}", "On Markdown", "On prose")

    assert (told.text, told.reason) == ("", "fact_file")


def test_a_hand_edit_of_a_fact_is_seen_once_the_index_is_half_a_minute_old(cart):
    cart.box.write("tax.py", "rate = 1\n")
    cart.edit("tax.py", "1", "2")
    cart.box.write(".knomit/kb/gotchas/a/b.md", "---\nentities: [tax.py]\n---\n# By hand\n")
    age_index(cart.box)

    assert cart.edit("tax.py", "2", "3").titles == ["By hand"]


def test_an_old_index_of_unchanged_files_is_renewed_with_no_new_process(cart, monkeypatch):
    cart.edit(CART, "rate = 10", "rate = 15")
    age_index(cart.box)
    [(aged,)] = query(cart.box, "SELECT ended_at FROM status")
    monkeypatch.delattr("knomit_hooks.base.processes.start_detached")

    assert cart.edit(CART, "rate = 15", "rate = 20").check == ["Discounts"]
    assert query(cart.box, "SELECT ended_at FROM status")[0][0] > aged


@pytest.mark.parametrize("script", [None, "#!/bin/sh\nexec /bin/sleep 600\n"], ids=["none", "hung"])
def test_the_nudge_arrives_without_a_working_git(cart, monkeypatch, script):
    if script:
        cart.box.write("bin/git", script).chmod(0o755)
    monkeypatch.setenv("PATH", str(cart.box.project / "bin"))

    assert cart.edit(CART, "rate = 10", "rate = 15").check == ["Discounts"]
