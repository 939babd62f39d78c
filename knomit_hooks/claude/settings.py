"""Settings are environment variables, which a team can commit under `env` in settings.json."""

import os

from knomit_hooks.base import jsondata, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.claude.project import Project

DEBUG = "KNOMIT_DEBUG"
DISABLE_HOOKS = "KNOMIT_DISABLE_HOOKS"
MARKERS_ONLY = "KNOMIT_MARKERS_ONLY"
REREAD_THRESHOLD = "KNOMIT_REREAD_THRESHOLD"
REGREP_THRESHOLD = "KNOMIT_REGREP_THRESHOLD"

DEFAULT_THRESHOLD = 3


class Settings:
    """The variables that a hook would see.

    `layers` holds each source's, strongest first. `ignored` says why any file is not among them.
    """

    def __init__(self, layers: dict[str, dict[str, str]], ignored: tuple[str, ...] = ()) -> None:
        self.layers = layers
        self.ignored = ignored

    def get(self, name: str) -> str | None:
        return next((layer[name] for layer in self.layers.values() if name in layer), None)

    def is_on(self, name: str) -> bool:
        return (self.get(name) or "").strip().lower() in ("1", "true", "yes", "on")

    def threshold(self, name: str) -> int:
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
        return (self.get(DISABLE_HOOKS) or "").replace(",", " ").split()


def user_config_folder() -> str:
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


def read_settings(project: Project) -> Settings:
    layers, ignored = {}, []
    for path in settings_files(project):
        try:
            layers[path] = _variables_in(jsondata.read(path))
        except KnomitError as error:
            ignored.append(f"{error}; like Claude Code, we ignore that file")
    return Settings(layers | {"the environment": dict(os.environ)}, tuple(ignored))


def _variables_in(content: object) -> dict[str, str]:
    variables = content.get("env") if isinstance(content, dict) else None
    if not isinstance(variables, dict):
        return {}
    return {name: str(value) for name, value in variables.items() if isinstance(value, (str, int))}
