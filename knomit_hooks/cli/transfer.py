"""`facts push` and `facts pull`: their arguments, and their report."""

from __future__ import annotations

import argparse
import contextlib
import os
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from knomit_hooks.base import text
from knomit_hooks.cli.commands import Command
from knomit_hooks.cli.console import open_memory, staged_progress_bar, warn
from knomit_hooks.project.address import LOCAL
from knomit_hooks.project.root import Project

if TYPE_CHECKING:
    from knomit_hooks.memory.transfer.ends import Transfer
    from knomit_hooks.memory.transfer.sides import StagedProgress, TransferReport


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="the address of the knomit server")
    parser.add_argument("--repo", metavar="NAME", help="the repo there (default: the project's)")
    parser.add_argument(
        "--force", action="store_true", help="replace facts that differ, and restore retracted ones"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would happen, and stop")


def _push(options: argparse.Namespace) -> int:
    with open_memory(needs_store=False) as memory, _progress() as progress:
        done = memory.push(
            options.url, options.repo, progress, force=options.force, dry_run=options.dry_run
        )
    if done.report.created_repo:
        print(f'{"Would create" if options.dry_run else "Created"} repo "{done.repo}".')
    return _conclude(done, memory.project, options.dry_run)


def _pull(options: argparse.Namespace) -> int:
    with open_memory(needs_store=False) as memory, _progress() as progress:
        done = memory.pull(
            options.url, options.repo, progress, force=options.force, dry_run=options.dry_run
        )
    return _conclude(done, memory.project, options.dry_run)


@contextlib.contextmanager
def _progress() -> Iterator[StagedProgress]:
    """Show progress in a terminal, and say anywhere that there is a wait for the server."""
    from knomit_hooks.memory.transfer.sides import WAITING

    stages: set[str] = set()
    with staged_progress_bar() as bar:

        def update(stage: str, done: int, total: int) -> None:
            if stage == WAITING and stage not in stages:
                warn(f"the server is still indexing; waiting up to {total} s for it")
            stages.add(stage)
            bar(stage, done, total)

        yield update


def _conclude(done: Transfer, project: Project, dry_run: bool) -> int:
    """Print the report and the command that binds the project to the copy. Return the exit code."""
    report = done.report
    place = "the local store" if done.server == LOCAL else f'repo "{done.repo}" at {done.server}'
    warn(*done.warnings)
    _print_details(report, dry_run)
    added = text.counted(len(report.added), "new fact")
    counts = [f"{'Would copy' if dry_run else 'Copied'} {added} to {place}"]
    others = (
        (report.replaced, "to replace" if dry_run else "replaced"),
        (report.unchanged, "already there"),
        (report.different, "different and left alone"),
        (report.retracted, "retracted there and left out"),
        (report.failed, "not copied"),
    )
    print("; ".join(counts + [f"{len(facts)} {fate}" for facts, fate in others if facts]) + ".")
    if report.different:
        print(f"To replace what differs in {place}, run this again with --force.")
    if report.retracted:
        print(
            f"What was retracted in {place} stays so. Retract it in the other store too, "
            "or run this again with --force to bring it back."
        )
    if dry_run:
        print("This was a dry run, so nothing was changed.")
    else:
        print(f"{_lead_in(done)}\n  {_binding_command(done, project)}")
    return 0 if report.is_complete else 1


def _print_details(report: TransferReport, dry_run: bool) -> None:
    rows = [
        *(("would copy", path, "") for path in report.added if dry_run),
        *(("would replace" if dry_run else "replaced", path, "") for path in report.replaced),
        *(("note", path, note) for path, note in report.notes),
        *(("differs", path, ", ".join(fields)) for path, fields in report.different.items()),
        *(("retracted", path, "left out") for path in report.retracted),
        *(("copied with a fault", path, problem) for path, problem in report.flawed.items()),
        *(("not copied", path, problem) for path, problem in report.failed.items()),
    ]
    for fate, path, detail in rows:
        print(f"{fate}: {text.one_line(path, 500)}" + (detail and f" ({text.one_line(detail)})"))


def _lead_in(done: Transfer) -> str:
    if done.is_in_use:
        return "The project uses that store already, so there is no need to run:"
    when = "To use it" if done.report.is_complete else "Once the rest is settled, to use it"
    return f"{when} in this project, run:"


def _binding_command(done: Transfer, project: Project) -> str:
    words = ["knomit-hooks", "init", "--merge", "--repo", done.repo, "--server", done.server]
    if os.path.realpath(os.getcwd()) != project.root:
        words.append(project.root)
    return shlex.join(words)


PUSH = Command(
    description="""\
Copy the local store's facts to a knomit server, creating the repo there if need be.

Each fact keeps its path, and is read back to check it. One that differs on the server, or was
retracted there, is listed and left, unless you pass --force. Nothing is deleted, and a run that
was stopped can be repeated. Exits 1 if any fact was left or could not be copied.
""",
    example="knomit-hooks facts push https://knomit.example.com --repo shop",
    add_arguments=_add_arguments,
    run=_push,
)


PULL = Command(
    description="""\
Copy a knomit server's facts to the local store, as files in .knomit/kb.

Each fact keeps its path. One that differs here, or was retracted here, is listed and left, unless
you pass --force. Nothing is deleted or committed, and a run that was stopped can be repeated.
Exits 1 if any fact was left or could not be copied.
""",
    example="knomit-hooks facts pull https://knomit.example.com --repo shop",
    add_arguments=_add_arguments,
    run=_pull,
)
