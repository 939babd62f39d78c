"""`knomit-bridge`'s arguments, its log, and its spelling of `knomit-hooks`."""

import re
import stat

import pytest

from knomit_hooks import __version__
from tests.support.relay import INITIALIZE, learn


@pytest.mark.parametrize("word", ["version", "--version", "-version"])
def test_version(box, word):
    done = box.run("knomit-bridge", word)

    assert (done.returncode, done.stdout) == (0, f"knomit-bridge {__version__}\n")


@pytest.mark.parametrize("arguments", [["--help"], ["--repo", "shop", "-h"]])
def test_help_has_an_example(box, arguments):
    done = box.run("knomit-bridge", *arguments)

    assert done.returncode == 0
    assert "example:\n  knomit-bridge --repo shop" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--repo shop --lens all", "not both"),
        ("--repo", "--repo needs a value"),
        ("--repo shop --log", "--log needs a value"),
        ("--repo My.App", "a name holds only a-z"),
        ("--rpeo shop", "there is no flag --rpeo"),
        ("--repo shop localhost:1", "write it as http://HOST:PORT"),
        ("--repo shop one two", "at most one URL"),
    ],
)
def test_misuse_exits_2_and_says_why(box, arguments, said):
    done = box.run("knomit-bridge", *arguments.split())

    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr
    assert "knomit-bridge --help" in done.stderr


@pytest.mark.parametrize("arguments", ["-repo other URL", "URL --repo=other", "URL -repo=other"])
def test_flags_take_one_dash_or_two_in_any_order(server, start, dead_address, arguments):
    server.add_repo("other")

    relay = start(arguments.replace("URL", server.url).split(), env={"KNOMIT_SERVER": dead_address})

    assert relay.shake_hands().bound_to() == "other"


def test_a_flag_of_knomits_own_bridge_is_ignored_with_a_word(server, start):
    relay = start(["--profile", "code", "--repo", "shop"])

    assert relay.shake_hands().bound_to() == "shop"
    assert relay.stderr == "knomit-bridge: ignoring --profile\n"


def test_the_log_is_private_and_holds_neither_content_nor_a_password(box, server, start):
    with_password = server.url.replace("//", "//dev:hunter2@")
    relay = start(["-log", "relay.log", "--repo", "shop", with_password]).shake_hands()
    relay.ask(learn(7, "A trade secret"))
    server.stop()
    relay.ask(learn(8, "A trade secret"))
    relay.finish()

    log = box.read("relay.log")

    assert f'repo "shop" at {server.url} (from the URL argument)' in log
    assert re.search(r"tools/call #7: \d+ ms", log)
    assert "tools/call #8: cannot reach" in log
    assert not re.search("secret|hunter2", log + relay.stderr + str(relay.received[-1]))
    assert stat.S_IMODE((box.project / "relay.log").stat().st_mode) == 0o600


def test_a_log_that_cannot_be_opened_costs_only_the_log(server, start):
    relay = start(["--repo", "shop", "--log", "no/such/folder/log"])

    assert "result" in relay.ask(INITIALIZE)
    assert "going on without the log no/such/folder/log" in relay.stderr


def test_with_no_input_it_asks_the_server_nothing(box, server):
    done = box.run("knomit-bridge", "--repo", "shop")

    assert (done.returncode, done.stdout, done.stderr, server.requests) == (0, "", "", [])


def test_claude_hook_is_the_same_hook_with_the_same_imports(box):
    payload = b'{"tool_name": "AskUserQuestion", "tool_response": {"answers": {"Which?": "This"}}}'
    options = {"stdin": payload, "env": {"PYTHONPROFILEIMPORTTIME": "1"}}

    ours = box.run("knomit-hooks", "hook", "post-ask", **options)
    theirs = box.run("knomit-bridge", "claude", "hook", "post-ask", **options)

    assert "Which?" in ours.stdout
    assert theirs.stdout == ours.stdout
    assert imported(theirs) == imported(ours)
    assert "knomit_hooks.hooks.runner" in imported(theirs)


def imported(done):
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_hook_that_we_do_not_know_is_silent(box):
    done = box.run("knomit-bridge", "claude", "hook", "memory-guard", stdin=b"{}")

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
