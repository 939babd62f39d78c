"""Leading Codex and Gemini CLI to the block, by ways that no other agent follows.

Copilot CLI reads AGENTS.md and GEMINI.md beside CLAUDE.md, so the block itself can be in neither.
Where there is no such way, the session-start hook gives the block.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from knomit_hooks.agents import instructions
from knomit_hooks.agents.codex.config import FALLBACKS
from knomit_hooks.agents.gemini.config import context_files
from knomit_hooks.install.added.api import SettingsPart
from knomit_hooks.install.api import SET_UP, Diagnosis, Level
from knomit_hooks.install.block import add_paragraph, remove_paragraph
from knomit_hooks.install.claude.files import AGENTS_MD
from knomit_hooks.install.draft import Draft
from knomit_hooks.install.layout import CLAUDE_MD, GEMINI_MD, GEMINI_SETTINGS
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.toml_splice import parse_toml

GEMINI_BLOCK = ".gemini/knomit.md"
_IMPORT = re.compile(rf"(?<![^\r\n])@\./{re.escape(GEMINI_BLOCK)}(?![^\r\n])")
# Claude Code and Copilot CLI follow the imports in these.
_READ_BY_OTHERS = (CLAUDE_MD.name, AGENTS_MD, ".github/copilot-instructions.md")

_REMARK = "# knomit's block is in this file"
_FALLBACK = re.compile(rf'(?m)^{FALLBACKS} *= *\[ *"{CLAUDE_MD.name}" *\] *{_REMARK}(?:\r?\n|\Z)')
# An editor looks for a directive such as `#:schema` on the first lines.
_DIRECTIVES = re.compile(r"(?:#:.*\n)*")


class CodexFallback(SettingsPart):
    """Has Codex read CLAUDE.md, which it does only where there is no AGENTS.md.

    `developer_instructions` would serve there too, but would silence each user's own.
    """

    def put_in(self, plan: Plan, draft: Draft) -> None:
        if self._is_lacking(plan, draft):
            line_end = "\r\n" if "\r\n" in draft.text else "\n"
            line = f'{FALLBACKS} = ["{CLAUDE_MD.name}"] {_REMARK}{line_end}'
            draft.text = _DIRECTIVES.sub(lambda top: top[0] + line, draft.text, count=1)

    def take_out(self, plan: Plan, draft: Draft) -> None:
        draft.text = _FALLBACK.sub("", draft.text, count=1)

    def check(self, plan: Plan, draft: Draft) -> Iterator[Diagnosis]:
        if self._is_lacking(plan, draft):
            yield _only_from_the_hook(f"{draft.name} does not name {CLAUDE_MD.name}")

    def _is_lacking(self, plan: Plan, draft: Draft) -> bool:
        has_agents_md = os.path.lexists(plan.root / AGENTS_MD)
        return not (has_agents_md or FALLBACKS in parse_toml(draft.text, draft.name))


class GeminiImport(SettingsPart):
    """A line in GEMINI.md that imports a copy of the block. Copilot CLI follows no import there."""

    def put_in(self, plan: Plan, draft: Draft) -> None:
        if not suits_gemini_alone(plan.root):
            self.take_out(plan, draft)
        elif not _IMPORT.search(draft.text):
            add_paragraph(draft, f"@./{GEMINI_BLOCK}")

    def take_out(self, plan: Plan, draft: Draft) -> None:
        if line := _IMPORT.search(draft.text):
            remove_paragraph(draft, *line.span())

    def check(self, plan: Plan, draft: Draft) -> Iterator[Diagnosis]:
        is_wanted, is_there = suits_gemini_alone(plan.root), bool(_IMPORT.search(draft.text))
        if is_wanted and not is_there:
            yield _only_from_the_hook(f"{draft.name} does not import {GEMINI_BLOCK}")
        elif is_there and not is_wanted:
            detail = f"an agent gets it twice, since {draft.name} imports {GEMINI_BLOCK}"
            yield Diagnosis("block", Level.WARNING, detail, SET_UP)


def suits_gemini_alone(root: Path) -> bool:
    """Say whether an import in GEMINI.md would give Gemini its only block, and no other agent."""
    gemini_md = root / GEMINI_MD.name
    if gemini_md.is_symlink():
        return False
    others = instructions.with_imports(str(root / name) for name in _READ_BY_OTHERS)
    own = instructions.with_imports(
        str(root / name) for name in context_files([str(root / GEMINI_SETTINGS.name)])
    )
    own.pop(os.path.realpath(root / GEMINI_BLOCK), None)
    has_block = os.path.realpath(root / CLAUDE_MD.name) in own or any(
        map(instructions.holds_block, own.values())
    )
    return not has_block and os.path.realpath(gemini_md) not in others


def _only_from_the_hook(cause: str) -> Diagnosis:
    return Diagnosis("block", Level.WARNING, f"only a hook gives it, since {cause}", SET_UP)
