import json
import os
from types import SimpleNamespace

import pytest

from knomit_hooks.cli.commands import run_command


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
