"""Find the transcripts of a project's earlier conversations with Codex."""

import glob
import json
import os

from knomit_hooks.agents.codex.config import codex_home
from knomit_hooks.agents.codex.transcript import header_of, is_subagents
from knomit_hooks.agents.jsonl import first_rows, text_at
from knomit_hooks.agents.roots import Roots
from knomit_hooks.base.errors import KnomitError


def history_folder() -> str:
    """Return the folder in which Codex keeps every project's transcripts, by date."""
    return os.path.join(codex_home(), "sessions")


def transcripts_of(roots: Roots) -> list[str]:
    """List the transcripts of the conversations that began in these folders, or below them."""
    home = glob.escape(codex_home())
    return [
        path
        for folder in ("sessions", "archived_sessions")
        for path in glob.glob(f"{home}/{folder}/**/rollout-*.jsonl", recursive=True)
        if _belongs(path, roots)
    ]


def _belongs(path: str, roots: Roots) -> bool:
    try:
        if not (header := header_of(path)):
            # One of an unknown format that mentions the project is listed, to be named as unread.
            first = json.dumps(next(first_rows(path), {}))
            return any(json.dumps(folder) in first for folder in roots.folders)
    except KnomitError:
        return False
    return not is_subagents(header) and roots.hold(text_at(header, "cwd"))
