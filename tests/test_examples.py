"""Everything in examples/, run as its comments say."""

import json
import re
import shutil
import sys

import pytest

from tests.support.sandbox import REPOSITORY, Sandbox

EXAMPLES = REPOSITORY / "examples"


@pytest.fixture(scope="module")
def demo(tmp_path_factory, dead_address):
    box = Sandbox(tmp_path_factory.mktemp("demo"), dead_address)
    done = box.run(sys.executable, "-m", "examples.demo", cwd=REPOSITORY, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_demo_plays_all_five_hooks_the_queue_and_stale(demo):
    expected = [
        "[SessionStart] tells Claude:",
        "/knomit-decided",
        "/knomit-retract",
        "[Stop] tells you:",
        "[PreCompact] tells the summariser:",
        "+    return sum(item.cents for item in items) * 120 // 100",
        "Nothing is stale",
        "- src/receipt.py:5: Never read the local time",
        "src/receipt.py:5: rule broken",
        "use integer cents",
        "1 item waiting",
    ]

    assert [words for words in expected if words not in demo] == []


def test_the_demo_uses_nothing_from_the_tests():
    for script in EXAMPLES.glob("*.py"):
        assert not re.search(r"(?m)^\s*(from|import) tests", script.read_text(encoding="utf-8"))


def test_the_smoke_test_that_ci_runs_on_every_system_passes(box):
    done = box.run(sys.executable, "-m", "scripts.smoke", cwd=REPOSITORY)

    assert done.returncode == 0, done.stderr


def lines_of(output):
    """Split `output` into lines, without the ids, hashes and dates that differ from run to run."""
    return re.sub(r"\d{4}-\d\d-\d\d|\b[0-9a-f]{6,}\b", "ID", output).splitlines()


def test_the_readme_quotes_the_demo(demo):
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    quoted = lines_of(readme.partition("```text\n")[2].partition("```")[0])

    assert len(quoted) > 10
    assert [line for line in quoted if line not in lines_of(demo)] == []


@pytest.mark.parametrize(
    ("kind", "key", "arguments"),
    [
        ("local", "knomit-repo-shop", ["--repo", "shop", "local"]),
        ("repo", "knomit-repo-shop", ["--repo", "shop"]),
        ("lens", "knomit-lens-storefront", ["--lens", "storefront", "https://knomit.example.com"]),
    ],
)
def test_an_answers_file_sets_a_project_up(box, kind, key, arguments):
    source = box.root / "source"
    shutil.copytree(REPOSITORY / "template", source / "template")
    shutil.copy(REPOSITORY / "copier.yml", source)
    answers = EXAMPLES / f"{kind}.answers.yml"

    done = box.run("copier", "copy", "--defaults", "--data-file", answers, source, ".")

    assert done.returncode == 0, done.stderr
    assert json.loads(box.read(".mcp.json"))["mcpServers"][key]["args"] == arguments
