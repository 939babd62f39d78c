"""Facts with checks, from saving to confirming, through the commands and on both stores."""

import json
import shutil

import pytest

RETRY = "import time\n\n\ndef attempts():\n    limit = 3\n    return limit\n"
LIMIT = {"in": "src/retry.py", "contains": "limit = 3"}


@pytest.fixture
def retry(shop):
    shop.box.write("src/retry.py", RETRY)
    shop.box.commit()
    return shop


def add(shop, *flags, title="Three"):
    code, out, err = shop.run("facts", "add", title, "--topic", "gotchas", *flags)
    assert code == 0, err
    return out.strip()


def add_limit(shop, *flags):
    return add(shop, "--in", "src/retry.py", "--contains", "limit = 3", *flags)


def shown(shop, path):
    return json.loads(shop.run("facts", "show", path, "--json")[1])


def stale(shop, *flags):
    code, out, _ = shop.run("stale", "--json", *flags)
    return code, json.loads(out)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--forbids", "a("], "does not compile"),
        (["--matches", "a*"], "matches the empty text"),
        (["--in", "../x", "--forbids", "a"], "leaves the project"),
        (["--in", "src/", "--contains", "limit = 4"], "src/retry.py does not contain `limit = 4`"),
        (["--in", "tax.py", "--contains", "limit = 3"], "it is in src/retry.py:5"),
        (["--in", "lib/*.py", "--contains", "limit"], "matches no file"),
        ([f"--forbids=a{n}" for n in range(9)], "at most 8"),
        (["--in", "src"], "go with --contains"),
    ],
)
def test_a_bad_check_is_refused_with_its_cause(retry, flags, cause):
    code, out, err = retry.run("facts", "add", "Bad", "--topic", "gotchas", *flags)
    assert (bool(code), out) == (True, "")
    assert cause in err
    assert retry.run("facts", "list", "--json")[1].strip() == "[]"


def test_a_rule_lists_what_breaks_it_and_is_never_contradicted(retry):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    retry.box.write("old.py", f"eval('{token}')\n" + "eval(x)\n" * 6 + "# eval(y)\n")
    command = ("facts", "add", "No eval", "--topic", "conventions", "--forbids", r"eval\(")
    assert "matches 7 places now" in retry.run(*command, "--dry-run")[1]
    assert retry.run("facts", "list", "--json")[1].strip() == "[]"
    _, path, err = retry.run(*command)
    assert ("matches 7 places now" in err, err.count("old.py:"), token in err) == (True, 5, False)
    assert shown(retry, path.strip())["type"] == "policy"
    assert stale(retry) == (0, [])


def test_a_repeat_adds_its_checks_up_to_the_limit(retry):
    path = add_limit(retry)
    assert add(retry, "--in", "src", "--matches", "^import") == path
    assert shown(retry, path)["checks"] == [LIMIT, {"in": "src", "matches": "^import"}]
    more = [f"--matches=t{{1,{n}}}" for n in range(1, 8)]
    assert "at most 8" in retry.run("facts", "add", "Three", "--topic", "gotchas", *more)[2]
    assert len(shown(retry, path)["checks"]) == 2


def test_a_failed_check_contradicts_its_fact_everywhere(retry):
    retry.learn("stale", "cart.py")
    path = add_limit(retry)
    retry.box.write("cart.py", "gone = 1\n")
    retry.edit("limit = 3", "limit = 5", "src/retry.py")
    retry.box.write("src/new.py", "limit = 3\n")

    code, (first, second) = stale(retry)
    assert (code, first["fact"], first["contradicted"], first["check"]) == (1, path, True, LIMIT)
    assert first["found_in"] == [{"file": "src/new.py", "line": 1, "text": "limit = 3"}]
    assert "contradicted" not in second
    assert [stale(retry, "--fail-on", on)[0] for on in ("contradicted", "moved")] == [1, 0]
    assert retry.run("stale")[1].startswith("contradicted: Three")
    assert retry.run("stale", "--format", "github")[1].startswith("::error file=src/retry.py,")
    assert "[contradicted: src/retry.py does not contain" in retry.run("facts", "list")[1]
    assert json.loads(retry.run("status", "--json")[1])["stale"]["contradicted"] == 1
    assert "1 fact, contradicted" in retry.run("doctor")[1]
    start = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "s"}
    assert "[contradicted: " in retry.box.hook("session-start", start).stdout
    code, _, err = retry.run("facts", "confirm", path)
    assert (code, "it is contradicted" in err) == (1, True)


def test_a_contradiction_is_annotated_at_the_lines_that_its_fact_cites(retry):
    add_limit(retry, "--cite", "src/retry.py:5-6")
    retry.edit("limit = 3", "limit = 5", "src/retry.py")

    annotations = retry.run("stale", "--format", "github")[1]

    assert annotations.startswith("::error file=src/retry.py,line=5,")


def test_changed_lines_whose_checks_hold_are_renewed_together(retry):
    path = add_limit(retry, "--cite", "src/retry.py:4-6")
    wrong = add(retry, "--cite", "src/retry.py:4-6", "--matches", "limit$", title="Wrong")
    retry.learn("unchecked", "src/retry.py:4-6")
    retry.box.commit()
    retry.edit("return limit", "return limit + 0", "src/retry.py")

    code, rows = stale(retry)
    assert (code, len(rows), rows[0]["fact"], rows[0]["status"]) == (1, 3, wrong, "changed")
    assert [row["fact"] for row in rows if row.get("holds")] == [path]
    assert "stale, but its checks hold: src/retry.py changed" in retry.run("facts", "show", path)[1]
    assert retry.run("facts", "confirm", "--holding")[0] == 0
    assert set(retry.rows()) == {"Wrong", "unchecked"}


def test_checks_follow_a_rename_and_confirming_writes_it_down(retry):
    path = add_limit(retry, "--cite", "src/retry.py:4-6")
    retry.box.git("mv", "src/retry.py", "again.py")
    retry.box.commit()
    (row,) = stale(retry)[1]
    assert (row["status"], row["holds"], "contradicted" in row) == ("moved", True, False)
    assert retry.run("facts", "confirm", path)[0] == 0
    assert shown(retry, path)["checks"] == [LIMIT | {"in": "again.py"}]
    assert stale(retry) == (0, [])


def test_since_counts_only_what_the_branch_contradicted(retry):
    add_limit(retry)
    add(retry, "--in", "src", "--contains", "import time", title="Old")
    retry.edit("import time", "import os", "src/retry.py")
    retry.box.commit()
    retry.box.git("tag", "base")
    retry.edit("return limit", "return +limit", "src/retry.py")
    assert stale(retry, "--since", "base") == (0, [])
    add(retry, "--in", "src", "--contains", "+limit", title="New")
    retry.box.commit()
    retry.box.write("src/retry.py", "import os\n")
    assert set(retry.rows("--since", "base")) == {"Three", "New"}


def test_it_needs_no_git(retry):
    shutil.rmtree(retry.box.project / ".git")
    add(retry, "--in", "*.py", "--contains", "limit = 3")
    assert stale(retry) == (0, [])
    retry.box.write("src/retry.py", "")
    code, (row,) = stale(retry)
    assert (code, row["contradicted"]) == (1, True)


def test_a_bad_check_in_a_file_is_named_and_the_fact_still_shown(local):
    path = "kb/gotchas/a/b.md"
    checks = "  - {in: tax.py, contains: RATE}\n  - {forbids: 'eval('}\n"
    local.box.write(f".knomit/{path}", f"---\ntype: policy\nchecks:\n{checks}---\n# By hand\n")
    assert "By hand  [not checked: a bad check (forbids `eval(`" in local.run("facts", "list")[1]
    assert shown(local, path)["verdict"] == "not_checked"
    (row,) = stale(local)[1]
    assert (row["status"], "does not compile" in row["detail"]) == ("unverifiable", True)
