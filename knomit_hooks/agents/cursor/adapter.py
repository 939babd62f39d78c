"""Cursor as an `Agent`. A setting makes it run Claude Code's hooks, and they then do nothing.

Nobody has seen what it does with a hook's output, and some output makes it refuse a tool.
"""

from __future__ import annotations

import os

from knomit_hooks.agents import api
from knomit_hooks.agents.guest import GuestAgent
from knomit_hooks.agents.protocol import as_list, as_object
from knomit_hooks.base import jsondata, reasons
from knomit_hooks.base.errors import KnomitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.agents.protocol import Payload
    from knomit_hooks.project.entries import McpEntry
    from knomit_hooks.project.root import Project
    from knomit_hooks.project.settings import Settings


class Cursor(GuestAgent):
    """The adapter for Cursor, which has the tools and no hook."""

    name = "cursor"
    title = "Cursor"

    def __init__(self) -> None:
        super().__init__()
        self.triggers = {}

    def cwd_in(self, payload: object) -> str | None:
        roots = as_list(as_object(payload).get("workspace_roots"))
        return super().cwd_in({"cwd": roots[0]} if roots else payload)

    def parse_tool_use(self, hook: str, payload: Payload, **common: str) -> api.ToolUsed:
        raise KnomitError(reasons.OTHER_AGENT, "Cursor's tools are not followed")

    def own_servers(self, project: Project, settings: Settings) -> list[McpEntry]:
        from knomit_hooks.project.entries import SERVERS, entries_from

        path = os.path.join(project.root, ".cursor", "mcp.json")
        config = as_object(jsondata.read(path, reasons.INVALID_MCP_JSON))
        return entries_from(path, as_object(config.get(SERVERS)), settings)


AGENT = Cursor()
