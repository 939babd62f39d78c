"""The answers for this run: the flags, then what the project has, then what it had."""

from dataclasses import dataclass

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.entries import BRIDGE, Entry, expand, program_name
from knomit_hooks.knomit.scope import Scope
from knomit_hooks.scaffold.layout import MCP
from knomit_hooks.scaffold.origin import Origin, installed_origin
from knomit_hooks.scaffold.plan import Plan
from knomit_hooks.scaffold.servers import knomit_entries

_CHOOSE = "say which with `knomit-hooks init --merge --repo NAME` (or --lens NAME)"


@dataclass(frozen=True)
class Flags:
    """What the user asked for. None is a flag that was not given."""

    scope: Scope | None = None
    server: str | None = None
    bridge: str | None = None


def existing_entries(plan: Plan, flags: Flags) -> list[Entry]:
    """List the project's knomit entries. A broken file must not hide the scope to adopt."""
    try:
        draft = plan.draft(MCP)
        return knomit_entries(draft, plan.settings) if draft else []
    except KnomitError as error:
        if flags.scope is None and b"knomit" in (plan.read(MCP.name) or b""):
            raise KnomitError(
                error.reason, f"{error}.\nIt may name this project's repo, so mend it first."
            ) from None
        return []


def choose_answers(plan: Plan, flags: Flags, entries: list[Entry]) -> dict[str, str]:
    """With no scope among them, the template falls back on the folder's name."""
    saved = plan.answers
    scope = flags.scope or _one_scope(entries) or (saved.scope if saved else None)
    if saved and scope is None:
        raise KnomitError("unbound", f"{saved.file} names no repo or lens; {_CHOOSE}")
    server, bridge = (saved.server, saved.bridge) if saved else ("", BRIDGE)
    # An entry that has been edited since outranks the answers that it was made from.
    if entries and not any(entry.url == expand(server, plan.settings) for entry in entries):
        server = ""
    if entries and not any(entry.program == program_name(bridge) for entry in entries):
        bridge = BRIDGE
    return ({scope.kind: scope.name} if scope else {}) | {
        "server": server if flags.server is None else flags.server,
        "bridge": bridge if flags.bridge is None else flags.bridge,
    }


def choose_origin(plan: Plan) -> Origin:
    """A URL that the whole team can reach never gives way to a path on this machine."""
    installed = installed_origin()
    saved = plan.answers.origin if plan.answers else Origin()
    if not installed.source:
        return saved
    if installed.is_local and saved.source and not saved.is_local:
        return Origin(saved.source, installed.commit)
    return installed


def _one_scope(entries: list[Entry]) -> Scope | None:
    scopes = list(dict.fromkeys(entry.scope for entry in entries if entry.scope))
    if len(scopes) > 1:
        raise KnomitError(
            "multiple_knomit_servers",
            f"{MCP.name} names {' and '.join(map(str, scopes[:5]))}, and a project has only "
            f"one scope; {_CHOOSE}",
        )
    return scopes[0] if scopes else None
