"""How Codex and Gemini CLI are led to the block, among the files that a project already has."""

import pytest

from knomit_hooks.install import bundled
from tests.support.added import CODEX_CONFIG, GEMINI_SETTINGS, findings, loaded
from tests.support.payloads import Replay
from tests.support.sandbox import snapshot
from tests.support.scaffold import write_all

SET_UP = ("init", "--merge", "--server", "local", "--agent", "codex", "--agent", "gemini")
BLOCK = "## Shared memory (knomit)"
IMPORT, COPY = "@./.gemini/knomit.md", ".gemini/knomit.md"
FALLBACKS = "project_doc_fallback_filenames"


def from_the_hook(box, agent):
    return Replay(box, agent)("session-start", "session_start").text.count(BLOCK)


@pytest.mark.parametrize(
    ("theirs", "merged"),
    [
        ("", f"{IMPORT}\n"),
        ("Ours.\r\nAll.", f"Ours.\r\nAll.\r\n\r\n{IMPORT}\r\n"),
        ("Ours.\n```sh\nmake\n", f"Ours.\n\n{IMPORT}\n```sh\nmake\n"),
    ],
)
def test_gemini_md_imports_a_copy(box, cli, theirs, merged):
    box.write("GEMINI.md", theirs)
    before = snapshot(box.project)

    cli(*SET_UP)

    assert (box.read("GEMINI.md"), box.read(COPY)) == (merged, f"{bundled.block()}\n")
    assert from_the_hook(box, "gemini") == 0
    cli("uninstall")
    assert snapshot(box.project) == before


@pytest.mark.parametrize(
    ("files", "link", "given"),
    [
        ({"GEMINI.md": "@./CLAUDE.md\n"}, None, 0),
        ({GEMINI_SETTINGS: {"context": {"fileName": "CLAUDE.md"}}}, None, 0),
        ({"CLAUDE.md": "Ours.\n"}, ("GEMINI.md", "CLAUDE.md"), 0),
        ({"GEMINI.md": "Ours.\n"}, ("CLAUDE.md", "GEMINI.md"), 0),
        ({"AGENTS.md": "Ours.\n"}, ("GEMINI.md", "AGENTS.md"), 1),
        ({"GEMINI.md": "Ours.\n"}, ("AGENTS.md", "GEMINI.md"), 1),
        ({"GEMINI.md": "Ours.\n", "CLAUDE.md": "@GEMINI.md\n"}, None, 1),
    ],
)
def test_no_import_is_added_where_an_agent_would_get_the_block_twice(box, cli, files, link, given):
    write_all(box, files)
    if link:
        (box.project / link[0]).symlink_to(link[1])
    before = snapshot(box.project)

    cli(*SET_UP)

    assert not any(IMPORT in path.read_text() for path in box.project.glob("*.md*"))
    assert not (box.project / COPY).exists()
    assert from_the_hook(box, "gemini") == given
    assert "Nothing needed changing" in cli("update").stdout
    cli("uninstall")
    assert snapshot(box.project) == before


def test_an_import_that_has_come_to_repeat_the_block_is_noticed_and_removed(box, cli):
    cli(*SET_UP)
    box.write("CLAUDE.md", f"@GEMINI.md\n{box.read('CLAUDE.md')}")
    assert "gets it twice" in str(findings(cli, "gemini"))

    cli("update")

    assert not (box.project / "GEMINI.md").exists()
    assert "twice" not in str(findings(cli, "gemini"))


def test_doctor_sees_a_users_own_setting_that_repeats_the_block(box, cli):
    cli(*SET_UP)
    box.write(box.home / GEMINI_SETTINGS, {"context": {"fileName": ["CLAUDE.md"]}})

    assert f"{box.project / COPY} and {box.project}/CLAUDE.md" in str(findings(cli, "gemini"))


@pytest.mark.parametrize(
    ("files", "names", "given"),
    [
        ({}, ["CLAUDE.md"], 0),
        ({CODEX_CONFIG: "#:schema x.json\r\n[features]\r\na = true"}, ["CLAUDE.md"], 0),
        ({"CLAUDE.md": "A long file.\n" * 2500}, ["CLAUDE.md"], 1),
        ({"AGENTS.md": "Ours.\n"}, None, 1),
        ({CODEX_CONFIG: f"{FALLBACKS} = []\n"}, [], 1),
        ({CODEX_CONFIG: f'{FALLBACKS} = ["CLAUDE.md"]\n'}, ["CLAUDE.md"], 0),
    ],
)
def test_codex_reads_claude_md_where_it_can_and_else_the_hook_gives_the_block(
    box, cli, files, names, given
):
    write_all(box, files)
    before = snapshot(box.project)

    cli(*SET_UP)

    assert loaded(box, CODEX_CONFIG).get(FALLBACKS) == names
    assert box.read(CODEX_CONFIG).find("#:schema") <= 0
    assert from_the_hook(box, "codex") == given
    cli("uninstall")
    assert snapshot(box.project) == before
