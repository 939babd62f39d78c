import os
import subprocess

import pytest

from knomit_hooks.anchors.checked_files import CommittedFiles, Files
from knomit_hooks.anchors.checking import explain_failures, run_checks
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.facts.checks import Check
from knomit_hooks.facts.code import LARGEST_FILE

RETRY = "import time\n\nLIMIT = 3  # tries\n\n\ndef wait():\n    time.sleep(LIMIT)\n"
LIMIT = {"in": "src/retry.py", "contains": "LIMIT = 3"}


class Tree:
    def __init__(self, top):
        self.top = top

    def write(self, name, content):
        (self.top / name).parent.mkdir(parents=True, exist_ok=True)
        (self.top / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def git(self, *arguments):
        who = ("-c", "user.name=t", "-c", "user.email=t@example.com")
        subprocess.run(["git", "-C", self.top, *who, *arguments], check=True, capture_output=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-m", "change")

    def run(self, data, deadline=None, **options):
        is_in_git = (self.top / ".git").exists()
        files = Files(str(self.top), is_in_git=is_in_git, trusts_names=bool(deadline))
        (trial,) = run_checks(files, [Check(data)], deadline, **options).values()
        if not deadline:
            explain_failures(files, [trial])
        return trial


@pytest.fixture
def plain(tmp_path):
    tree = Tree(tmp_path / "project")
    tree.write("src/retry.py", RETRY)
    return tree


@pytest.fixture
def tree(plain):
    plain.git("init")
    plain.commit()
    return plain


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(plain, encoding, end):
    plain.write("src/retry.py", RETRY.replace("\n", end).encode(encoding))
    assert plain.run(LIMIT).holds
    assert plain.run({"in": "src", "matches": "^import time$"}).holds
    assert str(plain.run({"forbids": r"sleep\("}).spots[0]) == "src/retry.py:7"


def test_text_in_a_comment_or_another_file_is_a_failure_that_says_where(tree):
    tree.write("src/retry.py", "# LIMIT = 3\nLIMIT = 5\n")
    tree.write("src/limits.py", "\nLIMIT = 3\n")
    tree.write(".knomit/kb/a.md", "LIMIT = 3")
    assert tree.run(LIMIT).failure() == (
        "src/retry.py does not contain `LIMIT = 3` outside a comment (src/retry.py:1); "
        "it is in src/limits.py:2"
    )


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_check_follows_a_renamed_file_or_folder(tree, is_committed):
    (tree.top / "src").rename(tree.top / "lib")
    if is_committed:
        tree.commit()
    for written, now in (("src/retry.py", "lib/retry.py"), ("src/*.py", "lib/*.py")):
        trial = tree.run(LIMIT | {"in": written})
        assert (trial.holds, trial.check.data["in"]) == (True, now)
    tree.write("other.py", "")
    assert tree.run({"in": "*.py", "except": ["src/retry.py"], "forbids": "sleep"}).holds


def test_a_deleted_file_fails_what_it_had_to_contain_and_proves_no_absence(tree):
    (tree.top / "src/retry.py").unlink()
    assert tree.run(LIMIT).fails
    assert "no file to read" in tree.run({"in": "src/retry.py", "forbids": "x"}).doubt


@pytest.mark.parametrize("others", [0, 60])
def test_ignored_binary_linked_and_waived_text_is_passed_over(tree, tmp_path, others):
    for number in range(others):
        tree.write(f"src/{number}.py", "pass\n")
    tree.write(".gitignore", "build/\n")
    tree.write("build/a.py", "eval(x)\n")
    tree.write("src/image.bin", b"\x89PNG\0eval(" + b"x" * LARGEST_FILE)
    tree.write("src/ok.py", "eval(x)  # knomit: allow\n")
    (tmp_path / "outside.py").write_text("eval(x)\n")
    os.symlink(tmp_path / "outside.py", tree.top / "src/link.py")
    os.symlink(tmp_path, tree.top / "out")
    assert tree.run({"forbids": r"eval\("}).holds
    for name in ("src/link.py", "out/outside.py"):
        assert tree.run({"in": name, "contains": "eval"}, Deadline(60)).fails
    tree.write("src/new.py", "eval(a)\neval(b)\neval(c)\n")
    trial = tree.run({"forbids": r"eval\("}, spots=2, count_all=True)
    assert (trial.count, [spot.text for spot in trial.spots]) == (3, ["eval(a)", "eval(b)"])


def test_what_could_not_be_read_is_not_checked(tree):
    tree.write("src/big.py", "x" * (LARGEST_FILE + 1))
    assert tree.run({"in": "src", "forbids": "y{2}"}).doubt.startswith("src/big.py: it is over 2")
    assert tree.run({"in": "src", "contains": "absent"}).doubt
    assert tree.run(LIMIT | {"in": "src"}).holds
    assert tree.run(LIMIT, Deadline(0)).doubt == "time ran out"
    assert "does not compile" in tree.run({"forbids": "("}).doubt


def test_a_named_file_needs_no_git(tree, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert tree.run(LIMIT, Deadline(60)).holds
    assert tree.run(LIMIT | {"contains": "LIMIT = 4"}, Deadline(60)).fails
    assert "git is not on PATH" in tree.run(LIMIT | {"in": "*.py"}, Deadline(60)).doubt


def test_a_commit_can_be_checked(tree):
    tree.write("src/retry.py", "")
    trials = run_checks(CommittedFiles(str(tree.top), "HEAD"), [Check(LIMIT)], follow=False)
    assert trials[Check(LIMIT)].holds
