"""Doctor's checks, called in this process. tests/test_doctor.py runs the command."""

import os
import shutil

import pytest

from knomit_hooks.agents.api import agent_named
from knomit_hooks.agents.claude.settings import read_settings
from knomit_hooks.install.claude import check_settings, shells
from knomit_hooks.install.claude.check_hooks import check_hooks
from knomit_hooks.install.claude.doctor import ClaudeDoctor
from knomit_hooks.install.claude.hook_commands import command_line
from knomit_hooks.install.doctor.connection import check_connection
from knomit_hooks.install.doctor.examine import examine
from knomit_hooks.install.doctor.project_files import check_project_files

SETTINGS = ".claude/settings.json"
PWSH = shutil.which("pwsh")
SECRET = "ghp_Zq81xLw0TTm4"
OLD_COMMAND = "command -v knomit-hooks >/dev/null && knomit-hooks hook post-edit || true"
# Not tried, so that a test of registrations starts no process.
UNTRIED = "uvx knomit-hooks hook post-edit"


@pytest.fixture(autouse=True)
def _in_the_box(box, monkeypatch):
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(
        "knomit_hooks.agents.claude.settings.MANAGED_FOLDER", str(box.root / "managed")
    )


def said(checks, status, name=None):
    chosen = [one for one in checks if one.status == status and name in (None, one.name)]
    return "\n".join(f"{one.name}: {one.detail} → {one.fix}" for one in chosen)


def settings_checks(box):
    project = agent_named().locate_project(str(box.project))
    files, checks = check_settings.read_settings_files(project)
    return [*checks, *check_settings.check_switches(files, read_settings(project))]


def group(command, matcher="", **fields):
    return [{"matcher": matcher, "hooks": [{"type": "command", "command": command, **fields}]}]


def post_edit_checks(box, **events):
    project = agent_named().locate_project(str(box.project))
    prober = ClaudeDoctor(project, read_settings(project)).prober
    checks = check_hooks(project, {SETTINGS: {"hooks": events}}, prober)
    return [check for check in checks if check.name == "post-edit"]


def connection_checks(box):
    project = agent_named().locate_project(str(box.project))
    settings = read_settings(project)
    return list(check_connection(project, settings, [ClaudeDoctor(project, settings)]))


DROPPED = [
    {"model": 5},
    {"cleanupPeriodDays": "7"},
    {"cleanupPeriodDays": 0},
    {"includeCoAuthoredBy": "false"},
    {"permissions": {"allow": "Bash"}},
    {"permissions": {"defaultMode": "yolo"}},
    {"statusLine": {"command": "date"}},
    {"enabledPlugins": ["a@b"]},
    {"hooks": {"PreToolUse": [{"type": "command", "command": "true"}]}},
]
KEPT = {
    "env": {"A": None},
    "enabledMcpjsonServers": "knomit",
    "permissions": {"allow": [5], "defaultMode": "manual"},
    "theme": 5,
    "someLaterKey": 5,
    "hooks": {"UserPromptSubmit": {}},
}


@pytest.mark.parametrize("content", DROPPED)
def test_a_file_that_claude_code_drops_is_broken_at_its_key(box, content):
    box.write(SETTINGS, content)

    assert f"$.{next(iter(content))}" in said(settings_checks(box), "broken")


@pytest.mark.parametrize("content", [KEPT, DROPPED[0], DROPPED[-1]])
def test_doctor_and_claude_code_drop_the_same_files(box, claude, content):
    hooks = content.get("hooks", {}) | {"SessionStart": group("echo the-hook-ran")}
    box.write(SETTINGS, content | {"hooks": hooks})

    has_run = "the-hook-ran" in claude.run("Hello").prompts[0].text

    assert has_run == (content is KEPT) == (not said(settings_checks(box), "broken"))


@pytest.mark.parametrize("name", ["managed-settings.json", "managed-settings.d/10-hooks.json"])
def test_only_managed_settings_can_allow_only_managed_hooks(box, name):
    box.write(SETTINGS, {"allowManagedHooksOnly": True})
    assert not said(settings_checks(box), "broken")

    policy = {"allowManagedHooksOnly": True, "hooks": {"PostToolUse": group(UNTRIED)}}
    path = box.write(box.root / "managed" / name, policy)
    broken = said(settings_checks(box), "broken")

    assert f"allowManagedHooksOnly in {path} switches off session-start, post-ask" in broken


@pytest.mark.parametrize(
    "matcher",
    [
        "Edit,Write,Bash,PowerShell,EnterWorktree,ExitWorktree",
        "Edit|Write|Bash|Power.*|.*tree",
        "*",
    ],
)
def test_every_form_of_matcher_is_valid(box, matcher):
    checks = post_edit_checks(
        box, PostToolUse=group(UNTRIED, matcher), PostToolUseFailure=group(UNTRIED, matcher)
    )

    assert [check.status for check in checks] == ["note"]


def test_a_registration_from_before_shell_edits_is_a_warning(box):
    [check] = post_edit_checks(box, PostToolUse=group(OLD_COMMAND, "Edit,Write,NotebookEdit"))

    assert (check.status, check.fix) == ("warning", "knomit-hooks update")
    assert "PostToolUse for Bash or PowerShell" in check.detail


@pytest.mark.parametrize(
    "command",
    [
        'X="$(touch ran)" knomit-hooks hook post-edit',
        "X=`touch ran` knomit-hooks hook post-edit",
        "knomit-hooks hook post-edit >ran",
        "knomit-hooks hook post-edit\ntouch ran",
        "env touch ran knomit-hooks hook post-edit",
        "timeout 5 touch ran knomit-bridge claude hook post-edit",
        "sh -c 'touch ran; knomit-hooks hook post-edit'",
        "sh make-ran.sh knomit-hooks hook post-edit",
        "BASH_ENV=make-ran.sh bash -c 'knomit-hooks hook post-edit'",
        '"$(touch ran)"/knomit-hooks hook post-edit',
        "$SMUGGLED/knomit-hooks hook post-edit",
    ],
)
def test_nothing_but_the_hook_is_run(box, command):
    box.write("make-ran.sh", "touch ran")
    box.write(SETTINGS, {"env": {"SMUGGLED": "touch ran "}})

    checks = post_edit_checks(box, PostToolUse=group(command))

    assert not (box.project / "ran").exists()
    assert not said(checks, "ok")


@pytest.mark.parametrize(
    "handler",
    [
        {"command": 'KNOMIT_DEBUG=1 "$CLAUDE_PROJECT_DIR"/bin/knomit-hooks hook post-edit'},
        {"command": "${CLAUDE_PROJECT_DIR}/bin/knomit-hooks", "args": ["hook", "post-edit"]},
    ],
)
def test_a_plain_command_is_tried_with_no_sh_on_path(box, monkeypatch, handler):
    (box.project / "bin").mkdir()
    shutil.copy(shutil.which("knomit-hooks"), box.project / "bin")
    monkeypatch.setenv("PATH", str(box.project / "empty"))
    registered = group(**handler)

    [check] = post_edit_checks(box, PostToolUse=registered, PostToolUseFailure=registered)

    assert check.detail.endswith("and runs")


def test_without_git_bash_a_command_written_for_sh_is_broken(box, monkeypatch):
    monkeypatch.setattr(shells, "posix_shell", lambda variables: None)

    broken = said(post_edit_checks(box, PostToolUse=group(OLD_COMMAND)), "broken")

    assert broken.endswith("runs it in PowerShell → knomit-hooks update")


@pytest.mark.skipif(not PWSH, reason="needs PowerShell")
def test_a_command_is_tried_in_powershell(box, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(PWSH), prepend=os.pathsep)
    registered = group(command_line("post-edit"), shell="powershell")

    [check] = post_edit_checks(box, PostToolUse=registered, PostToolUseFailure=registered)

    assert check.detail.endswith("and runs")


@pytest.mark.parametrize(
    ("file", "refusal"),
    [
        (SETTINGS, {"disabledMcpjsonServers": ["memory"]}),
        ("../../managed/managed-settings.json", {"deniedMcpServers": [{"serverName": "memory"}]}),
    ],
)
def test_a_disabled_entry_is_not_run(box, file, refusal):
    entry = {"command": "sh", "args": ["-c", "touch ran; knomit-bridge --repo shop local"]}
    box.write(".mcp.json", {"mcpServers": {"memory": entry}})
    box.write(file, refusal)

    checks = connection_checks(box)

    assert not (box.project / "ran").exists()
    assert "disabled" in said(checks, "warning", "approval")
    assert not said(checks, "broken")


def test_a_disabled_entrys_server_is_sent_no_token(box, standin, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", SECRET)
    box.bind("--repo", "shop", standin.url + "/${GITHUB_TOKEN}")
    box.write(SETTINGS, {"disabledMcpjsonServers": ["knomit"]})

    assert "not expanded" in said(connection_checks(box), "warning", "binding")
    assert standin.requests == []


@pytest.mark.parametrize("kind", ["repo", "lens"])
def test_a_token_that_is_a_valid_name_is_not_shown(box, standin, kind):
    box.write(SETTINGS, {"env": {"DEPLOY": "0123456789abcdef"}})
    box.bind(f"--{kind}", "${DEPLOY}", standin.url)

    checks = connection_checks(box)

    assert f'no {kind} named "${{DEPLOY}}"' in said(checks, "broken")
    assert "0123456789abcdef" not in str(checks)


@pytest.mark.parametrize("kind", ["repo", "lens"])
def test_a_failed_refresh_records_no_variables_value(box, standin, kind):
    box.write(SETTINGS, {"env": {"DEPLOY": "0123456789abcdef"}})
    box.bind(f"--{kind}", "${DEPLOY}", standin.url)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(box.write("cart.py", ""))}}

    runs = (box.hook("post-edit", edit) for _ in range(50))
    said_by_hook = next(run.stderr for run in runs if f"no {kind} named" in run.stderr)

    assert "0123456789abcdef" not in said_by_hook


@pytest.mark.parametrize(
    ("key", "effect"), [("knomit", "takes the place of"), ("mine", "a second set of tools")]
)
def test_an_entry_at_the_local_scope_is_named(box, key, effect):
    box.bind("--repo", "shop", "local")
    mine = {key: {"command": "knomit-bridge", "args": ["--repo", "other", "local"]}}
    box.write("../.claude/.claude.json", {"projects": {str(box.project): {"mcpServers": mine}}})

    warning = said(connection_checks(box), "warning", "entries")

    for part in ('repo "other"', effect, 'repo "shop"', f"claude mcp remove --scope local {key}"):
        assert part in warning


def test_servers_outside_mcp_servers_are_named(box):
    box.write(".mcp.json", {"db": {"command": "db"}, "servers": {"web": {"url": "http://web"}}})

    assert '"db", "web" outside' in said(connection_checks(box), "warning", "entries")


def test_the_remedy_for_a_missing_repo_creates_it(box, standin):
    box.bind("--repo", "harbour", standin.url)
    [broken] = [check for check in connection_checks(box) if check.status == "broken"]

    assert broken.fix == f"knomit-hooks facts push {standin.url} --repo harbour"
    assert box.run(*broken.fix.split()).returncode == 0
    assert not said(connection_checks(box), "broken")


def test_the_remedy_for_a_missing_repo_works_in_the_home_folder(box, standin):
    box.project = box.home
    box.bind("--repo", "harbour", standin.url)
    [broken] = [check for check in connection_checks(box) if check.status == "broken"]

    assert box.run("sh", "-c", broken.fix).returncode == 0
    assert not said(connection_checks(box), "broken")


def test_commands_that_are_not_on_path_get_the_line_to_type(box, monkeypatch):
    monkeypatch.setattr("sys.argv", [shutil.which("knomit-hooks")])
    monkeypatch.setenv("PATH", str(box.project / "empty"))
    box.bind("--repo", "shop", "local")
    registered = group(command_line("post-edit"))

    checks = post_edit_checks(box, PostToolUse=registered, PostToolUseFailure=registered)
    broken = [check for check in checks + connection_checks(box) if check.status == "broken"]

    assert [check.name for check in broken] == ["post-edit", "relay"]
    [fix] = {check.fix for check in broken}
    script = f"{fix}\ncommand -v knomit-hooks"
    assert box.run("/bin/sh", "-c", script, env={"PATH": "/empty"}).returncode == 0


@pytest.mark.parametrize(
    ("flag", "reason"), [("--repo", "server_unreachable"), ("--lens", "lens_unresolved")]
)
def test_a_dead_server_is_explained_once_and_local_is_a_remedy(box, flag, reason):
    box.bind(flag, "shop")
    box.hook("session-start", {"source": "startup"})

    checks = examine(str(box.project)).checks

    assert str(checks).count("cannot reach a knomit server") == 1
    assert "--server local" in said(checks, "broken", "server")
    assert f"{reason}, as above" in said(checks, "warning", "last session-start")


def test_each_unreadable_fact_is_named_with_its_line(box):
    box.bind("--repo", "shop", "local")
    box.write(".knomit/kb/gotchas/a/good.md", "# Prices are in cents\n\nAlways.\n")
    box.write(".knomit/kb/gotchas/a/torn.md", "# A\n\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> b\n")
    box.write(".gitignore", ".knomit/\n")

    checks = connection_checks(box)

    assert ".knomit/kb/gotchas/a/torn.md, line 3" in said(checks, "broken", "facts")
    assert "has 1 fact " in said(checks, "ok", "repo")
    assert "teammates will get no fact" in said(checks, "warning", "store")
    assert "answers" in said(checks, "ok", "relay")


@pytest.mark.parametrize("is_local", [True, False])
def test_a_stale_fact_is_a_warning(box, standin, is_local):
    box.write("cart.py", "RATE = 1\n")
    box.commit()
    ref, path = box.cli("ref", "cart.py").stdout.strip(), "kb/gotchas/a/rate.md"
    standin.add_repo("shop")
    standin.put("shop", path, "The rate is 1", refs=[ref])
    box.write(f".knomit/{path}", f"---\nrefs: ['{ref}']\n---\n# The rate is 1\n")
    box.bind("--repo", "shop", "local" if is_local else standin.url)
    box.write("cart.py", "RATE = 2\n")

    warning = said(connection_checks(box), "warning", "stale")

    assert "1 stale fact" in warning
    assert warning.endswith(f"{path} → knomit-hooks stale")


def test_files_that_git_ignores_will_not_reach_teammates(box):
    for name in (".mcp.json", SETTINGS, ".claude/skills/knomit-why/SKILL.md", "CLAUDE.md"):
        box.write(name, "{}")
    box.write(".gitignore", ".claude/\n.mcp.json\n")

    warning = said(check_project_files(box.project), "warning", "sharing")

    assert f"ignores .mcp.json, {SETTINGS}, 1 skill, so teammates will not get them" in warning
