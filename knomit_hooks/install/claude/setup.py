"""Claude Code's side of set-up: its files, what stands in their way, and what to approve."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from knomit_hooks.agents.claude.settings import check_accepted, settings_files, user_config_folder
from knomit_hooks.base import files, jsondata, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.api import SET_UP, Diagnosis, Level, SharedFile
from knomit_hooks.install.block import State, block_state
from knomit_hooks.install.claude import local_copy
from knomit_hooks.install.claude.doctor import ClaudeDoctor
from knomit_hooks.install.claude.files import ClaudeMd, McpJson, SettingsJson, hides_agents_md
from knomit_hooks.install.claude.registrations import find_registrations
from knomit_hooks.install.claude.servers import knomit_entries, planned_entry
from knomit_hooks.install.draft import Draft, open_draft
from knomit_hooks.install.layout import CLAUDE_MD, LOCAL_SETTINGS, MCP, SETTINGS
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.splice import JsonDraft
from knomit_hooks.project.entries import SERVERS, is_knomit_key
from knomit_hooks.project.root import Project
from knomit_hooks.project.settings import Settings

_TIPS = (
    "Save a first fact: type `/knomit-remember` and something that a newcomer should know, or "
    "name a document such as CLAUDE.md",
    "Find lessons in your earlier conversations here or, with few facts yet, in git's history "
    "(`knomit-hooks proposals digest --history`): `/octopus:review-proposals`",
)


class ClaudeSetup:
    """The `AgentSetup` of Claude Code."""

    files: tuple[SharedFile, ...] = (McpJson(), SettingsJson(), ClaudeMd())
    tips: tuple[str, ...] = _TIPS

    def notes(self, plan: Plan) -> list[str]:
        if plan.root / ".claude" == Path(user_config_folder()).resolve():
            return [f"{SETTINGS.name} here is your user settings, which every project runs"]
        return []

    def add_personal(self, plan: Plan, *, may_edit_tracked: bool) -> None:
        local_copy.refresh_copy(plan, may_edit_tracked=may_edit_tracked)

    def remove_personal(self, plan: Plan) -> None:
        local_copy.remove_copy(plan)

    def obstacles(self, plan: Plan) -> list[str]:
        unreadable = [
            f"Save {file.target.name} as UTF-8, or Claude Code may not read it"
            for file in self.files
            if text.is_wide(plan.read(file.target.name) or b"")
        ]
        dropped = _settings_steps(plan, SETTINGS.name, "no hook runs")
        dropped += _settings_steps(plan, LOCAL_SETTINGS, "no hook runs from a subfolder")
        return unreadable + dropped + _clashes(plan)

    def approvals(self, plan: Plan) -> list[str]:
        entry = planned_entry(plan, MCP.name) if plan.read(MCP.companion) is None else None
        server = f'the MCP server "{entry.key}"' if entry else "knomit's MCP server"
        return [
            f"Start Claude Code in this folder. It asks once whether to use {server}. "
            "Its default answer is no, so choose to approve it"
        ]

    def check_files(self, root: Path, refresh: str) -> Iterator[Diagnosis]:
        yield from _check_encodings(root)
        yield _check_block(root, refresh)
        if hides_agents_md(root):
            detail = "Claude Code does not read AGENTS.md, since there is a CLAUDE.md"
            fix = "add the line `@AGENTS.md` to CLAUDE.md"
            yield Diagnosis("AGENTS.md", Level.WARNING, detail, fix)

    def doctor(self, project: Project, settings: Settings) -> ClaudeDoctor:
        return ClaudeDoctor(project, settings)


def _settings_steps(plan: Plan, name: str, effect: str) -> list[str]:
    """Name a value of the user's that makes Claude Code drop the file with our hooks in it."""
    try:
        content = JsonDraft(open_draft(name, plan.read(name) or b"")).get()
    except KnomitError:
        # The refusal to merge has said why.
        return []
    try:
        check_accepted(content, name)
    except KnomitError as error:
        return [f"Fix {error}. Until then Claude Code ignores that file, and {effect}"]
    return []


def _clashes(plan: Plan) -> list[str]:
    steps = [
        f"Remove the {hook} hook from {path}, or it may run twice here"
        for path, hook in _hooks_elsewhere(plan.project)
    ]
    with suppress(KnomitError):
        draft = plan.draft(MCP)
        steps += [
            f'Delete the entry "{key}" from {MCP.name} if it is a knomit server too, since a '
            "project has one scope"
            for key in (_lookalike_entries(draft, plan.settings) if draft else ())
        ]
    return steps


def _hooks_elsewhere(project: Project) -> Iterator[tuple[str, str]]:
    """Yield (file, hook) for each knomit hook in the local and user settings, but our copy."""
    originals = local_copy.committed_hooks(Path(project.root))
    for path in settings_files(project):
        if Path(path) != Path(project.root, SETTINGS.name):
            with suppress(KnomitError):
                found = find_registrations(jsondata.read(path))
                if Path(path) == Path(project.shared_root, LOCAL_SETTINGS):
                    found = [one for one in found if not local_copy.is_copy(one, originals)]
                hooks = {one.runs.hook for one in found}
                yield from ((path, hook) for hook in sorted(hooks))


def _lookalike_entries(draft: Draft, settings: Settings) -> list[str]:
    """Name the entries of a .mcp.json that are called like knomit's, and run something else."""
    ours = {entry.key for entry in knomit_entries(draft, settings)}
    keys = JsonDraft(draft).get().get(SERVERS, {})
    return [key for key in keys if is_knomit_key(key) and key not in ours]


def _check_encodings(root: Path) -> Iterator[Diagnosis]:
    """Check that no file is UTF-16, which we can read and Claude Code cannot."""
    for target in (MCP, CLAUDE_MD):
        with suppress(KnomitError):
            if text.is_wide(files.read_bytes(root / target.name) or b""):
                detail = f"{target.name} is not UTF-8, so Claude Code cannot read it"
                yield Diagnosis("encoding", Level.BROKEN, detail, "save it as UTF-8")


def _check_block(root: Path, refresh: str) -> Diagnosis:
    block = block_state(root)
    level, fix = {
        State.CURRENT: (Level.OK, ""),
        State.NEWER: (Level.NOTE, ""),
        State.STALE: (Level.WARNING, refresh),
        State.NONE: (Level.BROKEN, SET_UP),
        State.DAMAGED: (Level.BROKEN, ""),
    }[block.state]
    return Diagnosis("block", level, block.description, fix)
