import json
import os
import signal
import socket
import tomllib
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from knomit_hooks.cli.commands import run_command
from tests.support import embedding
from tests.support.anchors import Shop
from tests.support.claude import Claude
from tests.support.editing import Workshop
from tests.support.kb import KnowledgeBase
from tests.support.local import Tools
from tests.support.model import ScriptedModel
from tests.support.needs import need
from tests.support.sandbox import REPOSITORY, Sandbox
from tests.support.standin import StandIn
from tests.support.wheelhouse import fill_wheelhouse

pytest_plugins = ["tests.support.tiers"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every process that a test starts.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch, dead_address):
    """Keep code that a test calls in its own process away from the real user's files."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("KNOMIT_SERVER", dead_address)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.delenv("CLAUDECODE", raising=False)
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.delenv("KNOMIT_MODEL_DIR", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture(scope="session")
def dead_address():
    """A loopback port that we hold, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def box(tmp_path, dead_address):
    return Sandbox(tmp_path, dead_address)


@pytest.fixture(scope="session")
def model_folder():
    """The real embedding model, as `make model` fetched it."""
    need(embedding.why_absent())
    return embedding.FOLDER


@pytest.fixture
def with_model(box, model_folder, monkeypatch):
    """Give the model to the user of `box`, and to this process."""
    box.env["KNOMIT_MODEL_DIR"] = str(model_folder)
    monkeypatch.setenv("KNOMIT_MODEL_DIR", str(model_folder))


@pytest.fixture(scope="session")
def wheelhouse(tmp_path_factory):
    """Holds only what pyproject.toml declares, so an import that it forgets fails here."""
    folder = tmp_path_factory.mktemp("wheelhouse")
    declared = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    needed = declared["project"]["dependencies"] + declared["build-system"]["requires"]
    fill_wheelhouse(folder, needed)
    return folder


@pytest.fixture
def standin(box):
    """An empty stand-in knomit server, with `box` pointed at it."""
    with StandIn() as server:
        box.env["KNOMIT_SERVER"] = server.url
        yield server


@pytest.fixture
def kb(box, request):
    """A new repo with `box` bound to it: at KNOMIT_TEST_SERVER, or else on the stand-in."""
    knowledge = KnowledgeBase(
        os.environ.get("KNOMIT_TEST_SERVER") or request.getfixturevalue("standin").url
    )
    box.env["KNOMIT_SERVER"] = knowledge.url
    box.bind("--repo", knowledge.repo)
    return knowledge


@pytest.fixture
def claude(box):
    """The real Claude Code in `box`, talking to a scripted model."""
    with ScriptedModel() as model:
        yield Claude(box, model)


@pytest.fixture
def tools(box, monkeypatch):
    """The local store's tools for `box`, called in this process."""
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    box.bind("--repo", "shop", "local")
    return Tools(box)


@pytest.fixture
def facts(box, monkeypatch, capsys):
    """Run `knomit-hooks facts ...` in this process, as the user of `box`."""

    def run(*arguments, cwd=None):
        with monkeypatch.context() as patch:
            for name in [name for name in os.environ if name not in box.env]:
                patch.delenv(name)
            for name, value in box.env.items():
                patch.setenv(name, value)
            patch.chdir(cwd or box.project)
            try:
                code = run_command(["facts", *map(str, arguments)])
            except SystemExit as refusal:
                code = refusal.code
        out, err = capsys.readouterr()
        assert "bug in knomit-claude" not in err, err
        parsed = json.loads(out) if "--json" in arguments and not code else None
        return SimpleNamespace(code=code, out=out, err=err, json=parsed)

    return run


@pytest.fixture
def local(box):
    box.bind("--repo", "shop", "local")
    return Shop(box)


@pytest.fixture
def served(box, kb):
    return Shop(box)


@pytest.fixture(params=["local", "served"])
def shop(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def work(box, monkeypatch):
    """A project on the local store. Hooks in this process and in others share one state."""
    monkeypatch.setenv("XDG_STATE_HOME", box.env["XDG_STATE_HOME"])
    box.bind("--repo", "shop", "local")
    return Workshop(box)
