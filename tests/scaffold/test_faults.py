"""A killed process, a full disk and a read-only project cost the user nothing."""

import errno
import functools
import itertools
import json
import os
import shutil
import signal
import sys

import pytest

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.scaffold.apply import apply
from knomit_hooks.scaffold.choices import Flags
from knomit_hooks.scaffold.install import plan_init
from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    CLAUDE_MD,
    MCP,
    RECORD,
    SETTINGS,
    THEIRS,
    entry,
    marked,
    write_all,
)

# This needs a record, and has text that must be saved before it is replaced.
LIVED_IN = {
    MCP: {"mcpServers": {"knomit-repo-shop": entry("--repo", "shop")}},
    SETTINGS: '{"hooks": {}}',
    CLAUDE_MD: f"# Shop\n{marked('v2')}",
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


def is_killed_at(step, cli, command):
    """Run the command in a child process, which gets SIGKILL unless it ends before that step."""
    if (child := os.fork()) == 0:
        try:
            fail_at(step, setattr, lambda: os.kill(os.getpid(), signal.SIGKILL))
            cli(*command)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def comparable(files):
    """The second run takes a folder that the killed one had just made for one of the user's."""
    record = json.loads(files[RECORD][1]) if RECORD in files else {}
    return files | {RECORD: record.get("targets")}


@pytest.fixture(params=JOBS)
def job(request, box, cli):
    """Return a command, the project before and after it, and a way back to before."""
    earlier, command = JOBS[request.param]
    write_all(box, LIVED_IN)
    for arguments in earlier:
        cli(*arguments)
    shutil.rmtree(box.project / ".git")
    start = shutil.copytree(box.project, box.root / "start")
    cli(*command)

    def restart():
        shutil.rmtree(box.project)
        shutil.copytree(start, box.project)

    return command, snapshot(start), snapshot(box.project), restart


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

        cli(*command)
        assert comparable(snapshot(box.project)) == comparable(after), step
    assert step > 8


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
