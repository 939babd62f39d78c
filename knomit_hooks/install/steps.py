"""What is left for the user to do after set-up, given what else the project holds."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from knomit_hooks.agents.claude.settings import check_accepted, settings_files
from knomit_hooks.base import files, git, jsondata, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install.claude.registrations import find_registrations
from knomit_hooks.install.claude.servers import is_local, knomit_entries
from knomit_hooks.install.layout import (
    ANSWERS_FILES,
    CLAUDE_MD,
    FACTS,
    MCP,
    RECORD,
    REVIEW_COMMAND,
    SETTINGS,
    SKILLS,
    TARGETS,
)
from knomit_hooks.install.plan import Plan
from knomit_hooks.install.record import Draft, open_draft
from knomit_hooks.install.splice import JsonDraft
from knomit_hooks.project.address import VARIABLES
from knomit_hooks.project.entries import SERVERS, McpEntry, is_knomit_key, read_entries
from knomit_hooks.project.root import Project
from knomit_hooks.project.settings import Settings

# What else in a project bears on our set-up, though it is not ours to edit.

AGENTS_MD = "AGENTS.md"


def relies_on_agents_md(root: Path) -> bool:
    """Say whether Claude Code would read AGENTS.md here, were it not for a CLAUDE.md beside it."""
    return (root / AGENTS_MD).is_file() and not (root / ".claude" / CLAUDE_MD.name).exists()


def hides_agents_md(root: Path) -> bool:
    """Say whether a CLAUDE.md that does not import AGENTS.md keeps it from being read."""
    ours, theirs = root / CLAUDE_MD.name, root / AGENTS_MD
    if not (relies_on_agents_md(root) and ours.is_file()) or ours.samefile(theirs):
        return False
    with suppress(KnomitError):
        return AGENTS_MD not in text.decode(files.read_bytes(ours) or b"")
    return False


def is_home(root: Path) -> bool:
    """Say whether the project is the user's home folder, where `.knomit` is the server's."""
    return root == Path(os.path.expanduser("~")).resolve()


def hooks_elsewhere(project: Project) -> Iterator[tuple[str, str]]:
    """Yield (file, hook) for each knomit hook in the local and the user settings."""
    for path in settings_files(project):
        if Path(path) != Path(project.root, SETTINGS.name):
            with suppress(KnomitError):
                hooks = {found.runs.hook for found in find_registrations(jsondata.read(path))}
                yield from ((path, hook) for hook in sorted(hooks))


def lookalike_entries(draft: Draft, settings: Settings) -> list[str]:
    """Name the entries of a .mcp.json that are called like knomit's, and run something else."""
    ours = {entry.key for entry in knomit_entries(draft, settings)}
    keys = JsonDraft(draft).get().get(SERVERS, {})
    return [key for key in keys if is_knomit_key(key) and key not in ours]


def ignored_by_git(root: Path, names: list[str]) -> list[str]:
    """List those of the project's files that `git add` would pass over. They need not exist."""
    # git will not look through a link.
    paths = {os.path.realpath(root / name): name for name in names}
    try:
        found = git.run(
            root,
            *("check-ignore", "-z", "--stdin"),
            stdin=b"\0".join(map(os.fsencode, paths)),
            variables={"GIT_LITERAL_PATHSPECS": "0"},
        )
    except KnomitError:
        # It also fails where nothing is ignored, and outside a repository.
        return []
    return [name for path, name in paths.items() if os.fsencode(path) in found.split(b"\0")]


# What is left for the user to do once a plan has been applied, and what to try then.

_TIPS = (
    "Save a first fact: type `/knomit-remember` and something that a newcomer should know, or "
    "name a document such as CLAUDE.md",
    "Your earlier conversations here can be reviewed for lessons now: `/octopus:review-proposals`",
)
# For each thing that teammates need, a file that shows whether git ignores it.
_SHARED = {
    **{target.name: target.name for target in TARGETS},
    f"{SKILLS}/knomit-recall/SKILL.md": "the skills",
    REVIEW_COMMAND: "the review command",
    **{name: name for name in (*ANSWERS_FILES, RECORD)},
}
_A_FACT = f"{FACTS}/topic/category/fact.md"


def add_closing_steps(plan: Plan) -> None:
    """Fill in the plan's steps and tips. Call this once it holds all of its changes."""
    for target in TARGETS:
        if text.is_wide(plan.read(target.name) or b""):
            plan.steps.append(f"Save {target.name} as UTF-8, or Claude Code may not read it")
    plan.steps += _settings_steps(plan) + _clashes(plan)
    companions = [target.companion for target in TARGETS if plan.read(target.companion) is not None]
    if not plan.changes and not companions:
        return
    if companions:
        plan.steps.append(
            "Run `knomit-hooks merge` to fold these into your own files, or do it by hand and "
            f"delete them: {', '.join(companions)}"
        )
    if shutil.which("knomit-hooks") is None:
        plan.steps.append("Put `knomit-hooks` on PATH, or Claude Code will not find it")
    entry = _planned_entry(plan, MCP.name)
    is_waiting = MCP.companion in companions
    coming = _planned_entry(plan, MCP.companion) if is_waiting else entry
    if plan.answers is None or any(change.name.startswith(MCP.name) for change in plan.changes):
        server = (
            f'the MCP server "{entry.key}"' if entry and not is_waiting else "knomit's MCP server"
        )
        plan.steps.append(
            f"Start Claude Code in this folder. It asks once whether to use {server}. "
            "Its default answer is no, so choose to approve it"
        )
        plan.steps += _store_steps(plan, coming) if coming else []
        plan.tips += _TIPS
    plan.steps.append("Run `knomit-hooks doctor`, which checks that it all works")
    plan.steps.append(_sharing_step(plan, has_local_facts=bool(coming and is_local(coming))))


def _settings_steps(plan: Plan) -> list[str]:
    """Name a value of the user's that makes Claude Code drop the file with our hooks in it."""
    try:
        content = JsonDraft(open_draft(SETTINGS.name, plan.read(SETTINGS.name) or b"")).get()
    except KnomitError:
        # The refusal to merge has said why.
        return []
    try:
        check_accepted(content, SETTINGS.name)
    except KnomitError as error:
        return [f"Fix {error}. Until then Claude Code ignores that file, and no hook runs"]
    return []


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


def _planned_entry(plan: Plan, name: str) -> McpEntry | None:
    with suppress(KnomitError):
        draft = open_draft(name, plan.read(name) or b"")
        return next(iter(knomit_entries(draft, plan.settings)), None)
    return None


def _store_steps(plan: Plan, entry: McpEntry) -> list[str]:
    """Say how to bring the facts along after a move, and how to do without a server."""
    before = []
    with suppress(KnomitError):
        before = read_entries(str(plan.root / MCP.name), plan.settings)
    has_facts = any((plan.root / FACTS).rglob("*.md"))
    if is_local(entry):
        has_left_a_server = before and not any(map(is_local, before))
        pull = "To bring the server's facts here, run `knomit-hooks facts pull URL`"
        return [pull] if has_left_a_server and not has_facts else []
    if has_facts and any(map(is_local, before)):
        return [
            f"The facts in {FACTS} stay, and are no longer read. Unless you have already, copy "
            "them to the server with `knomit-hooks facts push URL`"
        ]
    if _has_address(entry) or (entry.scope and entry.scope.is_lens) or is_home(plan.root):
        return []
    return [
        "Facts need a knomit server. If you have none, keep them in this project instead: "
        "`knomit-hooks init --merge --server local`"
    ]


def _has_address(entry: McpEntry) -> bool:
    return bool(entry.url) or any(name in entry.env for name in VARIABLES)


def _sharing_step(plan: Plan, *, has_local_facts: bool) -> str:
    needed = {name: label for name, label in _SHARED.items() if plan.read(name) is not None}
    needed |= {_A_FACT: f"the facts in {FACTS}"} if has_local_facts else {}
    ignored = [needed[name] for name in ignored_by_git(plan.root, list(needed))]
    if not ignored:
        facts = f", and each fact as it appears in {FACTS}" if has_local_facts else ""
        commit = "Commit" if plan.project.checkout else "Run `git init` here, and commit"
        return f"{commit} the files{facts}, so that the team shares them"
    return (
        f"git ignores {', '.join(ignored)}, so teammates will not get them. To share them, take "
        "out the rule that `git check-ignore -v FILE` names. Commit the rest"
    )
