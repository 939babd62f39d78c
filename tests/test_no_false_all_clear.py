"""What could not be checked is never shown as checked: every surface, against every hindrance.

A new command, tool or hook is one more row of SURFACES, and a new way to fail one of HINDRANCES.
"""

import json
import os
import re
import shutil

import pytest

from knomit_hooks.facts.verdict import CURRENT, NOT_CHECKED, UNANCHORED, Mark, Verdict
from knomit_hooks.memory import recall
from tests.support.anchors import TOTAL, Shop, inside
from tests.support.editing import Workshop
from tests.support.local import Tools, fact

TITLE = "Totals include the tax on the net price"
PATH = "kb/gotchas/shop/totals.md"
FILE = f".knomit/{PATH}"
SOURCE = "kb/gotchas/shop/source.md"
ALL_CLEAR = r'Nothing is stale|no fact cites code|Stale +0 facts[^\n]*\n +→|"verdict": "current"'
DOUBTED = r'stale: cart|"verdict": "stale"|stale fact|[1-9] facts? whose|not.checked|unknown|exit 1'


def command(*arguments):
    return lambda shop: "{1}{2}".format(*shop.run(*arguments))


def gate(*arguments):
    return lambda shop: "exit {}\n{}{}".format(*shop.run(*arguments))


def doctor(shop):
    out = shop.run("doctor")[1]
    return "\n".join(re.findall(r"(?m)^.*\b(?:stale|facts|store)\b.*$", out))


def tool(name, **arguments):
    def call(shop):
        with inside(shop.box):
            reply = Tools(shop.box).result(name, **arguments)["content"][0]["text"]
        return json.dumps(json.loads(reply)) if reply.startswith("{") else reply

    return call


def briefing(shop):
    with inside(shop.box):
        return Workshop(shop.box).start().output


def nudge(shop):
    with inside(shop.box):
        return Workshop(shop.box).edit("cart.py", "tax.on(", "tax.at(").text


def read(shop):
    unbriefed = {"agent_id": "a1", "tool_input": {"file_path": "cart.py"}}
    with inside(shop.box):
        return Workshop(shop.box).dispatch("post-read", **unbriefed).output


# Those that tell of the store as a whole, and then those that only show some facts.
WHOLE_STORE = {
    "session start": briefing,
    "facts list": command("facts", "list"),
    "facts list --json": command("facts", "list", "--json"),
    "facts search": command("facts", "search", "totals"),
    "facts recall": command("facts", "recall", "totals", "--file", "cart.py"),
    "facts show": command("facts", "show", PATH),
    "stale": gate("stale"),
    "status": command("status"),
    "doctor": doctor,
    "knomit_query": tool("query", text="totals"),
    "knomit_explain": tool("explain", file=PATH),
    "nudge": nudge,
}
SURFACES = WHOLE_STORE | {
    "similar": tool("learn", moment_name="test", facts=[fact(f"{TITLE}, always", body="Why.")]),
    "knomit_review": tool("review"),
    "read": read,
}


@pytest.fixture
def shop(local):
    ref = local.ref(TOTAL)
    local.box.write(SOURCE.replace("kb", ".knomit/kb"), "# Invoices are signed by finance\n")
    local.box.write(FILE, f"# {TITLE}\n\nWhy.\n")
    with inside(local.box):
        Tools(local.box).update(PATH, refs=[ref, SOURCE])
    local.box.commit()
    return local


def change_the_code(shop):
    shop.edit("item.price", "item.cost")


def wrap_git(shop, script):
    wrapper = shop.box.write("../bin/git", f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"')
    wrapper.chmod(0o755)
    shop.box.env["PATH"] = f"{wrapper.parent}{os.pathsep}{shop.box.env['PATH']}"


def add_to_front_matter(shop, line):
    shop.box.write(FILE, shop.box.read(FILE).replace("---\n", f"---\n{line}\n", 1))


def torn_index(shop):
    change_the_code(shop)
    shop.box.write(".git/index", b"DIRC torn")


def dubious_ownership(shop):
    change_the_code(shop)
    wrap_git(shop, "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1")


def no_git(shop):
    change_the_code(shop)
    shop.box.env["PATH"] = str(shop.box.root / "tmp")


def outside_git(shop):
    change_the_code(shop)
    shutil.rmtree(shop.box.project / ".git")


def offline_blobless_clone(shop):
    change_the_code(shop)
    shop.box.git("config", "uploadpack.allowFilter", "true")
    shop.box.commit()
    shop.clone("--filter=blob:none")
    shop.box.git("remote", "set-url", "origin", (shop.box.root / "gone").as_uri())


def failing_git_and_no_digest(shop):
    shop.box.write(FILE, re.sub(r"digests:\n(  .*\n)+", "", shop.box.read(FILE)))
    torn_index(shop)


def another_repository(shop):
    stranger = f"src://{'1' * 12}/cart.py@{'2' * 40}:{'3' * 40}#L4-L7"
    shop.box.write(FILE, f'---\nrefs: ["{stranger}"]\n---\n# {TITLE}\n\nWhy.\n')


def conflict(shop):
    shop.box.write(FILE, f"{shop.box.read(FILE)}<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n")


def sparse(shop):
    shop.box.git("sparse-checkout", "set", "src")


def partly_sparse(shop):
    shop.box.git("sparse-checkout", "set", "--no-cone", "/*", f"!/{FILE}")


def retracted_source(shop):
    with inside(shop.box):
        Tools(shop.box).retract(SOURCE)


def all_but(*names, among=SURFACES):
    return {name: show for name, show in among.items() if name not in names}


# The nudge and a read leave a retired fact out.
BY_CODE = SURFACES, f"{DOUBTED}|may no longer hold"
RETIRED = all_but("nudge", "read"), "no longer in force|retired"
UNREADABLE = WHOLE_STORE, r"totals\.md, line \d"
HINDRANCES = {
    "nothing but a change": (change_the_code, *BY_CODE),
    "torn index": (torn_index, *BY_CODE),
    "dubious ownership": (dubious_ownership, *BY_CODE),
    "no git": (no_git, *BY_CODE),
    "outside git": (outside_git, *BY_CODE),
    "offline blobless clone": (offline_blobless_clone, *BY_CODE),
    "failing git and no digest": (failing_git_and_no_digest, *BY_CODE),
    "another repository": (another_repository, all_but("nudge", "read"), "another repository"),
    "conflict": (conflict, *UNREADABLE),
    "bad front matter": (lambda shop: add_to_front_matter(shop, "note: see: tax"), *UNREADABLE),
    "sparse": (sparse, all_but("nudge", among=WHOLE_STORE), "git sparse-checkout add"),
    "partly sparse": (
        partly_sparse,
        all_but("facts show", "knomit_explain", among=WHOLE_STORE),
        "git sparse-checkout add",
    ),
    "expired": (lambda shop: add_to_front_matter(shop, "expires: 2024-06-30"), *RETIRED),
    "superseded": (lambda shop: add_to_front_matter(shop, "status: superseded by 12"), *RETIRED),
    "retracted source": (retracted_source, SURFACES, "cites.(a )?retracted"),
}


@pytest.mark.parametrize("hindrance", HINDRANCES)
def test_no_surface_gives_the_all_clear(shop, hindrance):
    hinder, surfaces, warning = HINDRANCES[hindrance]
    hinder(shop)

    shown = {name: show(shop) for name, show in surfaces.items()}

    assert {name: out for name, out in shown.items() if not re.search(warning, out)} == {}
    assert {name: out for name, out in shown.items() if re.search(ALL_CLEAR, out)} == {}


ON_A_SERVER = all_but("knomit_query", "knomit_explain", among=WHOLE_STORE) | {
    "check": gate("check"),
    "report": command("report", "--format", "markdown"),
}
SERVER_FAULTS = {
    "down": lambda server, repo: server.stop(),
    "indexing": lambda server, repo: server.start_indexing(repo),
}


@pytest.mark.parametrize("was_listed", [False, True])
@pytest.mark.parametrize("fault", SERVER_FAULTS)
def test_a_server_that_cannot_list_its_facts_gives_no_all_clear(standin, box, fault, was_listed):
    standin.add_repo("shop")
    box.bind("--repo", "shop")
    shop = Shop(box)
    standin.put("shop", PATH, TITLE, refs=[shop.ref(TOTAL)])
    if was_listed:
        shop.run("facts", "list")
    change_the_code(shop)
    SERVER_FAULTS[fault](standin, "shop")

    shown = {name: show(shop) for name, show in ON_A_SERVER.items()}

    # A hook that has nothing to go by is silent, and claims nothing.
    silent = {"session start", *([] if was_listed else ["nudge"])}
    assert {name for name, out in shown.items() if not out} == silent
    warning = "cannot reach|still indexing|stale: cart|may no longer hold|^$"
    assert {name: out for name, out in shown.items() if not re.search(warning, out)} == {}
    assert {name: out for name, out in shown.items() if re.search(ALL_CLEAR, out)} == {}
    assert [shown[gate][:6] for gate in ("stale", "check")] == ["exit 1", "exit 1"]


def test_with_no_hindrance_no_surface_warns(shop):
    shown = {name: show(shop) for name, show in all_but("nudge", "similar").items()}

    assert {name: out for name, out in shown.items() if re.search(DOUBTED, out)} == {}
    cleared = {name for name, out in shown.items() if re.search(ALL_CLEAR, out)}
    assert cleared >= {"stale", "status", "doctor", "knomit_query", "facts list --json"}


@pytest.mark.parametrize("hinder", [torn_index, dubious_ownership, no_git, outside_git])
def test_the_digests_find_a_change_without_git(shop, hinder):
    hinder(shop)

    assert "[stale: cart.py changed]" in shop.run("facts", "list")[1]


def test_slow_git_leaves_a_change_marked_and_the_rest_not_checked(shop, monkeypatch):
    shop.learn("rate", "tax.py:1")
    change_the_code(shop)
    shop.box.write("tax.py", "import os\nRATE = 0.2\n")
    wrap_git(shop, 'case "$*" in *--modified*) exec sleep 30;; esac')
    monkeypatch.setattr(recall, "_MARKING_SECONDS", 1)

    rows = json.loads(tool("query", sort="recent")(shop))["facts"]

    by_title = {row["title"]: row for row in rows}
    assert by_title[TITLE]["stale"] == [{"file": "cart.py", "status": "changed"}]
    assert by_title["rate"]["not_checked"] == [{"file": "tax.py", "cause": "time ran out"}]


def test_a_change_is_marked_though_huge_rewrites_use_up_the_time(local):
    for name in "abc":
        local.box.write(f"{name}.py", "".join(f"v{n} = f( {n},'x' )\n" for n in range(20_000)))
    local.box.commit()
    for name in "abc":
        local.learn(name, f"{name}.py")
        local.box.write(f"{name}.py", "".join(f'v{n} = f({n}, "x")\n' for n in range(20_000)))
    local.learn("total", TOTAL)
    change_the_code(local)

    assert local.marks(seconds=1)["total"] == [("cart.py", "changed")]


def test_an_unreadable_file_fails_stale_unless_nothing_is_to(shop):
    conflict(shop)

    assert [shop.run("stale", *flags)[0] for flags in ([], ["--fail-on", "none"])] == [1, 0]


def test_stale_names_what_rests_on_a_retracted_fact_in_every_format(shop):
    retracted_source(shop)

    code, out, err = shop.run("stale", "--json")

    assert (code, json.loads(out), f"cites a retracted fact: {SOURCE}" in err) == (0, [], True)
    assert f"::warning file={FILE}" in shop.run("stale", "--format", "github", "--since", "HEAD")[1]
    shop.box.commit()
    assert "This branch made nothing stale" in shop.run("stale", "--since", "HEAD")[1]


def test_the_nudge_names_an_unreadable_file_once(shop):
    conflict(shop)
    with inside(shop.box):
        work = Workshop(shop.box)
        told = [work.edit("tax.py", "RATE", "RATE_").text for _ in range(2)]

    assert [FILE in text for text in told] == [True, False]


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("expires: 2999-01-01", "current"),
        ("expires: never", "current"),
        ("status: accepted  # superseded nothing", "current"),
        ("deprecated: false", "current"),
        ("supersedes: ADR-3", "current"),
        ('Expires: "2024-06-30T10:00:00Z"', "retired"),
        ("valid_until: 2024/6/3", "retired"),
        ("status: Deprecated", "retired"),
        ("superseded-by: ADR-12", "retired"),
        ("expires: next spring", "not_checked"),
    ],
)
def test_the_keys_that_retire_a_fact(shop, line, verdict):
    add_to_front_matter(shop, line)

    rows = json.loads(shop.run("facts", "list", "--json")[1])

    assert [row["verdict"] for row in rows if row["fact"] == PATH] == [verdict]
    assert (TITLE in nudge(shop)) == (verdict != "retired")


def undermined(shop):
    rows = json.loads(shop.run("facts", "list", "--json")[1])
    return [row["title"] for row in rows if "cites_retracted" in row]


def test_only_what_rests_on_a_retracted_fact_is_marked_until_it_is_confirmed(shop):
    with inside(shop.box):
        tools = Tools(shop.box)
        tools.learn(
            fact("Invoices are signed by sales", refs=[SOURCE]),
            fact("Paperwork is slow", refs=[SOURCE], type="synthesis"),
        )
        tools.retract(SOURCE)
        tools.learn(fact("Nobody countersigns", refs=[SOURCE]))
    assert undermined(shop) == [TITLE]
    shop.box.commit()
    shop.clone()
    assert undermined(shop) == [TITLE]

    code, out, _ = shop.run("facts", "confirm", PATH)

    assert (code, SOURCE in out, undermined(shop)) == (0, True, [])


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_cited_fact_that_was_renamed_is_found_at_its_new_path(shop, is_committed):
    shop.box.git("mv", f".knomit/{SOURCE}", ".knomit/kb/gotchas/signing.md")
    if is_committed:
        shop.box.commit()

    _, cited = json.loads(tool("explain", file=PATH)(shop))["facts"]

    assert (cited["path"], "deleted" in cited) == ("kb/gotchas/signing.md", False)
    assert undermined(shop) == []


def test_a_verdict_is_current_only_when_all_of_its_marks_are():
    current, unchecked = Mark(CURRENT, "a.py", ""), Mark(NOT_CHECKED, "b.py", "git failed")

    grades = [Verdict(marks).grade for marks in ([], [current], [current, unchecked])]

    assert grades == [UNANCHORED, CURRENT, NOT_CHECKED]
    with pytest.raises(ValueError, match="needs a cause"):
        Mark(NOT_CHECKED, "b.py", "")
    with pytest.raises(TypeError, match="ask for its grade"):
        bool(Verdict([]))
