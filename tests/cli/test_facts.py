"""`facts list`, `search`, `show` and `add`, on both stores."""

import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from rich.cells import cell_len

from tests.support.sandbox import snapshot

CART = "".join(f"line_{n} = {n}\n" for n in range(1, 11))


@pytest.fixture
def local(box):
    box.bind("--repo", "shop", "local")
    box.write("src/cart.py", CART)
    box.commit()


@pytest.fixture(params=["local", "server"])
def either(request, box, local):
    if request.param == "server":
        request.getfixturevalue("kb")


def add(facts, title, *arguments, topic="gotchas"):
    done = facts("add", title, "--topic", topic, *arguments)
    assert done.code == 0, done.err
    return done.out.strip()


def write_fact(box, name, *entities, title=None, refs=()):
    keys = f"entities: {json.dumps(entities)}\nrefs: {json.dumps(refs)}\n"
    box.write(f".knomit/kb/gotchas/{name}.md", f"---\n{keys}---\n# {title or name}\n")


def titles(done):
    return [row["title"] for row in done.json]


def test_an_added_fact_is_listed_found_and_shown(either, facts):
    details = ("--category", "Billing/VAT", "--body", "Floats drift.\n\nUse integers.")
    path = add(facts, "Totals are in cents", *details, "--cite", "src/cart.py:2-3")
    add(facts, "Mail goes out at night", topic="architecture")

    shown = facts("show", path, "--json").json

    assert re.fullmatch(r"kb/gotchas/billing/vat/totals-are-in-cents-\w{8}\.md", path)
    assert titles(facts("list", "--json")) == ["Mail goes out at night", "Totals are in cents"]
    assert [row["fact"] for row in facts("search", "floats", "drift", "--json").json] == [path]
    assert (shown["domain"], shown["entities"]) == (["billing/vat"], ["src/cart.py"])
    assert re.fullmatch(r"src://\w{12}/src/cart.py@\w{40}:\w{40}#L2-L3", shown["refs"][0])
    assert "Floats drift.\n\nUse integers.\n" in facts("show", path[-11:-3]).out
    assert facts("list", "--file", "src/cart.py").out == f"{path}  Totals are in cents\n"


def test_a_stale_fact_is_marked_wherever_it_is_printed(either, facts, box):
    path = add(facts, "Two is two", "--cite", "src/cart.py:2")
    add(facts, "Nine is nine", "--cite", "src/cart.py:9")
    box.write("src/cart.py", CART.replace("= 2\n", "= 22\n"))

    for command in (["list"], ["search", "two"], ["show", path]):
        assert facts(*command).out.count("stale: src/cart.py changed") == 1
    assert [row.get("stale") for row in facts("list", "--json").json] == [
        None,
        [{"file": "src/cart.py", "status": "changed"}],
    ]


def test_uncommitted_code_can_be_cited(either, facts, box):
    box.write("src/new.py", "fresh = 1\n")

    path = add(facts, "It is fresh", "--cite", "src/new.py:1")
    box.commit()

    shown = facts("show", path, "--json").json
    assert box.git("rev-parse", "HEAD:src/new.py") in shown["refs"][0]
    assert "stale" not in shown


def test_a_facts_path_holds_no_secret_and_no_invisible_text(either, facts):
    refused = facts("add", "Once", "--topic", "gotchas", "--category", "ghp_" + "a1" * 18)

    assert (refused.code, facts("list", "--json").json) == (1, [])
    assert add(facts, "Once\ufe01\ufe02", "--category", "cart\ufe05").isascii()


def test_adding_the_same_fact_twice_saves_it_once(either, facts):
    assert add(facts, "Once", "--body", "Only.") == add(facts, "Once", "--body", "Only.")
    assert len(facts("list", "--json").json) == 1


def test_a_repeat_is_skipped_unless_it_brings_a_new_tag(either, facts):
    first = add(facts, "Once", "--category", "cart", "--cite", "src/cart.py")

    with_fewer_tags = facts("add", "Once", "--topic", "gotchas")

    assert with_fewer_tags.out.strip() == first
    assert "saved already" in with_fewer_tags.err
    assert add(facts, "Once", "--category", "mail") != first
    assert add(facts, "Once", topic="decisions") != first


def test_an_added_principle_meets_the_rules(either, facts):
    shown = facts("show", add(facts, "Be plain", topic="principles"), "--json").json

    assert (shown["type"], shown["domain"]) == ("policy", ["global"])


def test_a_file_is_named_where_it_can_have_no_anchor(facts, box):
    box.bind("--repo", "shop", "local")
    box.write("a.py", "a = 1\n")

    done = facts("add", "Before any commit", "--topic", "meta", "--cite", "a.py")

    assert "has no anchor" in done.err
    assert titles(facts("list", "--file", "a.py", "--json")) == ["Before any commit"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "A", "--topic", "recipes"], "unknown topic"),
        (["add", " ", "--topic", "meta"], "title is empty"),
        (["add", "A\nB", "--topic", "meta"], "one line"),
        (["add", "A\udcff", "--topic", "meta"], "not text"),
        (["add", "A", "--topic", "meta", "--category", "../up"], "cannot be a category"),
        (["add", "A", "--topic", "meta", "--cite", "nowhere.py"], "does not exist"),
        (["add", "A", "--topic", "meta", "--cite", "src/cart.py:5-99"], "past the end"),
        (["show", "kb/../../.mcp.json"], "there is no fact"),
        (["show", ""], "there is no fact"),
        (["search", " "], "give some words"),
        (["search", "a", "--limit", "0"], "1 or more"),
        (["list", "--file", "/etc/hosts"], "is not in the project"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(either, facts, box, arguments, cause):
    before = snapshot(box.project)

    done = facts(*arguments)

    assert (done.code != 0, done.out) == (True, "")
    assert cause in done.err
    assert snapshot(box.project) == before
    assert facts("list", "--json").json == []


def test_a_file_is_taken_as_people_type_it(local, facts, box):
    write_fact(box, "file", "src/cart.py")
    write_fact(box, "folder", "src/")
    write_fact(box, "glob", "src/*.py")
    write_fact(box, "other", "cart.py", "src/cart.pyi")
    write_fact(box, "foreign", refs=[f"src://{'a' * 12}/src/cart.py@{'b' * 40}:{'c' * 40}"])
    whole = box.project / "src" / "cart.py"
    spellings = ("src/cart.py", "./src/cart.py", "src\\cart.py", "src/cart.py:3-4", whole)

    for typed in (*spellings, "~/shop/src/cart.py"):
        assert titles(facts("list", "--file", typed, "--json")) == ["file", "folder", "glob"]
    for typed in ("cart.py", "src/cart.py", "../src/cart.py"):
        done = facts("list", "--file", typed, "--json", cwd=whole.parent)
        assert titles(done) == ["file", "folder", "glob"]
    assert titles(facts("list", "--file", "src", "--json")) == ["file", "folder", "glob", "other"]
    whole.unlink()
    assert "file" in titles(facts("list", "--file", "src/cart.py", "--json"))
    assert "which does not exist" in facts("list", "--file", "crat.py").out


def test_a_fact_is_taken_as_people_type_it(local, facts, box):
    write_fact(box, "a/cents-1f", title="One")
    write_fact(box, "b/cents-1f", title="Two")
    file = box.project / ".knomit/kb/gotchas/a/cents-1f.md"

    for typed in (file, ".knomit/kb/gotchas/a/cents-1f.md", "(kb/gotchas/a/cents-1f.md)"):
        assert facts("show", typed, "--json").json["title"] == "One"
    assert facts("show", file.name, "--json", cwd=file.parent).json["title"] == "One"
    assert facts("show", "b/cents-1f", "--json").json["title"] == "Two"
    assert "fits 2 facts" in facts("show", "1f").err


def test_the_end_of_a_path_is_never_sent_to_a_server_as_a_path(local, kb, standin, facts):
    path = add(facts, "Totals are in cents")
    standin.requests.clear()

    assert facts("show", path[-11:-3], "--json").json["fact"] == path
    assert {request.path.partition("/facts/")[2] for request in standin.requests} == {"", path}


def test_facts_are_listed_where_no_index_can_be_kept(either, facts, box, monkeypatch):
    add(facts, "Totals are in cents", "--cite", "src/cart.py")
    monkeypatch.setenv("XDG_STATE_HOME", str(box.project / "src/cart.py"))

    for flags in ((), ("--file", "src/cart.py")):
        assert titles(facts("list", "--json", *flags)) == ["Totals are in cents"]


def test_an_unreadable_file_is_named_with_its_line_and_hides_no_other(local, facts, box):
    write_fact(box, "sound")
    box.write(".knomit/kb/gotchas/torn.md", "# Sound\n\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n")

    listed, found = facts("list", "--json"), facts("search", "sound", "--json")

    assert titles(listed) == titles(found) == ["sound"]
    for done in (listed, found, facts("show", "kb/gotchas/torn.md")):
        assert ".knomit/kb/gotchas/torn.md, line 3" in done.err


def in_a_terminal(box, *arguments, columns):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    command, streams = ["knomit-hooks", "facts", *arguments], {"stdin": theirs, "stdout": theirs}
    environment = box.env | {"TERM": "xterm", "NO_COLOR": "1"}
    output = b""
    with subprocess.Popen(command, cwd=box.project, env=environment, **streams):
        os.close(theirs)
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while piece := terminal.read(4096):
                output += piece
    return output.decode().replace("\r\n", "\n")


def test_output_fits_a_terminal_and_cannot_steer_it(local, facts, box):
    title = "[red]税は行ごとに丸める[/red] \x1b[2J\x9b2J\u202e and " + "long " * 20
    write_fact(box, "a" * 70, title=f"{title}\n\n\tindented \x1b]0;x\x07 " + "word " * 30)

    for command in (["list"], ["show", "a" * 70]):
        printed = in_a_terminal(box, *command, columns=40)
        assert "[red]税は" in printed
        assert max(map(cell_len, printed.splitlines())) <= 40
        assert printed.replace("\n", "").isprintable()
    as_json = facts("show", "a" * 70, "--json")
    assert as_json.out.replace("\n", "").isprintable()
    assert as_json.json["title"] == title.strip()
