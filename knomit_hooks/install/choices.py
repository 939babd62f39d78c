"""Choosing the template's answers: from the flags, then the MCP entry, then the saved ones."""

from knomit_hooks.agents.api import agent_named
from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError, conceal
from knomit_hooks.install.api import Flags
from knomit_hooks.install.claude.servers import is_local, planned_entry, refuse_near_miss
from knomit_hooks.install.layout import MCP, is_home
from knomit_hooks.install.origin import Origin, installed_origin
from knomit_hooks.install.plan import Plan
from knomit_hooks.project.address import BY_DEFAULT, LOCAL, resolve_address
from knomit_hooks.project.entries import BRIDGE, KB, McpEntry, Scope, expand, program_name

_CHOOSE = "say which with `knomit-hooks init --merge --repo NAME` (or --lens NAME)"


def choose_answers(plan: Plan, flags: Flags, entries: list[McpEntry]) -> dict[str, str]:
    """Return the template's answers. With no scope among them, it uses the folder's name."""
    scope = flags.scope or _existing_scope(plan, entries)
    server = _existing_server(plan, entries) if flags.server is None else flags.server
    bridge = _existing_bridge(plan, entries, server) if flags.bridge is None else flags.bridge
    if flags.server is None and not (entries or plan.answers or (scope and scope.is_lens)):
        is_for_a_server = flags.auto_if_new or _needs_a_server(plan, bridge)
        server = LOCAL if flags.local_if_new or not is_for_a_server else ""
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


def _needs_a_server(plan: Plan, bridge: str) -> bool:
    """Say whether the local store cannot serve a new project, or something points elsewhere."""
    try:
        return is_home(plan.root) or program_name(bridge) == KB or _points_to_a_server(plan)
    except KnomitError:
        # A malformed address was meant to name a server, and doctor says what is wrong with it.
        return True


def _points_to_a_server(plan: Plan) -> bool:
    """Look at the variables, the lockfile, and each entry that is not in a readable .mcp.json."""
    if resolve_address(None, {}, plan.settings).origin != BY_DEFAULT:
        return True
    entries = list(filter(None, [planned_entry(plan, MCP.companion)]))
    try:
        agent = agent_named()
        project = agent.locate_project(str(plan.root))
        # A linked worktree borrows the entry of the main checkout.
        is_same = project.shared_root == plan.project.shared_root
        entries += agent.servers(project if is_same else plan.project, plan.settings)
    except KnomitError:
        return b"knomit" in (plan.read(MCP.name) or b"")
    return not all(map(is_local, entries))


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
