"""What `stale` says about a change, and which changes mark a fact."""

import json

import pytest

from knomit_hooks.facts.verdict import NOT_CHECKED
from tests.support.anchors import CART, TOTAL
from tests.support.sandbox import snapshot


def test_a_change_comes_with_its_lines_its_commit_and_its_diff(shop):
    shop.learn("total", TOTAL)
    shop.edit("import tax", "import os\nimport tax")
    shop.box.commit()
    assert (shop.rows(), shop.marks()) == ({}, {})

    shop.edit("net + tax.on(net)", "net")
    assert shop.rows()["total"]["commit"] is None
    culprit = shop.box.commit()
    shop.edit("== 0", "< 1")
    shop.box.commit()

    row = shop.rows("--diff")["total"]
    assert (row["status"], row["lines"], row["commit"]) == ("changed", [5, 8], culprit)
    assert "@@ -4,4 +5,4 @@\n" in row["diff"]
    assert row["diff"].endswith("-    return net + tax.on(net)\n+    return net\n")
    assert "< 1" not in row["diff"]
    assert shop.marks() == {"total": [("cart.py", "changed")]}
    code, shown, _ = shop.run("stale", "--diff")
    assert code == 1
    assert f"[now lines 5-8, commit {culprit[:10]}]\n    @@" in shown
    assert "knomit-hooks facts confirm FACT" in shown


def test_a_cosmetic_change_is_listed_marks_nothing_and_is_not_blamed_for_a_real_one(shop):
    shop.learn("total", TOTAL)
    shop.edit("in cents", "in whole cents")
    reworded = shop.box.commit()

    row = shop.rows()["total"]
    assert (row["status"], row["cosmetic"], row["commit"]) == ("changed", True, reworded)
    assert (shop.run("stale")[0], shop.marks()) == (1, {})

    shop.edit("net + tax", "net - tax")
    assert shop.rows()["total"]["commit"] is None
    culprit = shop.box.commit()
    assert shop.rows()["total"].keys().isdisjoint({"cosmetic", "diff"})
    assert shop.rows()["total"]["commit"] == culprit


def test_a_facts_changed_ranges_in_one_file_share_a_row_and_a_mark(local):
    local.learn("both", TOTAL, "cart.py:10-11")
    local.edit("in cents", "in pence")
    local.edit("== 0", "< 1")

    rows = json.loads(local.run("stale", "--json")[1])

    assert [(r["lines"], "cosmetic" in r) for r in rows] == [([10, 11], False)]
    assert rows[0]["other_ranges"] == [{"lines": [4, 7], "commit": None, "cosmetic": True}]
    assert local.marks() == {"both": [("cart.py", "changed")]}


def test_the_commit_on_a_merged_branch_is_blamed_and_not_the_merge(local):
    local.learn("total", TOTAL)
    local.box.commit()
    local.box.git("switch", "-qc", "feature")
    local.edit("net + tax", "net - tax")
    culprit = local.box.commit()
    local.box.git("switch", "-q", "main")
    local.edit("import tax", "import vat as tax")
    local.box.commit()
    local.box.git("merge", "-q", "--no-edit", "feature")

    assert local.rows()["total"]["commit"] == culprit


def test_moves_and_deletions_have_commits_and_only_some_mark(local):
    for title, place in {"total": TOTAL, "free": "cart.py:10-11", "rate": "tax.py"}.items():
        local.learn(title, place)
    local.box.git("mv", "cart.py", "basket.py")
    local.box.git("rm", "-q", "tax.py")
    moved = local.box.commit()
    local.edit("== 0", "< 1", "basket.py")
    edited = local.box.commit()

    rows = local.rows("--diff")

    assert {title: (row["status"], row["commit"]) for title, row in rows.items()} == {
        "total": ("moved", moved),
        "free": ("moved", edited),
        "rate": ("deleted", moved),
    }
    assert (rows["total"]["lines"], rows["total"]["diff"]) == ([4, 7], None)
    assert rows["rate"]["diff"].endswith("-RATE = 0.2\n")
    assert local.marks() == {"free": [("cart.py", "changed")], "rate": [("tax.py", "deleted")]}


def test_marks_say_when_time_is_lacking_and_need_no_git(local):
    local.learn("rate", "tax.py")
    local.edit("0.2", "0.3", "tax.py")
    assert local.marks(seconds=60)

    assert local.marks(0, NOT_CHECKED) == {"rate": [("tax.py", "time ran out")]}
    local.box.env["PATH"] = ""
    assert local.marks() == {"rate": [("tax.py", "changed")]}


def test_a_file_that_is_only_named_fails_only_when_asked_to(shop):
    shop.learn(
        "named", entities=["./cart.py", "Cart.total", "never/was.py", "src/", "../x", "*.py"]
    )
    shop.learn("gone", entities=["src://shop/tax.py"])
    shop.edit("== 0", "< 1")
    assert shop.rows() == {}

    shop.box.git("mv", "cart.py", "basket.py")
    shop.box.git("rm", "-q", "tax.py")
    shop.box.commit()

    rows = shop.rows()
    assert (rows["named"]["moved_to"], rows["named"]["named"]) == ("basket.py", True)
    assert (rows["gone"]["status"], rows["gone"]["named"]) == ("deleted", True)
    assert (shop.run("stale")[0], shop.run("stale", "--fail-on", "named")[0]) == (0, 1)
    assert shop.marks() == {}


def test_named_files_are_judged_by_this_branchs_history_alone(local):
    local.learn("rate", entities=["tax.py"])
    local.learn("new", entities=["new.py"])
    local.box.commit()
    local.box.git("switch", "-qc", "feature")
    local.box.write("new.py", "x\n")
    local.box.commit()
    local.box.git("rm", "-q", "new.py")
    local.box.commit()
    assert local.statuses() == {"new": "deleted"}

    local.box.git("switch", "-q", "main")
    local.box.git("rm", "-q", "tax.py")
    local.box.commit()

    assert local.statuses() == {"rate": "deleted"}


def test_a_file_that_is_cited_and_named_has_one_row(local):
    local.learn("rate", "tax.py", entities=["tax.py"])
    local.box.git("rm", "-q", "tax.py")

    assert ["named" in row for row in json.loads(local.run("stale", "--json")[1])] == [False]


def test_annotations_point_at_the_lines_and_keep_text_as_text(local):
    file = "a,b: 100%.py"
    local.box.write(file, "x = 1\ny = 2\n")
    fact = local.learn("odd", f"{file}:2")
    local.learn("total", TOTAL)
    local.edit("# odd", "# 5%0A::error::x ##[error]y", f".knomit/{fact}")
    local.box.write(".knomit/kb/gotchas/shop/torn.md", "---\n<<<<<<< ours\n")
    local.box.write(file, "\nx = 1\ny = '''\r::stop-commands::z'''\n")
    local.edit("in cents", "in pence")

    code, out, _ = local.run("stale", "--format", "github", "--diff", "--fail-on", "deleted")

    torn, odd, total, *summary = out.splitlines()
    assert code == 1
    assert torn.startswith("::warning file=.knomit/kb/gotchas/shop/torn.md,line=2,")
    assert odd.startswith("::warning file=a%2Cb%3A 100%25.py,line=3,endLine=3,title=")
    assert "5%250A::error::x" in odd
    assert total.startswith("::notice file=cart.py,line=4,endLine=7,")
    assert not [line for line in summary if "::" in line or "##[" in line]
    assert local.run("stale", "--format", "github")[1].count("\n::error file=") == 2


def test_an_unreadable_fact_is_named_with_its_line_and_hides_no_other(local):
    local.learn("rate", "tax.py")
    local.box.write(".knomit/kb/gotchas/shop/torn.md", "---\n<<<<<<< ours\n")
    local.edit("0.2", "0.3", "tax.py")

    code, out, err = local.run("stale")

    assert (code, "changed: rate" in out, "server" in out + err) == (1, True, False)
    assert ".knomit/kb/gotchas/shop/torn.md, line 2" in err


@pytest.mark.parametrize("suffix", ["#Cart.total", "@release/1.2", "@main#total", "#L4"])
def test_a_deletion_is_seen_through_any_suffix_of_an_older_ref(local, suffix):
    local.box.write("logo@2x.png", "x")
    local.box.commit()
    local.learn("old", refs=[f"src://shop/cart.py{suffix}"])
    local.learn("logo", refs=["src://shop/logo@2x.png"])
    local.box.git("rm", "-q", "cart.py", "logo@2x.png")

    found = {(row["file"], row["status"]) for row in local.rows().values()}

    assert found == {("cart.py", "deleted"), ("logo@2x.png", "deleted")}


def test_more_moves_than_gits_own_limit_are_still_moves(local):
    def write_all(folder, extra):
        for n in range(1200):
            local.box.write(f"{folder}/{n}/index.ts", f"export const a{n} = {n};\n" * 9 + extra)

    write_all("old", "")
    local.box.commit()
    local.learn("one", "old/7/index.ts")
    local.box.git("rm", "-rq", "old")
    write_all("new", "// Moved.\n")
    local.box.commit()

    assert local.rows()["one"]["moved_to"] == "new/7/index.ts"


def test_the_users_git_settings_change_nothing_and_leave_no_litter(local):
    local.learn("total", TOTAL)
    local.learn("rate", "tax.py")
    local.box.git("rm", "-q", "tax.py")
    local.edit("net + tax", "net - tax")
    local.box.commit()
    (local.box.project / "cart.py").rename(local.box.project / "basket.py")
    expected = local.rows("--diff")
    local.box.git("update-index", "--split-index")
    hook = local.box.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch .git/ran\n")
    hook.chmod(0o755)
    settings = {"log.diffMerges": "off", "core.splitIndex": "true", "diff.renames": "false"}
    settings |= {"diff.renameLimit": "1", "color.ui": "always", "core.fsmonitor": str(hook)}
    for name, value in (settings | {"i18n.logOutputEncoding": "UTF-16"}).items():
        local.box.git("config", name, value)
    for name in ("ICASE_PATHSPECS", "GLOB_PATHSPECS", "DIR", "OBJECT_DIRECTORY", "INDEX_FILE"):
        local.box.env[f"GIT_{name}"] = "1"
    before = snapshot(local.box.project / ".git")

    assert local.rows("--diff") == expected
    assert {row["status"] for row in expected.values()} == {"moved", "deleted"}
    assert snapshot(local.box.project / ".git") == before


class TestSince:
    @pytest.fixture
    def branch(self, local):
        """A branch from a main on which `total` has already drifted."""
        local.learn("total", TOTAL)
        local.learn("free", "cart.py:10-11")
        local.edit("net + tax", "net - tax")
        local.box.commit()
        local.box.git("switch", "-qc", "feature")
        return local

    def test_older_drift_in_a_file_that_the_branch_edits_is_not_its_fault(self, branch):
        branch.edit("== 0", "< 1")
        own = branch.box.commit()

        rows = branch.rows("--since", "main")

        assert {title: row["commit"] for title, row in rows.items()} == {"free": own}

    def test_a_second_change_to_drifted_lines_is_shown_alone(self, branch):
        branch.edit("item.price", "item.cost")
        own = branch.box.commit()

        row = branch.rows("--since", "main", "--diff")["total"]

        assert row["commit"] == own
        assert "+    net = sum(item.cost" in row["diff"]
        assert "net + tax" not in row["diff"]

    def test_an_earlier_move_counts_only_for_the_lines_that_the_branch_edits(self, branch):
        branch.box.git("mv", "cart.py", "basket.py")
        base = branch.box.commit()
        assert branch.rows("--since", base) == {}

        branch.edit("== 0", "< 1", "basket.py")

        assert branch.statuses("--since", base) == {"free": "moved"}

    def test_a_fact_from_the_branch_that_the_branch_then_undid(self, branch):
        branch.edit("0.2", "0.3", "tax.py")
        branch.learn("rate", "tax.py:1")
        branch.box.commit()
        branch.edit("0.3", "0.2", "tax.py")
        branch.box.commit()

        assert branch.statuses("--since", "main") == {"rate": "changed"}


def test_an_emptied_file_and_a_binary_one(local):
    local.box.write("logo.png", b"\x89PNG\0a")
    local.learn("logo", "logo.png")
    local.learn("total", TOTAL)
    local.box.write("logo.png", b"\x89PNG\0b")
    local.box.write("cart.py", "")

    rows = local.rows("--diff")

    assert rows["logo"]["diff"] == "Binary files differ\n"
    assert rows["total"]["lines"] is None
    assert f"-{CART.splitlines()[3]}\n" in rows["total"]["diff"]


def test_since_does_not_blame_a_branch_for_what_a_merge_brought_in(shop):
    shop.learn("total", TOTAL)
    shop.box.commit()
    shop.box.git("checkout", "-qb", "work")
    shop.edit("import tax", "import os\nimport tax")
    shop.box.commit()
    shop.box.git("checkout", "-q", "main")
    shop.edit("net + tax", "net - tax")
    shop.box.commit()
    shop.box.git("checkout", "-q", "work")
    shop.box.git("merge", "-q", "main")

    assert (shop.statuses(), shop.statuses("--since", "main")) == ({"total": "changed"}, {})


def test_since_reports_new_lines_that_were_cited_and_then_edited_before_a_commit(local):
    local.box.git("checkout", "-qb", "work")
    local.edit("0.2\n", "0.2\nLOW = 0.05\n", "tax.py")
    local.learn("low", "tax.py:2")
    local.edit("0.05", "0.07", "tax.py")
    local.box.commit()
    assert local.statuses("--since", "main") == {"low": "changed"}

    local.clone()

    assert local.statuses("--since", "origin/main") == {"low": "changed"}


@pytest.mark.parametrize("flags", [(), ("--json",), ("--format", "github")])
def test_a_diff_shows_no_secret_and_keeps_its_lines(local, flags):
    key = "-----BEGIN PRIVATE KEY-----\nkiwi1\nkiwi2\n-----END PRIVATE KEY-----\n"
    settings = "- name: DB_PASSWORD\n  value: kiwi3\nurl: mysql://app:kiwi4@db/x\n"
    local.box.write("app.yml", f"{settings}{key}port: 1\n")
    local.learn("settings", "app.yml:2-8")
    local.edit("kiwi", "kiwis", "app.yml")
    local.edit("port: 1", "port: 2", "app.yml")

    _, shown, _ = local.run("stale", "--diff", *flags)

    assert ("kiwi" in shown, "+port: 2" in shown) == (False, True)
    lines = local.rows("--diff")["settings"]["diff"].splitlines()[3:]
    assert [sum(line[0] != sign for line in lines) for sign in "+-"] == [7, 7]


def test_the_end_of_a_long_diff_is_redacted_and_not_lost(local):
    local.box.write("wide.txt", "a\n")
    local.learn("wide", "wide.txt")
    local.box.write("wide.txt", f"{'word ' * 2000}\n" * 9 + "password = 'wombat'\nlast\n")

    diff = local.rows("--diff")["wide"]["diff"]

    assert diff.endswith("+password = [redacted]\n+last\n")


def test_since_says_when_a_shallow_clone_cannot_tell_where_the_branch_began(local):
    local.learn("total", TOTAL)
    local.box.commit()
    local.box.git("checkout", "-qb", "work")
    local.edit("net + tax.on(net)", "net")
    local.box.commit()
    local.clone("--depth=1", "--no-single-branch")

    code, out, err = local.run("stale", "--since", "origin/main")

    assert (code, "changed" in out) == (1, True)
    assert "compared with origin/main itself" in err
    assert "git fetch --unshallow" in err
