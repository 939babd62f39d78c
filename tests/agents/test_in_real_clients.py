"""Whole conversations in the real Codex, Gemini and Copilot clients, set up by `init`."""

import json

import pytest

from tests.support.clients.drivers import Codex, Copilot, Gemini
from tests.support.clients.models import SUMMARY
from tests.support.clients.packages import why_absent
from tests.support.needs import need

pytestmark = pytest.mark.slow

SERVER = "knomit-repo-shop"
BLOCK, BRIEFING = "## Shared memory (knomit)", "titles from the team's shared memory"
CORRECTION = "no, use pnpm for the lockfile"
FARE = "    return km * 120"
SAVED = {"topic": "gotchas", "category": "ports", "title": "Dover shuts at midnight", "body": "So."}


@pytest.fixture(params=[Codex, Gemini, Copilot])
def client(request, box):
    need(why_absent())
    box.write("src/fare.py", f"def fare(km):\n{FARE}\n")
    box.write("src/port.py", "PORT = 'Dover'\n")
    box.commit()
    with request.param(box) as client:
        added = () if client.name == "copilot" else ("--agent", client.name)
        box.cli("init", "--repo", "shop", "--server", "local", *added).check_returncode()
        client.approve_hooks()
        yield client


def add(box, title, *flags):
    box.cli("facts", "add", title, *flags).check_returncode()


def test_the_memory_serves_a_whole_conversation(box, client):
    # The briefing names the newest facts, and a read leaves out what has been named.
    add(box, "Only Dover takes lorries", "--topic=gotchas", "--cite=src/port.py:1")
    add(box, "A fare is 120 a km", "--topic=gotchas", "--cite=src/fare.py:2")
    add(box, "Never print", "--topic=conventions", r"--forbids=print\(", "--in=src")
    box.commit()
    for number in range(5):
        add(box, f"Timetable note {number}", "--topic=decisions")

    start, read, edited, by_shell, saved = client.run(
        "Raise the fare",
        client.read("src/port.py"),
        client.edit("src/fare.py", FARE, "    print(km)\n    return km * 125"),
        client.shell("echo 'print(PORT)' >> src/port.py"),
        client.knomit(SERVER, "knomit_learn", moment_name="A test", facts=[SAVED]),
    )
    (resumed,) = client.run(CORRECTION, resume=True)

    for heard in (start, saved, resumed):
        assert (heard.count(BLOCK), heard.count(BRIEFING)) == (1, 1)
    assert "Raise the fare" in resumed
    assert "Only Dover takes lorries" not in start
    assert read.count("Only Dover takes lorries") == 1
    assert "breaks a rule" not in read
    assert edited.count("src/fare.py:2: Never print") == 1
    assert "may no longer hold:\n- src/fare.py: A fare is 120 a km" in edited
    assert "src/port.py:2: Never print" in by_shell
    assert "saved 1 fact" in saved
    found = json.loads(box.cli("facts", "search", "midnight", "--json").stdout)
    assert SAVED["title"] in str(found)
    assert (CORRECTION in box.cli("proposals", "list").stdout) == (client.name != "copilot")


@pytest.mark.parametrize("client", [Codex, Gemini], indirect=True)
def test_the_block_and_the_briefing_outlast_a_compaction(box, client):
    add(box, "Only Dover takes lorries", "--topic=gotchas")
    box.write("log.txt", "A line of the log\n" * 1500)
    client.run("Read the log", client.read("log.txt"))

    client.compact()
    (heard,) = client.run("Go on", resume=True)

    assert SUMMARY in heard
    assert "A line of the log" not in heard
    assert (heard.count(BLOCK), heard.count(BRIEFING)) == (1, 1)


def test_without_the_package_the_agent_works_as_if_we_were_not_there(box, client):
    client.lose_the_package()

    heard = client.run(
        "Raise the fare",
        client.read("src/port.py"),
        client.edit("src/fare.py", FARE, "    return km * 125"),
        client.shell("exit 3"),
    )

    assert len(heard) == 4
    assert "PORT = 'Dover'" in heard[1]
    assert "km * 125" in box.read("src/fare.py")
    assert BRIEFING not in heard[-1]
    assert "command not found" not in heard[-1]
