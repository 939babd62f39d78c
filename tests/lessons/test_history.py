"""`proposals digest --history`: lessons from reverts, fixes and comments, in real repositories."""

import json
import shutil

import pytest

from benchmarks.history import import_commits
from tests.support.review import lesson

WHY = "The gateway pays twice if a refund is retried without its key."
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def change(box, name, message, year=2026):
    path = box.project / name
    box.write(name, (path.read_text() if path.exists() else "") + "x = 1\n")
    box.git("add", "-A")
    box.git("commit", "-q", "-m", message, "--date", f"{year}-03-01T09:00:00Z")
    return box.git("rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def _first_commit(box):
    change(box, "main.py", "Begin")


def page(review, **options):
    return json.loads(review("digest", "--history", "--json", **options))


def texts(review, **options):
    return [entry["text"].partition(" {")[0] for entry in page(review, **options)["entries"]]


def test_a_fix_goes_through_the_sift_the_queue_and_a_decision(box, review):
    commit = change(box, "pay.py", f"Fix double refunds\n\n{WHY}\n\nSigned-off-by: dev <d@x.org>")
    (entry,) = (first := page(review))["entries"]
    assert entry["text"] == f"Fix double refunds. {WHY} {{fix {commit[:12]}, 2026-03-01, pay.py}}"
    assert (entry["commit"], entry["files"]) == (commit, ["pay.py"])
    assert review.queue() == review.page()["entries"] == []

    review.sift(first, lesson("Retry a refund only with its key.", "gateway"))

    (item,) = review.queue()
    box.git("rm", "-q", "pay.py")
    shown = review("show", item["id"])
    assert (item["signal"], item["recurred"]) == ("history", False)
    assert f"Commit: {commit}\nFiles: pay.py (gone)\n  The fix says: Fix double refunds." in shown
    review("promote", item["id"], "--to", "knomit")
    assert review.queue() == page(review)["entries"] == []


def test_a_lesson_names_a_file_that_has_moved_by_its_present_name(box, review):
    change(box, "pay.py", f"Fix double refunds\n\n{WHY}")
    for old, new in (("pay.py", "paying.py"), ("paying.py", "refunds.py")):
        box.git("mv", old, new)
        box.git("commit", "-q", "-m", "Rename")
    review.sift(page(review), lesson("Retry a refund only with its key.", "gateway"))

    assert "{files: refunds.py}" in review("review")
    assert "\nFiles: refunds.py\n" in review("show", review.queue()[0]["id"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.py", "Fix tests"),
        ("a.py", "Fix the refund bug\n\nFixes #12\nCo-authored-by: dev one two <d@example.com>"),
        ("a.py", f"Fix a typo in the refund page\n\n{WHY}"),
        ("a.py", f"fix(pay): lint errors\n\n{WHY}"),
        ("a.py", f"Add refunds\n\n{WHY}"),
        ("a.py", "Add refunds\n\nA customer could not get their money back."),
        ("a.py", f"fix(deps): update stripe\n\n{WHY}"),
        ("guide.md", f"Fix refunds\n\n{WHY}"),
        ("vendor/pay/a.go", f"Fix refunds\n\n{WHY}"),
        ("package-lock.json", f"Fix refunds\n\n{WHY}"),
    ],
)
def test_what_teaches_nothing_is_dropped(box, review, name, message):
    change(box, name, message)

    assert texts(review) == []


@pytest.mark.parametrize(
    "message",
    [
        "fix: send the key because the gateway pays twice",
        "Send a key with each refund\n\nWithout it a retry silently paid the customer twice.",
        "Add a key to each refund\n\nOtherwise a retry pays the customer twice.",
        "修复退款\n\n没有幂等键时网关会重复付款给客户",
    ],
)
def test_a_reason_can_be_given_in_other_ways(box, review, message):
    change(box, "pay.py", message)

    assert len(texts(review)) == 1


def test_a_revert_stands_for_the_fix_that_it_undid(box, review):
    change(box, "pay.py", f"Fix refunds\n\n{WHY}")
    box.git("revert", "--no-edit", "HEAD")

    assert texts(review) == ['Revert "Fix refunds"']


def test_the_newest_and_the_most_often_fixed_come_first(box, review):
    change(box, "old.py", f"Fix old\n\n{WHY}", 2019)
    change(box, "hot.py", f"Fix hot\n\n{WHY}", 2025)
    for _ in range(6):
        change(box, "hot.py", "Fix it", 2025)
    change(box, "new.py", f"Fix new\n\n{WHY}")
    change(box, "newest.py", f"Fix newest\n\n{WHY}")
    change(box, "tests/test_pay.py", f"Fix a test\n\n{WHY}")

    order = [text.partition(".")[0] for text in texts(review)]

    assert order == ["Fix hot", "Fix newest", "Fix new", "Fix a test", "Fix old"]


def test_comments_that_warn_are_whole_and_have_their_line(box, review):
    warning = "# Do not reorder these:\n# the gateway reads them by position.\n"
    box.write("pay.py", f'URL = "# you must not read this one"\n{warning}FIELDS = 1\n')
    box.write("a.go", "/* Copyright 2026. You must keep this notice. */\n\n/*\n * Workaround: the")
    box.write("a.go", box.read("a.go") + " proxy drops\n * idle sockets. */\nping()\n")
    box.write(
        "plain.js", "// Adds the two numbers up.\nf()\n// Each field, and what it must hold.\n"
    )
    for number, name in enumerate(("node_modules/a/b.py", "gen.py", "marked.py", "notes.md")):
        header = "# Code generated by protoc. DO NOT EDIT.\n\n" * (name == "gen.py")
        box.write(name, f"{header}# Never call this more than {number} times.\n")
    box.write(".gitattributes", "marked.py linguist-generated\n")
    box.commit()

    found = {(e["files"][0], e["line"]): e["text"] for e in page(review)["entries"]}

    assert found == {
        ("pay.py", 2): "Do not reorder these: the gateway reads them by position. "
        "{comment at pay.py:2, on: FIELDS = 1}",
        ("a.go", 3): "Workaround: the proxy drops idle sockets. {comment at a.go:3, on: ping()}",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_source_file_as_windows_saves_it(box, review, encoding):
    box.write("pay.py", "# Never retry a refund,\r\n# as it pays twice.\r\n".encode(encoding))
    box.commit()

    assert texts(review) == ["Never retry a refund, as it pays twice."]


def test_secrets_and_control_characters_reach_neither_page_nor_verdict(box, review):
    box.write("pay.py", f"# Never rotate the token {TOKEN} by hand\npassword = 'hunter2hunter2'\n")
    change(box, "pay.py", f"Fix \x1b[31mlogin\n\nThe gateway refused {TOKEN} after an hour.")
    printed = review("digest", "--history")

    review.sift(page(review), lesson("Tokens expire.", "gateway", "rotate"))

    for output in (printed, (review.folder / "verdict-0001.json").read_text()):
        assert [bad for bad in (TOKEN, "hunter2", "\x1b", "u001b") if bad in output] == []


def test_nothing_sifted_comes_again_after_a_rebase_or_a_move(box, review):
    box.write("pay.py", "# Never retry a refund without its key.\n")
    change(box, "pay.py", f"Fix refunds\n\n{WHY}")
    first = page(review)
    shutil.rmtree(box.state)
    review.sift(first)

    box.git("mv", "pay.py", "refund.py")
    box.git("commit", "-q", "--amend", "--no-edit", "--date", "2026-04-01T09:00:00Z")
    change(box, "cart.py", f"Fix totals\n\n{WHY}")

    assert texts(review) == [f"Fix totals. {WHY}"]
    again = review.run("sift", stdin=json.dumps({"page": first["page"], "lessons": []}).encode())
    assert "already sifted; run `knomit-hooks proposals digest --history`" in again.stderr


def test_the_pages_hold_each_commit_once(box, review, monkeypatch):
    monkeypatch.setattr("knomit_hooks.lessons.history.clues._BATCH", 40)
    monkeypatch.setattr("knomit_hooks.lessons.history.clues._ENOUGH", 50)
    import_commits(box, 600)
    seen = []

    while (current := page(review))["entries"]:
        assert len(review("digest", "--history")) < 25_000
        seen += [entry["commit"] for entry in current["entries"]]
        review.sift(current)

    assert sorted(seen) == sorted(box.git("rev-list", "--grep=gateway", "HEAD").split())
    assert len(seen) > 100


def test_a_project_in_a_subfolder_has_only_its_own(box, review):
    box.write("web/.mcp.json", {"mcpServers": {"knomit": {"command": "knomit-bridge"}}})
    change(box, "web/a.py", f"Fix web\n\n{WHY}")
    box.write("api/a.py", "# Never retry a refund without its key.\n")
    change(box, "api/a.py", f"Fix api\n\n{WHY}")

    assert texts(review, cwd=box.project / "web") == [f"Fix web. {WHY}"]


def test_a_shallow_clone_gives_what_it_has_and_says_so(box, review):
    for name in "abc":
        change(box, f"{name}.py", f"Fix {name}\n\n{WHY}")
    box.git("clone", "-q", "--depth=2", box.project.as_uri(), clone := box.home / "clone")

    assert [entry["files"] for entry in page(review, cwd=clone)["entries"]] == [["c.py"], []]
    assert "shallow clone: only 2 commits" in review("digest", "--history", cwd=clone)


def test_no_commits_and_no_repository_say_so(box, review):
    shutil.rmtree(box.project / ".git")
    box.write("pay.py", "# Never retry a refund without its key.\n")
    assert "not in a git repository" in review("digest", "--history")

    box.git("init", "-q")

    assert texts(review) == ["Never retry a refund without its key."]
    assert "no commits yet" in review("digest", "--history")


def test_it_is_offered_until_all_of_it_is_sifted(box, review):
    def offers():
        return ["digest --history" in out for out in (review("review"), box.cli("status").stdout)]

    box.bind("--repo", "shop", "local")
    change(box, "pay.py", f"Fix refunds\n\n{WHY}")
    assert offers() == [True, True]

    review.sift(page(review))
    assert offers() == [False, False]

    change(box, "cart.py", f"Fix totals\n\n{WHY}")
    assert offers() == [True, True]


def test_status_points_to_it_while_there_are_few_facts(box):
    box.bind("--repo", "shop", "local")
    box.write(".knomit/kb/gotchas/a/first.md", "# First\n")
    assert "proposals digest --history" in box.cli("status").stdout

    for number in range(20):
        box.write(f".knomit/kb/gotchas/a/{number}.md", f"# Fact {number}\n")

    assert "--history" not in box.cli("status").stdout
