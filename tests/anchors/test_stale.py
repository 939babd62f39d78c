import json
import shutil

import pytest

from tests.support.anchors import run_here
from tests.support.sandbox import snapshot

CART = "".join(f"line {n} of the cart\n" for n in range(1, 21))


@pytest.fixture
def repo(box, kb):
    box.commit("Root")
    box.write("cart.py", CART)
    box.write("tax.py", "RATE = 0.2\n")
    box.commit()
    return box


def ref(box, place):
    code, out, err = run_here(box, "ref", place)
    assert code == 0, err
    return out.strip()


def cite(box, kb, *places):
    kb.learn_many([{"title": place, "refs": [ref(box, place)]} for place in places])


def stale(box, *arguments):
    _, out, err = run_here(box, "stale", "--json", *arguments)
    assert err == ""
    return {
        row["title"]: f"{row['status']} {row.get('moved_to', '')}".strip()
        for row in json.loads(out)
    }


def shallow_clone(box):
    box.git("clone", "-q", "--depth=1", box.project.as_uri(), box.home / "shallow")
    box.project = box.home / "shallow"


def test_the_shape_of_the_json_and_the_exit_codes(repo, kb):
    path = kb.learn("Tax is a fifth", refs=[ref(repo, "tax.py")], entities=[ref(repo, "tax.py")])
    clean = repo.cli("stale", "--json")
    assert (clean.returncode, json.loads(clean.stdout)) == (0, [])

    repo.write("tax.py", "RATE = 0.25\n")
    done = repo.cli("stale", "--json")

    row = {"fact": path, "title": "Tax is a fifth", "file": "tax.py", "status": "changed"}
    row |= {"lines": None, "commit": None}
    assert (done.returncode, json.loads(done.stdout)) == (1, [row])
    assert repo.cli("stale", "--fail-on", "deleted,moved").returncode == 0
    assert repo.cli("stale", "--fail-on", "stale").returncode == 2


def test_people_get_it_by_file_with_what_to_run_next(repo, kb):
    cite(repo, kb, "cart.py:2-3", "tax.py")
    repo.write("cart.py", "new\n")
    repo.git("rm", "-q", "tax.py")

    lines = repo.cli("stale").stdout.splitlines()

    assert (lines[0], lines[3]) == ("cart.py", "tax.py")
    assert lines[1].startswith("  changed (lines 2-3): cart.py:2-3 (kb/")
    assert "/knomit-retract" in lines[-1]


@pytest.mark.parametrize("committed", [False, True])
def test_a_range_is_stale_only_if_its_own_lines_changed(repo, kb, committed):
    cite(repo, kb, "cart.py", "cart.py:1-4", "cart.py:5-8", "cart.py:9-12", "cart.py:20")
    edited = CART.replace("line 6 ", "line six ").replace("line 10 ", "inserted\nline 10 ")
    repo.write("cart.py", "a\nb\n" + edited.rstrip())
    if committed:
        repo.commit()

    assert stale(repo) == dict.fromkeys(["cart.py", "cart.py:5-8", "cart.py:9-12"], "changed")


def test_a_changed_line_is_not_excused_by_its_twin(repo, kb):
    repo.write("a.py", "def a():\n    return None\ndef b():\n    return None\n")
    repo.commit()
    cite(repo, kb, "a.py:2", "a.py:4")
    repo.write("a.py", "def a():\n    return 1\ndef b():\n    return None\n")

    assert stale(repo) == {"a.py:2": "changed"}


def test_a_changed_line_is_not_excused_by_a_new_twin_and_a_moved_one_is_current(repo, kb):
    rest = "".join(f"step({n})\n" for n in range(5))
    repo.write("a.py", f"LIMIT = 5\nimport os\ndef admin():\n    return False\n{rest}")
    repo.commit()
    cite(repo, kb, "a.py:1", "a.py:3", "a.py:4")
    added = "def guest():\n    return False\nLIMIT = 5\n"
    repo.write("a.py", f"import os\ndef admin():\n    return True\n{rest}{added}")

    assert stale(repo) == {"a.py:4": "changed"}


@pytest.mark.parametrize("then", [["status"], ["add", "-A"], ["commit", "-qam", "Move"]])
def test_renames_and_deletions(repo, kb, then):
    cite(repo, kb, "cart.py", "tax.py")
    (repo.project / "cart.py").unlink()
    (repo.project / "tax.py").unlink()
    repo.write("new place/é.py", CART + "more\n")
    if then[0] == "commit":
        repo.git("add", "-A")
    repo.git(*then)
    before = snapshot(repo.project / ".git")

    assert stale(repo) == {"cart.py": "moved new place/é.py", "tax.py": "deleted"}
    assert snapshot(repo.project / ".git") == before


def test_a_chain_of_renames_with_rewrites_between(repo, kb):
    cite(repo, kb, "cart.py", "tax.py")
    for old, new in (("cart.py", "b.py"), ("b.py", "c.py"), ("tax.py", "vat.py")):
        repo.git("mv", old, new)
        repo.commit()
        repo.write(new, f"all new in {new}\n" * 9)
        repo.commit()
    repo.git("mv", "c.py", "d.py")
    repo.git("rm", "-q", "vat.py")

    assert stale(repo) == {"cart.py": "moved d.py", "tax.py": "deleted"}


def test_what_a_merge_itself_moves_or_deletes(repo, kb):
    repo.git("switch", "-qc", "feature")
    repo.write("a.py", "moved by the merge\n")
    repo.write("b.py", "deleted by the merge\n")
    repo.commit()
    cite(repo, kb, "a.py", "b.py")
    repo.git("switch", "-q", "main")
    repo.commit()
    repo.git("merge", "--no-commit", "feature")
    repo.git("mv", "a.py", "c.py")
    repo.git("rm", "-qf", "b.py")
    repo.commit()

    assert stale(repo) == {"a.py": "moved c.py", "b.py": "deleted"}


def test_a_move_in_two_commits_is_a_move_and_an_old_twin_is_not(repo, kb):
    repo.write("vat.py", repo.read("tax.py"))
    repo.commit()
    cite(repo, kb, "cart.py", "tax.py")
    repo.write("shop/cart.py", CART)
    repo.commit()
    repo.git("rm", "-q", "cart.py", "tax.py")
    repo.commit()

    assert stale(repo) == {"cart.py": "moved shop/cart.py", "tax.py": "deleted"}


def test_a_move_does_not_hide_a_change_from_people(repo, kb):
    cite(repo, kb, "cart.py:2", "cart.py:9")
    repo.git("mv", "cart.py", "basket.py")
    repo.write("basket.py", CART.replace("line 2 ", "line two "))

    shown = repo.cli("stale").stdout

    assert "moved (to basket.py, and changed): cart.py:2 " in shown
    assert "moved (to basket.py): cart.py:9 " in shown


def test_a_branch_that_is_behind_a_fact_has_not_outrun_it(repo, kb):
    repo.git("switch", "-qc", "teammate")
    repo.write("tax.py", "RATE = 0.25\n")
    repo.commit()
    cite(repo, kb, "tax.py")
    repo.git("switch", "-q", "main")
    repo.commit()
    assert stale(repo) == {"tax.py": "unverifiable"}

    repo.git("merge", "--squash", "teammate")
    repo.commit()
    assert stale(repo) == {}

    repo.write("tax.py", "RATE = 0.3\n")
    assert stale(repo) == {"tax.py": "changed"}


def test_a_repo_that_is_taken_from_the_folders_name_is_pointed_out(box, standin):
    standin.add_repo("shop")
    box.commit()

    done = box.cli("stale")

    assert "Checked 0 anchors of repo shop" in done.stdout
    assert "its folder's name gives shop" in done.stderr


def test_older_forms_of_ref(repo, kb):
    commit = repo.git("rev-parse", "--short", "HEAD")
    refs = {
        "current": f"src://any-name/cart.py@{commit}",
        "shifted": f"src://any-name/tax.py@{commit}#L1",
        "changed": f"src://any-name/tax.py@{commit}",
        "unknown commit": "src://any-name/tax.py@1234567",
        "no commit": "src://shop/tax.py",
    }
    kb.learn_many([{"title": title, "refs": [written]} for title, written in refs.items()])
    kb.learn("named, not anchored", entities=["tax.py", "src://shop/tax.py"])
    repo.write("tax.py", "# VAT\nRATE = 0.2\n")

    assert stale(repo) == {
        "changed": "changed",
        "unknown commit": "unverifiable",
        "no commit": "unverifiable",
    }


def test_anchors_into_another_repository_are_never_stale(repo, kb):
    for name in ("cart.py", "gone.py"):
        kb.learn(name, refs=[f"src://a1b2c3d4e5f6/{name}@{'3f' * 20}:{'b7' * 20}"])

    assert stale(repo) == {"cart.py": "unverifiable", "gone.py": "unverifiable"}
    assert repo.cli("stale").returncode == 0
    shallow_clone(repo)
    assert stale(repo) == {"cart.py": "unverifiable", "gone.py": "unverifiable"}


def test_a_file_from_a_branch_that_is_not_merged_yet_is_not_deleted(repo, kb):
    repo.git("switch", "-qc", "feature")
    repo.write("new.py", "x\n")
    repo.commit()
    cite(repo, kb, "new.py")
    repo.git("switch", "-q", "main")

    assert stale(repo) == {"new.py": "unverifiable"}


def test_a_shallow_clone_says_what_it_can(repo, kb):
    repo.write("same.py", "same\n")
    repo.commit()
    cite(repo, kb, "cart.py", "cart.py:3", "same.py", "tax.py")
    repo.write("cart.py", CART + "more\n")
    repo.git("mv", "tax.py", "vat.py")
    repo.commit()
    newest = ref(repo, "same.py")
    shallow_clone(repo)
    unsure = {"cart.py": "unverifiable", "cart.py:3": "unverifiable"}
    assert stale(repo) == unsure | {"tax.py": "moved vat.py"}

    kb.learn("Shows that the id is this repository's", refs=[newest])
    assert stale(repo) == unsure | {"cart.py": "changed", "tax.py": "moved vat.py"}


@pytest.mark.parametrize("autocrlf", ["true", "false"])
def test_a_crlf_checkout_is_no_change(repo, kb, autocrlf):
    cite(repo, kb, "cart.py:3-5", "tax.py")
    repo.git("config", "core.autocrlf", autocrlf)
    repo.write("cart.py", ("new\n" + CART).replace("\n", "\r\n"))
    repo.write("tax.py", "RATE = 0.2\r\n")

    assert stale(repo) == {}


def test_what_a_sparse_checkout_leaves_out_is_not_deleted(repo, kb):
    repo.write("web/a.ts", "a\n")
    repo.commit()
    cite(repo, kb, "web/a.ts")
    repo.git("sparse-checkout", "set", "docs")

    assert not (repo.project / "web").exists()
    assert stale(repo) == {}


def test_since_keeps_to_what_this_branch_changed(repo, kb):
    repo.write("old.py", "old\n")
    repo.commit()
    cite(repo, kb, "cart.py", "tax.py", "old.py")
    repo.write("old.py", "stale already\n")
    repo.commit()
    repo.git("branch", "feature")
    repo.write("old.py", "changed on main alone\n")
    repo.commit()
    repo.git("switch", "-q", "feature")
    repo.git("mv", "cart.py", "basket.py")
    repo.commit()
    repo.write("tax.py", "")

    assert stale(repo, "--since", "main") == {"cart.py": "moved basket.py", "tax.py": "changed"}
    assert repo.cli("stale", "--since=--output=x").returncode == 2


def test_a_server_that_has_gone_is_a_failure_even_with_a_warm_index(box, standin):
    standin.add_repo("shop")
    box.commit()
    assert box.cli("stale").returncode == 0
    standin.stop()

    done = box.cli("stale", "--json", "--fail-on", "none")

    assert (done.returncode, done.stdout) == (1, "")
    assert standin.url in done.stderr


def test_text_from_a_fact_is_never_an_option_or_a_path_outside(box, standin):
    box.bind("--repo", "shop")
    standin.add_repo("shop")
    secret = box.write("../secret", "secret\n")
    (box.project / "out").symlink_to(box.home)
    commit = box.commit()
    version = f"@{commit}:{box.git('hash-object', secret)}"
    paths = ["../secret", str(secret), "out/secret", ".git/config", "--output=x", ":(top)*", "a\nb"]
    written = [f"src://{commit[:12]}/{path}{version}" for path in paths]
    for n, one in enumerate([*written, "src://shop/a@--output=x"]):
        standin.put("shop", f"kb/gotchas/a/{n}.md", str(n), refs=[one])
    before = snapshot(box.project)

    assert stale(box) == {str(n): "unverifiable" for n in range(8)}
    assert snapshot(box.project) == before


def test_unchanged_anchors_cost_no_git_process(repo, kb):
    log = repo.root / "git.log"
    spy = repo.write("../bin/git", f'#!/bin/sh\necho >>"{log}"\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    env = {"PATH": f"{spy.parent}:{repo.env['PATH']}"}
    for n in range(40):
        repo.write(f"{n}.py", f"{n}\n")
    commit = repo.commit()

    def processes_after_citing(numbers):
        kb.learn_many([{"title": str(n), "refs": [f"src://shop/{n}.py@{commit}"]} for n in numbers])
        log.write_text("")
        assert repo.cli("stale", env=env).returncode == 0
        return len(log.read_text())

    assert processes_after_citing([0]) == processes_after_citing(range(1, 40)) > 0
