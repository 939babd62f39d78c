"""A detached process holds none of its parent's pipes, however it was started."""

import os

import pytest

from knomit_hooks.base.processes import start_detached
from tests.support.index import wait_until

REPORT = """\
import os
pipe, report = os.environ["PIPE"], os.environ["REPORT"]
facts = os.path.exists(f"/dev/fd/{pipe}"), os.getsid(0) == os.getpid(), os.read(0, 1)
with open(report + ".new", "w") as file:
    file.write(repr(facts))
os.rename(report + ".new", report)
"""


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("has_spawn", [True, False])
def test_it_has_its_own_session_and_none_of_our_pipes(tmp_path, monkeypatch, has_spawn):
    if not has_spawn:
        monkeypatch.delattr(os, "posix_spawn")
    (tmp_path / "report.py").write_text(REPORT)
    report, pipe = tmp_path / "report.txt", os.pipe()
    os.set_inheritable(pipe[1], True)

    variables = {"PYTHONPATH": str(tmp_path), "PIPE": str(pipe[1]), "REPORT": str(report)}
    start_detached("report", variables)
    wait_until(report.exists)
    for end in pipe:
        os.close(end)

    assert report.read_text() == "(False, True, b'')"
