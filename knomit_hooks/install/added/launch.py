"""How an added agent starts the relay: as the project's own entry does, for the same store."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.claude.servers import planned_entry
from knomit_hooks.install.layout import MCP, ignored_by_git
from knomit_hooks.install.plan import Plan
from knomit_hooks.project.entries import command_line, is_valid_name

_VARIABLE = re.compile(r"\$\{(\w+)(?::-[^{}]*)?\}")
_SPECIAL_IN_QUOTES = re.compile(r'["`\\]|\$(?!\{\w+(?::-[^{}]*)?\})')
_CREDENTIALS = re.compile(r"://[^/\s]*@")


@dataclass(frozen=True)
class RelayCommand:
    """The project's entry as it is written, with `${NAME}` for a variable, and a key for it."""

    key: str
    words: list[str]
    env: dict[str, str] = field(default_factory=dict)

    @property
    def variables(self) -> list[str]:
        """Name the variables that it needs expanded."""
        return list(dict.fromkeys(_VARIABLE.findall(" ".join([*self.words, *self.env.values()]))))

    def as_entry(self) -> dict[str, Any]:
        """Return the entry for an agent that expands variables as Claude Code does."""
        command, *arguments = self.words
        return {"command": command, "args": arguments} | ({"env": self.env} if self.env else {})

    def as_plain_entry(self) -> dict[str, Any]:
        """Return the entry for an agent that does not. A shell then expands any variable."""
        if not self.variables:
            return self.as_entry()
        words = [*(f"{name}={value}" for name, value in self.env.items()), *self.words]
        quoted = (_SPECIAL_IN_QUOTES.sub(r"\\\g<0>", word) for word in words)
        script = " ".join(f'"{word}"' for word in quoted)
        return {"command": "sh", "args": ["-c", f"exec env {script}"]}


def relay_command(plan: Plan, destination: str) -> RelayCommand:
    """Read the entry that the project will have, or else is offered, to copy into `destination`."""
    entry = planned_entry(plan, MCP.name) or planned_entry(plan, MCP.companion)
    if entry is None or not entry.program:
        raise KnomitError(
            "unmergeable",
            f"{MCP.name} has no entry that starts knomit's relay, for {destination} to follow; "
            "delete any that has a `url`, and run `knomit-hooks init --merge`",
        )
    scope = entry.as_written().scope
    key = f"knomit-{scope.kind}-{scope.name}" if scope and is_valid_name(scope.name) else "knomit"
    env = {name: str(value) for name, value in entry.definition.get("env", {}).items()}
    relay = RelayCommand(key, command_line(entry.definition), env)
    _refuse_to_publish(plan.root, relay, destination)
    return relay


def _refuse_to_publish(root: Path, relay: RelayCommand, destination: str) -> None:
    """Do not copy what may be a secret from a file that git ignores to one that it does not."""
    may_be_secret = _CREDENTIALS.search(" ".join(relay.words)) or any(
        not _VARIABLE.fullmatch(value) for value in relay.env.values()
    )
    copies = [destination, f"{destination}.knomit"]
    ignored = ignored_by_git(root, [MCP.name, *copies]) if may_be_secret else []
    if MCP.name in ignored and len(ignored) <= len(copies):
        raise KnomitError(
            "unmergeable",
            f"git ignores {MCP.name}, whose entry may hold a secret, and {destination} would get "
            f"a copy; add `{destination}*` to .gitignore, or write each value as ${{NAME}}",
        )
