"""A project has one repo or lens, whatever `init` is told."""

import json

import pytest

from tests.support.sandbox import snapshot
from tests.support.scaffold import ANSWERS, MCP, companions, entry, saved_texts, servers

URL = "https://kb.example.com"
HTTP_ENTRY = {"type": "http", "url": f"{URL}/api/v1/lenses/work/mcp"}


def bind(box, **entries):
    box.write(MCP, {"mcpServers": {key.replace("_", "-"): one for key, one in entries.items()}})


@pytest.mark.parametrize("flags", [[], ["--merge"]], ids=str)
@pytest.mark.parametrize(
    "existing",
    [entry("-lens", "work", URL), entry("--lens=work", command="/opt/kb"), HTTP_ENTRY],
    ids=["bridge", "kb", "http"],
)
def test_with_no_flag_the_projects_scope_is_adopted(box, cli, flags, existing):
    bind(box, memory=existing)
    before = box.read(MCP)

    assert 'The scope is lens "work"' in cli("init", *flags).stdout
    assert box.read(MCP) == before
    assert "lens: work" in box.read(ANSWERS)
    assert companions(box) == []


@pytest.mark.parametrize(
    "route", [[["init", "--merge"]], [["init"], ["update"], ["merge"]]], ids=str
)
def test_a_new_scope_replaces_the_old_and_keeps_the_rest_of_the_entry(box, cli, route):
    theirs = {"command": "/opt/knomit-bridge", "env": {"SSL_CERT_FILE": "ca.pem"}}
    bind(box, knomit_repo_old=entry("--repo=old", "--log", "a.log", URL, **theirs))

    said = cli(*route[0], "--lens", "work").stdout
    for command in route[1:]:
        cli(*command)

    assert 'repo "old" is replaced by lens "work"' in said
    assert servers(box) == {
        "knomit-lens-work": entry("--lens", "work", "--log", "a.log", URL, **theirs)
    }


def test_a_key_of_the_users_choosing_is_kept(box, cli):
    bind(box, knomit=entry("--repo", "old"))

    cli("init", "--merge", "--repo", "shop")

    assert servers(box) == {"knomit": entry("--repo", "shop")}


@pytest.mark.parametrize(
    ("unbound", "bound"),
    [
        (entry(command="kb"), entry("--repo", "shop", command="kb")),
        ({"command": "knomit-bridge"}, entry("--repo", "shop")),
        (entry(URL), entry("--repo", "shop", URL)),
    ],
)
def test_an_unbound_entry_gets_the_scope(box, cli, unbound, bound):
    bind(box, knomit_repo_shop=unbound)

    cli("init", "--merge")

    assert servers(box) == {"knomit-repo-shop": bound}


def test_two_scopes_need_a_flag_and_then_become_one(box, cli):
    bind(box, a=entry("--repo", "old", URL), b=entry("--repo", "shop"))
    before = snapshot(box.project)

    assert 'repo "old" and repo "shop"' in cli("init", "--merge", code=1).stderr
    assert snapshot(box.project) == before

    assert (
        'the entry "a", for repo "old", is removed' in cli("init", "--merge", "--repo=shop").stdout
    )
    assert servers(box) == {"b": entry("--repo", "shop")}
    assert URL in saved_texts(box)[0]


def test_a_wrapper_script_is_given_the_new_scope(box, cli):
    bind(box, knomit=entry("--repo", "old", command="./wrap.sh"))

    cli("init", "--merge", "--repo", "shop")

    assert servers(box) == {"knomit": entry("--repo", "shop", command="./wrap.sh")}


def test_a_server_that_only_borrows_the_name_is_left_alone(box, cli):
    bind(box, knomit_docs=entry("docs-mcp", command="npx"))

    cli("init", "--merge")

    assert list(servers(box)) == ["knomit-docs", "knomit-repo-shop"]


def test_the_server_and_the_bridge_change_only_when_named(box, cli):
    cli("init", "--server", URL)

    cli("init", "--merge", "--bridge", "kb")
    assert servers(box) == {"knomit-repo-shop": entry("--repo", "shop", URL, command="kb")}

    cli("init", "--merge", "--server", "")
    assert servers(box) == {"knomit-repo-shop": entry("--repo", "shop", command="kb")}


def test_an_http_entry_is_not_rewritten(box, cli):
    bind(box, memory=HTTP_ENTRY)

    assert "in its url" in cli("init", "--merge", "--repo", "shop", code=1).stderr
    assert servers(box) == {"memory": HTTP_ENTRY}


def test_a_broken_file_that_may_name_a_scope_is_not_guessed_past(box, cli):
    box.write(MCP, '{"mcpServers": {"knomit": {"args": ["--repo", "old"],}}}')

    assert "fix it first" in cli("init", code=1).stderr
    assert list(snapshot(box.project)) == [MCP]


def test_an_entry_that_hides_another_under_its_key_is_refused(box, cli):
    twins = ", ".join(f'"knomit-repo-a": {json.dumps(entry("--repo", name))}' for name in "ba")
    box.write(MCP, f'{{"mcpServers": {{{twins}}}}}')
    before = box.read(MCP)

    assert "appears more than once" in cli("init", "--merge", "--repo=shop", code=1).stderr
    assert box.read(MCP) == before


def test_an_entry_that_is_replaced_is_saved_and_named(box, cli):
    bind(box, knomit=entry("--lens", "harbour", URL))

    said = cli("init", "--merge", "--repo", "x").stdout
    cli("uninstall")

    (saved,) = box.project.glob(".claude/knomit-saved/mcp.json.*")
    assert json.loads(f"{{{saved.read_text()}}}") == {"knomit": entry("--lens", "harbour", URL)}
    assert 'lens "harbour" is replaced' in said
    assert saved.name in said


def test_a_bridge_behind_a_launcher_is_adopted_and_only_its_own_arguments_change(box, cli):
    launcher = ("--from", "git+https://git.example.com/kc", "knomit-bridge")
    bind(box, memory=entry(*launcher, command="uvx"))

    cli("init", "--merge", "--repo", "core", "--bridge", "knomit-bridge")
    cli("init", "--merge", "--server", "local")

    assert servers(box) == {"memory": entry(*launcher, "--repo", "core", "local", command="uvx")}


def test_a_bridge_inside_a_shell_command_is_adopted_and_never_rewritten(box, cli):
    bind(box, memory=entry("-c", "exec knomit-bridge --repo core", command="sh"))
    before = box.read(MCP)

    assert 'repo "core"' in cli("init", "--merge").stdout
    assert "a command line of yours" in cli("init", "--merge", "--repo=x", code=1).stderr
    assert box.read(MCP) == before


def test_the_folders_name_does_not_serve_beside_a_script_that_may_name_a_repo(box, cli):
    bind(box, memory=entry("--repo", "core", command="./memory.sh"))

    assert "may be knomit's" in cli("init", "--merge", "--local-if-new", code=1).stderr
    assert list(snapshot(box.project)) == [MCP]


def test_no_variables_value_is_printed_or_recorded(box, cli, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "s3cret-value")
    bind(box, knomit=entry("--repo", "${API_TOKEN}", "https://kb.example.com/${API_TOKEN}"))

    refused = cli("init", "--merge", code=1)
    rebound = cli("init", "--merge", "--repo=shop", "--server=local")

    assert "a secret variable" in refused.stderr
    assert "s3cret" not in f"{refused}{rebound}{snapshot(box.project)}"


def test_servers_at_the_top_level_are_named_and_not_hidden(box, cli):
    box.write(MCP, {"db": entry(command="db-mcp"), "docs": {"type": "http", "url": URL}})
    before = box.read(MCP)

    refusal = cli("init", "--merge", code=1).stderr
    assert 'it lists "db", "docs" at the top level' in refusal
    assert box.read(MCP) == before

    start, end = refusal.split("`")[1:4:2]
    box.write(MCP, start + before + end)
    cli("merge")
    assert list(servers(box)) == ["db", "docs", "knomit-repo-shop"]


def test_another_editors_servers_are_named_and_kept(box, cli):
    theirs = {"servers": {"db": entry(command="db-mcp")}}
    box.write(MCP, theirs)

    assert 'it lists "db" outside "mcpServers"' in cli("init", "--merge").stdout
    assert json.loads(box.read(MCP)) == theirs | {"mcpServers": servers(box)}
