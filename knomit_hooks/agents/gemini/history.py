"""Find the transcripts of a project's earlier conversations with Gemini CLI."""

import glob
import hashlib
import os

from knomit_hooks.agents.gemini.config import gemini_home
from knomit_hooks.agents.gemini.transcript import project_root_of
from knomit_hooks.agents.jsonl import first_rows, text_at
from knomit_hooks.agents.roots import Roots
from knomit_hooks.base.errors import KnomitError


def history_folder() -> str:
    """Return the folder in which Gemini CLI has a folder for each project."""
    return os.path.join(gemini_home(), ".gemini", "tmp")


def transcripts_of(roots: Roots) -> list[str]:
    """List the transcripts of the conversations that began in these folders, or below them.

    An earlier release's .json file is listed until it is converted, to be named as unread.
    """
    found = glob.glob(f"{glob.escape(history_folder())}/*/chats/session-*.json*")
    paths = {path for path in found if path.endswith((".json", ".jsonl")) and os.path.isfile(path)}
    return [path for path in paths if f"{path}l" not in paths and _belongs(path, roots)]


def _belongs(path: str, roots: Roots) -> bool:
    """Say whether a transcript is this project's. Its folder's name is not enough to tell."""
    if cwd := project_root_of(path):
        return roots.hold(cwd)
    try:
        project_hash = text_at(next(first_rows(path), {}), "projectHash")
    except KnomitError:
        return False
    return any(project_hash == hashlib.sha256(os.fsencode(r)).hexdigest() for r in roots.folders)
