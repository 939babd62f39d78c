"""Copilot CLI runs a hook once for settings.json, and again for its copy in settings.local.json."""

import json

import pytest

from knomit_hooks.project.activity import last_run
from knomit_hooks.project.root import find_project

# As Copilot CLI 1.0.102 sent it, twice.
START = {
    "hook_event_name": "SessionStart",
    "session_id": "86379255-9563-4c3d-92d9-637a861ae6b4",
    "timestamp": "2026-12-31T06:48:35.941Z",
    "source": "new",
    "initial_prompt": "Add",
}


@pytest.fixture
def start(box):
    box.bind("--repo", "shop", "local")
    assert box.cli("facts", "add", "Fares are whole cents", "--topic=invariants").returncode == 0

    def run(env, **changes):
        payload = json.dumps(START | {"cwd": str(box.project)} | changes).encode()
        return box.cli("hook", "session-start", stdin=payload, env=env)

    return run


def test_the_second_run_is_silent_and_the_next_event_is_answered(box, start, monkeypatch):
    copilot = {"COPILOT_CLI": "1"}

    first, second = start(copilot), start(copilot)

    assert "whole cents" in first.stdout
    assert (second.returncode, second.stdout, second.stderr) == (0, "", "")
    monkeypatch.setenv("XDG_STATE_HOME", box.env["XDG_STATE_HOME"])
    assert last_run(find_project(str(box.project)), "session-start", "copilot").reason is None
    assert "repeated" in start(copilot | {"KNOMIT_DEBUG": "1"}).stderr
    assert "whole cents" in start(copilot, timestamp="2026-12-31T06:50:00.000Z").stdout


def test_another_client_is_answered_each_time(start):
    assert all("whole cents" in start({}).stdout for _ in range(2))
