"""Find the transcripts of a project's earlier conversations."""

import glob
import os
import re

from knomit_hooks.agents.claude.settings import user_config_folder
from knomit_hooks.agents.claude.transcript import ClaudeTranscript
from knomit_hooks.base import files, git
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.root import Project, find_project

# The client cuts a longer name here, and adds a hash.
_LONGEST_NAME = 200


def history_folder() -> str:
    """Return the folder in which Claude Code keeps every project's transcripts."""
    return os.path.join(user_config_folder(), "projects")


def transcripts_of(project: Project) -> list[str]:
    """List the project's transcripts oldest first, from its subfolders and worktrees too."""
    roots = _roots(project)
    candidates = {
        path
        for root in roots
        for path in glob.glob(f"{glob.escape(history_folder())}/{_folder_name(root)}*/*.jsonl")
    }
    ours = [path for path in candidates if _belongs(path, project, roots)]
    return sorted(ours, key=lambda path: (os.path.getmtime(path), path))


def _roots(project: Project) -> set[str]:
    roots = {project.root, project.shared_root}
    checkout = project.checkout
    if checkout and os.path.isdir(os.path.join(checkout.repository, "worktrees")):
        below_top = os.path.relpath(project.shared_root, checkout.main)
        listing = git.ask(checkout.top, "worktree", "list", "--porcelain") or ""
        tops = re.findall("(?m)^worktree (.+)", listing)
        roots.update(os.path.normpath(os.path.join(top, below_top)) for top in tops)
    return roots


def _folder_name(root: str) -> str:
    # The client works in UTF-16, where an emoji is two characters.
    halves = re.sub("[\U00010000-\U0010ffff]", "--", root)
    return re.sub("[^A-Za-z0-9]", "-", halves)[:_LONGEST_NAME]


def _belongs(path: str, project: Project, roots: set[str]) -> bool:
    """Say whether a transcript is this project's. shop/admin and shop-admin share one folder."""
    if not os.path.isfile(path):
        return False
    folder, cwd = os.path.basename(os.path.dirname(path)), _first_cwd(path)
    if not cwd or not folder.startswith(_folder_name(cwd)):
        # The folder was not named for this conversation's directory, so its name is all we have.
        return folder in map(_folder_name, roots)
    if os.path.isdir(cwd):
        return cwd in roots or find_project(os.path.realpath(cwd)).shared_root in roots
    return any(files.is_inside(cwd, root) for root in roots)


def _first_cwd(path: str) -> str:
    try:
        with ClaudeTranscript(path) as transcript:
            return next(filter(None, (event.origin.cwd for event in transcript.events())), "")
    except KnomitError:
        return ""
