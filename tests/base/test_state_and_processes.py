import os
import subprocess
import sys

import pytest

from knomit_hooks.base import processes, state
from knomit_hooks.base.errors import conceal


def test_paths_that_differ_only_in_the_order_of_their_digits_have_their_own_state():
    paths = [
        f"/home/dev/work/team-{team}/services/api-v{api}/build-{build}"
        for team in range(10)
        for api in range(10)
        for build in range(10)
    ]

    assert len({state.entry("runs", path) for path in paths}) == len(paths)


def test_a_fingerprint_keeps_its_parts_apart_and_takes_any_file_name():
    assert state.fingerprint("ab", "c") != state.fingerprint("a", "bc")
    assert state.fingerprint("caf\udce9").isalnum()


def test_a_process_is_alive_until_it_ends():
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as child:
        assert processes.is_alive(child.pid)
        child.communicate(b"\n")

    assert not processes.is_alive(child.pid)
    assert processes.is_alive(os.getpid())


@pytest.mark.parametrize("pid", [0, -1, 2**70])
def test_a_number_that_is_no_process_id_is_not_alive(pid):
    assert not processes.is_alive(pid)


@pytest.mark.parametrize(
    ("name", "is_hidden"),
    [
        *((name, True) for name in ("GITHUB_TOKEN", "PGPASSWORD", "my_api_key", "GH_PAT")),
        *((name, False) for name in ("GIT_AUTHOR_NAME", "PATH", "KNOMIT_SERVER", "KEYBOARD")),
    ],
)
def test_only_a_secret_variable_is_concealed(name, is_hidden):
    shown = conceal("no repo named harbour-17", {name: "harbour-17"})

    assert shown == "no repo named " + (f"${{{name}}}" if is_hidden else "harbour-17")


def test_a_locked_record_reads_back_as_it_grows_and_shrinks(tmp_path):
    folder, inodes = str(tmp_path), []
    for size in (100, 150, 0, 1000):
        state.save_locked(folder, "seen", {"text": "x" * size})
        assert state.load(folder, "seen") == {"text": "x" * size}
        inodes.append((tmp_path / "seen.json").stat().st_ino)

    assert inodes[0] == inodes[1] == inodes[2] != inodes[3]


def test_a_locked_record_is_never_written_through_a_link(tmp_path):
    (tmp_path / "theirs").write_text("someone else's long text")
    (tmp_path / "seen.json").symlink_to(tmp_path / "theirs")

    state.save_locked(str(tmp_path), "seen", {"a": 1})

    assert (tmp_path / "theirs").read_text() == "someone else's long text"
    assert state.load(str(tmp_path), "seen") == {"a": 1}


def test_writing_a_locked_record_in_place_keeps_its_entry_from_being_pruned(tmp_path):
    state.save_locked(str(tmp_path), "seen", {"a": 1})
    os.utime(tmp_path, (0, 0))

    state.save_locked(str(tmp_path), "seen", {"a": 2})

    assert tmp_path.stat().st_mtime > 0


def test_a_record_written_in_place_is_read_whole_and_reading_creates_nothing(tmp_path):
    folder = str(tmp_path / "entry")
    assert state.load_settled(folder, "run") == {}
    assert not os.path.exists(folder)

    for words in ("short", "much longer than twice the first one", ""):
        state.save_in_place(folder, "run", {"words": words})
        assert state.load_settled(folder, "run") == {"words": words}
