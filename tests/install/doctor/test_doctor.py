import json
import os
import shutil
from dataclasses import asdict
from unittest import mock

import pytest

from knomit_hooks.install.doctor.examine import examine
from knomit_hooks.install.probes import Prober
from tests.support.index import start_session
from tests.support.kb import KnowledgeBase
from tests.support.sandbox import Sandbox, snapshot
from tests.support.standin import Reply

SETTINGS = ".claude/settings.json"
KEY = "knomit-repo-shop"


@pytest.fixture(scope="module")
def scaffolded(tmp_path_factory, dead_address):
    original = Sandbox(tmp_path_factory.mktemp("scaffolded"), dead_address)
    assert original.cli("init").returncode == 0
    return original.project


@pytest.fixture(autouse=True)
def _healthy(box, standin, scaffolded):
    shutil.copytree(scaffolded, box.project, dirs_exist_ok=True)
    standin.add_repo("shop")


def doctor(box, **options):
    done = box.cli("doctor", "--json", **options)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    return report


_HOOK_PROBES = {}


def examined(box):
    """Return doctor's report from this process, where each hook command is only ever run once."""
    probe = Prober.hook

    def probe_once(prober, words):
        if str(words) not in _HOOK_PROBES:
            _HOOK_PROBES[str(words)] = probe(prober, words)
        return _HOOK_PROBES[str(words)]

    with (
        mock.patch.dict(os.environ, box.env, clear=True),
        mock.patch.object(Prober, "hook", probe_once),
    ):
        report = examine(str(box.project))
    return {"ok": not report.count("broken"), "checks": list(map(asdict, report.checks))}


def said(report, status):
    """Map the name of each check with that status to all that it says."""
    checks = [check for check in report["checks"] if check["status"] == status]
    names = {check["name"] for check in checks}
    return {
        n: " ".join(f"{c['detail']} {c['fix']}" for c in checks if c["name"] == n) for n in names
    }


def registration(event, command, matcher=""):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    return {"hooks": {event: [group]}}


def test_a_new_project_is_not_broken_and_doctor_changes_nothing(box):
    before = snapshot(box.home)

    report = doctor(box)

    assert said(report, "broken") == {}
    assert "default answer is no" in said(report, "warning")["approval"]
    assert "has not run yet" in said(report, "ok")["last post-edit"]
    assert {"relay", "server", "repo", "post-edit"} <= said(report, "ok").keys()
    assert snapshot(box.home) == before


def test_the_table_is_plain_when_piped(box):
    (box.project / "CLAUDE.md").unlink()

    done = box.cli("doctor", env={"FORCE_COLOR": "1"})

    assert done.returncode == 1
    assert "\x1b" not in done.stdout
    assert "→ knomit-hooks init --merge\n" in done.stdout
    assert "\n1 broken; " in done.stdout


def test_when_each_hook_ran_and_why_it_skipped(box):
    start_session(box)
    box.hook("propose-knowledge-update", {"transcript_path": box.home / "gone.jsonl"})

    report = doctor(box)

    assert report["ok"]
    assert "just now" in said(report, "ok")["last session-start"]
    assert report["last_runs"]["session-start"]["duration_ms"] > 0
    assert report["last_runs"]["propose-knowledge-update"]["reason"] == "no_transcript"


@pytest.mark.parametrize(
    ("name", "content", "check", "words"),
    [
        (SETTINGS, '{"hooks": {},}', "settings", "line 1, column"),
        (SETTINGS, {"hooks": []}, "settings", "$.hooks"),
        (SETTINGS, {}, "propose-knowledge-update", "not registered on SessionEnd"),
        (".mcp.json", "{nope", "binding", "invalid_mcp_json"),
        ("CLAUDE.md", "# Shop".encode("utf-16"), "encoding", "save it as UTF-8"),
        (".mcp.json", {}, "binding", "no knomit entry"),
        (".mcp.json.knomit", {}, "companions", "knomit-hooks merge"),
        (".claude/settings.local.json", {"disableAllHooks": True}, "settings", "disableAllHooks"),
        (
            "../.claude/settings.json",
            {"env": {"KNOMIT_REREAD_THRESHOLD": "x"}},
            "settings",
            "REREAD",
        ),
        (
            "../.claude/settings.json",
            registration("SessionStart", "knomit-bridge claude hook session-start"),
            "session-start",
            "registered 2 times",
        ),
        (
            SETTINGS,
            registration("PostToolUse", "knomit-hooks hook post-edit", "Write"),
            "post-edit",
            "misses Edit",
        ),
        (
            SETTINGS,
            registration("SessionStart", "knomit-hooks hook session-start", "compact"),
            "session-start",
            "misses startup",
        ),
        (
            SETTINGS,
            registration("PreCompact", "/gone/knomit-hooks hook pre-compact || true"),
            "pre-compact",
            "does not run",
        ),
        (
            ".mcp.json",
            {"mcpServers": {KEY: {"command": "/gone/knomit-bridge", "args": ["--repo", "shop"]}}},
            "relay",
            "No such file",
        ),
        ("../state", "a file", "state", "XDG_STATE_HOME"),
    ],
)
def test_what_is_broken_is_named(box, name, content, check, words):
    box.write(name, content)

    assert words in said(examined(box), "broken")[check]


@pytest.mark.parametrize(
    ("name", "content", "check", "words"),
    [
        ("AGENTS.md", "Prices are in cents.", "AGENTS.md", "add the line `@AGENTS.md`"),
        (".claude/skills/knomit-why/SKILL.md", "mine", "skills", "overwrite that: knomit-why"),
        (
            "CLAUDE.md",
            "<!-- knomit:integration v2 -->\nold\n<!-- /knomit:integration -->\n",
            "block",
            "stale",
        ),
        (".claude/settings.local.json", {"disabledMcpjsonServers": [KEY]}, "approval", "disabled"),
        (
            ".claude/settings.local.json",
            registration("Stop", "bash hooks/propose-knowledge-update.sh"),
            "propose-knowledge-update",
            "hooks/propose-knowledge-update.sh",
        ),
    ],
)
def test_what_deserves_a_warning_is_not_broken(box, name, content, check, words):
    box.write(name, content)

    report = examined(box)

    assert report["ok"]
    assert words in said(report, "warning")[check]


def test_a_missing_skill_and_its_remedy(box):
    shutil.rmtree(box.project / ".claude/skills/knomit-why")
    assert said(examined(box), "broken") == {"skills": "missing: knomit-why knomit-hooks update"}

    box.cli("update")
    assert examined(box)["ok"]


def test_an_approval_in_the_clients_own_file(box):
    choices = {str(box.project): {"enabledMcpjsonServers": [KEY]}}
    box.write("../.claude/.claude.json", {"projects": choices})

    assert "approval" in said(examined(box), "ok")


def test_a_command_that_does_more_than_our_hook_is_not_run(box):
    box.write(SETTINGS, registration("PreCompact", "touch ran; knomit-hooks hook pre-compact"))

    assert "not tried" in said(examined(box), "note")["pre-compact"]
    assert not (box.project / "ran").exists()


def test_a_dead_server_is_broken_and_named(box, dead_address):
    broken = said(doctor(box, env={"KNOMIT_SERVER": dead_address}), "broken")

    assert dead_address in broken["server"]


@pytest.mark.parametrize("kind", ["repo", "lens"])
def test_an_unknown_scope_is_broken(box, kind):
    box.bind(f"--{kind}", "nope")

    assert f'no {kind} named "nope"' in said(examined(box), "broken")[kind]


@pytest.mark.parametrize(("preset", "status"), [("default", "warning"), ("code", "note")])
def test_an_ontology_without_principles(box, standin, preset, status):
    knowledge = KnowledgeBase(standin.url, preset)
    knowledge.learn("A fact", "science" if preset == "default" else "gotchas")
    box.bind("--repo", knowledge.repo)

    assert "principles" in said(examined(box), status)["ontology"]


def test_a_subfolder_gets_a_warning_and_the_remedy(box):
    (box.project / ".claude/settings.local.json").unlink(missing_ok=True)

    report = doctor(box, cwd=box.write("src/a.py", "").parent)

    assert "knomit-hooks merge" in said(report, "warning")["subfolders"]


def test_a_source_that_teammates_cannot_reach(box):
    lines = box.read(".copier-answers.yml").splitlines(keepends=True)
    rest = "".join(line for line in lines if not line.startswith("_src_path"))

    box.write(".copier-answers.yml", rest + "_src_path: /home/dev/knomit-claude\n")
    assert "local path" in said(examined(box), "warning")["template source"]

    box.write(".copier-answers.yml", rest + "_src_path: https://example.com/knomit-claude.git\n")
    assert "template source" not in said(examined(box), "warning")


def test_a_read_only_server_is_a_warning(box, standin):
    about = Reply(200, {"version": "0.5.3", "read_only": True})
    standin.intercept = lambda request: about if request.path.endswith("/version") else None

    assert "read-only" in said(examined(box), "warning")["server"]


def test_a_worktree_that_lacks_the_set_up(box):
    box.git("commit", "-q", "--allow-empty", "-m", "Root")
    box.git("worktree", "add", "-q", "../before")
    box.commit()
    box.git("worktree", "add", "-q", "../after")

    assert "no tools" in said(doctor(box, cwd=box.home / "before"), "broken")["worktree"]
    assert doctor(box, cwd=box.home / "after")["ok"]


def test_the_remedy_for_a_dead_server_suits_where_its_address_came_from(box, dead_address):
    by_variable = doctor(box, env={"KNOMIT_SERVER": dead_address})
    box.bind("--repo", "shop", dead_address)

    assert "correct that variable" in said(by_variable, "broken")["server"]
    assert "--server URL" in said(examined(box), "broken")["server"]
