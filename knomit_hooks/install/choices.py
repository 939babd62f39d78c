"""Choosing the template's answers: from the flags, then the MCP entry, then the saved ones."""

from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError, conceal
from knomit_hooks.install.api import Flags
from knomit_hooks.install.claude.servers import is_local, refuse_near_miss
from knomit_hooks.install.layout import MCP
from knomit_hooks.install.origin import Origin, installed_origin
from knomit_hooks.install.plan import Plan
from knomit_hooks.project.address import LOCAL
from knomit_hooks.project.entries import BRIDGE, KB, McpEntry, Scope, expand, program_name

_CHOOSE = "say which with `knomit-hooks init --merge --repo NAME` (or --lens NAME)"


def choose_answers(plan: Plan, flags: Flags, entries: list[McpEntry]) -> dict[str, str]:
    """Return the template's answers. With no scope among them, it uses the folder's name."""
    scope = flags.scope or _existing_scope(plan, entries)
    server = _existing_server(plan, entries) if flags.server is None else flags.server
    bridge = _existing_bridge(plan, entries, server) if flags.bridge is None else flags.bridge
    if flags.local_if_new and flags.server is None and not (entries or plan.answers):
        server = "" if scope and scope.is_lens else LOCAL
    return ({scope.kind: scope.name} if scope else {}) | {"server": server, "bridge": bridge}


def choose_origin(plan: Plan) -> Origin:
    """Return the origin to record: the installed one, but never a local path in place of a URL."""
    installed = installed_origin()
    saved = plan.answers.origin if plan.answers else Origin()
    if not installed.source:
        return saved
    if installed.is_local and saved.source and not saved.is_local:
        return Origin(saved.source, installed.commit)
    return installed


def _existing_scope(plan: Plan, entries: list[McpEntry]) -> Scope | None:
    for entry in entries:
        name = entry.scope.name if entry.scope else ""
        if conceal(name, entry.variables(plan.settings)) != name:
            problem = f"{entry} takes its name from a secret variable, which must not be committed"
            raise KnomitError(reasons.UNBOUND, f"{problem}; {_CHOOSE}")
    saved = plan.answers
    scope = _one_scope(entries) or (saved.scope if saved else None)
    if saved and scope is None:
        raise KnomitError(reasons.UNBOUND, f"{saved.file} names no repo or lens; {_CHOOSE}")
    if not (scope or entries):
        refuse_near_miss(plan)
    return scope


def _existing_server(plan: Plan, entries: list[McpEntry]) -> str:
    """Return the saved server, unless the entry has been edited since."""
    saved = plan.answers.server if plan.answers else ""
    if not entries or any(entry.url == expand(saved, plan.settings) for entry in entries):
        return saved
    return LOCAL if all(map(is_local, entries)) else ""


def _existing_bridge(plan: Plan, entries: list[McpEntry], server: str) -> str:
    """Return the saved bridge, unless the entry has been edited since."""
    saved = plan.answers.bridge if plan.answers else BRIDGE
    if not entries or any(entry.program == program_name(saved) for entry in entries):
        return saved
    # The template refuses this pair, and says why.
    return KB if server == LOCAL and entries[0].program == KB else BRIDGE


def _one_scope(entries: list[McpEntry]) -> Scope | None:
    scopes = list(dict.fromkeys(entry.scope for entry in entries if entry.scope))
    if len(scopes) > 1:
        raise KnomitError(
            reasons.MULTIPLE_KNOMIT_SERVERS,
            f"{MCP.name} names {' and '.join(map(str, scopes[:5]))}, and a project has only "
            f"one scope; {_CHOOSE}",
        )
    return scopes[0] if scopes else None
