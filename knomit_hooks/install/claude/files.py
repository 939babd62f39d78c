"""Claude Code's three files that hold a part of ours: .mcp.json, settings.json and CLAUDE.md."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from knomit_hooks.base import files, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install import bundled
from knomit_hooks.install.api import Flags, SharedFile
from knomit_hooks.install.block import State, block_state, merge_block, remove_block
from knomit_hooks.install.claude.registrations import (
    find_registrations,
    merge_registrations,
    remove_registrations,
)
from knomit_hooks.install.claude.servers import merge_entry, remove_entry, wanted_entry
from knomit_hooks.install.draft import Draft
from knomit_hooks.install.layout import CLAUDE_MD, MCP, SETTINGS, Target
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.splice import JsonDraft
from knomit_hooks.install.wording import is_same_wording

AGENTS_MD = "AGENTS.md"


class McpJson(SharedFile):
    """The MCP entry, which starts the relay and binds the project."""

    target = MCP

    def put_in(self, plan: Plan, draft: Draft, ours: str, flags: Flags) -> None:
        wanted = wanted_entry(_parsed(MCP, ours), flags.server, flags.bridge)
        merge_entry(draft, wanted, plan.settings, plan.answers)

    def take_out(self, plan: Plan, draft: Draft) -> None:
        remove_entry(draft, plan.settings, plan.answers)

    def is_refreshed_in_place(self, plan: Plan) -> bool:
        return False

    def preview(self, plan: Plan, ours: str, tried: Draft) -> list[str]:
        # A companion cannot say "no server" or "the usual bridge", so `merge` does less.
        by_merge = self.merged(plan, ours, Flags()).notes
        return [
            f"{note} once you {'merge' if note in by_merge else 'run this again with --merge'}"
            for note in tried.notes
        ]


class SettingsJson(SharedFile):
    """The registrations of our hooks."""

    target = SETTINGS
    registers_hooks = True

    def put_in(self, plan: Plan, draft: Draft, ours: str, flags: Flags) -> None:
        merge_registrations(draft, _parsed(SETTINGS, ours))

    def take_out(self, plan: Plan, draft: Draft) -> None:
        remove_registrations(draft)

    def is_refreshed_in_place(self, plan: Plan) -> bool:
        draft = plan.draft(SETTINGS)
        return draft is not None and bool(find_registrations(JsonDraft(draft).get()))


class ClaudeMd(SharedFile):
    """The block that tells the model about the memory."""

    target = CLAUDE_MD

    def put_in(self, plan: Plan, draft: Draft, ours: str, flags: Flags) -> None:
        if plan.read(CLAUDE_MD.name) is None and _relies_on_agents_md(plan.root):
            draft.text = bundled.agents_import() + draft.text
            draft.say("it imports AGENTS.md, which Claude Code would otherwise no longer read")
        merge_block(draft, ours, plan.digests_of(CLAUDE_MD.name))

    def take_out(self, plan: Plan, draft: Draft) -> None:
        remove_block(draft, plan.digests_of(CLAUDE_MD.name))
        # Beside anything of the user's, the import is still needed.
        if is_same_wording(draft.text, bundled.agents_import()):
            draft.text = ""

    def is_refreshed_in_place(self, plan: Plan) -> bool:
        return block_state(plan.root).state is not State.NONE

    def preview(self, plan: Plan, ours: str, tried: Draft) -> list[str]:
        if plan.read(CLAUDE_MD.name) is None:
            return []
        block = block_state(plan.root)
        return [] if block.state is State.NEWER else [block.description]


def hides_agents_md(root: Path) -> bool:
    """Say whether a CLAUDE.md that does not import AGENTS.md keeps it from being read."""
    ours, theirs = root / CLAUDE_MD.name, root / AGENTS_MD
    if not (_relies_on_agents_md(root) and ours.is_file()) or ours.samefile(theirs):
        return False
    with suppress(KnomitError):
        return AGENTS_MD not in text.decode(files.read_bytes(ours) or b"")
    return False


def _relies_on_agents_md(root: Path) -> bool:
    """Say whether Claude Code would read AGENTS.md here, were it not for a CLAUDE.md beside it."""
    return (root / AGENTS_MD).is_file() and not (root / ".claude" / CLAUDE_MD.name).exists()


def _parsed(target: Target, ours: str) -> Any:
    return JsonDraft(Draft(target.companion, ours)).get()
