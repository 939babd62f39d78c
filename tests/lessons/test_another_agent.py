"""An agent with its own tools and its own transcript format feeds the same queue and digest."""

import pytest

from knomit_hooks.agents import events, transcripts
from knomit_hooks.agents.api import Workspace, agent_named
from knomit_hooks.lessons import review
from knomit_hooks.lessons.backfill import backfill
from knomit_hooks.lessons.gathering import gather
from knomit_hooks.lessons.sifting import Sifting
from knomit_hooks.project.root import find_project
from knomit_hooks.project.settings import Settings

CORRECTION = "no, use pnpm for the lockfile"
LOG = [
    "person Install the packages",
    "agent I will use npm.",
    *["view cart.py", "shell cat cart.py", "view cart.py"],
    *["find total", "shell rg total", "find total"],
    f"person {CORRECTION}",
]
FOUND = {("correction", CORRECTION), ("reread", "cart.py"), ("regrep", "total")}


class Log(events.Transcript):
    """Lines of `verb subject`, whose offsets are their numbers."""

    def __init__(self, path):
        super().__init__(str(path))
        self._lines, self._cwd = path.read_text().splitlines(), str(path.parent)

    def events(self, seconds=None):
        while self.offset < len(self._lines):
            yield from self.events_at(self.offset)
            self.offset += 1

    def events_at(self, offset):
        verb, _, subject = self._lines[offset].partition(" ")
        origin = events.Source(f"row{offset}", "2026-03-01T09:00:00Z", self._cwd, offset)
        call = (origin, f"call{offset}", verb, subject)
        return {
            "person": [events.Message(origin, subject)],
            "agent": [events.Reply(origin, subject)],
            "view": [events.FileRead(*call, (1, events.DEFAULT_READ_LINES))],
            "shell": [events.ShellCommand(*call)],
            "find": [events.Search(*call)],
        }[verb]

    def bookmark(self, offset):
        return str(self._lines[:offset])

    def stretch_starts(self):
        return [0]

    def damage(self):
        return None

    def close(self):
        pass


@pytest.fixture
def log(box):
    box.write("talk.txt", "\n".join(LOG))
    return box.project / "talk.txt"


@pytest.fixture
def workspace(box, log, monkeypatch):
    monkeypatch.setattr(transcripts, "transcripts_of", lambda project: [str(log)])
    monkeypatch.setattr(transcripts, "open_transcript", lambda path, batch_bytes=0: Log(log))
    return Workspace(agent_named(), find_project(str(box.project)), Settings({}))


def waiting(workspace):
    return {(item.signal, item.text) for item in review.undecided(workspace.project).waiting}


def test_its_turns_are_gathered(workspace, log):
    gathered = gather(workspace, "talk", Log(log), is_ending=False)

    assert gathered.to_review.startswith(".octopus")
    assert waiting(workspace) == FOUND


def test_its_history_is_backfilled(workspace):
    backfill(workspace, lambda done, total: None)

    assert waiting(workspace) == FOUND


def test_its_messages_reach_the_digest(workspace):
    page = Sifting(workspace, lambda done, total: None).offer()

    assert [entry.text for entry in page.entries] == [
        "Install the packages",
        f"{CORRECTION} {{agent: I will use npm.}}",
    ]
