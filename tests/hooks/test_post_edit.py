import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.index import age_index, edit, nudged, start_session, wait_for_refresh, wait_until
from tests.support.sandbox import Sandbox, context_of
from tests.support.standin import HANG, Reply

VERSION = f"@{'3f' * 20}:{'b7' * 20}"


def test_every_way_of_naming_the_file_and_no_other(box, kb):
    own_id = box.commit()[:12]
    naming = [
        "cart/totals.py",
        "./cart/totals.py",
        "src://shop/cart/totals.py",
        "src://shop/cart/totals.py#L40",
        "src://shop/cart/totals.py@3f2a9c1",
        "src://shop/cart/totals.py@main",
        f"src://{own_id}/cart/totals.py{VERSION}#L1-L9",
    ]
    others = [
        "totals.py",
        "vendor/cart/totals.py",
        "Cart/Totals.py",
        "cart/totals.pyi",
        "src://cart/totals.py",
        f"src://a1b2c3d4e5f6/cart/totals.py{VERSION}",
    ]
    kb.learn_many([{"title": name, "entities": [name]} for name in naming + others])
    start_session(box)

    done = edit(box, "cart/totals.py")

    assert sorted(nudged(done)) == sorted(naming)
    assert "/knomit-update" in context_of(done)
    assert "/knomit-retract" in context_of(done)


def test_a_file_cited_only_in_refs_and_invariants_first(box, kb):
    kb.learn("An invariant", "invariants", refs=["src://shop/cart.py@3f2a9c1"])
    kb.learn("A decision", "decisions", entities=["cart.py"])
    start_session(box)

    assert nudged(edit(box, "cart.py")) == ["An invariant", "A decision"]


@pytest.mark.parametrize("name", ["orders,2024.csv", "web/@acme/t.ts", "a@2x.png", "não é/100%.md"])
def test_awkward_file_names(box, kb, name):
    kb.learn("Bare", entities=[name])
    kb.learn("Cited", refs=[f"src://shop/{name}"])
    start_session(box)

    assert sorted(nudged(edit(box, name))) == ["Bare", "Cited"]


def test_in_a_shallow_clone_no_id_is_provably_foreign(box, kb):
    root = box.commit()
    box.commit()
    kb.learn("Ours", refs=[f"src://{root[:12]}/cart.py{VERSION}"])
    box.git("clone", "-q", "--depth=1", box.project.as_uri(), box.home / "shallow")
    box.project = box.home / "shallow"
    start_session(box)

    assert nudged(edit(box, "cart.py")) == ["Ours"]


@pytest.mark.parametrize(
    ("tool", "key"),
    [("Write", "file_path"), ("MultiEdit", "file_path"), ("NotebookEdit", "notebook_path")],
)
def test_each_editing_tool(box, kb, tool, key):
    kb.learn("A fact", entities=["a.ipynb"])
    start_session(box)

    done = box.hook("post-edit", {"tool_name": tool, "tool_input": {key: box.project / "a.ipynb"}})

    assert nudged(done) == ["A fact"]


def test_a_fact_is_mentioned_once_to_each_agent_until_compaction(box, kb):
    kb.learn("A fact", entities=["cart.py", "tax.py"])
    start_session(box)

    runs = [edit(box, name) for name in ("cart.py", "cart.py", "tax.py", "other.py")]

    assert [nudged(done) for done in runs] == [["A fact"], [], [], []]
    assert [done.reason for done in runs[2:]] == ["already_mentioned", "no_facts"]
    assert nudged(edit(box, "cart.py", agent_id="helper")) == ["A fact"]
    start_session(box, source="compact")
    assert nudged(edit(box, "other.py")) == []
    assert nudged(edit(box, "cart.py")) == ["A fact"]


def test_what_does_not_fit_is_counted_and_comes_with_the_next_edit(box, kb):
    kb.learn_many([{"title": f"{n} " + "word " * 40, "entities": ["cart.py"]} for n in range(60)])
    start_session(box)

    first, second = edit(box, "cart.py"), edit(box, "cart.py")

    left_out = int(re.search(r"\((\d+) more left out\)", context_of(first))[1])
    assert len(context_of(first)) < 10_000
    assert len(nudged(second)) == left_out
    assert len({*nudged(first), *nudged(second)}) == 60


def test_twenty_edits_at_once_give_one_nudge(box, kb):
    kb.learn("A fact", entities=["cart.py"])
    start_session(box)

    with ThreadPoolExecutor(20) as pool:
        runs = list(pool.map(lambda _: edit(box, "cart.py"), range(20)))

    assert [title for done in runs for title in nudged(done)] == ["A fact"]


def test_the_first_lookup_of_a_conversation_asks_the_server(box, kb):
    start_session(box, "earlier")
    kb.learn("New since then", entities=["cart.py"])

    assert nudged(edit(box, "cart.py", session="later")) == ["New since then"]


def test_a_late_fact_is_reported_for_a_file_edited_earlier(box, kb):
    start_session(box)
    assert nudged(edit(box, "cart.py")) == []
    kb.learn("Late", entities=["cart.py"])
    age_index(box)
    began = time.time()

    starting = edit(box, "tax.py")
    wait_for_refresh(box, began)

    assert nudged(starting) + nudged(edit(box, "other.py")) == ["Late"]


def test_a_fresh_index_answers_without_the_server(box, standin):
    standin.add_repo("shop")
    standin.put("shop", "kb/gotchas/a/1.md", "A fact", entities=["cart.py"])
    standin.put("shop", "kb/gotchas/a/2.md", "Lapsed", entities=["cart.py"], expired=True)
    start_session(box)
    standin.intercept = lambda request: HANG
    standin.requests.clear()

    done = edit(box, "cart.py")

    assert (nudged(done), done.reason, standin.requests) == (["A fact"], None, [])


def test_an_old_index_answers_while_its_refresh_hangs(box, standin):
    standin.add_repo("shop")
    standin.put("shop", "kb/gotchas/a/1.md", "A fact", entities=["cart.py"])
    start_session(box)
    edit(box, "other.py")
    age_index(box)
    standin.intercept = lambda request: HANG
    standin.requests.clear()

    done = edit(box, "cart.py")

    assert (nudged(done), done.reason) == (["A fact"], None)
    wait_until(lambda: standin.requests)


@pytest.mark.parametrize(
    ("reply", "reason"), [(HANG, "server_timeout"), (Reply(503, ""), "server_error")]
)
def test_with_no_index_a_failing_server_is_the_reason(box, standin, reply, reason):
    standin.intercept = lambda request: reply

    done = edit(box, "cart.py")

    assert (done.stdout, done.reason) == ("", reason)


def test_a_lens_follows_its_write_repo_and_skips_once_it_fails(box, standin):
    for repo in ("shop", "platform"):
        standin.add_repo(repo)
        standin.put(repo, f"kb/gotchas/{repo}/1.md", f"Of {repo}", entities=["cart.py"])
    box.bind("--lens", "work")

    for write, read in (("shop", "platform"), ("platform", "shop")):
        standin.add_lens("work", write, [read])
        start_session(box, write)
        assert nudged(edit(box, "cart.py", session=write)) == [f"Of {write}"]

    standin.intercept = lambda request: Reply(500, "")
    start_session(box, "third")
    done = edit(box, "cart.py", session="shop")
    assert (done.stdout, done.reason) == ("", "lens_unresolved")


def test_a_subfolder_named_like_another_repo_is_still_this_project(box, standin):
    for repo in ("shop", "platform"):
        standin.add_repo(repo)
        standin.put(repo, "kb/gotchas/a/1.md", f"Of {repo}", entities=["platform/a.py"])
    inside = box.write("platform/a.py", "").parent
    start_session(box, cwd=inside)

    assert nudged(edit(box, "platform/a.py", cwd=inside)) == ["Of shop"]


def test_paths_are_relative_to_the_checkout_that_holds_them(box, kb):
    kb.learn_many([{"title": name, "entities": [name]} for name in ("a.py", "b.py", "README.md")])
    box.commit()
    box.git("worktree", "add", "-q", ".claude/worktrees/x")
    box.git("init", "-q", "vendor/lib")
    (box.home / "link").symlink_to(box.project)
    start_session(box)

    assert nudged(edit(box, ".claude/worktrees/x/a.py")) == ["a.py"]
    assert nudged(edit(box, box.home / "link" / "b.py")) == ["b.py"]
    assert edit(box, "vendor/lib/README.md").reason == "no_facts"
    assert edit(box, box.home / "README.md").reason == "outside_project"


def test_a_project_outside_git(tmp_path, kb):
    box = Sandbox(tmp_path / "plain", kb.url)
    (box.project / ".git").rename(box.root / "gone")
    box.bind("--repo", kb.repo)
    kb.learn("A fact", refs=[f"src://a1b2c3d4e5f6/cart.py{VERSION}"])
    start_session(box)

    assert nudged(edit(box, "cart.py")) == ["A fact"]
