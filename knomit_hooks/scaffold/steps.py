"""What is left for the user to do once a plan has been applied."""

import shutil
from contextlib import suppress

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.scaffold.layout import MCP, TARGETS
from knomit_hooks.scaffold.neighbours import hooks_elsewhere, lookalike_entries
from knomit_hooks.scaffold.plan import Plan
from knomit_hooks.scaffold.servers import knomit_entries


def add_closing_steps(plan: Plan) -> None:
    for target in TARGETS:
        if text.is_wide(plan.read(target.name) or b""):
            plan.steps.append(f"Save {target.name} as UTF-8, or Claude Code may not read it")
    plan.steps += _clashes(plan)
    companions = _companions(plan)
    if not plan.changes and not companions:
        return
    if companions:
        plan.steps.append(
            "Run `knomit-hooks merge` to fold these into your own files, or do it by hand and "
            f"delete them: {', '.join(companions)}"
        )
    if shutil.which("knomit-hooks") is None:
        plan.steps.append("Put `knomit-hooks` on PATH, or Claude Code will not find it")
    if plan.answers is None or any(change.name.startswith(MCP.name) for change in plan.changes):
        plan.steps.append(
            f"Start Claude Code in this folder. It asks once whether to use {_server(plan)}. "
            "Its default answer is no, so choose to approve it"
        )
    plan.steps.append("Run `knomit-hooks doctor`, which also checks the knomit server")
    plan.steps.append("Commit the files, so that the team shares them")


def _clashes(plan: Plan) -> list[str]:
    steps = [
        f"Remove the {hook} hook from {path}, or it may run twice here"
        for path, hook in hooks_elsewhere(plan.project)
    ]
    with suppress(KnomitError):
        draft = plan.draft(MCP)
        steps += [
            f'Delete the entry "{key}" from {MCP.name} if it is a knomit server too, since a '
            "project has one scope"
            for key in (lookalike_entries(draft, plan.settings) if draft else ())
        ]
    return steps


def _companions(plan: Plan) -> list[str]:
    return [target.companion for target in TARGETS if plan.read(target.companion) is not None]


def _server(plan: Plan) -> str:
    try:
        draft = None if MCP.companion in _companions(plan) else plan.draft(MCP)
        entries = knomit_entries(draft, plan.settings) if draft else []
    except KnomitError:
        entries = []
    return f'the MCP server "{entries[0].key}"' if entries else "knomit's MCP server"
