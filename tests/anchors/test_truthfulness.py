"""Anchors where a look at the text alone misleads: twins, filters, moves and half-made merges."""

import json
import re

import pytest

from tests.support.anchors import CART, TOTAL

TWINS = "def fetch():\n    retries = 3\n    get()\n\n\ndef send():\n    retries = 3\n    put()\n"
SECOND = "    retries = 3\n    put()"
TOTAL_TEXT = "".join(CART.splitlines(keepends=True)[3:7])


def confirm(shop, title):
    return shop.run("facts", "confirm", shop.path(title))


def cite_a_version_never_pushed(shop, text, line):
    shop.box.write("net.py", f"{text}# Draft.\n")
    shop.learn("retries", f"net.py:{line}")
    shop.box.write("net.py", text)
    shop.box.commit()


@pytest.mark.parametrize("options", [(), ("--depth=1",)], ids=["full", "shallow"])
@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (SECOND, "    retries = 5\n    put()", "changed"),
        (SECOND, "    put()", "changed"),
        (
            SECOND,
            "    retries = 5\n    put()\n\n\ndef ping():\n    retries = 3\n    go()",
            "changed",
        ),
        (f"\n\ndef send():\n{SECOND}\n", "", "changed"),
        ("3\n    get()", "5\n    get()", None),
        (f"3\n    get()\n\n\ndef send():\n{SECOND}", "5\n\n\ndef send():\n    retries = 3", None),
        ("def fetch", "import os\n\n\ndef fetch", None),
        ("def send", "def post", None),
    ],
)
def test_a_clone_without_the_blob_tells_twins_apart_as_the_author_does(
    local, options, old, new, status
):
    cite_a_version_never_pushed(local, TWINS, 7)
    local.edit(old, new, "net.py")
    local.box.commit()
    assert local.statuses().get("retries") == status

    local.clone(*options)

    assert local.statuses().get("retries") == status


def test_a_twin_that_slides_onto_the_cited_line_does_not_pass_for_it(local):
    cite_a_version_never_pushed(local, TWINS, 7)
    local.box.write("net.py", "\n" * 5 + TWINS.replace(SECOND, "    retries = 5\n    put()"))
    local.box.commit()
    local.clone("--depth=1")

    assert local.statuses() == {"retries": "changed"}


@pytest.mark.parametrize(
    "block", ["{}:\n  a: 1\n  retries: {}\n  z: 1\n", "[{}]\na=1\nretries={}\nz=1\n"]
)
@pytest.mark.parametrize(
    ("now", "status"),
    [
        ({"dev": 5, "prod": 3}, None),
        ({"prod": 3, "dev": 5}, None),
        ({"prod": 3}, None),
        ({"dev": 3, "live": 3}, None),
        ({"prod": 5, "dev": 3}, "changed"),
        ({"dev": 3, "prod": 5, "qa": 3}, "changed"),
        ({"dev": 3}, "changed"),
    ],
)
def test_twins_with_the_same_neighbours_are_told_apart_by_their_blocks(local, block, now, status):
    cite_a_version_never_pushed(local, block.format("dev", 3) + block.format("prod", 3), 7)
    local.box.write("net.py", "".join(block.format(*pair) for pair in now.items()))
    local.box.commit()
    assert (local.statuses().get("retries"), bool(local.marks())) == (status, bool(status))

    local.clone("--depth=1")

    assert local.statuses().get("retries") == status


def test_an_older_digest_still_works_and_the_history_exposes_its_twin(local):
    cite_a_version_never_pushed(local, TWINS, 7)
    file = f".knomit/{local.path('retries')}"
    older, removed = re.subn(r'  "setting of .*\n', "", local.box.read(file))
    local.box.write(file, older)
    local.box.commit()
    local.clone()
    local.edit("def fetch", "import os\ndef fetch", "net.py")
    assert (removed, local.statuses()) == (1, {})

    local.edit(SECOND, "    retries = 5\n    put()", "net.py")

    assert local.statuses() == {"retries": "changed"}


GO = "package cart\n\nfunc A() int {\n\treturn 1\n}\n\nfunc B() int {\n\tlog()\n\treturn 2\n}\n"


@pytest.mark.parametrize("form", ["func ", "func (c *Cart) "])
@pytest.mark.parametrize("lines", ["7-10", "8-10", "8-9", "9"])
@pytest.mark.parametrize(
    "body",
    [
        "\treturn 3\n",
        "\tif x {\n\t\treturn 3\n\t}\n\treturn 4\n",
        "\ta()\n\tb()\n\tc()\n\td()\n\te()\n\treturn 5\n",
    ],
)
def test_a_deleted_function_is_not_confirmed_onto_what_is_left_of_another(local, form, lines, body):
    local.box.write("cart.go", GO.replace("func ", form))
    local.box.commit()
    local.learn("b", f"cart.go:{lines}")
    local.box.write("cart.go", f"package cart\n\n{form}A() int {{\n{body}}}\n")

    code, _, err = confirm(local, "b")

    assert (code, "no longer has what stood" in err) == (1, True)


def test_a_function_that_is_renamed_and_edited_can_be_confirmed(local):
    local.box.write("cart.go", GO)
    local.learn("b", "cart.go:7-10")
    local.box.write("cart.go", GO.replace("B()", "C()").replace("return 2", "return 3"))

    assert "lines 7-10" in confirm(local, "b")[1]


@pytest.mark.parametrize("size", [7, 20])
def test_nothing_is_anchored_in_a_conflict(local, size):
    local.learn("total", TOTAL)
    local.learn("named", entities=["cart.py"])
    conflict = f"{'<' * size} HEAD\n    a()\n{'=' * size}\n    b()\n{'>' * size} other\n"
    local.edit("    # Prices are in cents.\n", conflict)

    refusals = confirm(local, "total"), confirm(local, "named")

    for code, _, err in (*refusals, local.run("ref", "--uncommitted", TOTAL)):
        assert (code, "cart.py holds a merge conflict" in err) == (1, True)


def test_a_file_that_always_quoted_a_conflict_can_be_confirmed(local):
    local.box.write("merging.txt", "Old.\n<<<<<<< a\n=======\n>>>>>>> b\n")
    local.box.commit()
    local.learn("merging", "merging.txt:1")
    local.edit("Old.", "New.", "merging.txt")

    assert confirm(local, "merging")[0] == 0


def test_a_file_in_a_submodule_is_said_and_counted_to_have_no_anchor(local):
    box = local.box
    library = box.write(box.home / "library" / "lib.py", "A = 1\n").parent
    box.git("init", "-q", cwd=library)
    box.commit(cwd=library)
    box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor/lib")
    box.commit()

    code, _, err = local.run("facts", "add", "A", "--topic=gotchas", "--cite=vendor/lib/lib.py:1")

    assert (code, "has no anchor: it is in a submodule" in err) == (0, True)
    assert json.loads(local.run("status", "--json")[1])["unanchored"]["count"] == 1
    assert "submodule" in local.run("ref", "vendor/lib/lib.py")[2]


@pytest.mark.parametrize(
    ("attribute", "encoding"),
    [("filter=upper", "utf-8"), ("working-tree-encoding=UTF-16", "utf-16")],
)
def test_a_file_that_git_converts_is_compared_as_git_stores_it(local, attribute, encoding):
    box = local.box
    box.git("config", "filter.upper.clean", "tr a-z A-Z")
    box.write(".gitattributes", f"*.txt {attribute}\n")
    file = box.project / "notes.txt"
    file.write_text("one\ntwo\nthree\n", encoding)
    box.commit()
    local.learn("two", "notes.txt:2")

    file.write_text("zero\none\ntwo\nfour\n", encoding)
    assert (local.statuses(), "stale" in local.run("facts", "list")[1]) == ({}, False)

    file.write_text("zero\none\ntoo\nfour\n", encoding)
    assert local.rows()["two"]["lines"] == [3, 3]
    assert (confirm(local, "two")[0], local.statuses()) == (0, {})


def test_lines_are_cited_as_they_are_numbered_on_the_disk(local):
    box = local.box
    box.git("config", "filter.strip.clean", "sed /^output/d")
    box.write(".gitattributes", "*.txt filter=strip\n")
    box.write("notes.txt", "output 1\none\ntwo\nthree\n")
    box.commit()
    local.learn("two", "notes.txt:3")
    assert "does not keep those lines" in local.run("ref", "notes.txt:1")[2]

    box.write("notes.txt", "output 2\none\ntwo\nfour\n")
    assert local.statuses() == {}

    box.write("notes.txt", "output 2\none\ntoo\nthree\n")
    assert local.statuses() == {"two": "changed"}


@pytest.mark.parametrize("options", [("--cone",), ("--cone", "--sparse-index"), ("--no-cone",)])
def test_what_a_narrowed_checkout_leaves_out_is_current(local, options):
    local.box.write("web/app.py", "A = 1\nB = 2\n")
    local.learn("app", "web/app.py:1")
    local.learn("named", entities=["web/app.py"])
    local.edit("B = 2", "B = 3", "web/app.py")
    local.box.commit()
    kept = ["/*", "!/web/"] if "--no-cone" in options else [".knomit"]

    local.box.git("sparse-checkout", "set", *options, *kept)

    assert not (local.box.project / "web").exists()
    assert (local.statuses(), "stale" in local.run("facts", "list")[1]) == ({}, False)


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_function_that_moves_to_another_file_is_followed(shop, is_committed):
    shop.learn("total", TOTAL, entities=["cart.py"])
    shop.box.commit()
    shop.edit(TOTAL_TEXT, "")
    shop.box.write("tax.py", f"RATE = 0.2\n\n\n\n\n{TOTAL_TEXT}")
    commit = shop.box.commit() if is_committed else None

    row = shop.rows()["total"]

    assert (row["status"], row["moved_to"], row["lines"]) == ("moved", "tax.py", [6, 9])
    assert row["commit"] == commit
    assert confirm(shop, "total")[0] == 0
    fact = shop.read("total")
    assert (fact.refs, fact.entities, shop.rows()) == ([shop.ref("tax.py:6-9")], ["tax.py"], {})


@pytest.mark.parametrize(
    ("before", "after"),
    [(["old.py"], []), ([], ["one.py", "two.py"]), ([], ["notes.md"])],
    ids=["an old twin", "two copies", "a quotation"],
)
def test_a_copy_elsewhere_is_not_always_where_it_went(local, before, after):
    for name in before:
        local.box.write(name, TOTAL_TEXT)
        local.box.commit()
    local.learn("total", TOTAL)
    local.edit(TOTAL_TEXT, "")
    for name in before + after:
        local.box.write(name, f"import os\n{TOTAL_TEXT}")

    assert (local.statuses(), confirm(local, "total")[0]) == ({"total": "changed"}, 1)


def test_every_annotation_names_its_place_in_its_message(local):
    local.learn("total", TOTAL)
    local.learn("rate", "tax.py:1")
    local.box.write(".knomit/kb/gotchas/broken.md", "---\ntype: [\n---\n# Broken\n")
    local.edit("tax.on(net)", "1")
    (local.box.project / "tax.py").unlink()

    printed = local.run("stale", "--format", "github")[1]

    places = re.findall(r"^::\w+ [^:]*::(\S+): ", printed, re.MULTILINE)
    assert sorted(places) == [".knomit/kb/gotchas/broken.md:3", "cart.py:4", "tax.py:1"]
