import os
import subprocess

import pytest

from knomit_hooks.cli.main import main
from knomit_hooks.install import choices, origin, render
from knomit_hooks.install import init as install
from tests.support.sandbox import REPOSITORY, Sandbox
from tests.support.scaffold import Releases, stock_copier

_RENDERED = {}
# Neither this checkout's remote nor a commit to it may change what a test's project gets.
_ORIGIN = origin.Origin(str(REPOSITORY), "0" * 40)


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


@pytest.fixture
def copier(request, box):
    """Run the newest stock Copier or, in a test marked with `on_both_copiers`, each in turn."""
    return stock_copier(getattr(request, "param", "newest"), box)
