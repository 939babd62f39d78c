import json
import os
import subprocess

import pytest

from knomit_hooks.agents.api import agent_named
from knomit_hooks.base.errors import KnomitError

# Nothing here connects: these tests only work out what would be connected to.


def bridge(*arguments, command="knomit-bridge", **more):
    return {"command": command, "args": list(arguments), **more}


def binding_in(folder):
    return agent_named().workspace(str(folder)).binding()


def outcome(folder):
    try:
        scope = binding_in(folder).scope
    except KnomitError as error:
        return error.reason
    return f"{scope.kind} {scope.name}"


@pytest.mark.parametrize(
    ("servers", "expected"),
    [
        ({"any": bridge("--repo", "a")}, "repo a"),
        ({"any": bridge("-repo", "a")}, "repo a"),
        ({"any": bridge("--repo=a")}, "repo a"),
        ({"any": bridge("--repo", "-x")}, "repo -x"),
        ({"any": bridge("--profile", "code", "--repo", "a")}, "repo a"),
        ({"any": bridge("--repo", "a", "-lens", "b")}, "lens b"),
        ({"any": bridge("--lens=b", "--repo", "a")}, "lens b"),
        ({"any": bridge("--repo", "a", command="C:\\bin\\knomit-bridge.exe")}, "repo a"),
        ({"any": bridge("--repo", "${TEAM}-${UNSET:-x}", command="${UNSET:-kb}")}, "repo red-x"),
        ({"knomit": bridge("run", "./bridge", "--repo", "a", command="go")}, "repo a"),
        ({"any": {"type": "http", "url": "http://h/api/v1/repos/a/branches/x:y/mcp"}}, "repo a"),
        ({"any": {"type": "http", "url": "https://h/kb/api/v1/lenses/b/mcp?profile=x"}}, "lens b"),
        ({"one": bridge("--repo", "a"), "two": bridge("--repo=a")}, "repo a"),
        ({"one": bridge("--repo", "a"), "two": bridge()}, "repo a"),
        ({"one": bridge("--repo", "a"), "knomit-x": bridge("--repo", "b", command="x")}, "repo a"),
        ({"one": bridge("--repo", "a"), "db": bridge(5432, command="db"), "odd": 7}, "repo a"),
        ({}, "repo shop"),
        ({"knomit-repo-other": bridge()}, "repo shop"),
        ({"notes": bridge("serve", command="kb")}, "repo shop"),
        ({"knomit-repo-shop": bridge(command="kb")}, "unbound"),
        ({"knomit": bridge(command="./wrapper.sh")}, "unbound"),
        ({"one": bridge("--repo", "a"), "two": bridge("--lens", "a")}, "multiple_knomit_servers"),
        (
            {"one": bridge("--repo=a", "http://x"), "two": bridge("--repo=a", "http://y")},
            "multiple_knomit_servers",
        ),
        ({"any": bridge("--repo", "a", "--lens")}, "lens_unresolved"),
        ({"any": bridge("--repo", "${UNSET}")}, "invalid_mcp_json"),
        ({"any": bridge("--repo", "../other")}, "invalid_mcp_json"),
        ({"any": bridge("--repo", 7)}, "invalid_mcp_json"),
        ({"any": bridge("--repo", "a", "localhost:1")}, "invalid_address"),
        ([], "invalid_mcp_json"),
    ],
)
def test_which_scope_the_entries_name(box, monkeypatch, servers, expected):
    monkeypatch.setenv("TEAM", "red")
    box.write(".mcp.json", {"mcpServers": servers})

    assert outcome(box.project) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_ordinary_encodings_bind_as_usual(box, encoding):
    servers = {"mcpServers": {"café": bridge("--repo", "a")}}
    box.write(".mcp.json", json.dumps(servers, ensure_ascii=False).encode(encoding))

    assert outcome(box.project) == "repo a"


def test_broken_json_is_located(box):
    box.write(".mcp.json", '{\n  // ours\n  "mcpServers": {}\n}')

    with pytest.raises(KnomitError, match=r"\.mcp\.json, line 2, column 3"):
        binding_in(box.project)


@pytest.mark.parametrize("content", [b"", b"\r\n", b"\xef\xbb\xbf"])
def test_a_blank_file_is_no_reason_to_use_the_folders_name(box, content):
    box.write(".mcp.json", content)

    assert outcome(box.project) == "invalid_mcp_json"


def test_an_entry_that_is_still_in_the_companion(box):
    box.write(".mcp.json", {"mcpServers": {}})
    box.write(".mcp.json.knomit", {"mcpServers": {"knomit": bridge("--repo", "a")}})

    assert outcome(box.project) == "unmerged"


def test_the_search_stops_at_the_top_of_the_repository(box):
    box.write("../.mcp.json", {"mcpServers": {"knomit": bridge("--repo", "outer")}})

    assert outcome(box.write("platform/a.py", "").parent) == "repo shop"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (".mcp.json", {"mcpServers": {"db": bridge(command="db")}}, "repo root"),
        (".mcp.json", {"mcpServers": {"kb": bridge("--repo", "own", command="kb")}}, "repo own"),
        (".mcp.json", "{broken", "invalid_mcp_json"),
        (".mcp.json.knomit", {"mcpServers": {"knomit": bridge("--repo", "own")}}, "unmerged"),
    ],
)
def test_a_package_of_a_monorepo_shares_the_roots_repo_unless_it_may_have_its_own(
    box, name, content, expected
):
    box.bind("--repo", "root")

    assert outcome(box.write(f"apps/web/{name}", content).parent) == expected


def test_the_clients_project_folder_outranks_the_working_folder(box, monkeypatch):
    box.bind("--repo", "a")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))

    assert outcome(box.home) == "repo a"


def test_a_linked_worktree_falls_back_on_the_main_checkout(box):
    box.commit()
    box.git("worktree", "add", "-q", box.home / "feature")
    assert outcome(box.home / "feature") == "repo shop"

    box.bind("--repo", "a")
    assert outcome(box.home / "feature") == "repo a"


def test_each_source_of_the_address_outranks_the_next(box, monkeypatch):
    monkeypatch.delenv("KNOMIT_SERVER")
    entry = bridge("--repo", "a")

    def address():
        box.write(".mcp.json", {"mcpServers": {"knomit": entry}})
        return str(binding_in(box.project).address)

    assert address() == "http://localhost:19278"
    write_lockfile(os.getpid())
    assert address() == "http://127.0.0.1:4000"
    monkeypatch.setenv("KNOMIT_BASE_URL", "http://base/")
    assert address() == "http://base"
    monkeypatch.setenv("KNOMIT_SERVER", "unix:///run/kb.sock")
    assert address() == "unix:///run/kb.sock"
    box.write(".claude/settings.json", {"env": {"KNOMIT_BASE_URL": "https://team"}})
    assert address() == "https://team"
    box.write(".claude/settings.local.json", {"env": {"KNOMIT_SERVER": "http://local"}})
    assert address() == "http://local"
    entry["env"] = {"KNOMIT_BASE_URL": "http://user:secret@entry"}
    assert address() == "http://entry"
    entry["args"].append("http://[::1]:80/api/v1")
    assert address() == "http://[::1]:80"


def test_a_lockfile_left_by_a_crash_is_ignored(box, monkeypatch):
    monkeypatch.delenv("KNOMIT_SERVER")
    with subprocess.Popen(["true"]) as ended:
        write_lockfile(ended.pid)

    assert binding_in(box.project).address.origin == "the default"


@pytest.mark.parametrize(
    "value", ["localhost:1", "ftp://h", "http://", "http://h:99999", "unix://x"]
)
def test_a_malformed_address_is_an_error_and_no_fall_through(box, monkeypatch, value):
    monkeypatch.setenv("KNOMIT_SERVER", value)
    monkeypatch.setenv("KNOMIT_BASE_URL", "http://base")

    with pytest.raises(KnomitError, match="KNOMIT_SERVER in the environment"):
        binding_in(box.project)


def write_lockfile(pid):
    folder = os.path.join(os.environ["XDG_STATE_HOME"], "knomit")
    os.makedirs(folder)
    with open(os.path.join(folder, "server.json"), "w") as file:
        json.dump({"pid": pid, "port": 4000, "version": "0.5.3"}, file)
