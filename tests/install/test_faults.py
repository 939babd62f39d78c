"""A killed process, a full disk and a read-only project cost the user nothing."""

import errno
import functools
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from knomit_hooks.base import limits, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.api import Flags
from knomit_hooks.install.apply import apply, exclusive_access
from knomit_hooks.install.init import plan_init
from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    CLAUDE_MD,
    MCP,
    SETTINGS,
    THEIRS,
    entry,
    marked,
    write_all,
)

SECRET = "hunter2"
# This needs a record, and has text that must be saved before it is replaced.
LIVED_IN = {
    MCP: {"mcpServers": {"knomit-repo-shop": entry(env={"PASSWORD": SECRET})}},
    SETTINGS: '{"hooks": {}}',
    CLAUDE_MD: f"# Shop\n{marked('v2')}",
    ".gitignore": ".mcp.json\n",
}
JOBS = {
    "init": ([], ["init", "--merge"]),
    "merge": ([["init"]], ["merge"]),
    "uninstall": ([["init", "--merge"]], ["uninstall"]),
}
WRITES = ("mkdir", "fsync", "replace", "unlink", "rmdir")
LIMIT_FILE_SIZE = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
os.execvp("knomit-hooks", ["knomit-hooks", *sys.argv[2:]])
"""


def fail_at(step, patch, fault, writes=WRITES):
    """Call `fault` in the place of that one of the process's writes, counting from 0."""
    steps = itertools.count()

    def write(real, *arguments, **options):
        return fault() if next(steps) == step else real(*arguments, **options)

    for name in writes:
        patch(os, name, functools.partial(write, getattr(os, name)))


def is_killed_at(step, cli, command, writes=WRITES):
    """Run the command in a child process, which gets SIGKILL unless it ends before that step."""
    if (child := os.fork()) == 0:
        try:
            fail_at(step, setattr, lambda: os.kill(os.getpid(), signal.SIGKILL), writes)
            cli(*command)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.fixture(params=JOBS)
def job(request, box, cli):
    """Return a command, the project before and after it, and a way back to before."""
    earlier, command = JOBS[request.param]
    write_all(box, LIVED_IN)
    (box.project / ".claude/commands").mkdir()
    for arguments in earlier:
        cli(*arguments)
    (box.project / ".git").rename(box.root / "git")
    start = shutil.copytree(box.project, box.root / "start")
    cli(*command)

    def restart():
        shutil.rmtree(box.project)
        shutil.copytree(start, box.project)

    return command, snapshot(start), snapshot(box.project), restart


def exposed_copies(box):
    """List the files that hold the secret of the ignored .mcp.json, and that git would add."""
    git = ("git", f"--git-dir={box.root}/git", "--work-tree=.")
    done = box.run(*git, "grep", "--untracked", "--files-with-matches", SECRET)
    assert done.stderr == ""
    return done.stdout.split()


def test_killed_at_any_write_every_file_is_whole_and_a_second_run_finishes(box, cli, job):
    command, before, after, restart = job
    for step in itertools.count():
        restart()
        if not is_killed_at(step, cli, command):
            break
        left = snapshot(box.project)
        for name in before.keys() | after.keys():
            assert left.get(name) in (before.get(name), after.get(name)), (step, name)
        if marked("v2") not in box.read(CLAUDE_MD):
            assert list(box.project.glob(".claude/knomit-saved/CLAUDE.md.*")), step
        assert exposed_copies(box) == [], step

        cli(*command)
        assert snapshot(box.project) == after, step
    assert step > 8


@pytest.mark.parametrize("command", ["merge", "update", "uninstall"])
def test_any_command_removes_what_a_killed_one_had_staged(box, cli, command):
    write_all(box, THEIRS)
    before = snapshot(box.project)
    assert is_killed_at(3, cli, ["init", "--merge"], writes=["fsync"])
    # This is where release 0.1.0 would have left it.
    box.write("..mcp.json.knomit-new", SECRET)

    cli(command, code=int(command == "update"))

    assert snapshot(box.project) == before


def test_a_run_that_starts_during_another_waits_before_it_plans(box, cli):
    box.write(CLAUDE_MD, "mine")
    before = snapshot(box.project)
    lock = Path(state.entry("setup", str(box.project)), "apply.lock")

    with exclusive_access(box.project):
        command = ["knomit-hooks", "init", "--merge"]
        second = subprocess.Popen(command, cwd=box.project, env=box.environment())
        wait_until_it_has_open(second, lock)
        cli("init", "--merge")

    assert second.wait(timeout=120) == 0
    cli("uninstall")
    assert snapshot(box.project) == before


def wait_until_it_has_open(process, path):
    """Where there is no /proc, this does not wait, and the two runs meet only by chance."""
    descriptors = Path(f"/proc/{process.pid}/fd")
    while descriptors.exists() and process.poll() is None:
        with suppress(FileNotFoundError):
            if path in [one.readlink() for one in descriptors.iterdir()]:
                return
        time.sleep(0.01)


@pytest.mark.parametrize("name", [CLAUDE_MD, SETTINGS])
def test_no_file_is_written_that_could_not_be_read_back(box, cli, monkeypatch, name):
    box.write(name, "{}".ljust(100_000))
    monkeypatch.setattr(limits, "CONFIG_BYTES", 100_100)
    before = box.read(name)

    assert f"with our part, {name} is larger" in cli("init", "--merge", code=1).stderr
    assert box.read(name) == before


def test_an_error_at_any_write_puts_everything_back(box, cli, job, monkeypatch):
    command, before, after, restart = job

    def refuse():
        raise OSError(errno.EIO, "Input/output error")

    restart()
    changed = [name for name, (_, data) in before.items() ^ after.items() if data is not None]
    for step in range(len(set(changed))):
        with monkeypatch.context() as patch:
            fail_at(step, patch.setattr, refuse, writes=("replace", "unlink"))
            done = cli(*command, code=1)
        assert "Input/output error. Nothing was changed" in done.stderr
        assert snapshot(box.project) == before, step


@pytest.mark.parametrize(("limit", "words"), [(100_000, CLAUDE_MD), (100, "set TMPDIR")])
def test_a_full_disk(box, limit, words):
    write_all(box, THEIRS | {CLAUDE_MD: "A line.\n" * 20_000})
    before = snapshot(box.project)

    done = box.run(sys.executable, "-B", "-c", LIMIT_FILE_SIZE, limit, "init", "--merge")

    assert done.returncode == 1
    (message,) = done.stderr.splitlines()
    assert "File too large" in message
    assert words in message
    assert snapshot(box.project) == before


@pytest.mark.parametrize("folder", [".", ".claude"])
def test_a_read_only_project(box, folder):
    write_all(box, THEIRS)
    (box.project / folder).chmod(0o555)
    before = snapshot(box.project)
    # Mode bits bind root only once it has given up this capability.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    done = box.run(*as_a_user, "knomit-hooks", "init", "--merge")

    assert done.returncode == 1
    assert "Permission denied. Nothing was changed" in done.stderr
    assert snapshot(box.project) == before


def test_a_state_directory_that_cannot_be_written_is_no_obstacle(box, cli):
    box.write("../state", "a file")

    cli("init")

    assert "knomit-repo-shop" in box.read(MCP)


@pytest.mark.usefixtures("cli")
def test_a_file_that_is_saved_meanwhile_is_not_overwritten(box):
    write_all(box, THEIRS)
    plan = plan_init(box.project, Flags(), merge=True)
    box.write(CLAUDE_MD, "Saved from an editor.")
    before = snapshot(box.project)

    with pytest.raises(KnomitError, match=r"CLAUDE\.md changed meanwhile"):
        apply(plan)
    assert snapshot(box.project) == before


@pytest.mark.parametrize(("name", "kind"), [(".claude", "file"), (CLAUDE_MD, "folder")])
def test_a_file_in_the_place_of_a_folder_or_the_reverse_is_named(box, cli, name, kind):
    box.write(name if kind == "file" else f"{name}/inside", "")
    before = snapshot(box.project)

    assert name in cli("init", "--merge", code=1).stderr
    assert snapshot(box.project) == before
