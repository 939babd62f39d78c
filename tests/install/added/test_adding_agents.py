"""`init --agent`, and what `merge`, `update`, `doctor` and `uninstall` then do."""

import json
import shutil
import tomllib

import pytest

from knomit_hooks.install import bundled, choices
from knomit_hooks.install.claude.hook_commands import command_line_for
from knomit_hooks.install.origin import Origin
from tests.support.added import (
    CODEX_CONFIG,
    CODEX_HOOKS,
    CURSOR_MCP,
    EVERY_AGENT,
    GEMINI_SETTINGS,
    findings,
    loaded,
    servers_of,
    stores,
)
from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    COMMAND,
    MCP,
    RECORD,
    TEMPLATE,
    entry,
    group,
    parsed,
    replace_in,
    run_from,
    saved_texts,
)

KEY = "knomit-repo-shop"
SET_UP = ("init", "--merge", "--server", "local")
COPY = ".codex/skills/knomit-why/SKILL.md"


def follows(box, key, *arguments):
    return all(found == {key: list(arguments)} for found in stores(box).values())


def test_each_agent_gets_the_store_and_the_one_text_of_each_skill(box, cli):
    said = cli(*SET_UP, *EVERY_AGENT).stdout

    assert follows(box, KEY, "--repo", "shop", "local")
    assert {"KNOMIT_SERVER", "XDG_STATE_HOME"} < set(servers_of(box, CODEX_CONFIG)[KEY]["env_vars"])
    for source in (TEMPLATE / ".claude/skills").iterdir():
        text = (source / "SKILL.md").read_text()
        assert box.read(f".codex/skills/{source.name}/SKILL.md") == text
        if source.name != "knomit-principle":
            assert box.read(f".gemini/skills/{source.name}/SKILL.md") == text
    prompt = tomllib.loads(box.read(".gemini/commands/octopus/review-proposals.toml"))["prompt"]
    assert prompt.strip() == box.read(COMMAND).split("---\n", 2)[2].strip()
    assert all(f"Start `{name}`" in said for name in ("codex", "gemini", "copilot"))
    assert {path.name for path in box.home.iterdir()} <= {".gitconfig", "shop", "state"}


def test_no_text_has_what_gemini_would_run_or_expand_in_a_command():
    for text in bundled.owned_files().values():
        assert not any(special in text for special in ("!{", "@{", "{{args}}"))


def test_nothing_is_approved_and_the_block_is_in_no_second_file_that_copilot_reads(box, cli):
    cli(*SET_UP, *EVERY_AGENT)

    assert set(servers_of(box, CODEX_CONFIG)[KEY]) == {"command", "args", "env_vars"}
    assert set(servers_of(box, GEMINI_SETTINGS)[KEY]) == {"command", "args"}
    holders = (path for path in box.project.glob("*.md") if bundled.block() in path.read_text())
    assert [path.name for path in holders] == ["CLAUDE.md"]
    assert bundled.block() in box.read(".cursor/rules/knomit.mdc")
    assert not (box.project / ".github").exists()


def test_hooks_go_after_the_users_and_are_silent_without_the_package(box, cli):
    box.write(CODEX_HOOKS, {"hooks": {"PostToolUse": [group("./lint.sh")]}})
    cli(*SET_UP, *EVERY_AGENT)

    theirs, ours = loaded(box, CODEX_HOOKS)["hooks"]["PostToolUse"]
    assert theirs == group("./lint.sh")
    # Every user of Codex must approve this again if it changes.
    assert ours == {
        "matcher": "apply_patch|Bash",
        "hooks": [
            {
                "type": "command",
                "command": "${in_PowerShell+'}; try { knomit-hooks hook post-edit --agent codex } "
                "catch {}; exit 0 #'} command -v knomit-hooks >/dev/null && knomit-hooks hook "
                "post-edit --agent codex || { cat <&3 >/dev/null 2>&1 & } 3<&0",
                "timeout": 5,
            }
        ],
    }
    for groups in loaded(box, GEMINI_SETTINGS)["hooks"].values():
        for handler in (one["hooks"][0] for one in groups):
            done = box.run("sh", "-c", handler["command"], env={"PATH": "/usr/bin:/bin"})
            assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
            assert handler["timeout"] >= 1000


def test_a_dry_run_shows_the_files_and_writes_none(box, cli):
    said = cli(*SET_UP, *EVERY_AGENT, "--dry-run").stdout

    assert all(f"+++ b/{name}\n" in said for name in (CODEX_CONFIG, GEMINI_SETTINGS, COPY))
    assert snapshot(box.project) == {}


def test_without_merge_a_file_is_left_alone_until_merge(box, cli):
    box.write(CODEX_CONFIG, 'model = "o3"\n')
    cli("init", "--server", "local", *EVERY_AGENT)
    cli("update")
    assert box.read(CODEX_CONFIG) == 'model = "o3"\n'
    assert KEY in box.read(f"{CODEX_CONFIG}.knomit")

    cli("init", "--repo", "till")
    assert KEY in servers_of(box, GEMINI_SETTINGS)
    cli("merge")

    assert follows(box, "knomit-repo-till", "--repo", "till", "local")
    assert list(box.project.glob(".*/*.knomit")) == []
    assert [path.stem for path in box.project.glob(".claude/knomit-saved/[!.]*")] == ["mcp.json"]


def test_a_move_keeps_what_the_user_added_to_our_entry(box, cli):
    cli(*SET_UP, *EVERY_AGENT)
    added = (
        f'\n[other]\na = 1\n\n[mcp_servers.{KEY}.tools.knomit_learn]\napproval_mode = "approve"\n'
    )
    box.write(CODEX_CONFIG, box.read(CODEX_CONFIG) + added)

    cli("init", "--merge", "--lens", "all", "--server", "https://kb.example")

    assert follows(box, "knomit-lens-all", "--lens", "all", "https://kb.example")
    tools = servers_of(box, CODEX_CONFIG)["knomit-lens-all"]["tools"]
    assert tools == {"knomit_learn": {"approval_mode": "approve"}}
    cli("uninstall")
    assert box.read(CODEX_CONFIG).strip() == "[other]\na = 1"
    assert any("approval_mode" in text for text in saved_texts(box))


@pytest.mark.parametrize("key", [KEY, "memory"])
def test_an_entry_of_the_users_for_the_same_store_serves_and_stays(box, cli, key):
    box.write(CURSOR_MCP, {"mcpServers": {key: entry("--repo", "shop", "local")}})
    before = snapshot(box.project)

    cli(*SET_UP, "--agent", "cursor")
    assert list(servers_of(box, CURSOR_MCP)) == [key]
    cli("uninstall")

    assert snapshot(box.project) == before


def test_variables_in_the_entry_reach_the_relay_through_an_agent_that_expands_none(box, cli):
    bridge = box.write("bin/knomit-bridge", '#!/bin/sh\necho "$NOTE|$*"\n')
    bridge.chmod(0o755)
    ours = entry("--repo", "shop", "${KB_URL:-local}", command=str(bridge), env={"NOTE": '`a` "$b'})
    box.write(MCP, {"mcpServers": {KEY: ours}})
    cli("init", "--merge", *EVERY_AGENT)

    found = servers_of(box, CODEX_CONFIG)[KEY]
    done = box.run(found["command"], *found["args"], env={"KB_URL": "https://kb.example"})

    assert done.stdout == '`a` "$b|--repo shop https://kb.example\n'
    assert "KB_URL" in found["env_vars"]
    assert servers_of(box, GEMINI_SETTINGS)[KEY] == ours


def test_a_secret_is_not_copied_out_of_an_ignored_file(box, cli):
    box.write(".gitignore", ".mcp.json\n")
    box.write(MCP, {"mcpServers": {KEY: entry("--repo", "shop", env={"TOKEN": "hunter2"})}})

    assert "may hold a secret" in cli("init", "--merge", "--agent", "gemini", code=1).stderr
    assert not (box.project / ".gemini").exists()
    box.write(".gitignore", f".mcp.json\n{GEMINI_SETTINGS}*\n")
    cli("init", "--merge", "--agent", "gemini")


@pytest.mark.parametrize("flags", [[], ["--merge"]])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (CODEX_CONFIG, 'a = 1\nmodel = "o3\n', "line 2"),
        (CODEX_CONFIG, "mcp_servers = 3\n", "must be a table"),
        (CODEX_CONFIG, f'[mcp_servers.{KEY}]\ncommand = "other"\n', "is yours"),
        (CODEX_HOOKS, '{"hooks": []}', "must be an object"),
        (GEMINI_SETTINGS, '{"a": 1,}', "not valid JSON"),
        (GEMINI_SETTINGS, "// nothing else\n", "not valid JSON"),
        (CURSOR_MCP, '{"mcpServers": {', "not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_merged_changes_nothing(box, cli, flags, name, content, cause):
    box.write(name, content)
    before = snapshot(box.project)

    said = cli("init", *flags, *EVERY_AGENT, code=1).stderr

    assert name in said
    assert cause in said
    assert "Claude Code" not in said
    assert snapshot(box.project) == before


def test_an_unknown_agent_changes_nothing(box, cli):
    said = cli("init", "--agent", "codex", "--agent", "clippy", code=2).stderr

    assert "clippy" in said
    assert "gemini" in said
    assert snapshot(box.project) == {}


def test_an_agent_of_a_later_release_is_not_forgotten(box, cli):
    cli(*SET_UP, "--agent", "copilot")
    replace_in(box.project / RECORD, "copilot", "clippy")

    assert "upgrade knomit-claude" in cli("update", code=1).stderr


@pytest.mark.parametrize("folder", [".agents", ".codex", ".gemini"])
def test_skills_that_a_link_brings_are_not_copied_and_the_principle_stays_hidden(box, cli, folder):
    box.write(".claude/skills/deploy/SKILL.md", "Theirs.\n")
    (box.project / folder).mkdir()
    (box.project / folder / "skills").symlink_to("../.claude/skills")
    (box.project / "AGENTS.md").symlink_to(box.write("CLAUDE.md", "# Shop\n").name)
    before = snapshot(box.project)

    cli(*SET_UP, *EVERY_AGENT)

    for own in (".codex", ".gemini"):
        seen = (box.project / one / "skills/knomit-why/SKILL.md" for one in (own, ".agents"))
        assert sum(path.exists() for path in seen) == 1
    assert list(box.project.glob(".*/skills/knomit-principle/agents/openai.yaml"))
    disabled = loaded(box, GEMINI_SETTINGS).get("skills", {}).get("disabled", [])
    assert disabled == ([] if folder == ".codex" else ["knomit-principle"])
    assert not (box.project / ".cursor/rules").exists()
    cli("uninstall")
    assert snapshot(box.project) == before


def test_a_link_put_in_the_place_of_our_copies_keeps_the_originals(box, cli):
    cli(*SET_UP, "--agent", "gemini")
    shutil.rmtree(box.project / ".gemini/skills")
    (box.project / ".gemini/skills").symlink_to("../.claude/skills")

    cli("update")

    assert len(list(box.project.glob(".claude/skills/*/SKILL.md"))) == 10


def test_a_file_of_the_users_with_our_name_stays_and_an_edit_is_never_lost(box, cli):
    theirs = box.write(".codex/skills/review-proposals/SKILL.md", "Theirs.\n")
    cli(*SET_UP, "--agent", "codex")
    assert list(theirs.parent.iterdir()) == [theirs]
    box.write(COPY, "Edited.\n")
    cli("update")
    assert saved_texts(box) == ["Edited.\n"]

    box.write(COPY, "Edited again.\n")
    cli("uninstall")

    assert (theirs.read_text(), box.read(COPY)) == ("Theirs.\n", "Edited again.\n")


def test_stock_copier_leaves_the_files_alone_and_merge_then_renews_them(
    box, cli, releases, copier, monkeypatch
):
    origin = Origin(str(releases.source), releases.first)
    monkeypatch.setattr(choices, "installed_origin", lambda: origin)
    cli(*SET_UP, *EVERY_AGENT)
    box.commit()
    before = [snapshot(box.project / name) for name in (".codex", ".gemini", ".cursor")]

    copier("update", "--defaults", "-d", "repo=till")

    assert [snapshot(box.project / name) for name in (".codex", ".gemini", ".cursor")] == before
    assert run_from(releases.source, box, "merge").returncode == 0
    assert follows(box, "knomit-repo-till", "--repo", "till", "local")
    assert releases.NEWS in box.read(COPY)


def test_doctor_sees_drift_and_set_up_mends_it(box, cli):
    box.write(box.home / ".gemini/trustedFolders.json", {str(box.home): "TRUST_FOLDER"})
    cli(*SET_UP, "--agent", "gemini")
    assert findings(cli, "gemini") == []
    settings = parsed(box, GEMINI_SETTINGS)
    settings["mcpServers"][KEY]["args"][1] = "other"
    for one in settings["hooks"]["AfterTool"]:
        one["matcher"] = "replace"
    settings["hooks"]["SessionStart"] *= 2
    del settings["hooks"]["AfterAgent"]
    box.write(GEMINI_SETTINGS, settings)
    shutil.rmtree(box.project / ".gemini/skills/knomit-why")

    said = json.dumps(findings(cli, "gemini", code=1))

    for fault in ("differs", "misses write_file", "2 times", "on AfterAgent", "knomit-why"):
        assert fault in said
    cli("init", "--merge")
    assert findings(cli, "gemini") == []


@pytest.mark.parametrize(
    ("agent", "name", "approval"),
    [
        ("gemini", ".gemini/trustedFolders.json", '{"ROOT/x": "TRUST_PARENT"}'),
        ("copilot", ".copilot/config.json", '// Managed.\n{"trustedFolders": ["ROOT"]}'),
    ],
)
def test_doctor_sees_whether_the_folder_is_trusted(box, cli, agent, name, approval):
    cli(*SET_UP, "--agent", agent)
    [(status, detail)] = findings(cli, agent)
    assert status == "warning"
    assert "not trusted" in detail

    box.write(box.home / name, approval.replace("ROOT", str(box.project)))
    assert findings(cli, agent) == []

    box.write(box.home / name, "{")
    assert "could not be checked" in findings(cli, agent)[0][1]


@pytest.mark.parametrize(("agent", "name"), [("codex", CODEX_HOOKS), ("gemini", GEMINI_SETTINGS)])
@pytest.mark.parametrize(
    ("command", "status", "detail"),
    [
        ("knomit-hooks hook post-edit --agent={} || true", None, ""),
        ("/gone/knomit-hooks hook post-edit --agent {}", "broken", "does not run: /bin/sh"),
        ("knomit-hooks hook post-edit --agent {}; touch ran", "note", "not tried"),
    ],
)
def test_doctor_runs_each_command_that_is_only_a_hook(
    box, cli, agent, name, command, status, detail
):
    cli(*SET_UP, "--agent", agent)
    ours = json.dumps(command_line_for(agent, "post-edit"))
    replace_in(box.project / name, ours, json.dumps(command.format(agent)))

    found = [one for one in findings(cli, agent, code=status == "broken") if name in one[1]]

    assert [(one[0], detail in one[1]) for one in found] == [(status, True)] * bool(status)
    assert not (box.project / "ran").exists()


def test_doctor_sees_a_program_on_path_that_cannot_start(box, cli, monkeypatch):
    cli(*SET_UP, "--agent", "codex")
    box.write("bin/knomit-hooks", "#!/bin/sh\necho No module named x >&2; exit 1\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{box.project}/bin:{box.env['PATH']}")

    broken = [detail for status, detail in findings(cli, "codex", code=1) if status == "broken"]

    assert broken == [f"its command in {CODEX_HOOKS} does not run: No module named x"]


def test_doctor_says_that_codex_loads_nothing_in_a_subfolder_outside_git(box, cli):
    shutil.rmtree(box.project / ".git")
    cli(*SET_UP, "--agent", "codex")
    below = box.write("src/a.py", "").parent

    assert "Codex loads no hook or tool" in cli("doctor", cwd=below).stdout


def test_doctor_shows_each_agents_last_runs(box, cli):
    cli(*SET_UP, "--agent", "codex")
    for agent in ("codex", "gemini", "clippy"):
        box.cli("hook", "post-edit", "--agent", agent, stdin=b"{")

    assert "invalid_payload" in findings(cli, "codex")[-1][1]
    assert "invalid_payload" in findings(cli, "gemini")[-1][1]
    assert findings(cli, "unknown")
