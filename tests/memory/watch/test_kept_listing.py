"""git's listing is kept between commands, and never at the cost of a missed file."""

import time

import pytest

from knomit_hooks.agents.api import CommandRan
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.files import CLOCK_LAG
from knomit_hooks.facts.checks import read_checks
from knomit_hooks.memory.conversation import Conversation
from knomit_hooks.memory.watch import listing
from knomit_hooks.memory.watch.kept_listing import files_below


@pytest.fixture
def work(work, box, monkeypatch):
    monkeypatch.setenv("HOME", box.env["HOME"])
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return work


@pytest.fixture(params=[b"", b"src"], ids=["the whole project", "one folder"])
def listed(request, box, work, monkeypatch):
    """Return a function that lists the files, once a listing of them has been kept."""
    monkeypatch.setattr(listing, "_SECONDS_FOR_KEEPING", 60)
    box.write(".gitignore", "build/\n*.log\n")
    box.write(".git/info/exclude", "mine.py\n")
    (box.home / ".config/git").mkdir(parents=True)
    (box.home / ".config/git/ignore").write_text("*.swp\n")
    for name in ("a.py", "mine.py", "a.swp", "build/b.py", "logs/deep/a.log", "sub/c.py", "sub/d"):
        box.write(f"src/{name}", "")
    box.write("src/sub/.gitignore", "d\n")
    box.commit()
    (box.project / "src/empty/inner").mkdir(parents=True)
    conversation = Conversation(work.workspace().project, CommandRan("", [], conversation="s1"))

    def names():
        time.sleep(3 * CLOCK_LAG)
        found = files_below(str(box.project), {request.param}, conversation, Deadline(60))
        return {name.decode() for name in found if name.startswith(b"src/")}

    assert names() == {"src/a.py", "src/sub/c.py", "src/sub/.gitignore"}
    return names


def test_git_is_not_asked_while_no_file_comes_or_goes(box, listed, monkeypatch):
    before = listed()
    box.run("sh", "-c", "echo 1 > src/a.new; mv src/a.new src/a.py; touch src/build/more.py")
    monkeypatch.setenv("PATH", "")

    assert listed() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("touch src/new.py", "src/new.py"),
        ("touch src/empty/inner/new.py", "src/empty/inner/new.py"),
        ("touch src/logs/deep/new.py", "src/logs/deep/new.py"),
        ("rm src/a.py; mkdir src/a.py; touch src/a.py/b", "src/a.py/b"),
        ("git add -f src/build/b.py", "src/build/b.py"),
        (": > .gitignore", "src/build/b.py"),
        (": > src/sub/.gitignore", "src/sub/d"),
        (": > .git/info/exclude", "src/mine.py"),
        (": > ~/.config/git/ignore", "src/a.swp"),
    ],
)
def test_a_file_is_listed_as_soon_as_git_would_list_it(box, listed, command, name):
    box.run("sh", "-c", command).check_returncode()

    assert name in listed()


def test_in_a_large_project_the_look_after_a_read_is_left_to_the_next_command(box, work):
    for number in range(2001):
        box.write(f"src/{number}.py", "")
    checks = read_checks([{"in": "src/", "forbids": "getcwd"}])
    work.learn("Never getcwd", "conventions", checks=checks, type="policy")
    box.commit()
    work.start()
    assert work.shell("true").reason == "no_edits"
    box.write("src/7.py", "getcwd()\n")

    assert work.shell("git status").reason == "no_edits"
    assert "src/7.py:1: Never getcwd" in work.shell("true").text
