"""Write the template's hook registrations from the table of hooks."""

import json

from knomit_hooks.agents.claude.triggers import TRIGGERS
from knomit_hooks.install import bundled
from knomit_hooks.install.claude.hook_commands import command_line


def settings_text() -> str:
    events: dict[str, list[dict[str, object]]] = {}
    for hook, triggers in TRIGGERS.items():
        command = command_line(hook)
        for trigger in triggers:
            matcher = {"matcher": trigger.matcher} if trigger.matcher else {}
            handler = {"type": "command", "command": command, "timeout": trigger.timeout}
            events.setdefault(trigger.event, []).append(matcher | {"hooks": [handler]})
    return json.dumps({"hooks": events}, indent=2) + "\n"


if __name__ == "__main__":
    (bundled.PARTS / "settings.json").write_text(settings_text(), "utf-8", newline="\n")
