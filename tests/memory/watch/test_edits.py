"""The after-edit use case, as data and as the modules that it loads."""

import json
import sys
import time

import pytest

from knomit_hooks.agents.api import FilesEdited, ReportedEdit
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.memory.watch.edits import TOUCHED, UNTOUCHED, after_edit
from tests.support.editing import pinned
from tests.support.sandbox import BIN

BEFORE, AFTER = "rate = 10\n\nlimit = 5\n", "rate = 15\n\nlimit = 5\n"
# Packages count too. Each module costs every edit 0.1 ms or more, so raise this only for a reason.
MOST_MODULES = 49


@pytest.fixture
def work(box, work):
    """A conversation in which the first of two cited lines has just been changed."""
    box.write("cart.py", BEFORE)
    box.commit()
    work.learn("Rate", refs=[pinned(box, "cart.py", "1")])
    work.learn("Limit", refs=[pinned(box, "cart.py", "3")])
    work.start()
    box.write("cart.py", AFTER)
    return work


def nudge_after(work, before, fit=list):
    edit = ReportedEdit(str(work.box.project / "cart.py"), before, AFTER)
    event = FilesEdited([edit], conversation="s1")
    nudge = after_edit(
        work.workspace(), event, time.time(), Deadline(60), lambda nudge: fit(nudge.notices)
    )
    notices = [(notice.file, notice.title, notice.bearing) for notice in nudge.notices]
    return notices, nudge.cause and nudge.cause.reason


def test_an_edit_gives_its_notices_as_data_the_most_pressing_first(work):
    notices = [("cart.py", "Rate", TOUCHED), ("cart.py", "Limit", UNTOUCHED)]

    assert nudge_after(work, BEFORE) == (notices, None)
    assert nudge_after(work, AFTER) == ([], "already_mentioned")


def test_a_notice_that_did_not_fit_comes_up_after_the_next_change(work):
    assert nudge_after(work, BEFORE, lambda due: due[:1]) == ([("cart.py", "Rate", TOUCHED)], None)
    assert nudge_after(work, AFTER) == ([("cart.py", "Limit", UNTOUCHED)], None)


def test_a_nudge_loads_few_of_our_modules(box, work):
    # The first nudge of a conversation also asks git for the repository's ids.
    nudge_after(work, BEFORE)
    asked = {"file_path": str(box.write("cart.py", BEFORE)), "content": BEFORE}
    payload = {"session_id": "s1", "tool_input": asked, "tool_response": {"originalFile": AFTER}}
    command = [sys.executable, "-X", "importtime", BIN / "knomit-hooks", "hook", "post-edit"]

    done = box.run(*command, stdin=json.dumps(payload).encode())

    loaded = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]
    ours = sorted(name for name in loaded if name.startswith("knomit_hooks"))
    assert "may no longer hold" in done.stdout
    assert "knomit_hooks.anchors.digests" in ours
    assert len(ours) <= MOST_MODULES, " ".join(ours)
