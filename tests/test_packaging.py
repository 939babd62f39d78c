"""Each way to install: the result sets a project up and runs its hooks with the checkout gone."""

import json
import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.hub import ModelHub
from tests.support.kb import KnowledgeBase
from tests.support.sandbox import REPOSITORY, Sandbox, snapshot
from tests.support.scaffold import (
    ANSWERS,
    BLOCK,
    CLAUDE_MD,
    THEIRS,
    commands,
    companions,
    copy_product,
    entry,
    servers,
    write_all,
)
from tests.support.wheelhouse import fill_wheelhouse, go_offline

URL = "https://git.example.com/acme/knomit-claude.git"


@pytest.fixture
def box(tmp_path, dead_address, wheelhouse):
    """A user who has Python, git and make, and not the test environment."""
    user = Sandbox(tmp_path / "Ann O'Neil", dead_address)
    go_offline(user, wheelhouse)
    return user


@pytest.fixture
def checkout(box):
    copy_product(box, box.home / "knomit-claude")
    return box.home / "knomit-claude"


def succeed(box, *command, **options):
    done = box.run(*command, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def pip_install(box, requirement):
    venv = box.home / "venv"
    succeed(box, sys.executable, "-m", "venv", "--without-pip", venv)
    succeed(
        box, sys.executable, "-m", "pip", "--python", venv, "install", "--no-compile", requirement
    )
    put_on_path(box, venv / "bin")


def put_on_path(box, folder):
    box.env["PATH"] = f"{folder}{os.pathsep}{box.env['PATH']}"


def run_registered(box, event, index, payload):
    whole = {"session_id": "s1", "cwd": str(box.project), "hook_event_name": event} | payload
    command = commands(box, event)[index]
    return succeed(box, "sh", "-c", command, stdin=json.dumps(whole).encode()).stdout


def assert_it_all_runs(box, knowledge):
    knowledge.principle("Serve small makers")
    knowledge.learn("Totals are integer cents", entities=["cart.py"])
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(box.write("cart.py", ""))}}

    assert "Serve small makers" in run_registered(box, "SessionStart", -1, {"source": "startup"})
    assert "Totals are integer cents" in run_registered(box, "PostToolUse", 0, edit)
    # This runs every registered command, and the relay.
    succeed(box, "knomit-hooks", "doctor")
    # The page's template, style and script must be in the wheel.
    succeed(box, "knomit-hooks", "report")
    assert len(list(box.project.glob(".claude/skills/*/SKILL.md"))) == 10


def test_a_wheel_built_through_the_sdist(box, checkout, standin):
    box.git("remote", "add", "origin", URL.replace("//", "//ann:hunter2@"), cwd=checkout)
    commit = box.git("rev-parse", "HEAD", cwd=checkout)
    succeed(box, sys.executable, "-m", "build", "--no-isolation", "-o", box.home / "dist", checkout)
    shutil.rmtree(checkout)
    (wheel,) = box.home.glob("dist/*.whl")
    pip_install(box, wheel)
    knowledge = KnowledgeBase(standin.url)

    succeed(box, "knomit-hooks", "init", "--repo", knowledge.repo)

    assert f"_commit: {commit}\n_src_path: {URL}\n" in box.read(ANSWERS)
    assert_it_all_runs(box, knowledge)


def test_pip_install_from_git(box, checkout, standin):
    commit = box.git("rev-parse", "HEAD", cwd=checkout)
    pip_install(box, f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    knowledge = KnowledgeBase(standin.url)

    succeed(box, "knomit-hooks", "init", "--repo", knowledge.repo)

    # Not the temporary clone that pip built it in.
    assert f"_commit: {commit}\n_src_path: {checkout}\n" in box.read(ANSWERS)
    assert_it_all_runs(box, knowledge)


def test_make_start_and_make_setup(box, checkout, standin, dead_address):
    """Installing takes the time, so one user goes through each case in turn."""
    write_all(box, THEIRS)
    python = f"PYTHON={Path(sys.executable).resolve()}"
    # Only make's command line counts.
    env = {"KNOMIT_SERVER": dead_address, "REPO": "other", "SERVER": dead_address}

    def make(target, project, *answers):
        command = ("make", target, f"PROJECT={project}", python, *answers)
        return succeed(box, *command, cwd=checkout, env=env).stdout

    first = make("setup", box.home / "web")
    for words in (
        "With no server, these work now",
        "SERVER=local",
        "export PATH=",
        "by words alone",
    ):
        assert words in first
    assert list(servers(box, "../web/.mcp.json").values()) == [entry("--repo", "web")]

    put_on_path(box, box.home / ".local" / "bin")
    assert "/octopus:review-proposals" in make("start", box.project).splitlines()[-1]
    assert list(servers(box).values())[1:] == [entry("--repo", "shop", "local")]
    assert box.read(CLAUDE_MD) == f"{THEIRS[CLAUDE_MD]}\n{BLOCK}"
    assert companions(box) == []
    assert box.git("status", "--porcelain", cwd=checkout) == ""
    succeed(box, "knomit-hooks", "doctor")

    knowledge = KnowledgeBase(standin.url)
    make("start", box.project, f"REPO={knowledge.repo}", f"SERVER={standin.url}")
    shutil.rmtree(checkout)
    assert list(servers(box).values())[1:] == [entry("--repo", knowledge.repo, standin.url)]
    assert_it_all_runs(box, knowledge)


def test_make_start_installs_the_extra_and_the_model(box, checkout, model_folder):
    declared = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    (extra := box.root / "extra").mkdir()
    fill_wheelhouse(extra, declared["optional-dependencies"]["semantic"])
    box.env["PIP_FIND_LINKS"] = f"{box.env['PIP_FIND_LINKS']} {extra.as_uri()}"
    box.write(".knomit/kb/gotchas/cents.md", "# Money is kept in whole cents\n")
    put_on_path(box, box.home / ".local" / "bin")
    python = f"PYTHON={Path(sys.executable).resolve()}"
    start = ("make", "start", f"PROJECT={box.project}", python)

    assert "Search goes on by words" in succeed(box, *start, cwd=checkout).stderr
    with ModelHub(model_folder) as hub:
        assert "1 newly embedded" in succeed(box, *start, cwd=checkout, env=hub.variables).stderr

    assert "whole cents" in succeed(box, "knomit-hooks", "facts", "search", "dollar prices").stdout


def test_make_setup_with_no_project_installs_nothing(box, checkout):
    before = snapshot(box.home)

    done = box.run("make", "setup", f"PYTHON={sys.executable}", cwd=checkout)

    assert done.returncode == 2
    assert "make setup PROJECT=DIR" in done.stdout
    assert snapshot(box.home) == before
