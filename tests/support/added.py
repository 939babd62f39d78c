"""The files of the agents that `init --agent` adds."""

import json
import re
import tomllib

CODEX_CONFIG = ".codex/config.toml"
CODEX_HOOKS = ".codex/hooks.json"
GEMINI_SETTINGS = ".gemini/settings.json"
CURSOR_MCP = ".cursor/mcp.json"

EVERY_AGENT = [
    word for name in ("codex", "gemini", "copilot", "cursor") for word in ("--agent", name)
]


def loaded(box, name):
    text = box.read(name).removeprefix("\ufeff")
    if name.startswith(CODEX_CONFIG):
        return tomllib.loads(text)
    return json.loads(re.sub(r"// note[^\r\n]*|/\* note.*?\*/", "", text))


def servers_of(box, name):
    return loaded(box, name)["mcp_servers" if name == CODEX_CONFIG else "mcpServers"]


def stores(box):
    """Map each agent's MCP file to the arguments of its knomit entries, by key."""
    return {
        name: {key: one["args"] for key, one in servers_of(box, name).items() if "knomit" in key}
        for name in (CODEX_CONFIG, GEMINI_SETTINGS, CURSOR_MCP)
    }


def findings(cli, agent, code=0):
    """List what doctor has against one agent, as (status, detail)."""
    checks = json.loads(cli("doctor", "--json", code=code).stdout)["checks"]
    own = (check for check in checks if check["name"].startswith(f"{agent} "))
    return [(check["status"], check["detail"]) for check in own if check["status"] != "ok"]
