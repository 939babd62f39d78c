"""Claude Code's settings files: where they are, how they rank, and what they set or refuse."""

import os
import sys

from knomit_hooks.base import jsondata, reasons, schema
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.root import Project
from knomit_hooks.project.settings import Settings

MANAGED_FOLDER = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")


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
        if os.path.realpath(os.environ["CLAUDE_PROJECT_DIR"]).startswith(project.root + os.sep):
            # Started in a subfolder, it has not read this file, so nothing has overridden that.
            unread = layers.get(os.path.join(project.root, ".claude", "settings.json"), {})
            overrides = {n: v for n, v in overrides.items() if n not in unread}
        layers = {"Claude Code's environment": overrides} | layers
    return Settings(layers | {"the environment": dict(os.environ)}, tuple(ignored), tuple(refused))


def check_accepted(content: object, name: str) -> None:
    """Raise an error if Claude Code ignores a whole settings file that has this content."""
    schema.validate(content, schema.load("client-settings"), name, reasons.INVALID_SETTINGS)


def refused_servers_in(content: object) -> list[str]:
    """List the keys of the MCP servers that parsed settings disable or deny by name."""
    denied = _list_in(content, "deniedMcpServers")
    names = [rule.get("serverName") for rule in denied if isinstance(rule, dict)]
    return keys_in(content, "disabledMcpjsonServers") + [n for n in names if isinstance(n, str)]


def keys_in(content: object, field: str) -> list[str]:
    """Return a list of server keys from parsed settings. Claude Code takes a lone key too."""
    return [key for key in _list_in(content, field) if isinstance(key, str)]


def _could_mislead(content: object) -> bool:
    """Say whether a file sets a variable of ours that Claude Code has not passed on itself.

    Only such a file is worth checking, which can cost an import of jsonschema.
    """
    ours = [name for name in _variables_in(content) if name.startswith("KNOMIT_")]
    return any(not (name in os.environ and _was_started_by_claude_code()) for name in ours)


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
