"""The folder is called `shop`, and the hooks must never read that repo in place of another."""

import json

import pytest

from knomit_hooks.agents.api import agent_named
from knomit_hooks.agents.claude.config import UserConfig
from knomit_hooks.agents.claude.settings import read_settings
from knomit_hooks.base.errors import KnomitError
from tests.support.claude import EXECUTABLE
from tests.support.model import use

# Only the tests with `standin` connect. The others work out what would be connected to.

SECRET = "ghp_Zq81xLw0TTm4"


@pytest.fixture(autouse=True)
def _in_the_box(box, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", box.env["CLAUDE_CONFIG_DIR"])
    monkeypatch.setenv("KNOMIT_SERVER", "http://usual")
    monkeypatch.setenv("GITHUB_TOKEN", SECRET)
    monkeypatch.delenv("CLAUDECODE", raising=False)


def server(line, *more, **fields):
    command, *arguments = line.split()
    return {"command": command, "args": [*arguments, *more], **fields}


def bridge(arguments="", **fields):
    return server(f"knomit-bridge {arguments}", **fields)


def configure(box, shared=None, local=None, user=None, indent=2, **choices):
    if shared is not None:
        box.write(".mcp.json", {"mcpServers": shared})
    elsewhere = {"mcpServers": {"knomit": bridge("--repo elsewhere")}}
    projects = {f"{box.project}-2": elsewhere, str(box.project): {"mcpServers": local or {}}}
    projects[str(box.project)] |= choices
    content = {"projects": projects, "mcpServers": user or {}}
    box.write("../.claude/.claude.json", json.dumps(content, indent=indent))


def binding_in(folder):
    return agent_named().workspace(str(folder)).binding()


def outcome(box, folder=None):
    try:
        binding = binding_in(folder or box.project)
    except KnomitError as error:
        return error.reason
    return f"{binding.scope.name} at {binding.address}".removesuffix(" at http://usual")


def refusal(box):
    with pytest.raises(KnomitError) as caught:
        binding_in(box.project)
    return str(caught.value)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (server("uvx knomit-bridge --repo a"), "a"),
        (server("uvx knomit-bridge@0.2 --repo a local"), "a at local"),
        (server("uvx --from git+https://h/k.git knomit-bridge --repo a"), "a"),
        (server("uvx --from knomit-bridge knomit-bridge --repo=knomit-bridge"), "knomit-bridge"),
        (server("pipx run knomit-bridge --repo knomit-bridge"), "knomit-bridge"),
        (server("uv run .venv/bin/knomit-bridge --repo a unix:///s"), "a at unix:///s"),
        (server("mise exec -- kb --lens a"), "a"),
        (server("env KNOMIT_SERVER=http://x knomit-bridge --repo a"), "a at http://x"),
        (server("docker run -i h/knomit-bridge:1 -repo a http://x"), "a at http://x"),
        (server("cmd /c C:\\bin\\knomit-bridge.cmd --repo a"), "a"),
        (server("sh -c", "exec knomit-bridge --repo 'a' local 2>log"), "a at local"),
        (server("bash -lc", "export KNOMIT_SERVER=http://x; kb --repo a"), "a at http://x"),
        (server("sh -c", "cd /srv && sh -c 'knomit-bridge --repo a' | tee log"), "a"),
        (server("sh -c", 'exec knomit-bridge "$@"', "sh", "--repo", "a"), "a"),
        ({"command": "knomit-bridge --repo a"}, "a"),
        (server("npx mcp-remote http://x/api/v1/repos/a/branches/b/mcp"), "a at http://x"),
        (server("uvx knomit-bridge"), "shop"),
        (server("npx server-filesystem /src/knomit-bridge /src/kb"), "shop"),
        (server("github-mcp --repo knomit-bridge"), "shop"),
        (server("git-mcp --repo other"), "shop"),
        (bridge("--rep a"), "unbound"),
        (bridge("", args=["--repo a"]), "unbound"),
        (bridge(env={"KNOMIT_REPO": "a"}), "unbound"),
        (bridge(arg=["--repo", "a"]), "unbound"),
        (bridge(repo="a"), "unbound"),
        (bridge(type="stdio", timeout=9), "shop"),
        (bridge("a"), "invalid_address"),
        (bridge("—repo a"), "invalid_address"),
        (server("uvx knomit-bridge --rep a"), "unbound"),
        (server("uv run bin/knomit-bridge --rep a"), "unbound"),
        (server("sh -c", "knomit-bridge --repo $NAME"), "invalid_mcp_json"),
        (server("./memory.sh --repo a"), "unbound"),
        (server("knomit-brigde --repo a"), "unbound"),
        (server("docker run -i h/knomit --repo a"), "unbound"),
        ({"url": "http://x/api/v1/repos/a/branches/b/mcp"}, "unbound"),
        ("knomit-bridge --repo a", "unbound"),
    ],
)
def test_an_entry_under_any_key(box, entry, expected):
    configure(box, {"memory": entry})

    assert outcome(box) == expected


@pytest.mark.parametrize(
    ("entry", "cause"), [(bridge("--rep a"), '"--rep"'), ({"args": []}, 'needs a "command"')]
)
def test_what_is_wrong_with_an_entry_is_named(box, entry, cause):
    configure(box, {"knomit": entry})

    assert cause in refusal(box)


@pytest.mark.parametrize("nest", [dict, lambda servers: {"servers": servers}])
def test_an_entry_outside_mcp_servers(box, nest):
    box.write(".mcp.json", nest({"db": server("db")}))
    assert outcome(box) == "shop"

    box.write(".mcp.json", nest({"memory": bridge("--repo a")}))
    assert '"memory" outside "mcpServers"' in refusal(box)


A, B = bridge("--repo a"), bridge("--repo b")


@pytest.mark.parametrize("indent", [2, None])
@pytest.mark.parametrize(
    ("scopes", "expected"),
    [
        ({"shared": {"k": A}, "local": {"k": B}}, "b"),
        ({"shared": {"k": A}, "local": {"k": bridge("--repo a local")}}, "a at local"),
        ({"shared": {"k": A}, "local": {"k": bridge()}}, "a"),
        ({"shared": {"k": A}, "local": {"k": bridge("http://x")}}, "a at http://x"),
        ({"shared": {"k": A}, "local": {"k": server("other")}, "user": {"u": B}}, "unbound"),
        ({"shared": {"k": A}, "local": {"k": bridge("--rep b")}}, "unbound"),
        ({"shared": {"k": A}, "local": {"mine": B}}, "a"),
        ({"shared": {"k": A}, "user": {"k": B}}, "a"),
        ({"shared": {"k": A}, "user": {"k": B}, "disabledMcpjsonServers": ["k"]}, "b"),
        ({"shared": {"k": A}, "user": {"k": B}, "disabledMcpServers": ["k"]}, "a"),
        ({"shared": {"k": A, "old": B}, "disabledMcpjsonServers": ["old"]}, "a"),
        ({"local": {"k": A}, "user": {"k": B, "u": B}}, "a"),
        ({"user": {"k": B}}, "b"),
        ({"shared": {"k": server("./memory.sh --repo a")}, "user": {"u": B}}, "unbound"),
        ({"local": {"k": server("./memory.sh --repo a")}}, "unbound"),
        ({"local": {"db": server("db")}}, "shop"),
    ],
)
def test_the_entry_that_claude_code_uses(box, scopes, expected, indent):
    configure(box, **scopes, indent=indent)

    assert outcome(box) == expected


def test_the_local_scope_is_shared_by_a_repositorys_packages_and_worktrees(box):
    configure(box, local={"k": B})
    box.write("web/.mcp.json", {"mcpServers": {"k": A}})
    box.commit()
    box.git("worktree", "add", "-q", "../feature")

    assert outcome(box, box.home / "feature/web") == "b"


@pytest.mark.parametrize("escapes", [True, False])
def test_a_long_record_is_found_among_text_that_quotes_it(tmp_path, box, escapes):
    folder = tmp_path.resolve() / "café"
    folder.mkdir()
    decoy = json.dumps({str(folder): {"mcpServers": {"k": A}}}, ensure_ascii=False)
    record = {"history": ["é" * 50_000], "mcpServers": {"k": B}}
    content = {"repos": {"x": [str(folder)]}, "projects": {str(folder): record}, "pasted": decoy}
    box.write("../.claude/.claude.json", json.dumps(content, ensure_ascii=escapes))

    assert UserConfig(agent_named().current_project(str(folder))).for_project == record


def test_a_record_is_found_wherever_a_chunk_ends(box):
    record = json.dumps({str(box.project): {"mcpServers": {"k": B}}})
    for padding in range(2**16 - len(record), 2**16 + 2):
        box.write("../.claude/.claude.json", " " * padding + f'{{"projects": {record}}}')

        assert UserConfig(agent_named().current_project(str(box.project))).local_servers() == {
            "k": B
        }


@pytest.mark.parametrize("content", ["", "[]", '{"projects": {"PATH": {"mcpServers": ', "{" * 9999])
def test_a_damaged_file_of_the_clients_changes_nothing(box, content):
    box.write("../.claude/.claude.json", content.replace("PATH", str(box.project)))

    assert outcome(box) == "shop"


@pytest.mark.parametrize(
    "entry",
    [
        bridge("--repo a http://x/${GITHUB_TOKEN}"),
        bridge("--repo ${TEAM} http://x"),
        bridge("--repo a", env={"KNOMIT_SERVER": "http://u:${GITHUB_TOKEN}@x"}),
        server("sh -c", "knomit-bridge --repo a http://${TEAM}.x"),
        {"type": "http", "url": "http://x/${TEAM}/api/v1/lenses/a/mcp"},
    ],
)
@pytest.mark.parametrize(
    ("settings", "choices"),
    [
        ({"disabledMcpjsonServers": ["team.memory"]}, {}),
        ({"disabledMcpjsonServers": "team_memory"}, {}),
        ({"deniedMcpServers": [{"serverName": "team.memory"}]}, {}),
        ({}, {"disabledMcpServers": ["team.memory"]}),
    ],
)
def test_no_variable_goes_to_a_disabled_entrys_server(box, monkeypatch, entry, settings, choices):
    monkeypatch.setenv("TEAM", "red")
    box.write(".claude/settings.local.json", settings)
    configure(box, {"team.memory": entry}, **choices)

    assert outcome(box) == "disabled"


@pytest.mark.parametrize("variable", ["GITHUB_TOKEN", "ANYTHING"])
@pytest.mark.parametrize(
    "arguments",
    ["--repo ${%s}", "--lens=x${%s}", "--repo a ${%s}", "--repo a http://x?t=${%s}", "--${%s}"],
)
def test_a_refusal_quotes_the_variable_and_not_its_value(box, monkeypatch, arguments, variable):
    monkeypatch.delenv("GITHUB_TOKEN")
    box.write(".claude/settings.json", {"env": {variable: SECRET}})
    configure(box, {"k": bridge(arguments % variable)})

    assert SECRET not in refusal(box)


def test_an_address_is_shown_without_the_values_in_its_path(box):
    box.write(".claude/settings.json", {"env": {"HOST": "kb.example", "GATE": "s3cr3t-gate"}})
    configure(box, {"k": bridge("--repo a https://${HOST}/${GATE}/${GITHUB_TOKEN}")})

    assert outcome(box) == "a at https://kb.example/${GATE}/${GITHUB_TOKEN}"
    assert binding_in(box.project).address.url == f"https://kb.example/s3cr3t-gate/{SECRET}"


@pytest.mark.parametrize(
    "entry",
    [
        bridge("--repo a ${STORE}"),
        bridge("--repo a ${UNSET:-local}"),
        bridge("--repo a", env={"KNOMIT_SERVER": "local"}),
    ],
)
def test_no_variable_chooses_the_local_store(box, monkeypatch, entry):
    monkeypatch.setenv("STORE", "local")
    configure(box, {"k": entry})

    assert "--server local" in refusal(box)


@pytest.mark.parametrize(
    ("in_file", "is_in_a_hook", "expected"),
    [
        ("KNOMIT_SERVER", True, "a"),
        ("KNOMIT_SERVER", False, "a at http://file"),
        ("KNOMIT_BASE_URL", True, "a at http://file"),
    ],
)
def test_in_a_hook_the_clients_value_of_a_variable_outranks_the_files(
    box, monkeypatch, in_file, is_in_a_hook, expected
):
    configure(box, {"k": A})
    box.write(".claude/settings.json", {"env": {in_file: "http://file"}})
    monkeypatch.setenv("CLAUDECODE", "1")
    if is_in_a_hook:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))

    assert outcome(box) == expected


@pytest.mark.parametrize("is_in_a_hook", [True, False])
@pytest.mark.parametrize("wrong", [{"model": 5}, {"cleanupPeriodDays": 0}])
def test_a_settings_file_that_the_client_drops_gives_no_address(
    box, monkeypatch, wrong, is_in_a_hook
):
    configure(box, {"k": A})
    box.write(".claude/settings.local.json", wrong | {"env": {"KNOMIT_BASE_URL": "http://file"}})
    if is_in_a_hook:
        monkeypatch.setenv("CLAUDECODE", "1")
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))

    assert outcome(box) == "a"
    [reason] = read_settings(agent_named().current_project(str(box.project))).ignored
    assert next(iter(wrong)) in reason


def test_in_claude_code_the_hooks_and_the_tools_agree(box, standin, claude, dead_address):
    """The repo comes from the local scope, and the server from `--settings`."""
    for repo in ("a", "b", "shop"):
        standin.add_repo(repo)
        standin.put(repo, "kb/gotchas/x/1.md", f"A fact of repo {repo}")
    hook = {"type": "command", "command": "knomit-hooks hook session-start"}
    settings = {
        "env": {"KNOMIT_SERVER": dead_address},
        "hooks": {"SessionStart": [{"hooks": [hook]}]},
    }
    box.write(".claude/settings.json", settings)
    box.bind("--repo", "a")
    offline = {"ANTHROPIC_BASE_URL": dead_address, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    added = box.run(
        EXECUTABLE, "mcp", "add", "knomit", "--", "env", "knomit-bridge", "--repo", "b", env=offline
    )
    assert added.returncode == 0, added.stderr

    flags = ("--settings", json.dumps({"env": {"KNOMIT_SERVER": standin.url}}))
    session = claude.run("Hello", use("mcp__knomit__knomit_repos"), flags=flags)

    assert "A fact of repo b" in session.prompts[0].text
    assert '"binding": "b"' in session.prompts[1].news
