"""Find the transcripts of a project's earlier conversations."""

import glob
import os
import re

from knomit_hooks.agents.claude.settings import user_config_folder
from knomit_hooks.agents.claude.transcript import ClaudeTranscript
from knomit_hooks.agents.roots import Roots
from knomit_hooks.base.errors import KnomitError

# The client cuts a longer name here, and adds a hash.
_LONGEST_NAME = 200


def history_folder() -> str:
    """Return the folder in which Claude Code keeps every project's transcripts."""
    return os.path.join(user_config_folder(), "projects")


def transcripts_of(roots: Roots) -> list[str]:
    """List the transcripts of the conversations that began in these folders, or below them."""
    candidates = {
        path
        for root in roots.folders
        for path in glob.glob(f"{glob.escape(history_folder())}/{_folder_name(root)}*/*.jsonl")
    }
    return [path for path in candidates if _belongs(path, roots)]


def _folder_name(root: str) -> str:
    # The client works in UTF-16, where an emoji is two characters.
    halves = re.sub("[\U00010000-\U0010ffff]", "--", root)
    return re.sub("[^A-Za-z0-9]", "-", halves)[:_LONGEST_NAME]


def _belongs(path: str, roots: Roots) -> bool:
    """Say whether a transcript is this project's. shop/admin and shop-admin share one folder."""
    if not os.path.isfile(path):
        return False
    folder, cwd = os.path.basename(os.path.dirname(path)), _first_cwd(path)
    if not cwd or not folder.startswith(_folder_name(cwd)):
        # The folder was not named for this conversation's directory, so its name is all we have.
        return folder in map(_folder_name, roots.folders)
    return roots.hold(cwd)


def _first_cwd(path: str) -> str:
    try:
        with ClaudeTranscript(path) as transcript:
            return next(filter(None, (event.origin.cwd for event in transcript.events())), "")
    except KnomitError:
        return ""
