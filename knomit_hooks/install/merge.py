"""`merge`: folding each companion into its target."""

import re
from pathlib import Path

from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.text import decode
from knomit_hooks.install import bundled
from knomit_hooks.install.adding import place_added_agents
from knomit_hooks.install.agents import AGENTS, shared_files
from knomit_hooks.install.answers import Answers, parse_answers
from knomit_hooks.install.api import Flags, SharedFile
from knomit_hooks.install.block import State, block_state, is_mergeable_by_copier
from knomit_hooks.install.choices import choose_origin
from knomit_hooks.install.claude.servers import existing_entries, is_local
from knomit_hooks.install.draft import open_draft
from knomit_hooks.install.layout import CLAUDE_MD, MCP, Target, unmerged_targets
from knomit_hooks.install.owned import remove_retired
from knomit_hooks.install.plan import Plan, digest_of
from knomit_hooks.install.render import Findings, render
from knomit_hooks.install.steps import add_closing_steps
from knomit_hooks.project.address import LOCAL
from knomit_hooks.project.entries import Scope


def plan_merge(root: Path) -> Plan:
    """Plan to fold each companion into its target, and to bring older hooks up to date."""
    plan = Plan(root)
    targets = unmerged_targets(root)
    if not targets:
        plan.notes.append("There is no companion file to merge")
        _renew_older_hooks(plan)
        _merge_added_agents(plan, targets)
        _add_personal(plan)
        return plan
    if MCP in targets and plan.answers and plan.is_new_to_mcp_json:
        _respect_existing_entry(plan, plan.answers)
    try:
        for file in shared_files():
            if file.target in targets:
                _fold_companion(plan, file)
        _renew_older_hooks(plan)
    except KnomitError as error:
        raise nothing_merged(error) from None
    if CLAUDE_MD in targets and (block := block_state(root)).state is State.NEWER:
        plan.notes.append(f"{block.description}, which stays")
    # Stock Copier, which may have written the answers, cannot see this for itself.
    if plan.answers and not is_mergeable_by_copier(root):
        _switch_off(plan, plan.answers, b"block_is_mergeable")
    remove_retired(plan)
    _merge_added_agents(plan, targets)
    _add_personal(plan)
    add_closing_steps(plan)
    return plan


def nothing_merged(error: KnomitError) -> KnomitError:
    """Add to `error` that no target has changed, and how to go on."""
    return KnomitError(
        error.reason,
        f"{error}.\nNothing was merged into any of your files, and the companions stay. "
        "Fix that, then run `knomit-hooks merge`.",
    )


def _merge_added_agents(plan: Plan, waiting: list[Target]) -> None:
    """Merge their parts afresh: the project's entry may have changed since any companion."""
    place_added_agents(
        plan, lambda file: file.target in waiting or file.is_refreshed_in_place(plan)
    )
    plan.write_record()


def _add_personal(plan: Plan) -> None:
    for agent in AGENTS:
        agent.add_personal(plan, may_edit_tracked=True)


def _fold_companion(plan: Plan, file: SharedFile) -> None:
    name = file.target.companion
    flags = Flags()
    if file.target == MCP and plan.answers and plan.answers.drops_address:
        flags = Flags(server="")
        _forget_server(plan, plan.answers)
    plan.accept(file.merged(plan, open_draft(name, plan.read(name) or b"").text, flags))
    plan.overwrite(name, None)


def _renew_older_hooks(plan: Plan) -> None:
    """Merge the installed registrations over those of an older template."""
    if not plan.answers or plan.answers.revision >= bundled.revision():
        return
    files = [
        one for one in shared_files() if one.registers_hooks and one.is_refreshed_in_place(plan)
    ]
    if files:
        findings = Findings(choose_origin(plan), [], block_is_mergeable=True)
        installed = render("project", plan.answers.file, {}, findings)
        for file in files:
            plan.accept(file.merged(plan, installed[file.target.name], Flags()))
        plan.write_record()
    plan.steps.append("Run `knomit-hooks update`: the skills and the block are an older version's")


def _respect_existing_entry(plan: Plan, answers: Answers) -> None:
    """Keep the entry that a project had before stock Copier, which could not see it."""
    try:
        entries = existing_entries(plan, Flags())
    except KnomitError as error:
        raise nothing_merged(error) from None
    scopes = [entry.scope for entry in entries if entry.scope]
    by_default = Scope("repo", plan.root.name)
    if "repo" in answers.defaulted and answers.scope and not answers.scope.is_lens:
        by_default = answers.scope
    if scopes and answers.scope == by_default and by_default not in scopes:
        raise KnomitError(
            reasons.MULTIPLE_KNOMIT_SERVERS,
            f"{MCP.name} names {scopes[0]}, and {MCP.companion} {by_default}, which may be only "
            "the folder's name. Run `knomit-hooks init --merge` to keep the first, or add "
            f"`--repo {by_default.name}` for the second",
        )
    would_move = answers.server == LOCAL and not all(map(is_local, entries))
    if would_move and "server" in answers.defaulted:
        _drop_default_store(plan, answers)
    elif would_move:
        raise KnomitError(
            reasons.MULTIPLE_KNOMIT_SERVERS,
            f"{MCP.name} uses a knomit server, and {MCP.companion} the local store, which may be "
            "only Copier's default. Run `knomit-hooks init --merge` to keep the server, or add "
            "`--server local` to leave it",
        )
    if entries:
        plan.keep_entry_on_uninstall()
    _switch_off(plan, answers, b"mcp_json_is_unread")


def _drop_default_store(plan: Plan, answers: Answers) -> None:
    """Take the local store out of the companion and the answers, so that the server stays."""
    old = plan.read(MCP.companion) or b""
    new = re.sub(rb',\s*"local"(?=\s*\])', b"", old)
    plan.write(MCP.companion, new)
    _forget_server(plan, answers)
    content = plan.read(answers.file) or b""
    plan.write(answers.file, content.replace(digest_of(old).encode(), digest_of(new).encode()))
    plan.answers = parse_answers(answers.file, decode(plan.read(answers.file) or b""))
    plan.notes.append(f"{MCP.name} uses a knomit server, which stays")


def _forget_server(plan: Plan, answers: Answers) -> None:
    plan.write(answers.file, re.sub(rb"(?m)^server: .*\n", b"", plan.read(answers.file) or b""))


def _switch_off(plan: Plan, answers: Answers, flag: bytes) -> None:
    """Set a flag in the answers file to false, by editing its text."""
    content = plan.read(answers.file) or b""
    plan.write(answers.file, content.replace(flag + b": true", flag + b": false"))
