"""The record that lets `uninstall` tell what we created from what was already there.

`uninstall` removes our parts, then each container, file and folder that this leaves empty.
The record lists the exceptions, and the agents added beside Claude Code: stock Copier would drop
those from the answers. A project with neither has no record.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from knomit_hooks.base import jsondata, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.layout import RECORD

FORMAT = 1

_INVALID = "invalid_record"


@dataclass
class Before:
    """What a target was like before we merged into it. docs/formats.md has the fields."""

    blank: str | None = None
    empty_containers: dict[str, str] = field(default_factory=dict)
    lacked_final_newline: bool = False
    had_knomit_entry: bool = False
    disabled_skills: list[str] = field(default_factory=list)


@dataclass
class Additions:
    """What is ours for one added agent: the keys of MCP entries, and files, with their digests."""

    entries: list[str] = field(default_factory=list)
    copies: dict[str, str] = field(default_factory=dict)
    companions: dict[str, str] = field(default_factory=dict)


@dataclass
class Record:
    """The content of .knomit-setup.json."""

    empty_folders: set[str] = field(default_factory=set)
    targets: dict[str, Before] = field(default_factory=dict)
    agents: dict[str, Additions] = field(default_factory=dict)

    def digests(self) -> dict[str, str]:
        """Map each file that we wrote whole for an added agent to its digest."""
        written = (one.copies | one.companions for one in self.agents.values())
        return {name: digest for files in written for name, digest in files.items()}

    def as_text(self, *, is_shared: bool = True) -> str | None:
        """Return the record's file, or None when there is nothing to record."""
        targets = {
            name: _unusual(before)
            for name, before in sorted(self.targets.items())
            if before != Before()
        }
        agents = {name: _unusual(additions) for name, additions in sorted(self.agents.items())}
        if not (targets or self.empty_folders or agents):
            return None
        advice = "Commit this file." if is_shared else "This file is yours alone."
        content = {
            "about": f"What `knomit-hooks uninstall` must put back. {advice}",
            "format": FORMAT,
            "empty_folders": sorted(self.empty_folders),
            "targets": targets,
        }
        return json.dumps(content | ({"agents": agents} if agents else {}), indent=2) + "\n"


def read_record(root: Path, name: str = RECORD) -> Record:
    """Read a project's record. One that is missing is empty."""
    if not (root / name).exists():
        return Record()
    try:
        content = jsondata.read(root / name)
        _refuse_newer(content, name)
        schema.validate(content, schema.load("setup-record"), name, _INVALID)
    except KnomitError as error:
        if error.reason == "downgrade":
            raise
        raise KnomitError(_INVALID, f"{error}; restore it from git, or delete it") from None
    targets = {name: Before(**fields) for name, fields in content["targets"].items()}
    agents = {name: Additions(**fields) for name, fields in content.get("agents", {}).items()}
    return Record(set(content["empty_folders"]), targets, agents)


def _unusual(fields: Before | Additions) -> dict[str, object]:
    usual = asdict(type(fields)())
    return {key: value for key, value in asdict(fields).items() if value != usual[key]}


def _refuse_newer(content: object, name: str) -> None:
    match content:
        case {"format": int(number)} if number > FORMAT:
            raise KnomitError(
                "downgrade",
                f"{name} has format {number}, which is newer than this version reads; "
                "upgrade knomit-claude",
            )
