"""The two ends of a push or a pull: the project's local store, and a repo on a server."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.facts.fact import ROOT
from knomit_hooks.memory.transfer.pull import pull
from knomit_hooks.memory.transfer.push import push
from knomit_hooks.memory.transfer.sides import StagedProgress, TransferReport
from knomit_hooks.project.address import LOCAL, Address, parse_address
from knomit_hooks.project.binding import Binding, resolve_local_folder
from knomit_hooks.project.entries import Scope, is_valid_name
from knomit_hooks.project.root import Project
from knomit_hooks.stores.local.store import LocalStore
from knomit_hooks.stores.server.rest import Server
from knomit_hooks.stores.server.transport import COMMAND_LINE


class Transfer(NamedTuple):
    """What a push or a pull did, and where the copies are: in `repo` at `server`, or LOCAL.

    `is_in_use` says that the project is bound to that store already.
    """

    report: TransferReport
    repo: str
    server: str
    is_in_use: bool
    warnings: Sequence[str] = ()


class Ends:
    """The server at `url` and the local store. With `repo`, the project need not be bound."""

    def __init__(
        self,
        project: Project,
        find_binding: Callable[[], Binding],
        url: str,
        repo: str | None,
        timeout: float,
    ) -> None:
        try:
            address = parse_address(url, "URL")
        except KnomitError as error:
            raise UsageError(str(error)) from None
        if repo is not None and not is_valid_name(repo):
            raise UsageError("a repo's name holds only a-z, 0-9, _ and -; correct --repo")
        bound = None
        try:
            bound = find_binding()
        except KnomitError as error:
            if repo is None:
                raise KnomitError(error.reason, f"{error}. Or name the repo with --repo") from None
        address.origin = COMMAND_LINE
        # Messages give the project's address without its secrets, and people paste it from there.
        if bound and str(bound.address) == address.url:
            address.url, address.variables = bound.address.url, bound.address.variables
        self._project = project
        self._bound = bound
        self._address = address
        self._scope = bound.scope if bound and repo is None else Scope("repo", repo or "")
        self._timeout = timeout

    def push(self, progress: StagedProgress, *, force: bool, dry_run: bool) -> Transfer:
        """Copy the local facts to the server, creating the repo there if need be."""
        with Server(self._address, self._timeout) as server:
            name = self._repo_name(server)
            store = self._local_store(name)
            report = push(store, server, name, progress, force=force, dry_run=dry_run)
        return self._done(report, name, str(self._address))

    def pull(self, progress: StagedProgress, *, force: bool, dry_run: bool) -> Transfer:
        """Copy the server's facts to the local store."""
        with Server(self._address, self._timeout) as server:
            name = self._repo_name(server)
            if (repo := server.find_repo(name)) is None:
                raise KnomitError(
                    reasons.REPO_NOT_FOUND,
                    f'the knomit server at {self._address} has no repo "{name}"; '
                    "name one with --repo",
                )
            store = self._local_store(name)
            report = pull(store, repo, progress, force=force, dry_run=dry_run)
        return self._done(report, store.name, LOCAL, store.sharing_warnings([ROOT]))

    def _repo_name(self, server: Server) -> str:
        """Name the repo on the server: for a lens, the one that it writes to."""
        return server.write_repo(self._scope).name if self._scope.is_lens else self._scope.name

    def _local_store(self, repo: str) -> LocalStore:
        """Open the project's local store, whether or not the project is bound to it."""
        if self._bound and self._bound.address.is_local:
            return LocalStore(self._bound)
        scope = Scope("repo", repo)
        address = resolve_local_folder(Address(LOCAL, "a transfer"), scope, self._project)
        return LocalStore(Binding(scope, address))

    def _done(
        self, report: TransferReport, repo: str, server: str, warnings: Sequence[str] = ()
    ) -> Transfer:
        bound = self._bound
        used = (str(bound.address), bound.scope) if bound and bound.entry else None
        return Transfer(report, repo, server, used == (server, Scope("repo", repo)), warnings)
