"""An edit to one target, which can be tried and thrown away."""

from dataclasses import dataclass, field

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.text import encoding_of
from knomit_hooks.install.record import Before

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
    allows_comments: bool = False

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
