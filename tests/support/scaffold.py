"""The files that set-up touches, and copies of this product to set projects up from."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.sandbox import REPOSITORY

MCP = ".mcp.json"
SETTINGS = ".claude/settings.json"
CLAUDE_MD = "CLAUDE.md"
ANSWERS = ".copier-answers.yml"
RECORD = ".knomit-setup.json"
SKILL = ".claude/skills/knomit-why/SKILL.md"
COMMAND = ".claude/commands/octopus/review-proposals.md"
COMPANIONS = {
    MCP: ".mcp.json.knomit",
    SETTINGS: ".claude/settings.json.knomit",
    CLAUDE_MD: "CLAUDE.md.knomit-block",
}

TEMPLATE = REPOSITORY / "template"
BLOCK = "".join((TEMPLATE / "_parts" / name).read_text() for name in ("above-block.md", "block.md"))
HOOKS = json.loads((TEMPLATE / "_parts" / "settings.json").read_text())["hooks"]

OLDEST_COPIER = Path(sys.prefix, "oldest-copier")

on_both_copiers = pytest.mark.parametrize("copier", ["newest", "oldest"], indirect=True)
_WITHOUT_OUR_PACKAGE = """
import runpy, sys
sys.modules["knomit_hooks"] = None
runpy.run_module("copier", run_name="__main__")
"""

_PRODUCT = (
    *("knomit_hooks", "schemas", "scripts", "template", "copier.yml"),
    *("pyproject.toml", "hatch_build.py", "Makefile", "README.md", ".gitignore"),
    *(".pre-commit-hooks.yaml", "action.yml", ".claude-plugin", "plugin"),
)


def group(*commands, matcher=None):
    handlers = [{"type": "command", "command": command} for command in commands]
    return ({"matcher": matcher} if matcher else {}) | {"hooks": handlers}


def entry(*arguments, command="knomit-bridge", **fields):
    return {"command": command, "args": list(arguments), **fields}


def marked(version, text="Old advice."):
    """Return a block as another tool or release wrote it."""
    return f"<!-- knomit:integration {version} -->\n{text}\n<!-- /knomit:integration -->\n"


THEIRS = {
    MCP: {"mcpServers": {"db": entry("--port", 5432, command="db-mcp")}},
    SETTINGS: {"model": "opus", "hooks": {"SessionStart": [group("./warm-up.sh")]}},
    CLAUDE_MD: "# Shop\n\nPrices are in cents.\n",
}


def write_all(box, files):
    for name, content in files.items():
        box.write(name, content)


def contents(box, names=COMPANIONS):
    return {name: (box.project / name).read_bytes() for name in names}


def parsed(box, name):
    return json.loads((box.project / name).read_bytes())


def servers(box, name=MCP):
    return parsed(box, name)["mcpServers"]


def commands(box, event):
    groups = parsed(box, SETTINGS)["hooks"].get(event, [])
    return [handler["command"] for one in groups for handler in one["hooks"]]


def companions(box):
    return [name for name in COMPANIONS.values() if (box.project / name).exists()]


def saved_texts(box):
    return [path.read_text() for path in sorted(box.project.glob(".claude/knomit-saved/[!.]*"))]


def replace_in(path, old, new):
    text = path.read_bytes().decode()
    assert old in text
    path.write_bytes(text.replace(old, new).encode())


def reformat(markdown):
    """Respace the tables and comments of `markdown`, and respell its emphasis, like Prettier."""
    spaced = markdown.replace("|---", "| --- ").replace(" |\n", "    |\n").replace("**", "__")
    return re.sub(r"(?<=.\n)(?=<!--)|(?<=v3 -->\n)", "\n", spaced) + "\n" * ("<!--" not in spaced)


def only_inserts(before, after):
    rest = iter(after)
    return all(character in rest for character in before)


def copy_product(box, folder):
    """Make `folder` a git repository of the product as it now stands, and return its commit."""
    folder.mkdir(parents=True)
    for name in _PRODUCT:
        if (REPOSITORY / name).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(REPOSITORY / name, folder / name, ignore=ignore)
        else:
            shutil.copy(REPOSITORY / name, folder)
    box.git("init", "-q", cwd=folder)
    return box.commit(cwd=folder)


def stock_copier(version, box):
    """Return a way to run Copier with no terminal, no --trust and no import of our package."""
    env = {"PYTHONPATH": OLDEST_COPIER if version == "oldest" else None}

    def run(*arguments, code=0, user=box, cwd=None):
        done = user.run(sys.executable, "-c", _WITHOUT_OUR_PACKAGE, *arguments, env=env, cwd=cwd)
        assert done.returncode == code, done.stderr
        return done

    return run


def run_from(checkout, box, *arguments):
    """Run the `knomit-hooks` of another checkout, which has its own template and origin."""
    return box.run(sys.executable, "-m", "knomit_hooks", *arguments, env={"PYTHONPATH": checkout})


def record_revision(checkout, box):
    script = checkout / "scripts" / "record_revision.py"
    done = box.run(sys.executable, script, env={"PYTHONPATH": checkout})
    assert done.returncode == 0, done.stderr


class Releases:
    """Two commits of the product. `source` is at the second, and its clone `old` at the first."""

    NEWS = "A sentence that the second release adds."

    def __init__(self, box):
        self.source, self.old = box.root / "source", box.root / "old"
        self.first = copy_product(box, self.source)
        box.git("clone", "-q", self.source, self.old)
        template = self.source / "template"
        replace_in(template / "_parts/block.md", "\n\n| When", f" {self.NEWS}\n\n| When")
        replace_in(template / "_parts/settings.json", "hook post-ask ||", "hook post-ask || : ||")
        for name in (SKILL, COMMAND):
            (template / name).write_text(f"{(template / name).read_text()}\n{self.NEWS}\n")
        record_revision(self.source, box)
        self.second = box.commit(cwd=self.source)
        self.new_block = BLOCK.replace("\n\n| When", f" {self.NEWS}\n\n| When")
