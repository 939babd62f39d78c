import os
import subprocess
import sys

import pytest

from knomit_hooks.cli.main import main
from knomit_hooks.scaffold import choices, install, origin, render
from tests.support.sandbox import REPOSITORY, Sandbox
from tests.support.scaffold import OLDEST_COPIER, Releases

_RENDERED = {}
# Neither this checkout's remote nor a commit to it may change what a test's project gets.
_ORIGIN = origin.Origin(str(REPOSITORY), "0" * 40)
_WITHOUT_OUR_PACKAGE = """
import runpy, sys
sys.modules["knomit_hooks"] = None
runpy.run_module("copier", run_name="__main__")
"""


def _render_once(*arguments):
    """Copier takes half a second, and most tests give it the same answers."""
    key = repr(arguments)
    if key not in _RENDERED:
        _RENDERED[key] = render.render(*arguments)
    return dict(_RENDERED[key])


@pytest.fixture
def cli(box, monkeypatch, capsys):
    """Run `knomit-hooks` as `box` does, but in this process, and require its exit code."""
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(install, "render", _render_once)
    monkeypatch.setattr(choices, "installed_origin", lambda: _ORIGIN)

    def run(*arguments, code=0, cwd=None):
        monkeypatch.chdir(cwd or box.project)
        try:
            returncode = main([os.fspath(word) for word in arguments])
        except SystemExit as misuse:
            returncode = misuse.code
        done = subprocess.CompletedProcess(arguments, returncode, *capsys.readouterr())
        assert "bug in knomit-claude" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr or done.stdout
        return done

    return run


@pytest.fixture(scope="session")
def releases(tmp_path_factory, dead_address):
    return Releases(Sandbox(tmp_path_factory.mktemp("releases"), dead_address))


@pytest.fixture(params=["newest", "oldest"])
def copier(request, box):
    """Run stock Copier with no terminal, no --trust and no way to import our package."""
    env = {"PYTHONPATH": OLDEST_COPIER if request.param == "oldest" else None}

    def run(*arguments, code=0, user=box, cwd=None):
        done = user.run(sys.executable, "-c", _WITHOUT_OUR_PACKAGE, *arguments, env=env, cwd=cwd)
        assert done.returncode == code, done.stderr
        return done

    return run
