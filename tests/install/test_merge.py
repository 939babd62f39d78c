"""`merge` and `init --merge`: only inserting, and all or nothing."""

import json
import os

import pytest

from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    BLOCK,
    CLAUDE_MD,
    COMPANIONS,
    HOOKS,
    MCP,
    SETTINGS,
    THEIRS,
    companions,
    contents,
    entry,
    marked,
    only_inserts,
    parsed,
    saved_texts,
    servers,
    write_all,
)

LAYOUTS = {
    "two spaces": lambda value: json.dumps(value, indent=2) + "\n",
    "tabs": lambda value: json.dumps(value, indent="\t"),
    "BOM and CRLF": lambda value: "\ufeff" + json.dumps(value, indent=4).replace("\n", "\r\n"),
    "one line": json.dumps,
    "tight": lambda value: json.dumps(value, separators=(",", ":")) + "\n",
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_what_is_added_follows_the_files_own_layout(box, cli, layout):
    box.write(SETTINGS, layout(THEIRS[SETTINGS]))
    theirs = THEIRS[SETTINGS]["hooks"]["SessionStart"]
    hooks = HOOKS | {"SessionStart": theirs + HOOKS["SessionStart"]}

    cli("init", "--merge")

    assert box.read(SETTINGS) == layout({"model": "opus", "hooks": hooks})


def test_merge_folds_each_companion_in_and_a_second_run_changes_no_byte(box, cli):
    write_all(box, THEIRS)
    before = contents(box)
    cli("init")

    cli("merge")

    assert companions(box) == saved_texts(box) == []
    assert all(only_inserts(before[name], after) for name, after in contents(box).items())
    assert servers(box) == THEIRS[MCP]["mcpServers"] | {"knomit-repo-shop": entry("--repo", "shop")}
    assert parsed(box, SETTINGS)["hooks"]["SessionStart"][1:] == HOOKS["SessionStart"]
    assert box.read(CLAUDE_MD) == f"{THEIRS[CLAUDE_MD]}\n{BLOCK}"
    merged = snapshot(box.project)
    for again in (["merge"], ["init", "--merge"], ["init"], ["update"]):
        assert "Nothing needed changing" in cli(*again).stdout
        assert snapshot(box.project) == merged


@pytest.mark.parametrize("route", [[["init"], ["merge"]], [["init", "--merge"]]], ids=str)
@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        (SETTINGS, '{\n  // why\n  "a": 1\n}', ["line 2, column 3", "Claude Code ignores"]),
        (MCP, '{"mcpServers": {},}', ["line 1, column ", "Claude Code ignores"]),
        (SETTINGS, '{"NaN": NaN}', ["line 1, column 9", "Claude Code ignores"]),
        (SETTINGS, '{\n"hooks": {"Stop": null}}', ['line 2, column 19: "Stop" must be an array']),
        (MCP, "[]", ["line 1, column 1: the top level must be an object"]),
        (CLAUDE_MD, "# Shop\n<!-- knomit:integration v2 -->\nMine\n", ["line 2, column 1"]),
    ],
)
def test_one_bad_target_stops_them_all(box, cli, route, name, text, words):
    write_all(box, THEIRS | {name: text})
    before = contents(box)
    for command in route[:-1]:
        cli(*command)

    done = cli(*route[-1], code=1)

    assert [part for part in (f"{name}, line", *words) if part not in done.stderr] == []
    assert contents(box) == before
    assert companions(box) == list(COMPANIONS.values())

    box.write(name, THEIRS[name])
    cli("merge")
    assert companions(box) == []


@pytest.mark.parametrize("name", COMPANIONS.values())
@pytest.mark.parametrize("text", ["", "{}"])
def test_a_companion_that_has_lost_our_part_is_refused(box, cli, name, text):
    write_all(box, THEIRS)
    cli("init")
    box.write(name, text)
    before = snapshot(box.project)

    done = cli("merge", code=1)

    assert name in done.stderr
    assert "`knomit-hooks init` writes it again" in done.stderr
    assert snapshot(box.project) == before


def test_a_legacy_encoding_is_kept(box, cli):
    texts = {SETTINGS: '{"env": {"CITY": "São Paulo"}}', CLAUDE_MD: "# Preços\n"}
    write_all(box, {name: text.encode("cp1252") for name, text in texts.items()})

    cli("init", "--merge")

    merged = {name: data.decode("cp1252") for name, data in contents(box, texts).items()}
    assert json.loads(merged[SETTINGS]) == {"env": {"CITY": "São Paulo"}, "hooks": HOOKS}
    assert merged[CLAUDE_MD] == f"# Preços\n\n{BLOCK}"


def test_utf_16_is_kept_with_a_word_that_claude_code_needs_utf_8(box, cli):
    box.write(CLAUDE_MD, "# Preços\n".encode("utf-16"))

    done = cli("init", "--merge")

    assert (box.project / CLAUDE_MD).read_bytes() == f"# Preços\n\n{BLOCK}".encode("utf-16")
    assert "Save CLAUDE.md as UTF-8" in done.stdout


def test_file_modes_are_kept(box, cli):
    write_all(box, THEIRS)
    modes = {MCP: 0o600, SETTINGS: 0o664, CLAUDE_MD: 0o444}
    for name, mode in modes.items():
        os.chmod(box.project / name, mode)

    cli("init", "--merge")

    assert {name: os.stat(box.project / name).st_mode & 0o777 for name in modes} == modes


def test_text_saved_from_a_private_file_is_private(box, cli):
    twins = {"a": entry("--repo", "shop"), "b": entry("--repo", "old", env={"TOKEN": "secret"})}
    box.write(MCP, {"mcpServers": twins}).chmod(0o600)

    cli("init", "--merge", "--repo=shop")

    (saved,) = box.project.glob(".claude/knomit-saved/mcp*")
    assert "secret" in saved.read_text()
    assert saved.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("text", "merged"),
    [
        ("", BLOCK),
        ("No final newline", f"No final newline\n\n{BLOCK}"),
        ("# Shop\r\n", f"# Shop\n\n{BLOCK}".replace("\n", "\r\n")),
        (f"~~~\n{marked('v2')}~~~\n", f"~~~\n{marked('v2')}~~~\n\n{BLOCK}"),
        ("Text\n```\nnever closed\n", f"Text\n\n{BLOCK}```\nnever closed\n"),
        (f"Above\n{marked('v2')}Below", f"Above\n{BLOCK}Below"),
    ],
    ids=["empty", "no final newline", "CRLF", "quoted block", "open fence", "stale block"],
)
def test_where_the_block_goes(box, cli, text, merged):
    box.write(CLAUDE_MD, text)

    cli("init", "--merge")

    assert box.read(CLAUDE_MD) == merged


@pytest.mark.parametrize("data", [b"\0", b"\0a\n", b"\xff\xfe#"])
def test_a_file_in_no_encoding_is_refused(box, cli, data):
    box.write(CLAUDE_MD, data)

    assert "save it as UTF-8" in cli("init", "--merge", code=1).stderr
    assert (box.project / CLAUDE_MD).read_bytes() == data
