"""Choosing the local store, and moving a project between it and a server."""

import os
import pty
import subprocess
import sys

import pytest

from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    ANSWERS,
    COMPANIONS,
    MCP,
    THEIRS,
    entry,
    on_both_copiers,
    saved_texts,
    servers,
    write_all,
)

URL = "https://kb.example.com"
LOCAL = {"knomit-repo-shop": entry("--repo", "shop", "local")}
FACT = ".knomit/kb/gotchas/tax/rounding-1a2b3c4d.md"
REMEDY = "`knomit-hooks init --merge --server local`"


@pytest.mark.parametrize("flag", ["--server=local", "--local-if-new"])
def test_it_is_an_address_in_the_entry_and_outlasts_an_update(box, cli, flag):
    said = cli("init", flag).stdout

    assert servers(box) == LOCAL
    assert REMEDY not in said
    assert "Nothing needed changing" in cli("update").stdout
    (box.project / MCP).unlink()
    cli("update")
    assert servers(box) == LOCAL


def test_set_up_names_it_as_a_remedy_and_ends_with_what_to_try(box, cli):
    said = cli("init", "--merge").stdout

    *_, first_fact, review = said.splitlines()
    assert servers(box) == {"knomit-repo-shop": entry("--repo", "shop")}
    assert REMEDY in said
    assert "/knomit-remember" in first_fact
    assert "earlier conversations" in review
    assert "/octopus:review-proposals" in review


@pytest.mark.parametrize(
    "theirs",
    [
        entry("--repo", "core"),
        entry(URL),
        entry("--lens", "work", URL, command="kb"),
        entry("knomit-bridge", "--repo", "core", command="uvx"),
    ],
    ids=str,
)
def test_a_project_that_has_an_entry_is_not_new(box, cli, theirs):
    box.write(MCP, {"mcpServers": {"memory": theirs}})

    cli("init", "--merge", "--local-if-new")

    (after,) = servers(box).values()
    assert after["args"][-len(theirs["args"]) :] == theirs["args"]


@pytest.mark.parametrize("earlier", ["unmerged", "ignored and missing"])
def test_a_project_that_was_set_up_for_a_server_is_not_new(box, cli, earlier):
    write_all(box, THEIRS)
    cli("init")
    if earlier != "unmerged":
        (box.project / COMPANIONS[MCP]).unlink()

    cli("init", "--merge", "--local-if-new")

    assert servers(box)["knomit-repo-shop"] == entry("--repo", "shop")


@pytest.mark.parametrize(
    ("flag", "arguments"),
    [("--lens=work", ["--lens", "work"]), (f"--server={URL}", ["--repo", "shop", URL])],
)
def test_an_answer_that_needs_a_server_outranks_the_default(box, cli, flag, arguments):
    cli("init", "--local-if-new", flag)

    assert list(servers(box).values()) == [entry(*arguments)]


def test_any_folder_can_name_a_local_repo(box, cli):
    box.project = box.home / "My.App"

    cli("init", "--local-if-new", box.project, cwd=box.home)

    assert list(servers(box).values()) == [entry("--repo", "my-app", "local")]


@pytest.mark.parametrize(
    ("existing", "flags", "words"),
    [
        (None, ["--server=local", "--lens=work"], "a lens cannot be local"),
        (entry("--lens", "work", URL), ["--server=local"], "a lens cannot be local"),
        (entry("--repo", "shop", "local"), ["--lens=work"], "`--server URL`"),
        (entry("--repo", "shop", command="kb"), ["--server=local"], "`--bridge knomit-bridge`"),
        (None, ["--server=${KB:-local}"], "no variable can choose"),
        (None, ["--server=Local"], "use `--server local`"),
    ],
)
def test_what_cannot_be_local_is_refused(box, cli, existing, flags, words):
    write_all(box, {MCP: {"mcpServers": {"knomit": existing}}} if existing else {})
    before = snapshot(box.project)

    assert words in cli("init", "--merge", *flags, code=2).stderr
    assert snapshot(box.project) == before


def test_the_home_folder_cannot_be_local(box, cli):
    done = cli("init", "--local-if-new", box.home, code=2)

    assert "home folder cannot be local" in done.stderr
    assert not (box.home / MCP).exists()
    assert REMEDY not in cli("init", box.home).stdout


@pytest.mark.parametrize("name", ["shop", "local"])
def test_one_command_moves_a_project_to_a_server_and_one_moves_it_back(box, cli, name):
    cli("init", "--merge", f"--repo={name}", "--server=local")
    fact = box.write(FACT, "# Round once\n")

    assert "facts push URL" in cli("init", "--merge", "--server", URL).stdout
    assert list(servers(box).values()) == [entry("--repo", name, URL)]

    fact.unlink()
    assert "facts pull URL" in cli("init", "--merge", "--server", "local").stdout
    assert list(servers(box).values()) == [entry("--repo", name, "local")]
    assert saved_texts(box) == []


def test_uninstall_leaves_the_facts_and_says_where(box, cli):
    box.write(FACT, "# Round once\n")
    before = snapshot(box.project)
    cli("init", "--merge", "--server=local")

    assert f"The facts stay, in {box.project}/.knomit/kb" in cli("uninstall").stdout
    assert snapshot(box.project) == before


@on_both_copiers
def test_stock_copier_takes_it_and_refuses_a_lens_or_the_home_folder(box, copier, releases):
    copy = ("copy", "--defaults", "-d", "server=local", releases.source)

    assert "home folder cannot be local" in copier(*copy, box.home, code=1).stderr
    assert "/octopus:review-proposals" in copier(*copy, ".").stderr.strip().splitlines()[-1]
    assert servers(box) == LOCAL
    box.commit()
    assert "a lens cannot be local" in copier("update", "-d", "lens=work", code=1).stderr
    assert box.git("status", "--porcelain") == ""


def test_merge_does_not_put_a_lens_on_the_local_store(box, cli):
    cli("init", "--server=local")
    box.write(COMPANIONS[MCP], {"mcpServers": {"knomit-lens-work": entry("--lens", "work")}})

    assert "which a lens cannot be" in cli("merge", code=1).stderr
    assert servers(box) == LOCAL


def test_merge_does_not_trade_a_server_for_copiers_default(box, cli, copier, releases):
    box.bind("--repo", "shop", URL)
    copier("copy", "--defaults", "-d", "server=local", releases.old, ".")

    assert "to keep the server" in cli("merge", code=1).stderr
    cli("init", "--merge")
    assert servers(box) == {"knomit": entry("--repo", "shop", URL)}


def test_a_person_who_accepts_each_of_copiers_defaults_gets_it(box, releases):
    terminal, their_end = pty.openpty()
    command = [sys.executable, "-m", "copier", "copy", releases.source, "."]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), their_end)
    env = box.environment({"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"})
    with subprocess.Popen(command, cwd=box.project, env=env, **streams) as process:
        os.close(their_end)
        for question in (b"Which knomit lens", b"Which knomit repo", b"Where are the facts"):
            read_until(terminal, question)
            os.write(terminal, b"\r")
        read_until(terminal, b"review-proposals`")
    os.close(terminal)

    assert process.returncode == 0
    assert servers(box) == LOCAL
    assert "server: local\n" in box.read(ANSWERS)


def read_until(terminal, words):
    shown = b""
    while words not in shown:
        shown += os.read(terminal, 4096)
