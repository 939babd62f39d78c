"""Reading Copier's answers file. The template writes it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from knomit_hooks.base import files, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install import bundled
from knomit_hooks.install.layout import ANSWERS_FILES
from knomit_hooks.install.origin import Origin
from knomit_hooks.project.entries import BRIDGE, Scope, scope_from_flags

AUTO = "auto"

_OUR_KEY = "knomit_setup"
_HAS_OUR_KEY = re.compile(rf"""\b{_OUR_KEY}["']?[ \t]*+:""")
_FIX = "restore it from git, or delete it and run `knomit-hooks init`"


@dataclass(frozen=True)
class Answers:
    """What the last run was told, and what it wrote. docs/formats.md describes the file."""

    file: str
    scope: Scope | None
    server: str
    bridge: str
    origin: Origin
    revision: int
    digests: dict[str, str]
    mcp_json_is_unread: bool
    defaulted: tuple[str, ...] = ()
    drops_address: bool = False


def address_for(server: str) -> str:
    """Return the address that an answer puts in the entry, which for `auto` is none."""
    return "" if server == AUTO else server


def read_answers(root: Path) -> Answers | None:
    """Return our answers, or None when the project was never set up from our template."""
    for name in reversed(ANSWERS_FILES):
        content = text.decode(files.read_bytes(root / name) or b"")
        # Another template's file is not ours to parse, let alone to find fault with.
        if _HAS_OUR_KEY.search(content):
            return parse_answers(name, content)
    return None


def parse_answers(name: str, content: str) -> Answers:
    """Read the text of the answers file called `name`."""
    match fields := _load(name, content):
        case {"knomit_setup": {"revision": str(revision), "digests": dict(digests)}} if (
            revision.isdecimal() and len(revision) < 10
        ):
            given = {key: value for key, value in fields.items() if value and type(value) is str}
            return Answers(
                file=name,
                scope=scope_from_flags(given),
                server=address_for(given.get("server", "")),
                bridge=given.get("bridge", BRIDGE),
                origin=Origin(given.get("_src_path", ""), given.get("_commit", "")),
                revision=int(revision),
                digests=digests,
                mcp_json_is_unread=fields[_OUR_KEY].get("mcp_json_is_unread") == "true",
                defaulted=tuple(fields[_OUR_KEY].get("defaulted", ())),
                drops_address=given.get("server") == AUTO,
            )
    raise KnomitError("invalid_answers", f"{name}: `{_OUR_KEY}` is damaged; {_FIX}")


def is_same_content(name: str, one: str, other: str) -> bool:
    """Say whether two answers files hold the same data, however each is formatted."""
    return one == other or bool(one and _load(name, one) == _load(name, other))


def free_answers_file(root: Path) -> str:
    """Choose the name for a first set-up's answers."""
    for name in ANSWERS_FILES:
        if not os.path.lexists(root / name):
            return name
    raise KnomitError("invalid_answers", f"{ANSWERS_FILES[-1]} has no `{_OUR_KEY}`; {_FIX}")


def refuse_downgrade(answers: Answers) -> None:
    """Raise an error if a newer template than the installed one wrote these answers."""
    if answers.revision > (installed := bundled.revision()):
        raise KnomitError(
            "downgrade",
            f"this project has revision {answers.revision} of the template, which is newer than "
            f"the installed revision {installed}, and this would downgrade it; upgrade "
            f"knomit-claude from {text.one_line(answers.origin.source) or 'its source'}",
        )


def _load(name: str, content: str) -> Any:
    try:
        # Copier writes YAML 1.1 and this reads 1.2. They disagree on which names are numbers,
        # so every value is read as text.
        return YAML(typ="base", pure=True).load(content)
    except (YAMLError, RecursionError) as error:
        mark = error.problem_mark if isinstance(error, MarkedYAMLError) else None
        where = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise KnomitError("invalid_answers", f"{name}{where}: not valid YAML; {_FIX}") from None
