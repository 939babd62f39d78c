"""Anchors into code that is not committed yet, whose blob may never be pushed."""

import shutil

import pytest

from tests.support.anchors import TOTAL


@pytest.mark.parametrize("clone", [[], ["--depth=1"], ["-c", "core.autocrlf=true"]], ids=str)
def test_code_and_fact_share_a_commit_though_the_file_was_edited_again(local, clone):
    local.edit("net + tax", "net - tax")
    local.box.write("new.py", "NEW = 1\n")
    local.learn("total", TOTAL, "new.py")
    local.edit("import tax", "import os\nimport tax")
    local.box.commit()
    assert local.rows() == {}

    local.clone(*clone)
    assert (local.rows(), local.marks()) == ({}, {})

    local.edit("in cents", "in pence")
    assert (local.rows()["total"]["cosmetic"], local.marks()) == (True, {})

    local.edit("net - tax", "net * tax")
    culprit = local.box.commit()
    row = local.rows("--diff")["total"]
    assert (row["status"], row["lines"], row["commit"]) == ("changed", [5, 8], culprit)
    assert "-    return net - tax" in row["diff"]
    assert local.marks() == {"total": [("cart.py", "changed")]}


def test_lines_that_changed_again_before_the_commit_are_stale_everywhere(local):
    local.edit("net + tax", "net - tax")
    local.learn("total", TOTAL)
    local.edit("net - tax", "net * tax")
    culprit = local.box.commit()
    assert local.rows()["total"]["commit"] == culprit

    local.clone()

    assert (local.statuses(), local.rows()["total"]["commit"]) == ({"total": "changed"}, culprit)


def test_a_ref_keeps_its_meaning_if_the_file_is_edited_before_the_fact_is_saved(local):
    local.edit("net + tax", "net - tax")
    ref = local.ref(TOTAL)
    local.edit("import tax\n", "")
    local.learn("total", refs=[ref])
    local.box.commit()
    local.clone()

    assert local.rows() == {}


def test_a_local_fact_is_stale_when_its_code_is_thrown_away(local):
    local.edit("0.2", "0.3", "tax.py")
    local.box.write("new.py", "NEW = 1\n")
    local.learn("rate", "tax.py:1")
    local.learn("new", "new.py")
    local.box.git("restore", "tax.py")
    (local.box.project / "new.py").unlink()

    assert local.statuses() == {"rate": "changed", "new": "deleted"}


@pytest.mark.parametrize("place", ["tax.py", "tax.py:1"])
def test_on_a_server_a_teammates_unmerged_work_is_left_alone(served, place):
    served.edit("0.2", "0.3", "tax.py")
    path = served.learn("rate", place)
    fact = served.read("rate")
    served.clone()

    assert (served.statuses(), served.marks()) == ({"rate": "unverifiable"}, {})
    assert served.run("facts", "confirm", path)[0] == 0
    assert served.read("rate") == fact

    served.edit("0.2", "0.3", "tax.py")
    served.box.commit()
    assert served.rows() == {}

    served.box.git("revert", "--no-edit", "HEAD")
    assert served.statuses() == {"rate": "changed"}


def test_on_a_server_a_version_never_pushed_is_rebuilt_from_the_commit_that_followed(served):
    served.edit("net + tax", "net - tax")
    path = served.learn("total", TOTAL)
    served.edit("import tax", "import os\nimport tax")
    served.edit("== 0", "<= 0")
    served.box.commit()
    served.clone()
    assert served.rows() == {}

    served.edit("net - tax", "net * tax")
    culprit = served.box.commit()

    row = served.rows()["total"]
    assert (row["status"], row["lines"], row["commit"]) == ("changed", [5, 8], culprit)
    assert (served.run("facts", "confirm", path)[0], served.rows()) == (0, {})


def test_on_a_server_a_version_that_cannot_be_rebuilt_is_not_guessed_at(served):
    served.edit("net + tax", "net - tax")
    served.learn("total", TOTAL)
    served.edit("net - tax", "net * tax")
    served.edit("== 0", "<= 0")
    served.box.commit()
    served.clone()

    assert (served.statuses(), served.marks()) == ({"total": "unverifiable"}, {})


def test_a_shallow_clone_anchors_a_local_fact_that_a_full_clone_can_check(local):
    full = local.box.project
    local.box.commit()
    local.clone("--depth=1")
    path = local.learn("total", TOTAL, entities=["tax.py"])
    assert local.run("facts", "confirm", path)[0] == 0
    assert [ref.partition("@")[0] for ref in local.read("total").refs] == [
        "src://shop/cart.py",
        "src://shop/tax.py",
    ]
    local.box.commit()
    local.box.git("pull", "-q", local.box.project, cwd=full)
    local.box.project = full

    local.edit("net + tax", "net - tax")

    assert local.marks() == {"total": [("cart.py", "changed")]}
    assert (local.run("facts", "confirm", path)[0], local.rows()) == (0, {})
    assert not any(ref.startswith("src://shop/") for ref in local.read("total").refs)


def test_ref_prints_a_line_for_each_file_or_none_at_all(local):
    assert local.run("ref", TOTAL, "tax.py")[1].split() == [local.ref(TOTAL), local.ref("tax.py")]
    assert local.run("ref", TOTAL, "none.py")[:2] == (1, "")


def test_ref_pins_what_a_commit_would_hold_and_stages_nothing(local):
    local.box.git("config", "core.autocrlf", "true")
    local.box.write("tax.py", "RATE = 0.3\r\n")

    ref = local.ref("tax.py:1")

    assert local.box.git("diff", "--cached", "--name-only") == ""
    head = local.box.git("rev-parse", "HEAD")
    local.box.commit()
    assert ref.endswith(f"@{head}:{local.box.git('rev-parse', 'HEAD:tax.py')}#L1")
    assert local.ref("cart.py") == local.run("ref", "cart.py")[1].strip()


def test_ref_refuses_a_file_that_git_ignores(local):
    local.box.write(".gitignore", ".env\n")
    local.box.write(".env", "A=1\n")

    code, _, err = local.run("ref", "--uncommitted", ".env")

    assert (code, "git ignores .env" in err) == (1, True)


def test_sha256_works_on_the_local_store_and_is_explained_for_a_server(local):
    shutil.rmtree(local.box.project / ".git")
    local.box.git("init", "-q", "--object-format=sha256")
    local.box.commit()
    path = local.learn("total", TOTAL)
    local.edit("net + tax", "net - tax")
    assert local.statuses() == {"total": "changed"}
    assert (local.run("facts", "confirm", path)[0], local.rows()) == (0, {})

    local.box.bind("--repo", "shop")
    code, out, err = local.run("ref", "tax.py")

    assert (code, out, "SHA-256" in err) == (1, "", True)
