"""`init --merge` then `uninstall` gives back the same bytes, files and folders."""

import json
import shutil

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.layouts import json_text, markdown, values
from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    BLOCK,
    CLAUDE_MD,
    HOOKS,
    MCP,
    SETTINGS,
    entry,
    group,
    only_inserts,
    write_all,
)


def some_of(fields):
    pairs = st.fixed_dictionaries({}, optional=fields).map(lambda chosen: list(chosen.items()))
    return pairs.flatmap(st.permutations).map(dict)


def saved_as_bytes(texts):
    encodings = st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
    return st.builds(str.encode, texts, encodings)


def json_files(documents):
    return saved_as_bytes(documents.flatmap(json_text) | st.sampled_from(["", "\n", " \r\n"]))


groups = st.lists(
    st.sampled_from([group(), group("./a.sh"), group("b", matcher="Edit")]), max_size=2
)
hooks = some_of(dict.fromkeys([*HOOKS, "Notification"], groups))
other_servers = some_of({"db": st.just(entry(command="db")), "odd": values})
projects = some_of(
    {
        MCP: json_files(some_of({"mcpServers": other_servers, "other": values})),
        SETTINGS: json_files(some_of({"hooks": hooks, "env": st.just({}), "other": values})),
        CLAUDE_MD: saved_as_bytes(markdown) | st.just("Preços".encode("cp1252")),
    }
)
FOLDERS = [".claude", ".claude/skills", ".claude/skills/knomit-why", ".claude/commands/octopus"]


@settings(max_examples=60)
@given(files=projects, folders=st.sets(st.sampled_from(FOLDERS)), in_two_steps=st.booleans())
def test_any_project_comes_back_as_it_was(box, cli, files, folders, in_two_steps):
    shutil.rmtree(box.project)
    for folder in (".", *folders):
        (box.project / folder).mkdir(parents=True, exist_ok=True)
    write_all(box, files)
    before = snapshot(box.project)

    for command in [["init"], ["merge"]] if in_two_steps else [["init", "--merge"]]:
        cli(*command)

    assert_merged(box, files)
    assert "Nothing needed changing" in cli("update").stdout
    cli("uninstall")
    assert snapshot(box.project) == before


def assert_merged(box, files):
    merged = {name: (box.project / name).read_bytes() for name in (MCP, SETTINGS, CLAUDE_MD)}
    assert all(only_inserts(data, merged[name]) for name, data in files.items())
    assert json.loads(merged[MCP])["mcpServers"]["knomit-repo-shop"] == entry("--repo", "shop")
    for event, ours in HOOKS.items():
        assert json.loads(merged[SETTINGS])["hooks"][event][-len(ours) :] == ours
    text = merged[CLAUDE_MD].decode(json.detect_encoding(merged[CLAUDE_MD]), "replace")
    assert BLOCK in text.replace("\r\n", "\n").replace("\r", "\n")
