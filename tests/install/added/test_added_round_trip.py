"""Adding agents only inserts, and `uninstall` gives back the same bytes, files and folders."""

import json
import re
import shutil

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.added import (
    CODEX_CONFIG,
    CODEX_HOOKS,
    CURSOR_MCP,
    EVERY_AGENT,
    GEMINI_SETTINGS,
    loaded,
    stores,
)
from tests.support.layouts import json_text, markdown
from tests.support.sandbox import snapshot
from tests.support.scaffold import entry, group, only_inserts, write_all

TOP = [
    "",
    "# Ours, and  spaced  oddly\nmodel   =  'o3'  # why\n",
    'notes = """\n[mcp_servers.knomit-repo-shop]\n"""\nlist = [\n  [1],\n  2, # two\n]\n',
]
SERVERS = [
    "",
    "mcp_servers = {}\n",
    'mcp_servers = {db={command="db"}} # inline\n',
    'mcp_servers.db.command = "db"\n',
    "[mcp_servers]\n",
    '[mcp_servers]\ndb = { command = "db" }\n',
    '[mcp_servers.db]\ncommand = "db"\n[[x]]\na = 1\n[ mcp_servers . "é" ]\ncommand = "e"\n[[x]]\n',
]
END = ["", "\n\n", "[features]\nweb = true\n# the end\n", "  "]


@st.composite
def toml_text(draw):
    text = "".join(draw(st.sampled_from(choices)) for choices in (TOP, SERVERS, END))
    text = text.removesuffix("\n") if draw(st.booleans()) else text
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@st.composite
def commented(draw, texts):
    comments = st.sampled_from(["", "", "", ' // note, "a" }\n', "/* note ] */"])
    tokens = re.findall(r'"(?:[^"\\]|\\.)*"|[\w.+-]+|.', draw(texts), re.DOTALL)
    return "".join(token + draw(comments) for token in tokens)


def as_bytes(texts):
    return st.builds(str.encode, texts, st.sampled_from(["utf-8", "utf-8-sig"]))


def some_of(fields):
    return st.fixed_dictionaries({}, optional=fields)


groups = st.lists(st.sampled_from([group(), group("./a.sh")]), max_size=2)
hooks = some_of(dict.fromkeys(["SessionStart", "AfterTool", "Stop"], groups))
servers = some_of({"db": st.just(entry("https://db.example/x", command="db"))})
gemini = some_of({"mcpServers": servers, "hooks": hooks, "skills": st.just({})}).flatmap(json_text)
blank = st.sampled_from(["", "\n"])
projects = some_of(
    {
        CODEX_CONFIG: as_bytes(toml_text()),
        CODEX_HOOKS: as_bytes(some_of({"hooks": hooks}).flatmap(json_text) | blank),
        GEMINI_SETTINGS: as_bytes(gemini | commented(gemini) | blank),
        CURSOR_MCP: as_bytes(some_of({"mcpServers": servers}).flatmap(json_text) | blank),
        "AGENTS.md": as_bytes(markdown),
        "GEMINI.md": as_bytes(markdown),
    }
)
FOLDERS = [".codex", ".codex/skills", ".gemini/commands", ".cursor/rules", ".agents/skills"]
WAYS = [
    [["init", "--merge", *EVERY_AGENT]],
    [["init", *EVERY_AGENT], ["merge"]],
    [["init", "--merge"], ["init", "--merge", *EVERY_AGENT]],
]


@settings(max_examples=20)
@given(projects, st.sets(st.sampled_from(FOLDERS)), st.sampled_from(WAYS), st.booleans())
def test_any_project_comes_back_as_it_was(box, cli, files, folders, commands, is_rebound):
    shutil.rmtree(box.project)
    for folder in (".", *folders):
        (box.project / folder).mkdir(parents=True, exist_ok=True)
    write_all(box, files)
    before = snapshot(box.project)

    for command in commands:
        cli(*command)
    if is_rebound:
        cli("init", "--merge", "--repo", "till")

    repo = "till" if is_rebound else "shop"
    assert all(one == {f"knomit-repo-{repo}": ["--repo", repo]} for one in stores(box).values())
    assert "--agent gemini" in json.dumps(loaded(box, GEMINI_SETTINGS)["hooks"]["AfterTool"][-1])
    for name, data in files.items():
        assert only_inserts(data, (box.project / name).read_bytes())
    assert "Nothing needed changing" in cli("init", "--merge", *EVERY_AGENT).stdout
    cli("uninstall")
    assert snapshot(box.project) == before
