"""The files of a project that set-up touches, and whether they can be shared from there."""

import os
from dataclasses import dataclass
from pathlib import Path

from knomit_hooks.base import git
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.project.root import MCP_COMPANION, MCP_JSON, find_checkout


@dataclass(frozen=True)
class Target:
    """A file that we share with the user. Until it is merged, our part waits in `companion`."""

    name: str
    companion: str
    allows_comments: bool = False


MCP = Target(MCP_JSON, MCP_COMPANION)
SETTINGS = Target(".claude/settings.json", ".claude/settings.json.knomit")
CLAUDE_MD = Target("CLAUDE.md", "CLAUDE.md.knomit-block")
TARGETS = (MCP, SETTINGS, CLAUDE_MD)
# Only a project that has added the agent has a part of ours in these.
CODEX_CONFIG = Target(".codex/config.toml", ".codex/config.toml.knomit")
CODEX_HOOKS = Target(".codex/hooks.json", ".codex/hooks.json.knomit")
GEMINI_SETTINGS = Target(".gemini/settings.json", ".gemini/settings.json.knomit", True)
GEMINI_MD = Target("GEMINI.md", "GEMINI.md.knomit")
CURSOR_MCP = Target(".cursor/mcp.json", ".cursor/mcp.json.knomit")
ALL_TARGETS = (*TARGETS, CODEX_CONFIG, CODEX_HOOKS, GEMINI_SETTINGS, GEMINI_MD, CURSOR_MCP)

SKILLS = ".claude/skills"
COMMANDS = ".claude/commands"
REVIEW_COMMAND = f"{COMMANDS}/octopus/review-proposals.md"
RETIRED = (f"{SKILLS}/knomit-bootstrap/SKILL.md",)

# The second name serves where another template has the first.
ANSWERS_FILES = (".copier-answers.yml", ".copier-answers.knomit.yml")
RECORD = ".knomit-setup.json"
# These two are each person's own.
LOCAL_SETTINGS = ".claude/settings.local.json"
LOCAL_RECORD = ".claude/knomit-setup.local.json"
SAVED = ".claude/knomit-saved"
FACTS = f"{LOCAL_FOLDER}/kb"


def spoilt_companion(target: Target, holds: str) -> KnomitError:
    """Return the error for a companion that no longer holds our part."""
    return KnomitError(
        "unmergeable", f"{target.companion} holds {holds}; `knomit-hooks init` writes it again"
    )


def unmerged_targets(root: Path) -> list[Target]:
    """List the targets that have a companion beside them."""
    return [target for target in ALL_TARGETS if os.path.lexists(root / target.companion)]


def is_home(root: Path) -> bool:
    """Say whether the project is the user's home folder, where `.knomit` is the server's."""
    return root == Path(os.path.expanduser("~")).resolve()


def exclude_file(root: Path) -> Path | None:
    """Return the repository's own list of ignored files, if there is one that we may write."""
    checkout = find_checkout(str(root))
    if checkout is None or not os.access(checkout.repository, os.W_OK):
        return None
    return Path(checkout.repository, "info", "exclude").resolve()


def ignored_by_git(root: Path, names: list[str]) -> list[str]:
    """List those of the project's files that `git add` would pass over. They need not exist."""
    # git will not look through a link.
    paths = {os.path.realpath(root / name): name for name in names}
    try:
        found = git.run(
            root,
            *("check-ignore", "-z", "--stdin"),
            stdin=b"\0".join(map(os.fsencode, paths)),
            variables={"GIT_LITERAL_PATHSPECS": "0"},
        )
    except KnomitError:
        # It also fails where nothing is ignored, and outside a repository.
        return []
    return [name for path, name in paths.items() if os.fsencode(path) in found.split(b"\0")]
