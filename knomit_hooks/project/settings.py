"""Settings are environment variables, which a team can commit under `env` in settings.json."""

import os
import sys

from knomit_hooks.base import jsondata, reasons, schema, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.root import Project

DEBUG = "KNOMIT_DEBUG"
DISABLE_HOOKS = "KNOMIT_DISABLE_HOOKS"
MARKERS_ONLY = "KNOMIT_MARKERS_ONLY"
REREAD_THRESHOLD = "KNOMIT_REREAD_THRESHOLD"
REGREP_THRESHOLD = "KNOMIT_REGREP_THRESHOLD"
SERVER = "KNOMIT_SERVER"
BASE_URL = "KNOMIT_BASE_URL"

DEFAULT_THRESHOLD = 3
DEFAULT_SERVER = "http://localhost:19278"

MANAGED_FOLDER = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")

DESCRIPTIONS = {
    SERVER: f"The knomit server's address. Default: {DEFAULT_SERVER}",
    BASE_URL: f"The same, read where {SERVER} is not set",
    REREAD_THRESHOLD: "How many reads of the same lines make a finding; at least 2. "
    f"Default: {DEFAULT_THRESHOLD}",
    REGREP_THRESHOLD: "How many searches for one pattern make a finding; at least 2. "
    f"Default: {DEFAULT_THRESHOLD}",
    MARKERS_ONLY: "`1` keeps only the corrections that start with a marker word",
    DISABLE_HOOKS: "The hooks to switch off, with commas between them, or `all`",
    DEBUG: "`1` makes a hook print on stderr why it did nothing",
}


class Settings:
    """The variables that a hook would see.

    `layers` holds each source's, strongest first. `ignored` says why any file is not among them.
    `refused_servers` holds the keys in .mcp.json that a settings file tells Claude Code not to run.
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
        value = (self.get(name) or "").strip()
        if not value:
            return DEFAULT_THRESHOLD
        if not (value.isdecimal() and len(value) < 10 and int(value) >= 2):
            shown = text.one_line(value, 40)
            raise KnomitError(
                "invalid_setting", f'{name} is "{shown}"; set it to a whole number of 2 or more'
            )
        return int(value)

    def disabled_hooks(self) -> list[str]:
        """List the hooks that are switched off, which may include `all`."""
        return (self.get(DISABLE_HOOKS) or "").replace(",", " ").split()


def user_config_folder() -> str:
    """Return the folder of the user's own Claude Code settings and transcripts."""
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def settings_files(project: Project) -> list[str]:
    """List the settings files that Claude Code reads for a project, strongest first."""
    paths = (
        os.path.join(project.root, ".claude", "settings.local.json"),
        os.path.join(project.shared_root, ".claude", "settings.local.json"),
        os.path.join(project.root, ".claude", "settings.json"),
        os.path.join(user_config_folder(), "settings.json"),
    )
    return list(dict.fromkeys(paths))


def managed_settings() -> dict[str, dict[str, object]]:
    """Read the settings that an administrator has installed, by path and strongest first."""
    folder = os.path.join(MANAGED_FOLDER, "managed-settings.d")
    try:
        names = [n for n in os.listdir(folder) if n.endswith(".json") and not n.startswith(".")]
    except OSError:
        names = []
    drop_ins = [os.path.join(folder, name) for name in sorted(names, reverse=True)]
    found = {}
    for path in (*drop_ins, os.path.join(MANAGED_FOLDER, "managed-settings.json")):
        try:
            content = jsondata.read(path)
        except KnomitError:
            continue
        if isinstance(content, dict) and content:
            found[path] = content
    return found


def read_settings(project: Project) -> Settings:
    """Read the settings files and the environment, ranked as Claude Code ranks them.

    The files outrank the shell. But a process that Claude Code starts has been given their values
    already, so one that differs there comes from a stronger source, such as `--settings`.
    """
    layers, ignored = {}, []
    refused = [
        key for content in managed_settings().values() for key in refused_servers_in(content)
    ]
    for path in settings_files(project):
        try:
            content = jsondata.read(path)
            # A refusal holds even in a file that is dropped: the user meant it.
            refused += refused_servers_in(content)
            if _could_mislead(content):
                check_accepted(content, path)
        except KnomitError as error:
            ignored.append(f"{error}; like Claude Code, we ignore that file")
        else:
            layers[path] = _variables_in(content)
    if _was_started_by_claude_code():
        in_files = Settings(layers).variables().items()
        overrides = {n: os.environ[n] for n, v in in_files if os.environ.get(n, v) != v}
        layers = {"Claude Code's environment": overrides} | layers
    return Settings(layers | {"the environment": dict(os.environ)}, tuple(ignored), tuple(refused))


def check_accepted(content: object, name: str) -> None:
    """Raise an error if Claude Code ignores a whole settings file that has this content."""
    schema.validate(content, schema.load("client-settings"), name, reasons.INVALID_SETTINGS)


def _could_mislead(content: object) -> bool:
    """Say whether a file sets a variable of ours that Claude Code has not passed on itself.

    Only such a file is worth checking, which can cost an import of jsonschema.
    """
    ours = [name for name in _variables_in(content) if name.startswith("KNOMIT_")]
    return any(not (name in os.environ and _was_started_by_claude_code()) for name in ours)


def refused_servers_in(content: object) -> list[str]:
    """List the keys of the MCP servers that parsed settings disable or deny by name."""
    denied = _list_in(content, "deniedMcpServers")
    names = [rule.get("serverName") for rule in denied if isinstance(rule, dict)]
    return keys_in(content, "disabledMcpjsonServers") + [n for n in names if isinstance(n, str)]


def keys_in(content: object, field: str) -> list[str]:
    """Return a list of server keys from parsed settings. Claude Code takes a lone key too."""
    return [key for key in _list_in(content, field) if isinstance(key, str)]


def _list_in(content: object, field: str) -> list[object]:
    value = content.get(field) if isinstance(content, dict) else None
    return value if isinstance(value, list) else [value]


def _was_started_by_claude_code() -> bool:
    """Hooks and MCP servers get both variables. A shell command, which may `cd` away, gets one."""
    return bool(os.environ.get("CLAUDECODE") and os.environ.get("CLAUDE_PROJECT_DIR"))


def _variables_in(content: object) -> dict[str, str]:
    variables = content.get("env") if isinstance(content, dict) else None
    if not isinstance(variables, dict):
        return {}
    return {name: str(value) for name, value in variables.items() if isinstance(value, (str, int))}
