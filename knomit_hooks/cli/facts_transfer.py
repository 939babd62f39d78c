"""What `facts push` and `facts pull` share: their arguments, their two ends, and their report."""

from __future__ import annotations

import argparse
import os
import shlex
from typing import TYPE_CHECKING, NamedTuple

from knomit_hooks.agents.claude.config import current_project
from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.cli.console import settings_of
from knomit_hooks.project.address import LOCAL, Address, parse_address
from knomit_hooks.project.binding import Binding, find_binding, placed
from knomit_hooks.project.entries import Scope, is_valid_name
from knomit_hooks.project.root import Project

if TYPE_CHECKING:
    from knomit_hooks.memory.transfer.sides import TransferReport
    from knomit_hooks.stores.local.store import LocalStore
    from knomit_hooks.stores.server.rest import Server


class Ends(NamedTuple):
    """The server and scope to transfer with. `bound` is the project's binding, if it has one."""

    project: Project
    bound: Binding | None
    address: Address
    scope: Scope

    def repo_name(self, server: Server) -> str:
        """Name the repo on the server: for a lens, the one that it writes to."""
        return server.write_repo(self.scope).name if self.scope.is_lens else self.scope.name

    def local_store(self, repo: str) -> LocalStore:
        """Open the project's local store, whether or not the project is bound to it."""
        from knomit_hooks.stores.local.store import LocalStore

        if self.bound and self.bound.address.is_local:
            return LocalStore(self.bound)
        scope = Scope("repo", repo)
        return LocalStore(Binding(scope, placed(Address(LOCAL, "a transfer"), scope, self.project)))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="the address of the knomit server")
    parser.add_argument("--repo", metavar="NAME", help="the repo there (default: the project's)")
    parser.add_argument("--force", action="store_true", help="replace the facts that differ")
    parser.add_argument("--dry-run", action="store_true", help="say what would happen, and stop")


def find_ends(options: argparse.Namespace) -> Ends:
    from knomit_hooks.stores.server.transport import COMMAND_LINE

    try:
        address = parse_address(options.url, "URL")
    except KnomitError as error:
        raise UsageError(str(error)) from None
    if options.repo is not None and not is_valid_name(options.repo):
        raise UsageError("a repo's name holds only a-z, 0-9, _ and -; correct --repo")
    project, bound = current_project(), None
    try:
        bound = find_binding(project, settings_of(project))
    except KnomitError as error:
        if options.repo is None:
            raise KnomitError(error.reason, f"{error}. Or name the repo with --repo") from None
    scope = bound.scope if bound and options.repo is None else Scope("repo", options.repo)
    address.origin = COMMAND_LINE
    # Messages give the project's address without its secrets, and people paste it from there.
    if bound and str(bound.address) == address.url:
        address.url, address.variables = bound.address.url, bound.address.variables
    return Ends(project, bound, address, scope)


def conclude(report: TransferReport, ends: Ends, repo: str, server: str, dry_run: bool) -> int:
    """Print the report and the command that binds the project to `server`. Return the exit code."""
    place = "the local store" if server == LOCAL else f'repo "{repo}" at {server}'
    _print_details(report, dry_run)
    counts = [f"{'Would copy' if dry_run else 'Copied'} {_facts(report.added)} to {place}"]
    others = (
        (report.replaced, "to replace" if dry_run else "replaced"),
        (report.unchanged, "already there"),
        (report.different, "different and left alone"),
        (report.failed, "not copied"),
    )
    print("; ".join(counts + [f"{len(facts)} {fate}" for facts, fate in others if facts]) + ".")
    if report.different:
        print(f"To replace what differs in {place}, run this again with --force.")
    if dry_run:
        print("This was a dry run, so nothing was changed.")
    else:
        print(f"{_lead_in(report, ends, repo, server)}\n  {_binding_command(ends, repo, server)}")
    return 0 if report.is_complete else 1


def _print_details(report: TransferReport, dry_run: bool) -> None:
    rows = [
        *(("would copy", path, "") for path in report.added if dry_run),
        *(("would replace" if dry_run else "replaced", path, "") for path in report.replaced),
        *(("note", path, note) for path, note in report.notes),
        *(("differs", path, ", ".join(fields)) for path, fields in report.different.items()),
        *(("not copied", path, problem) for path, problem in report.failed.items()),
    ]
    for fate, path, detail in rows:
        print(f"{fate}: {text.one_line(path, 500)}" + (detail and f" ({text.one_line(detail)})"))


def _facts(paths: list[str]) -> str:
    return text.counted(len(paths), "new fact")


def _lead_in(report: TransferReport, ends: Ends, repo: str, server: str) -> str:
    bound = ends.bound
    if bound and bound.entry and (str(bound.address), bound.scope) == (server, Scope("repo", repo)):
        return "The project uses that store already, so there is no need to run:"
    when = "To use it" if report.is_complete else "Once the rest is settled, to use it"
    return f"{when} in this project, run:"


def _binding_command(ends: Ends, repo: str, server: str) -> str:
    words = ["knomit-hooks", "init", "--merge", "--repo", repo, "--server", server]
    if os.path.realpath(os.getcwd()) != ends.project.root:
        words.append(ends.project.root)
    return shlex.join(words)
