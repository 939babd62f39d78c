"""A store whose folders and files have their old stamps is not listed, and no change is missed."""

import time

import pytest

from knomit_hooks.agents.api import Workspace, agent_named
from knomit_hooks.memory.briefing import choose
from knomit_hooks.project.root import find_project
from knomit_hooks.stores.local import folder, scan
from knomit_hooks.stores.open import open_store
from tests.support.editing import TICK

KB = ".knomit/kb"


@pytest.fixture
def titles(box, monkeypatch):
    """A function that syncs a store of two facts and an empty folder, and lists its titles."""
    monkeypatch.setenv("XDG_STATE_HOME", box.env["XDG_STATE_HOME"])
    box.bind("--repo", "shop", "local")
    box.write(f"{KB}/gotchas/a/one.md", "# One\n")
    box.write(f"{KB}/gotchas/b/two.md", "# Two\n")
    (box.project / KB / "meta/empty").mkdir(parents=True)
    project = find_project(str(box.project))

    def synced():
        time.sleep(TICK)
        with open_store(Workspace(agent_named(), project).binding(), 10) as store:
            return sorted(fact.title for fact in choose(store).recent), store.check().facts

    return synced


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo '# New' > gotchas/a/new.md", ["New", "One", "Two"]),
        ("echo '# New' > meta/empty/new.md", ["New", "One", "Two"]),
        ("mkdir -p x/y; echo '# New' > x/y/new.md", ["New", "One", "Two"]),
        ("echo 'no fact' > gotchas/a/one.md", ["Two"]),
        ("rm -r gotchas/b", ["One"]),
        ("mv gotchas/b ../../b; ln -s ../../../b gotchas/b", ["One"]),
    ],
)
def test_a_settled_store_is_not_listed_until_it_changes(
    box, titles, monkeypatch, command, expected
):
    monkeypatch.setattr(scan, "_TICK", 0)
    titles()
    with monkeypatch.context() as without_listing:
        without_listing.delattr(folder, "Scan")
        assert titles() == (["One", "Two"], 2)

    box.run("sh", "-c", command, cwd=box.project / KB)

    assert titles() == (expected, len(expected))


def test_folders_that_changed_within_a_tick_of_the_scan_are_not_trusted(box, titles, monkeypatch):
    monkeypatch.setattr(scan, "_TICK", 600)

    assert not scan.Scan(str(box.project)).is_settled
