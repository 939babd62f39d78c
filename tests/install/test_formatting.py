"""A formatter's changes to our files are no edit. The cases are what Prettier 3 does."""

import json
import re

import pytest

from knomit_hooks.install.wording import is_same_wording
from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    ANSWERS,
    CLAUDE_MD,
    RECORD,
    SETTINGS,
    SKILL,
    THEIRS,
    reformat,
    replace_in,
    saved_texts,
    write_all,
)


@pytest.mark.parametrize(
    ("ours", "formatted"),
    [
        ("| a | b |\n|---|---|\n| c | d |", "| a   | b   |\n| --- | --- |\n| c   | d   |"),
        ("Say *why*, __once__.", "Say _why_, **once**."),
        ("* one\n  + two", "- one\n    - two"),
        ("> One long line", "> One long\n> line"),
        ("a * b and knomit_query", "a \\* b and knomit\\_query"),
        ('---\nhint: "[area]"\n---\n# A', "---\r\nhint: '[area]'\r\n---\r\n\r\n# A\r\n"),
    ],
)
def test_what_is_formatting(ours, formatted):
    assert is_same_wording(ours, formatted)


@pytest.mark.parametrize(
    "edited",
    ["Run `a --force` twice.", "Run `a -force` once.", "run `a --force` once.", "Run `a --force`."],
)
def test_what_is_an_edit(edited):
    assert not is_same_wording("Run `a --force` once.", edited)


@pytest.fixture
def original(box, cli):
    """Set a project up and format it, and return how it was before."""
    write_all(box, THEIRS | {SETTINGS: "{}\n"})
    before = snapshot(box.project)
    cli("init", "--merge")
    for path in box.project.rglob("*.md"):
        path.write_text(reformat(path.read_text()))
    box.write(RECORD, json.dumps(json.loads(box.read(RECORD))))
    box.write(ANSWERS, re.sub("(revision: .*)", r"\1 # formatted", box.read(ANSWERS)))
    return before


def test_update_leaves_the_formatting_and_uninstall_removes_the_files(box, cli, original):
    formatted = snapshot(box.project)

    assert "Nothing needed changing" in cli("update").stdout
    assert snapshot(box.project) == formatted
    cli("uninstall")
    assert snapshot(box.project) == original


@pytest.mark.usefixtures("original")
def test_an_edit_among_the_formatting_is_still_saved(box, cli):
    replace_in(box.project / CLAUDE_MD, "## Shared", "## Our shared")
    box.write(SKILL, box.read(SKILL) + "Ask first.\n")

    cli("update")

    assert ["Our shared" in text or "Ask first." in text for text in saved_texts(box)] == [True] * 2
