"""The record that lets `uninstall` tell what we created from what was already there.

`uninstall` removes our parts, then each container, file and folder that this leaves empty.
The record lists the exceptions, so a project that needs none has no record.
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


@dataclass
class Record:
    """The content of .knomit-setup.json."""

    empty_folders: set[str] = field(default_factory=set)
    targets: dict[str, Before] = field(default_factory=dict)

    def as_text(self, *, is_shared: bool = True) -> str | None:
        """Return the record's file, or None when there is nothing to record."""
        usual = asdict(Before())
        targets = {
            name: {key: value for key, value in asdict(before).items() if value != usual[key]}
            for name, before in sorted(self.targets.items())
            if before != Before()
        }
        if not (targets or self.empty_folders):
            return None
        advice = "Commit this file." if is_shared else "This file is yours alone."
        content = {
            "about": f"What `knomit-hooks uninstall` must put back. {advice}",
            "format": FORMAT,
            "empty_folders": sorted(self.empty_folders),
            "targets": targets,
        }
        return json.dumps(content, indent=2) + "\n"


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
    return Record(set(content["empty_folders"]), targets)


def _refuse_newer(content: object, name: str) -> None:
    match content:
        case {"format": int(number)} if number > FORMAT:
            raise KnomitError(
                "downgrade",
                f"{name} has format {number}, which is newer than this version reads; "
                "upgrade knomit-claude",
            )
