"""Our settings: environment variables, which a team can also commit in its agent's own files."""

from knomit_hooks.base import reasons, text
from knomit_hooks.base.errors import KnomitError

DEBUG = "KNOMIT_DEBUG"
DISABLE_HOOKS = "KNOMIT_DISABLE_HOOKS"
MARKERS_ONLY = "KNOMIT_MARKERS_ONLY"
READ_FACTS = "KNOMIT_READ_FACTS"
REREAD_THRESHOLD = "KNOMIT_REREAD_THRESHOLD"
REGREP_THRESHOLD = "KNOMIT_REGREP_THRESHOLD"
MODEL_DIR = "KNOMIT_MODEL_DIR"
SERVER = "KNOMIT_SERVER"
BASE_URL = "KNOMIT_BASE_URL"

DEFAULT_READ_FACTS = 3
DEFAULT_THRESHOLD = 3
DEFAULT_SERVER = "http://localhost:19278"

DESCRIPTIONS = {
    SERVER: f"The knomit server's address. Default: {DEFAULT_SERVER}",
    BASE_URL: f"The same, read where {SERVER} is not set",
    READ_FACTS: "How many titles come with a file that is read; `0` for none. "
    f"Default: {DEFAULT_READ_FACTS}",
    REREAD_THRESHOLD: "How many reads of the same lines make a finding; at least 2. "
    f"Default: {DEFAULT_THRESHOLD}",
    REGREP_THRESHOLD: "How many searches for one pattern make a finding; at least 2. "
    f"Default: {DEFAULT_THRESHOLD}",
    MARKERS_ONLY: "`1` keeps only the corrections that start with a marker word",
    DISABLE_HOOKS: "The hooks to switch off, with commas between them, or `all`",
    MODEL_DIR: "A folder that holds the model for search by meaning, so that none is downloaded",
    DEBUG: "`1` makes a hook print on stderr why it did nothing",
}


class Settings:
    """The variables that a hook would see.

    `layers` holds each source's, strongest first. `ignored` says why any file is not among them.
    `refused_servers` holds the keys in .mcp.json that a settings file tells the agent not to run.
    """

    def __init__(
        self,
        layers: dict[str, dict[str, str]],
        ignored: tuple[str, ...] = (),
        refused_servers: tuple[str, ...] = (),
    ) -> None:
        self.layers = layers
        self.ignored = ignored
        self.refused_servers = refused_servers

    def variables(self) -> dict[str, str]:
        """Return every variable, each with its strongest value."""
        return {name: v for layer in reversed(self.layers.values()) for name, v in layer.items()}

    def get(self, name: str) -> str | None:
        """Return a variable's strongest value, or None if no source sets it."""
        return next((layer[name] for layer in self.layers.values() if name in layer), None)

    def is_on(self, name: str) -> bool:
        """Say whether a switch is set to 1, true, yes or on."""
        return (self.get(name) or "").strip().lower() in ("1", "true", "yes", "on")

    def threshold(self, name: str) -> int:
        """Return a count of 2 or more. Any other value is an error."""
        return self._count(name, DEFAULT_THRESHOLD, least=2)

    def read_facts(self) -> int:
        """Return how many titles a read may bring. Anything but a whole number is an error."""
        return self._count(READ_FACTS, DEFAULT_READ_FACTS, least=0)

    def _count(self, name: str, default: int, least: int) -> int:
        value = (self.get(name) or "").strip()
        if not value:
            return default
        if not (value.isdecimal() and len(value) < 10 and int(value) >= least):
            shown = text.one_line(value, 40)
            raise KnomitError(
                reasons.INVALID_SETTING,
                f'{name} is "{shown}"; set it to a whole number of {least} or more',
            )
        return int(value)

    def disabled_hooks(self) -> list[str]:
        """List the hooks that are switched off, which may include `all`."""
        return (self.get(DISABLE_HOOKS) or "").replace(",", " ").split()
