"""Our skills and the review command, from their one text in the template, for another agent."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from knomit_hooks.install import bundled
from knomit_hooks.install.layout import REVIEW_COMMAND, SKILLS

# Several agents read this folder, so nothing goes there that one of them must not list.
_COMMON_FOLDER = ".agents/skills"


@dataclass(frozen=True)
class Prompt:
    """A skill or a command. `text` is its whole file, and `body` what follows the front matter."""

    name: str
    text: str
    description: str
    body: str
    is_for_people_only: bool


def skills() -> list[Prompt]:
    """List the skills."""
    owned = bundled.owned_files().items()
    return [_prompt(Path(name).parent.name, text) for name, text in owned if name != REVIEW_COMMAND]


def review() -> Prompt:
    """Return the review command."""
    return _prompt(Path(REVIEW_COMMAND).stem, bundled.owned_files()[REVIEW_COMMAND])


def found_already(root: Path, skill: Prompt, own_folder: str) -> str | None:
    """Name the folder in which an agent finds a skill with no copy of ours, if there is one.

    That is the common folder, or its own where a link leads from that to Claude Code's.
    """
    original = os.path.realpath(root / SKILLS / skill.name / "SKILL.md")
    for folder in (_COMMON_FOLDER, own_folder):
        path = root / folder / skill.name / "SKILL.md"
        own = root / own_folder / skill.name / "SKILL.md"
        is_another = path.is_file() and os.path.realpath(path) != os.path.realpath(own)
        if is_another or os.path.realpath(path) == original:
            return f"{folder}/{skill.name}"
    return None


@functools.cache
def _prompt(name: str, text: str) -> Prompt:
    _, front, body = text.split("---\n", 2)
    fields = YAML(typ="safe", pure=True).load(front)
    is_hidden = fields.get("disable-model-invocation", False)
    return Prompt(name, text, fields["description"], body.lstrip("\n"), is_hidden)
