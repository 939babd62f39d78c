"""A new project gets the local store, unless something points to a server. No update moves one."""

import os

import pytest

from tests.support.released import Release
from tests.support.scaffold import (
    ANSWERS,
    MCP,
    THEIRS,
    companions,
    entry,
    on_both_copiers,
    saved_texts,
    servers,
    stock_copier,
)

LOCAL = [entry("--repo", "shop", "local")]
LOOKED_UP = [entry("--repo", "shop")]
URL = "https://kb.example.com"


@pytest.fixture(autouse=True)
def no_server_is_named(box, monkeypatch):
    """Nothing here connects to a server: each test sets up, or uses the local store."""
    del box.env["KNOMIT_SERVER"]
    for name in ("KNOMIT_SERVER", "KNOMIT_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


def entries(box):
    return list(servers(box).values())


def assert_a_fact_can_be_saved(box):
    assert entries(box) == LOCAL
    assert box.cli("facts", "add", "Prices are cents", "--topic=gotchas").returncode == 0
    assert len(list(box.project.glob(".knomit/kb/**/*.md"))) == 1


def test_a_plain_init_can_save_a_fact(box, cli):
    cli("init")

    assert_a_fact_can_be_saved(box)


@on_both_copiers
def test_stock_copiers_defaults_can_save_a_fact(box, copier, releases):
    copier("copy", "--defaults", releases.source, ".")

    assert_a_fact_can_be_saved(box)


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("--server=auto", LOOKED_UP[0]),
        ("--server=", LOOKED_UP[0]),
        ("--lens=work", entry("--lens", "work")),
        ("--bridge=kb", entry("--repo", "shop", command="kb")),
    ],
)
def test_an_answer_that_means_a_server_outlasts_every_later_run(box, cli, flag, expected):
    cli("init", flag)
    (box.project / MCP).unlink()

    cli("update")
    cli("init", "--merge")

    assert entries(box) == [expected]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("server=auto", LOOKED_UP[0]), ("bridge=kb", entry("--repo", "shop", command="kb"))],
)
def test_stock_copier_takes_such_an_answer_too(box, copier, releases, answer, expected):
    copier("copy", "--defaults", "-d", answer, releases.source, ".")

    assert entries(box) == [expected]


def test_auto_moves_a_project_that_asks_for_it(box, cli):
    cli("init")

    cli("init", "--merge", "--server=auto")

    assert entries(box) == LOOKED_UP


def test_auto_does_so_through_stock_copier_too(box, cli, copier, releases):
    copier("copy", "--defaults", releases.source, ".")
    box.commit()

    copier("update", "-d", "server=auto")
    cli("merge")

    assert entries(box) == LOOKED_UP
    assert "server:" not in box.read(ANSWERS)


@pytest.mark.parametrize(
    "sign", ["KNOMIT_SERVER", "KNOMIT_BASE_URL", "typo", "settings", "lockfile", "own entry"]
)
def test_a_server_that_is_in_use_is_the_default(box, cli, monkeypatch, dead_address, sign):
    if sign == "lockfile":
        box.write(box.state.parent / "knomit/server.json", {"pid": os.getpid(), "port": 1})
    elif sign == "settings":
        box.write(".claude/settings.local.json", {"env": {"KNOMIT_SERVER": dead_address}})
    elif sign == "own entry":
        own = {"mcpServers": {"knomit": entry("--repo", "shop", dead_address)}}
        box.write(box.home / ".claude/.claude.json", {"projects": {str(box.project): own}})
    elif sign == "typo":
        monkeypatch.setenv("KNOMIT_SERVER", "kb:19278")
    else:
        monkeypatch.setenv(sign, dead_address)

    cli("init")

    assert entries(box) == LOOKED_UP


def test_the_home_folder_gets_a_server(box, cli):
    box.project = box.home

    cli("init", "--repo=shop")

    assert entries(box) == LOOKED_UP


@pytest.mark.parametrize(("before", "expected"), [([], LOOKED_UP), (LOCAL, LOCAL)])
def test_knomits_own_spelling_means_a_server_but_moves_nothing(box, before, expected):
    box.write(MCP, {"mcpServers": dict(zip(["knomit"], before, strict=False))})

    box.run("knomit-bridge", "claude", "init", "--merge").check_returncode()

    assert entries(box) == expected


@pytest.mark.parametrize("theirs", [LOOKED_UP[0], entry("--repo", "shop", URL)], ids=str)
def test_an_entry_with_no_answers_keeps_its_server(box, cli, theirs):
    box.write(MCP, {"mcpServers": {"knomit": theirs}})

    cli("init")
    cli("merge")
    cli("update")

    assert entries(box) == [theirs]


@on_both_copiers
def test_it_keeps_it_through_stock_copiers_default_too(box, cli, copier, releases):
    box.bind("--repo", "shop", URL)
    copier("copy", "--defaults", releases.old, ".")

    assert "server, which stays" in cli("merge").stdout
    assert entries(box) == [entry("--repo", "shop", URL)]
    assert (companions(box), saved_texts(box)) == ([], [])
    assert "server:" not in box.read(ANSWERS)


def test_a_name_that_stock_copier_guessed_displaces_no_entry(box, cli, copier, releases):
    box.project = box.write(box.home / "My.App" / MCP, THEIRS[MCP]).parent
    box.bind("--repo", "core", "local")
    copier("copy", "--defaults", releases.old, ".")

    assert "only the folder's name" in cli("merge", code=1).stderr


@pytest.mark.parametrize("route", ["update", "init", "newest", "oldest"])
@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_no_update_moves_a_project_whose_answers_name_no_server(box, cli, version, route):
    release = Release(version)
    release.thaw(box)
    lines = box.read(ANSWERS).splitlines(keepends=True)
    box.write(ANSWERS, "".join(line for line in lines if not line.startswith("server:")))
    # With the entry gone, only the answers can keep the project where it is.
    (box.project / MCP).unlink()

    if route in ("update", "init"):
        cli(route, *["--merge"] * (route == "init"))
    else:
        release.publish_before_today(box)
        box.commit()
        stock_copier(route, box)("update", "--defaults")

    assert [len(one["args"]) for one in entries(box)] == [2]
    assert "server:" not in box.read(ANSWERS)


@pytest.mark.parametrize("route", ["update", "init", "newest"])
@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_no_update_moves_a_released_project(box, cli, version, route):
    release = Release(version)
    release.thaw(box)
    before = box.read(MCP)

    if route == "newest":
        release.publish_before_today(box)
        box.commit()
        stock_copier(route, box)("update")
        cli("merge")
    else:
        cli(route, *["--merge"] * (route == "init"))

    assert box.read(MCP) == before
