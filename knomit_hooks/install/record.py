"""An edit to one target, and the record that lets `uninstall` undo exactly that."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from knomit_hooks.base import jsondata, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.text import encoding_of
from knomit_hooks.install.layout import RECORD

# The record that lets `uninstall` tell what we created from what was already there.
# `uninstall` removes our parts, then each container, file and folder that this leaves empty.
# The record lists the exceptions, so a project that needs none has no record.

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

    def as_text(self) -> str | None:
        """Return the record's file, or None when there is nothing to record."""
        usual = asdict(Before())
        targets = {
            name: {key: value for key, value in asdict(before).items() if value != usual[key]}
            for name, before in sorted(self.targets.items())
            if before != Before()
        }
        if not (targets or self.empty_folders):
            return None
        content = {
            "about": "What `knomit-hooks uninstall` must put back. Commit this file.",
            "format": FORMAT,
            "empty_folders": sorted(self.empty_folders),
            "targets": targets,
        }
        return json.dumps(content, indent=2) + "\n"


def read_record(root: Path) -> Record:
    """Read a project's record. One that is missing is empty."""
    if not (root / RECORD).exists():
        return Record()
    try:
        content = jsondata.read(root / RECORD)
        _refuse_newer(content)
        schema.validate(content, schema.load("setup-record"), RECORD, _INVALID)
    except KnomitError as error:
        if error.reason == "downgrade":
            raise
        raise KnomitError(_INVALID, f"{error}; restore it from git, or delete it") from None
    targets = {name: Before(**fields) for name, fields in content["targets"].items()}
    return Record(set(content["empty_folders"]), targets)


def _refuse_newer(content: object) -> None:
    match content:
        case {"format": int(number)} if number > FORMAT:
            raise KnomitError(
                "downgrade",
                f"{RECORD} has format {number}, which is newer than this version reads; "
                "upgrade knomit-claude",
            )


# An edit to one target, which can be tried and thrown away.

_BOM = "\ufeff"
_WITH_BOM = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


@dataclass
class Draft:
    """A target's text while it is edited. `displaced` holds the user's text that was taken out."""

    name: str
    text: str
    encoding: str = "utf-8"
    bom: str = ""
    before: Before = field(default_factory=Before)
    notes: list[str] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)

    def say(self, note: str) -> None:
        """Add a note about this file to the report."""
        self.notes.append(f"{self.name}: {note}")

    def as_bytes(self) -> bytes:
        """Return the whole file, in its own encoding and with any BOM."""
        return self.encode(self.bom + self.text)

    def encode(self, text: str) -> bytes:
        """Encode `text` as this file is encoded."""
        return text.encode(self.encoding, _error_handler(self.encoding))


def open_draft(name: str, data: bytes) -> Draft:
    """Decode `data` so that encoding it again gives the same bytes, in a legacy encoding too."""
    marked = (encoding for encoding in _WITH_BOM if data.startswith(_BOM.encode(encoding)))
    # The guess for under four bytes would not hold once we have added to them.
    encoding = next(marked, None) or encoding_of(data.ljust(4))
    try:
        text = data.decode(encoding, _error_handler(encoding))
    except UnicodeDecodeError:
        raise KnomitError(
            "unmergeable", f"{name} begins like {encoding.upper()} but is not; save it as UTF-8"
        ) from None
    return Draft(name, text.removeprefix(_BOM), encoding, _BOM if text.startswith(_BOM) else "")


def _error_handler(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"
