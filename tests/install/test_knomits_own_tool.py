"""Projects that knomit's own `claude init` has set up, in an older or a later release."""

from tests.support.sandbox import snapshot
from tests.support.scaffold import (
    BLOCK,
    CLAUDE_MD,
    COMMAND,
    HOOKS,
    MCP,
    SETTINGS,
    SKILL,
    companions,
    contents,
    entry,
    group,
    marked,
    parsed,
    saved_texts,
    servers,
    write_all,
)

BOOTSTRAP = ".claude/skills/knomit-bootstrap/SKILL.md"


def set_up_by(box, program, version):
    run = f"{program} claude hook"
    hooks = {
        "SessionStart": [group(f"{run} session-start")],
        "PostToolUse": [
            group(f"{run} post-edit", matcher="Edit|Write|MultiEdit"),
            group(f"{run} post-ask", matcher="AskUserQuestion"),
        ],
        "PreCompact": [group(f"{run} pre-compact")],
    }
    files = {
        MCP: {"mcpServers": {"knomit-repo-core": entry("--repo", "core", command=program)}},
        SETTINGS: {"hooks": hooks},
        CLAUDE_MD: f"# Shop\n\n{marked(version)}\nMore.\n",
        SKILL: "Their skill.",
    }
    write_all(box, files)
    return hooks


def test_an_older_set_up_becomes_ours(box, cli):
    set_up_by(box, "knomit-bridge", "v2")
    box.write(BOOTSTRAP, "Retired.")

    done = cli("init", "--merge")

    assert parsed(box, SETTINGS)["hooks"] == HOOKS
    assert list(servers(box)) == ["knomit-repo-core"]
    assert box.read(CLAUDE_MD) == f"# Shop\n\n{BLOCK}\nMore.\n"
    assert not (box.project / BOOTSTRAP).parent.exists()
    assert set(saved_texts(box)) == {marked("v2"), "Their skill.", "Retired."}
    assert "had a stale knomit block (v2), which is replaced" in done.stdout


def test_a_later_set_up_only_gains_what_it_lacks(box, cli):
    theirs = set_up_by(box, "kb", "v5")
    before = snapshot(box.project)
    kept = contents(box, [MCP, CLAUDE_MD, SKILL])

    for command in (["init", "--merge"], ["update"]):
        assert "newer knomit block (v5), so it and its skills are left" in cli(*command).stdout
        added = {event: HOOKS[event] for event in ("Stop", "SessionEnd")}
        on_read = [group for group in HOOKS["PostToolUse"] if group["matcher"] == "Read"]
        added["PostToolUse"] = theirs["PostToolUse"] + on_read
        assert parsed(box, SETTINGS)["hooks"] == theirs | added
        assert contents(box, kept) == kept
        assert len(list(box.project.glob(".claude/skills/*"))) == 1
        assert (box.project / COMMAND).exists()
        assert companions(box) == []

    cli("uninstall")
    assert snapshot(box.project) == before


def test_uninstall_leaves_what_was_never_merged_over(box, cli):
    set_up_by(box, "knomit-bridge", "v2")
    before = contents(box)
    cli("init")

    cli("uninstall")

    assert contents(box) == before
    assert companions(box) == []


def test_uninstall_does_nothing_where_we_have_never_been(box, cli):
    set_up_by(box, "knomit-bridge", "v2")
    before = snapshot(box.project)

    assert "is not set up by it" in cli("uninstall").stdout
    assert snapshot(box.project) == before
