"""Each agent's hooks read the store that its own tools write."""

import json
import sys

import pytest

from knomit_hooks.agents.api import agent_named
from knomit_hooks.base.errors import KnomitError
from tests.support.payloads import Replay
from tests.support.sandbox import BIN

CODEX, GEMINI = ".codex/config.toml", ".gemini/settings.json"
BRIDGE = '[mcp_servers.knomit]\ncommand = "knomit-bridge"\n'
FERRY = {"command": "knomit-bridge", "args": ["--repo", "ferry", "local"]}
IN_TOML = BRIDGE + 'args = ["--repo", "ferry", "local"]\n'
THROUGH_SH = """[mcp_servers.knomit]
command = "sh"
args = ["-c", 'exec env "knomit-bridge" "--repo" "${REPO}" "local"']
"""
ROUTE = "http://127.0.0.1:9/api/v1/repos/ferry/branches/main/mcp"


@pytest.fixture
def repo_of(box, monkeypatch):
    """Name the repo that an agent's hooks read in a project whose .mcp.json names `shop`."""
    for name, value in (box.env | {"REPO": "ferry"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(box.project)
    box.bind("--repo", "shop", "local")
    return lambda agent: agent_named(agent).workspace().binding().scope.name


@pytest.mark.parametrize(
    ("agent", "file", "content", "repo"),
    [
        ("codex", CODEX, 'model = "any"', "shop"),
        ("codex", CODEX, IN_TOML, "ferry"),
        ("codex", CODEX, "\ufeff" + IN_TOML.replace("\n", "\r\n"), "ferry"),
        ("codex", f"../{CODEX}", IN_TOML, "ferry"),
        ("codex", CODEX, IN_TOML + "enabled = false", "shop"),
        ("codex", CODEX, BRIDGE, "shop"),
        ("codex", CODEX, THROUGH_SH, "ferry"),
        ("codex", CODEX, f'mcp_servers.kb.url = "{ROUTE}"', "ferry"),
        ("gemini", GEMINI, {"mcpServers": {"other": {"command": "x"}}}, "shop"),
        (
            "gemini",
            GEMINI,
            f'// Ours\n{{"mcpServers": /* "a" */ {{"k": {json.dumps(FERRY)}}}}}',
            "ferry",
        ),
        ("gemini", GEMINI, {"mcpServers": {"k": FERRY | {"args": ["--repo", "$REPO"]}}}, "ferry"),
        ("gemini", f"../{GEMINI}", {"mcpServers": {"k": {"httpUrl": ROUTE}}}, "ferry"),
        ("copilot", CODEX, IN_TOML, "shop"),
        ("claude", CODEX, IN_TOML, "shop"),
    ],
)
def test_an_agents_own_entry_comes_before_the_projects(box, repo_of, agent, file, content, repo):
    box.write(file, content)

    assert repo_of(agent) == repo


def test_copilots_personal_entry_serves_only_where_the_project_has_none(box, repo_of):
    box.write("../.copilot/mcp-config.json", {"mcpServers": {"knomit": FERRY}})
    assert repo_of("copilot") == "shop"

    box.write(".mcp.json", {"mcpServers": {}})
    assert repo_of("copilot") == "ferry"


@pytest.mark.parametrize("agent", ["codex", "gemini", "copilot"])
def test_what_only_claude_code_has_been_told_does_not_count(box, repo_of, agent):
    local = {"projects": {str(box.project): {"mcpServers": {"knomit": FERRY}}}}
    box.write("../.claude/.claude.json", local)

    assert (repo_of("claude"), repo_of(agent)) == ("ferry", "shop")


@pytest.mark.parametrize(
    ("agent", "file", "content"),
    [("codex", CODEX, BRIDGE + "["), ("gemini", GEMINI, '{"mcpServers"')],
)
def test_a_file_that_does_not_parse_is_named_and_no_repo_is_guessed(
    box, repo_of, agent, file, content
):
    box.write(file, content)

    with pytest.raises(KnomitError, match=f"{file}.*not valid"):
        repo_of(agent)


def test_codexs_file_is_parsed_once_for_each_change_and_no_other_server_is_kept(box, repo_of):
    box.write(CODEX, IN_TOML + '[mcp_servers.mail]\ncommand = "mail"\nenv.PASSWORD = "hunter2"')
    hook = (sys.executable, "-X", "importtime", BIN / "knomit-hooks", "hook", "session-start")

    runs = [box.run(*hook, "--agent=codex", stdin=b"{}") for _ in range(2)]

    assert ["tomllib" in run.stderr for run in runs] == [True, False]
    assert not any(b"hunter2" in path.read_bytes() for path in box.state.glob("configs/*/*"))
    box.write(CODEX, IN_TOML.replace("ferry", "barge"))
    assert repo_of("codex") == "barge"


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_another_project_in_a_variable_or_as_a_commands_folder_is_not_read(box, repo_of, agent):
    other = box.write("../other/.mcp.json", {"mcpServers": {"knomit": FERRY}}).parent
    box.cli("facts", "add", "Ours", "--topic=invariants").check_returncode()
    env = {"CLAUDE_PROJECT_DIR": other, "GEMINI_PROJECT_DIR": box.project}

    done = Replay(box, agent)("session-start", "session_start", env, cwd=str(other))

    assert "(repo shop)" in done.text


@pytest.mark.parametrize(("client", "repo"), [("codex-mcp-client", "ferry"), ("other", "shop")])
def test_the_relay_goes_by_the_entries_of_the_agent_that_greets_it(box, repo_of, client, repo):
    box.write(CODEX, IN_TOML)
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": client}}},
        {"id": 2, "method": "tools/call", "params": {"name": "knomit_repos"}},
    ]
    lines = "".join(json.dumps(one | {"jsonrpc": "2.0"}) + "\n" for one in requests)

    answer = box.run("knomit-bridge", stdin=lines.encode()).stdout.splitlines()[-1]

    assert f'\\"{repo}\\"' in answer
