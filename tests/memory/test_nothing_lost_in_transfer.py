"""A server that is indexing, retractions, and what only the server knows of a fact."""

import itertools

import pytest

from knomit_hooks.memory.transfer import sides
from tests.support.standin import Reply

A, B = "kb/gotchas/cart/a.md", "kb/gotchas/cart/b.md"


@pytest.fixture(autouse=True)
def _set_up(box, standin, monkeypatch):
    monkeypatch.setattr(sides, "INDEXING_SECONDS", 1)
    box.bind("--repo", "shop", "local")
    standin.add_repo("shop")


@pytest.fixture
def push(facts, standin):
    return lambda *flags: facts("push", standin.url, *flags)


@pytest.fixture
def pull(facts, standin):
    return lambda *flags, cwd=None: facts("pull", standin.url, *flags, cwd=cwd)


def write(box, path, title="A fact", keys="type: observation\n"):
    return box.write(f".knomit/{path}", f"---\n{keys}---\n# {title}\n")


def titles(standin):
    return {path: fact.title for path, fact in standin.repo("shop").facts.items()}


@pytest.mark.parametrize("action", ["push", "pull"])
def test_a_transfer_refuses_a_server_that_goes_on_indexing(box, standin, facts, action):
    write(box, A, "Older")
    standin.put("shop", A, "Newer")
    standin.start_indexing("shop")

    done = facts(action, standin.url, "--force")

    assert (done.code, done.out, titles(standin)) == (1, "", {A: "Newer"})
    assert done.err.count("waiting up to") == 1
    assert 'still indexing repo "shop"' in done.err


def test_a_pull_waits_for_the_index(standin, pull, monkeypatch):
    monkeypatch.setattr(sides, "INDEXING_SECONDS", 60)
    standin.put("shop", A, "One"), standin.put("shop", B, "Two")
    standin.start_indexing("shop", [A])
    count = itertools.count()
    standin.intercept = lambda _: standin.finish_indexing("shop") if next(count) == 3 else None

    assert "Copied 2 new facts" in pull().out


def test_a_path_that_a_listing_lacks_is_read_before_it_is_written(box, standin, push):
    write(box, A, "Older")
    standin.put("shop", A, "Newer")
    standin.start_indexing("shop")
    ready = Reply(200, {"index_state": "ready"})
    standin.intercept = lambda request: ready if request.path.endswith("0a1b2c3d") else None

    assert f"differs: {A} (title" in push().out
    assert titles(standin) == {A: "Newer"}


@pytest.mark.parametrize("listed", [[], [B]])
def test_nothing_takes_a_partial_listing_for_the_whole(box, standin, listed):
    box.bind("--repo", "shop", standin.url)
    file = box.write("cart.py", "")
    box.commit()
    standin.put("shop", A, "Totals are cents", entities=["cart.py"])
    standin.put("shop", B, "Other")
    assert box.cli("facts", "list").returncode == 0
    standin.start_indexing("shop", listed)

    for command in (["facts", "list"], ["facts", "search", "cents"], ["stale"], ["doctor"]):
        done = box.cli(*command)
        assert done.returncode, command
        assert "still indexing" in " ".join((done.stdout + done.stderr).split()), command
    assert "still indexing" in box.cli("status", "--json").stdout
    assert box.hook("session-start", {"source": "startup"}).reason == "server_indexing"
    edit = {"tool_name": "Write", "tool_input": {"file_path": file}}
    assert "Totals are cents" in box.hook("post-edit", edit).stdout


def test_a_push_leaves_what_the_server_retracted(box, standin, push):
    write(box, A), push()
    standin.retract("shop", A)
    write(box, B, "Cites it", f"refs: [{A}]\n")

    for done in (push("--dry-run"), push(), push()):
        assert (done.code, f"retracted: {A}" in done.out) == (1, True)
    assert titles(standin) == {B: "Cites it"}
    assert standin.repo("shop").facts[B].refs[0].endswith(A)
    assert (push("--force").code, A in titles(standin)) == (0, True)


def test_a_fact_whose_history_cannot_be_read_is_not_sent(box, standin, push):
    write(box, A)
    standin.intercept = lambda request: Reply(500) if request.path.endswith("/commits") else None

    assert (f"not copied: {A}" in push().out, titles(standin)) == (True, {})


@pytest.mark.parametrize("stage", ["never committed", "not committed yet", "committed", "cloned"])
def test_a_pull_leaves_what_was_retracted_here(box, standin, tools, pull, stage):
    standin.put("shop", A, "Wrong"), pull()
    if stage != "never committed":
        box.commit()
    tools.retract(A)
    place = box.project
    if stage in ("committed", "cloned"):
        box.commit()
    if stage == "cloned":
        place = box.home / "clone"
        box.git("clone", "-q", box.project, place)
    standin.put("shop", B, "New")

    done = pull(cwd=place)

    assert (done.code, f"retracted: {A}" in done.out) == (1, True)
    assert [(place / ".knomit" / path).exists() for path in (A, B)] == [False, True]
    assert (pull("--force", cwd=place).code, (place / ".knomit" / A).exists()) == (0, True)


def test_a_pull_stops_if_git_cannot_say_what_was_retracted(box, standin, pull):
    standin.put("shop", A, "A fact")
    box.write(".git/config", "[torn")

    assert (pull().code, (box.project / ".knomit" / A).exists()) == (1, False)


@pytest.mark.parametrize("type", ["synthesis", "observation"])
def test_a_forced_push_keeps_the_servers_evidence_weight(box, standin, push, pull, type):
    standin.put("shop", A, "Before", type=type, evidence_weight=0.58)
    pull()
    box.write(f".knomit/{A}", box.read(f".knomit/{A}").replace("Before", "After"))

    assert push("--force").code == 0
    fact = standin.repo("shop").facts[A]
    assert (fact.title, fact.evidence_weight) == ("After", 0.58)


def test_a_fact_outside_the_ontology_can_still_be_replaced(box, standin, push):
    standin.put("shop", "kb/recipes/a.md", "Before")
    write(box, "kb/recipes/a.md", "After")

    assert (push("--force").code, titles(standin)) == (0, {"kb/recipes/a.md": "After"})


@pytest.mark.parametrize(
    ("keys", "rule"),
    [
        ("type: policy\nentities: [ux]\ndomain: [global]\n", "must-have-designer-entity"),
        ("type: policy\nentities: [designer]\ndomain: [global, cart]\n", "mutually-exclusive"),
        ("type: concept\nentities: [designer]\ndomain: [global]\n", "pragmatic-policy"),
    ],
)
def test_a_principle_that_breaks_a_rule_is_not_sent(box, standin, push, keys, rule):
    write(box, "kb/principles/ux/a.md", keys=keys), write(box, A)

    for done in (push("--dry-run", "--repo", "new"), push()):
        assert (done.code, rule in done.out) == (1, True)
    assert list(titles(standin)) == [A]


def test_a_write_that_went_through_is_reported_as_copied(box, standin, push):
    write(box, A)
    standin.intercept = lambda r: r.method == "PUT" and standin.respond(r) and Reply(502)

    done = push()

    assert (done.code, "Copied 1 new fact " in done.out) == (0, True)


def test_a_fact_that_could_not_be_linked_is_reported_as_copied(box, standin, push):
    write(box, A, keys=f"refs: [{B}]\n"), write(box, B, keys=f"refs: [{A}]\n")
    puts = itertools.count(1)
    standin.intercept = lambda r: Reply(500) if r.method == "PUT" and next(puts) == 3 else None

    done = push()

    assert (done.code, "not copied" in done.out) == (1, False)
    assert "its refs to other facts were not added" in done.out
    assert "Copied 2 new facts " in done.out


def test_a_file_named_in_refs_is_still_named_on_the_server(box, standin, push, pull):
    write(box, A, keys="refs: [web/cart.js]\n")

    assert (push().code, push().code, pull().code) == (0, 0, 0)
    assert standin.repo("shop").facts[A].entities == ["web/cart.js"]


def test_a_shallow_clone_does_not_revive_a_retraction_that_it_cannot_see(box, push, pull):
    retracted = write(box, A)
    write(box, B)
    box.commit()
    push()
    retracted.unlink()
    box.commit()
    clone = box.home / "clone" / "shop"
    box.git("clone", "-q", "--depth=1", box.project.as_uri(), clone)

    done = pull(cwd=clone)
    assert (done.code, (clone / ".knomit" / A).exists()) == (1, False)
    assert f"not copied: {A} (this clone is shallow" in done.out

    assert (pull("--force", cwd=clone).code, (clone / ".knomit" / A).exists()) == (0, True)
