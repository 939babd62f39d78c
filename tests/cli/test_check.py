"""`knomit-hooks check`, on a working tree, a branch and a commit."""

import json

import pytest

from knomit_hooks.facts.code import LARGEST_FILE
from tests.support.sandbox import BIN

RULE = "kb/conventions/paths/no-getwd.md"
OLD = "package a\n\nfunc old() {\n\tdir, err := os.Getwd()\n\tuse(dir, err)\n}\n"
NEW = "package b\n\nvar here = os.Getwd()\n"
NO_GETWD = {"in": "**/*.go", "except": ["**/*_test.go", "paths.go"], "forbids": r"os\.Getwd\("}


def write_fact(box, path, title, type, *checks):
    box.write(
        f".knomit/{path}", f"---\ntype: {type}\nchecks: {json.dumps(checks)}\n---\n# {title}\n"
    )


def check(box, *arguments, **options):
    done = box.cli("check", "--json", *arguments, **options)
    assert done.stdout, done.stderr
    places = [f"{row['file']}:{row['line']}" for row in json.loads(done.stdout)]
    assert done.returncode == bool(places), done.stderr
    return places


@pytest.fixture
def shop(box):
    """A branch of a project that has a rule, an old breach of it, and a fact that holds."""
    box.bind("--repo", "shop", "local")
    write_fact(box, RULE, "Never call os.Getwd", "policy", NO_GETWD)
    three = {"in": "retry.py", "contains": "ATTEMPTS = 3"}
    write_fact(box, "kb/invariants/retry/three.md", "Three attempts", "observation", three)
    box.write("a/old.go", OLD)
    box.write("paths.go", "package paths\n\nfunc Here() { return os.Getwd() }\n")
    box.write("retry.py", "import time\n\nATTEMPTS = 3\nPAUSE = 1\n")
    box.write(".gitignore", "build/\n")
    box.commit()
    box.git("checkout", "-qb", "work")
    return box


@pytest.fixture(params=["--since", "--staged"])
def of_change(request, shop):
    """Run a script, and return what `check` says of that change alone."""

    def run(script):
        shop.run("sh", "-ec", f"{script}\ngit add -A").check_returncode()
        if request.param == "--staged":
            return check(shop, "--staged")
        shop.commit()
        return check(shop, "--since", "main")

    return run


def test_the_working_tree_gives_each_broken_rule_and_contradicted_fact(shop):
    shop.write("retry.py", "ATTEMPTS = 5\n")
    for name in ("b_test.go", "build/b.go", "b.py"):
        shop.write(name, NEW)
    shop.write("c.go", "// os.Getwd()\n// knomit: allow\nvar x = os.Getwd()\n")
    (shop.project / "link.go").symlink_to("a/old.go")

    broken, contradicted = json.loads(shop.cli("check", "--json").stdout)

    place = {"file": "a/old.go", "line": 4, "text": "dir, err := os.Getwd()"}
    assert broken == place | {"fact": RULE, "title": "Never call os.Getwd"}
    assert (contradicted["file"], contradicted["contradicted"]) == ("retry.py", True)
    assert "ATTEMPTS = 3" in contradicted["text"]


def test_a_rule_that_has_expired_is_not_applied(shop):
    shop.write(
        f".knomit/{RULE}", shop.read(f".knomit/{RULE}").replace("\n", "\nexpires: 2020-01-01\n", 1)
    )

    assert check(shop) == []


def test_paths_are_read_from_the_working_folder(shop):
    shop.write("b.go", NEW)
    shop.write("retry.py", "")

    assert check(shop, ".", cwd=shop.project / "a") == ["a/old.go:4"]
    assert check(shop, "../b.go", "../retry.py", cwd=shop.project / "a") == ["b.go:3", "retry.py:1"]
    assert "All of them hold" in shop.cli("check", "paths.go").stdout
    assert "no file or folder b.og" in shop.cli("check", "b.og").stderr
    assert "outside the project" in shop.cli("check", "..").stderr


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo 'x := os.Getwd()' > 'é b.go'", ["é b.go:1"]),
        ("echo 'dir, err := os.Getwd()' >> a/old.go", ["a/old.go:7"]),
        ("cp a/old.go b.go", ["b.go:4"]),
        ("sed -i.go~ 's/= 3/= 4/' retry.py", ["retry.py:3"]),
        ("rm retry.py", ["retry.py:3"]),
        ("git mv a/old.go b.go; git mv retry.py again.py; git mv paths.go where.go", []),
        ("grep Getwd a/old.go > b.go; sed -i.go~ /Getwd/d a/old.go", []),
        ("sed -i.go~ 's/dir, err/   cwd, _/' a/old.go", []),
        ("sed -i.go~ /Getwd/d a/old.go; echo 'var other = os.Getwd()' >> a/old.go", ["a/old.go:6"]),
    ],
)
def test_only_what_a_change_did_counts(of_change, script, expected):
    assert of_change(script) == expected


def test_a_fact_that_was_contradicted_before_the_change_does_not_count(shop, of_change):
    shop.git("checkout", "-q", "main")
    shop.write("retry.py", "ATTEMPTS = 5\n")
    shop.commit()
    shop.git("checkout", "-qB", "work")

    assert of_change("echo 'PAUSE = 2' >> retry.py") == []


def test_a_new_fact_must_hold_though_a_new_rule_may_match_old_code(shop, of_change):
    write_fact(shop, "kb/gotchas/a/b.md", "B", "observation", {"in": "retry.py", "contains": "B ="})
    write_fact(shop, "kb/conventions/a/c.md", "C", "policy", {"in": "a/", "forbids": "use"})

    assert of_change("true") == ["retry.py:1"]


def test_since_counts_from_where_the_branch_left_and_takes_in_what_is_not_committed(shop):
    shop.git("checkout", "-q", "main")
    shop.git("rm", "-q", "a/old.go")
    shop.commit()
    shop.git("checkout", "-q", "work")
    shop.write("b.go", NEW)

    assert check(shop, "--since", "main") == ["b.go:3"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_since_sees_an_edit_that_git_was_told_not_to_look_for(shop, flag):
    shop.git("update-index", flag, "retry.py", "paths.go", "a/old.go")
    assert check(shop, "--since", "main") == []

    shop.write("retry.py", shop.read("retry.py").replace("= 3", "= 4"))

    assert check(shop, "--since", "main") == ["retry.py:3"]
    assert shop.cli("stale", "--since", "main").returncode == 1


def test_staged_reads_the_index_and_not_the_disk(shop):
    shop.write("b.go", NEW)
    shop.git("add", "b.go")
    shop.write("b.go", "")
    shop.write("c.go", NEW)
    shop.write("retry.py", "")

    assert check(shop, "--staged") == ["b.go:3"]


def test_the_first_commit_is_all_new(shop):
    shop.git("checkout", "-q", "--orphan", "first")

    assert check(shop, "--staged") == ["a/old.go:4"]


def test_a_merge_adds_nothing_that_its_other_side_had(shop):
    shop.write("b.go", NEW)
    shop.commit()
    shop.git("checkout", "-q", "main")
    shop.git("merge", "--no-commit", "--no-ff", "work")

    assert check(shop, "--staged") == []


@pytest.mark.parametrize("how", ["--all", "a/old.go"])
def test_in_a_hook_of_gits_the_commit_in_the_making_is_read(shop, how):
    shop.write(".git/hooks/pre-commit", f"#!/bin/sh\n'{BIN}/knomit-hooks' check --staged\n").chmod(
        0o755
    )
    shop.write("a/old.go", OLD + "var here = os.Getwd()\n")

    done = shop.run("git", "commit", "-m", "Work", how)

    assert done.returncode == 1
    assert "a/old.go:7: rule broken: Never call os.Getwd" in done.stderr


def test_every_annotation_names_its_file_and_line_and_stays_one_line(shop):
    shop.write("b,c.go", 'x := os.Getwd("%0A::error", password="hunter2hunter2")\n')
    shop.write("retry.py", "")

    done = shop.cli("check", "--since", "main", "--format", "github")

    broken, contradicted = (line for line in done.stdout.splitlines() if line.startswith("::"))
    assert broken.startswith("::error file=b%2Cc.go,line=1,title=Rule broken::b,c.go:1: ")
    assert contradicted.startswith("::error file=retry.py,line=3,title=Contradicted::retry.py:3: ")
    assert "%250A::error" in broken
    assert "hunter2" not in done.stdout


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("big.go", "x\n" * LARGEST_FILE, "big.go: it is over 2 MiB"),
        (f".knomit/{RULE}", "---\ntype: [\n---\n# A\n", RULE),
        (f".knomit/{RULE}", "---\nchecks: [{forbids: '('}]\n---\n# A\n", "does not compile"),
    ],
    ids=["too large", "unreadable fact", "bad check"],
)
@pytest.mark.parametrize("arguments", [(), ("--staged",), ("--since", "main")])
def test_what_could_not_be_checked_is_no_all_clear(shop, name, content, cause, arguments):
    shop.write("a/old.go", "")
    shop.write(name, content)
    shop.git("add", "-A")

    done = shop.cli("check", *arguments)

    assert (done.returncode, "1 not checked" in done.stdout) == (1, True)
    assert cause in done.stderr


def test_a_shallow_clone_without_the_base_is_told_how_to_get_it(shop):
    shop.write("b.go", NEW)
    shop.commit()
    clone = shop.root / "clone"
    shop.git("clone", "-q", "--depth=1", "--no-single-branch", shop.project.as_uri(), clone)

    done = shop.cli("check", "--since", "origin/main", cwd=clone)

    assert (done.returncode, done.stdout) == (1, "")
    assert "fetch-depth: 0" in done.stderr


def test_a_broken_repository_is_no_all_clear(shop):
    shop.write(".git/index", "damaged")

    done = shop.cli("check")

    assert (done.returncode, done.stdout) == (1, "")
    assert "git ls-files failed" in done.stderr


@pytest.mark.parametrize("commits", [0, 2])
@pytest.mark.parametrize("now", ["ATTEMPTS = 5\n", ""])
def test_missing_text_is_reported_where_it_stood(shop, commits, now):
    shop.write("retry.py", f"import os\nimport time\n\n{now}PAUSE = 1\n")
    for number in range(commits):
        shop.write("retry.py", shop.read("retry.py") + f"MORE_{number} = 1\n")
        shop.commit()

    assert check(shop, "retry.py") == ["retry.py:4"]


def test_missing_text_is_reported_in_the_one_of_several_files_that_had_it(shop):
    pause = {"in": "*.py", "contains": "PAUSE = 1"}
    write_fact(shop, "kb/invariants/retry/pause.md", "One second", "observation", pause)
    shop.write("app.py", "import retry\n")
    shop.write("retry.py", shop.read("retry.py").replace("PAUSE = 1", "PAUSE = 2"))

    assert check(shop, "app.py", "retry.py") == ["retry.py:4"]


def test_missing_text_that_no_commit_had_is_reported_at_the_cited_line(shop):
    shop.write("limit.py", "import os\nLIMIT = 3\n")
    place = ("--topic", "invariants", "--category", "limit", "--cite", "limit.py:2")
    assert shop.cli("facts", "add", "Three", *place, "--contains", "LIMIT = 3").returncode == 0
    shop.write("limit.py", "import os\nLIMIT = 4\n")

    assert check(shop, "limit.py") == ["limit.py:2"]
