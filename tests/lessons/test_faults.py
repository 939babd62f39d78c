import itertools
import json
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.review import proposals, queue
from tests.support.sandbox import snapshot
from tests.support.transcripts import Conversation, corrected, proposal_files, texts

HOOK = ("hook", "propose-knowledge-update")
# The real program, with `fault` run before each change that it makes to a file or a folder.
WITH_FAULT = """
import errno, itertools, os, resource, signal, sys
from knomit_hooks.cli.main import main
sys.dont_write_bytecode = True
steps = itertools.count()

def watch(event, arguments):
    is_write = event == "open" and arguments[2] & os.O_CREAT
    if is_write or event in ("os.mkdir", "os.chmod", "os.rename"):
        path, step = str(arguments[0]), next(steps)
        {fault}

sys.addaudithook(watch)
sys.exit(main())
"""
KILLED = "if step == {}: os.kill(os.getpid(), signal.SIGKILL)"
DISK_FULL = "if step == {}: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))"
# Mode bits would not bind root.
READ_ONLY = "if path.startswith({!r}): raise OSError(errno.EROFS, 'Read-only file system')"


def with_fault(talk, fault, *arguments):
    talk.save()
    program = (sys.executable, "-c", WITH_FAULT.format(fault=fault))
    payload = json.dumps(talk.payload()).encode()
    return talk.box.run(*program, *arguments, stdin=payload, env={"KNOMIT_DEBUG": "1"})


def each_step(box):
    """Count up, putting the user's files back as they were each time."""
    shutil.copytree(box.home, box.root / "pristine")
    for step in itertools.count():
        yield step
        shutil.rmtree(box.home)
        shutil.copytree(box.root / "pristine", box.home)


def filed(box):
    return "".join(path.read_text() for path in proposal_files(box)).count("The user said")


@pytest.mark.parametrize("earlier", [[], ["no, use tabs"]], ids=["a new file", "a growing file"])
@pytest.mark.parametrize("fault", [KILLED, DISK_FULL], ids=["killed", "disk full"])
def test_a_hook_cut_short_at_any_write_loses_and_doubles_nothing(box, earlier, fault):
    talk = corrected(box, "s1", *earlier).correct("don't push")

    for step in each_step(box):
        done = with_fault(talk, fault.format(step), *HOOK)
        assert done.returncode == 0 or (fault, done.returncode) == (KILLED, -signal.SIGKILL)
        assert "internal_error" not in done.stderr
        assert set(texts(queue(box))) - {"don't push"} == set(earlier)

        talk.stop()

        assert (len(proposal_files(box)), filed(box)) == (1, len(earlier) + 1)
        assert box.git("status", "--porcelain") == ""
        if (done.returncode, done.stderr) == (0, ""):
            break
    assert step > 6


@pytest.mark.parametrize("fault", [KILLED, DISK_FULL], ids=["killed", "disk full"])
def test_a_decision_cut_short_at_any_write_harms_no_earlier_one(box, fault):
    talk = corrected(box, "s1", "no, use tabs", "don't push")
    first, second = queue(box)
    proposals(box, "discard", first["id"])

    for step in each_step(box):
        done = with_fault(talk, fault.format(step), "proposals", "archive", second["id"])
        if done.returncode == 0:
            break
        assert queue(box) == [second]
        assert fault == KILLED or "cannot write in" in done.stderr
    assert step > 2
    assert queue(box) == []


def test_in_a_read_only_project_findings_wait_until_it_can_be_written(box):
    talk = Conversation(box).begin().correct("no, use tabs")

    done = with_fault(talk, READ_ONLY.format(str(box.project)), *HOOK)

    assert (done.returncode, done.stdout, snapshot(box.project)) == (0, "", {})
    assert "unwritable_queue" in done.stderr
    assert talk.stop().stdout
    assert texts(queue(box)) == ["no, use tabs"]


def test_with_read_only_state_each_finding_is_still_filed_once(box):
    talk = Conversation(box).begin()

    runs = [
        with_fault(talk.correct(words), READ_ONLY.format(str(box.state.parent)), *HOOK)
        for words in ("no, use tabs", "don't push")
    ]

    assert [(run.returncode, bool(run.stdout)) for run in runs] == [(0, True), (0, False)]
    assert "unwritable_state" in runs[0].stderr
    assert filed(box) == 2


@pytest.mark.parametrize(
    "damage",
    [
        {"offset": "far"},
        {"offset": -5},
        {"filed": 7},
        {"unfiled": [{"signal": 1}]},
        {"detectors": {"correction": [], "reread": {}, "regrep": {}}},
        {"detectors": {"correction": {"messages": "x"}, "reread": {}, "regrep": {}}},
    ],
    ids=str,
)
def test_damaged_state_is_rebuilt(box, damage):
    talk = corrected(box, "s1", "no, use tabs")
    (path,) = box.state.glob("scans/*/progress.json")
    saved = json.loads(path.read_text())
    path.write_text(json.dumps(saved | damage))

    assert talk.correct("don't push").stop().reason is None
    assert filed(box) == 2


@pytest.mark.parametrize("conversations", [1, 20])
def test_twenty_hooks_at_once(box, conversations):
    talks = [Conversation(box, f"s{n}").begin().correct("no, tabs") for n in range(conversations)]
    for talk in talks:
        talk.save()

    with ThreadPoolExecutor(20) as pool:
        runs = list(pool.map(lambda t: box.hook(HOOK[1], t.payload()), (talks * 20)[:20]))
    # On a slow machine one may give up waiting for the lock, and files at its next turn.
    runs += [talk.stop() for talk, run in zip(talks, runs, strict=False) if run.reason == "busy"]

    assert {run.reason for run in runs} <= {None, "no_findings", "busy"}
    assert sum(bool(run.stdout) for run in runs) == conversations
    assert (len(proposal_files(box)), filed(box)) == (conversations, conversations)


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".octopus", ""),
        (".octopus/proposals", ""),
        *(
            (f".octopus/proposals/{name}", target)
            for name in (".lock", ".gitignore", ".ledger.json", "dispositions.jsonl", "old.md")
            for target in ("notes.md", "absent")
        ),
    ],
)
def test_a_link_in_a_cloned_project_is_never_followed(box, link, target):
    outside = box.home / "outside"
    outside.mkdir()
    (outside / "notes.md").write_text("- a private note\n")
    (box.project / link).parent.mkdir(parents=True, exist_ok=True)
    (box.project / link).symlink_to(outside / target)
    before = snapshot(outside)

    done = Conversation(box).begin().correct("no, use tabs").stop()
    listed = box.cli("proposals", "list", "--json")
    for item in json.loads(listed.stdout or "[]"):
        box.cli("proposals", "discard", item["id"])

    assert done.reason in (None, "unsafe_path")
    assert "private note" not in listed.stdout
    assert snapshot(outside) == before


def test_a_cloned_ledger_cannot_name_a_file_elsewhere(box):
    ledger = {"version": 1, "files": {"../../README.md": ["s1", ""]}}
    box.write(".octopus/proposals/.ledger.json", ledger)

    corrected(box, "s1", "no, use tabs")

    assert not (box.project / "README.md").exists()
    assert filed(box) == 1
