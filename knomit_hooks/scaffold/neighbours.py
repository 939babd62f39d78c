"""What else in a project bears on our set-up, though it is not ours to edit."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from knomit_hooks.base import files, git, jsondata, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import Project
from knomit_hooks.claude.settings import Settings, settings_files
from knomit_hooks.knomit.entries import SERVERS, is_knomit_key
from knomit_hooks.scaffold.draft import Draft
from knomit_hooks.scaffold.json_draft import JsonDraft
from knomit_hooks.scaffold.layout import CLAUDE_MD, SETTINGS
from knomit_hooks.scaffold.registrations import find_registrations
from knomit_hooks.scaffold.servers import knomit_entries

AGENTS_MD = "AGENTS.md"


def relies_on_agents_md(root: Path) -> bool:
    """Say whether Claude Code would read AGENTS.md here, were it not for a CLAUDE.md beside it."""
    return (root / AGENTS_MD).is_file() and not (root / ".claude" / CLAUDE_MD.name).exists()


def hides_agents_md(root: Path) -> bool:
    """Say whether a CLAUDE.md that does not import AGENTS.md keeps it from being read."""
    ours, theirs = root / CLAUDE_MD.name, root / AGENTS_MD
    if not (relies_on_agents_md(root) and ours.is_file()) or ours.samefile(theirs):
        return False
    with suppress(KnomitError):
        return AGENTS_MD not in text.decode(files.read_bytes(ours) or b"")
    return False


def is_home(root: Path) -> bool:
    """Say whether the project is the user's home folder, where `.knomit` is the server's."""
    return root == Path(os.path.expanduser("~")).resolve()


def hooks_elsewhere(project: Project) -> Iterator[tuple[str, str]]:
    """Yield (file, hook) for each knomit hook in the local and the user settings."""
    for path in settings_files(project):
        if Path(path) != Path(project.root, SETTINGS.name):
            with suppress(KnomitError):
                hooks = {found.runs.hook for found in find_registrations(jsondata.read(path))}
                yield from ((path, hook) for hook in sorted(hooks))


def lookalike_entries(draft: Draft, settings: Settings) -> list[str]:
    """Name the entries of a .mcp.json that are called like knomit's, and run something else."""
    ours = {entry.key for entry in knomit_entries(draft, settings)}
    keys = JsonDraft(draft).get().get(SERVERS, {})
    return [key for key in keys if is_knomit_key(key) and key not in ours]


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
