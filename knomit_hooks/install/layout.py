"""The files of a project that set-up touches."""

import os
from dataclasses import dataclass
from pathlib import Path

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.project.root import MCP_COMPANION, MCP_JSON


@dataclass(frozen=True)
class Target:
    """A file that we share with the user. Until it is merged, our part waits in `companion`."""

    name: str
    companion: str


MCP = Target(MCP_JSON, MCP_COMPANION)
SETTINGS = Target(".claude/settings.json", ".claude/settings.json.knomit")
CLAUDE_MD = Target("CLAUDE.md", "CLAUDE.md.knomit-block")
TARGETS = (MCP, SETTINGS, CLAUDE_MD)

SKILLS = ".claude/skills"
COMMANDS = ".claude/commands"
REVIEW_COMMAND = f"{COMMANDS}/octopus/review-proposals.md"
RETIRED = (f"{SKILLS}/knomit-bootstrap/SKILL.md",)

# The second name serves where another template has the first.
ANSWERS_FILES = (".copier-answers.yml", ".copier-answers.knomit.yml")
RECORD = ".knomit-setup.json"
SAVED = ".claude/knomit-saved"
FACTS = f"{LOCAL_FOLDER}/kb"


def spoilt_companion(target: Target, holds: str) -> KnomitError:
    """Return the error for a companion that no longer holds our part."""
    return KnomitError(
        "unmergeable", f"{target.companion} holds {holds}; `knomit-hooks init` writes it again"
    )


def unmerged_targets(root: Path) -> list[Target]:
    """List the targets that have a companion beside them."""
    return [target for target in TARGETS if os.path.lexists(root / target.companion)]
