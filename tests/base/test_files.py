import os
import sys

import pytest

from knomit_hooks.base import files, jsondata, limits
from knomit_hooks.base.errors import KnomitError

WRITE = """
import os, resource, signal, sys
from knomit_hooks.base import files
{fault}
files.write_atomically(sys.argv[1], b"new" * 1000)
"""


@pytest.mark.parametrize(
    "fault",
    [
        "os.replace = lambda *paths: os.kill(os.getpid(), signal.SIGKILL)",
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))",
    ],
    ids=["killed", "disk full"],
)
def test_an_interrupted_write_leaves_the_old_content(box, fault):
    path = box.write("notes", "old")

    done = box.run(sys.executable, "-c", WRITE.format(fault=fault), path)

    assert done.returncode != 0
    assert path.read_text() == "old"


def test_a_write_replaces_a_link_and_does_not_follow_it(tmp_path):
    (tmp_path / "target").write_text("theirs")
    (tmp_path / "link").symlink_to("target")

    files.write_atomically(tmp_path / "link", b"ours")

    assert (tmp_path / "target").read_text() == "theirs"
    assert (tmp_path / "link").read_text() == "ours"


def test_a_lock_excludes_others_until_it_is_let_go(tmp_path):
    path = str(tmp_path / "lock")
    with files.Lock(path), pytest.raises(KnomitError, match="another process"):
        files.Lock(path, wait=0).__enter__()
    with files.Lock(path, wait=0):
        assert os.path.exists(path)


def test_a_named_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    with pytest.raises(KnomitError, match="not a regular file"):
        files.read_bytes(tmp_path / "pipe")


def test_the_limit_on_a_configuration_file(tmp_path):
    path = tmp_path / "a.json"
    path.write_bytes(b"[1]".ljust(limits.CONFIG_BYTES))
    assert jsondata.read(path) == [1]

    path.write_bytes(b"[1]".ljust(limits.CONFIG_BYTES + 1))
    with pytest.raises(KnomitError, match="larger than the limit of 8 MiB"):
        jsondata.read(path)


def test_the_limit_on_nesting():
    def nested(depth):
        return "[" * depth + "]" * depth

    assert jsondata.parse(nested(limits.JSON_DEPTH), "it")
    for depth in (limits.JSON_DEPTH + 1, 100_000):
        with pytest.raises(KnomitError, match="deeper than the limit of 200"):
            jsondata.parse(nested(depth), "it")
