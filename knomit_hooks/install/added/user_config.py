"""Reading an agent's own record of what its user has approved. Nothing ever writes there."""

from pathlib import Path
from typing import Any

from knomit_hooks.base import files
from knomit_hooks.install.draft import open_draft
from knomit_hooks.install.splice import JsonDraft


def read_commented_json(path: Path) -> dict[str, Any]:
    """Parse a JSON object that may have comments. A missing file is empty."""
    draft = open_draft(str(path), files.read_bytes(path) or b"")
    draft.allows_comments = True
    return dict(JsonDraft(draft).get())


def table_at(config: object, *keys: str) -> dict[str, Any]:
    """Return the table under these keys, or an empty one if anything else is there."""
    for key in keys:
        config = config.get(key) if isinstance(config, dict) else None
    return config if isinstance(config, dict) else {}


def names_in(table: dict[str, Any], key: str) -> list[str]:
    """Return the strings in the list under `key`, if it is one."""
    found = table.get(key)
    return [name for name in found if isinstance(name, str)] if isinstance(found, list) else []
