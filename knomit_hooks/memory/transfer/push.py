"""Sending the local store's facts to a server.

Nothing is recorded between runs. What is still to send follows from comparing the two sides.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.facts.retirement import is_retired
from knomit_hooks.facts.rules import check_for_server
from knomit_hooks.facts.screening import check_shareable
from knomit_hooks.memory.transfer.sides import (
    LocalSide,
    ServerSide,
    StagedProgress,
    TransferReport,
    as_on_server,
    cited_facts,
    differences,
)
from knomit_hooks.stores.local.store import LocalStore
from knomit_hooks.stores.server.facts import (
    can_update,
    check_assumed_root,
    check_writable,
    put_fact,
    replace_fact,
)
from knomit_hooks.stores.server.rest import Server, in_parallel, or_its_fault

T = TypeVar("T")


def push(
    store: LocalStore,
    server: Server,
    name: str,
    progress: StagedProgress,
    *,
    force: bool = False,
    dry_run: bool = False,
) -> TransferReport:
    """Send the facts that repo `name` lacks, creating it if need be, and read them back."""
    local = LocalSide(store.folder, progress)
    repo = server.find_repo(name)
    check_writable(server, repo)
    report = TransferReport(created_repo=repo is None, failed=dict(local.problems))
    if repo is None and dry_run:
        facts = sorted(local.facts.values(), key=lambda fact: fact.path)
        report.added = [fact.path for fact in facts if _is_fit(fact, fact.path, report)]
        return report
    remote = ServerSide(repo or server.create_repo(name), progress)
    if local.facts and not dry_run:
        remote.ask_for_root()
    job = _Push(local, remote, report, progress)
    due = job.compare(force)
    for path in due if dry_run else job.read_back(job.send(due)):
        job.record_copied(path)
    return report


class _Push:
    """One push. It works in the server's paths, and reports in the local ones."""

    def __init__(
        self, local: LocalSide, remote: ServerSide, report: TransferReport, progress: StagedProgress
    ) -> None:
        self._remote = remote
        self._report = report
        self._progress = progress
        self._facts: dict[str, Fact] = {}
        self._local_paths: dict[str, str] = {}
        for _, fact in sorted(local.facts.items()):
            moved = as_on_server(fact, remote.root, remote.repo, remote.paths)
            self._facts[moved.path], self._local_paths[moved.path] = moved, fact.path
        self._on_server = set(remote.listed)
        self._before: dict[str, Fact] = {}
        self._unfinished: set[str] = set()

    def compare(self, force: bool) -> list[str]:
        """Return the facts that are due to be sent, and report the others.

        Every path is read, listed or not, since a listing can lag behind the facts.
        """
        found = dict(self._ask(self._remote.read, list(self._facts), "Comparing", self._fail))
        self._before = {path: theirs for path, theirs in found.items() if theirs}
        self._on_server.update(self._before)
        due = [path for path in found if path not in self._before]
        if not (force or self._report.created_repo):
            due = self._without_retracted(due)
        for path, theirs in self._before.items():
            ours = self._facts[path]
            if is_retired(ours.written) and not is_retired(theirs.written):
                note = "it is no longer in force here, but is on the server; retract it there"
                self._report.notes.append((self._local_paths[path], note))
            elif not (fields := differences(ours, theirs, self._retracted(ours))):
                self._report.unchanged.append(self._local_paths[path])
            elif self._is_unfinished(ours, theirs):
                due.append(path)
                self._unfinished.add(path)
            elif force:
                due.append(path)
            else:
                self._report.different[self._local_paths[path]] = fields
        return [p for p in due if _is_fit(self._facts[p], self._local_paths[p], self._report)]

    def send(self, due: list[str]) -> dict[str, Fact]:
        """Send cited facts first, and return what was sent.

        A fact in a cycle goes twice: first without the refs that the server would refuse.
        """
        sent: dict[str, Fact] = {}
        for done, path in enumerate(_depth_first(due, {path: self._facts[path] for path in due})):
            self._progress("Sending", done, len(due))
            self._send(path, sent)
        again = [
            path
            for path, fact in sent.items()
            if self._on_server.intersection(self._facts[path].refs).difference(fact.refs)
        ]
        for done, path in enumerate(again):
            self._progress("Linking", done, len(again))
            self._send(path, sent)
        return sent

    def read_back(self, sent: dict[str, Fact]) -> Iterator[str]:
        """Yield the facts that have reached the server, and report what is amiss with any."""
        if not sent:
            return
        listed = ServerSide(self._remote.repo, self._progress).listed
        found = dict(self._ask(self._remote.read, list(sent), "Reading back", self._flaw))
        for path, ours in sent.items():
            if path not in found:
                yield path
            elif (theirs := found[path]) is None:
                self._fail(path, "the server accepted it, but does not list it")
            elif fields := differences(ours, theirs):
                problem = f"it reads back from the server with another {', '.join(fields)}"
                if self._was_there(theirs):
                    self._fail(path, problem)
                else:
                    self._flaw(path, problem)
                    yield path
            else:
                self._note_dropped_refs(path, ours)
                if path not in listed:
                    self._flaw(path, "the server holds it, but does not list it")
                if self._was_there(theirs):
                    self._report.unchanged.append(self._local_paths[path])
                else:
                    yield path

    def record_copied(self, path: str) -> None:
        """Report a fact as added or replaced, with any note that it needs."""
        local_path = self._local_paths[path]
        (self._report.replaced if path in self._before else self._report.added).append(local_path)
        if path in self._unfinished:
            self._report.notes.append((local_path, "it only lacked refs, so it needs no --force"))
        if (before := self._before.get(path)) and not can_update(before, self._facts[path]):
            note = "it had to be written whole, which drops any evidence_weight of the server's"
            self._report.notes.append((local_path, note))
        if local_path.removeprefix(ROOT) != path.removeprefix(self._remote.root):
            self._report.notes.append((local_path, f"on the server it is {path}"))

    def _without_retracted(self, absent: list[str]) -> list[str]:
        """Return the paths that the server never had. The others it has retracted: report those."""
        had = dict(self._ask(self._remote.repo.has_history, absent, "Reading history", self._fail))
        for path in filter(had.get, absent):
            self._report.retracted.append(self._local_paths[path])
            del self._facts[path]
        return [path for path in had if not had[path]]

    def _ask(
        self,
        request: Callable[[str], T],
        paths: list[str],
        stage: str,
        on_failure: Callable[[str, str], None],
    ) -> Iterator[tuple[str, T]]:
        """Yield each path with the server's answer about it. Failures go to `on_failure`."""
        answers = in_parallel(or_its_fault(request), paths)
        for done, (path, answer) in enumerate(zip(paths, answers, strict=True), 1):
            self._progress(stage, done, len(paths))
            if isinstance(answer, KnomitError):
                on_failure(path, str(answer))
            else:
                yield path, answer

    def _send(self, path: str, sent: dict[str, Fact]) -> None:
        """Send one fact, without its refs to facts that the server lacks, and add it to `sent`."""
        fact = self._facts[path]
        had = self._before[path].refs if path in self._before else []
        absent = {ref for ref in cited_facts(fact) if ref not in self._on_server and ref not in had}
        if self._was_there(sure := _without(fact, absent)):
            sent[path] = sure
            return
        retracted = absent & self._retracted(fact)
        # The server accepts a ref to a retracted fact if it ever had that fact. Only it knows.
        outcome = self._put(_without(fact, absent - retracted))
        if retracted and isinstance(outcome, KnomitError) and outcome.reason == "fact_refused":
            outcome = self._put(sure)
        if isinstance(outcome, Fact):
            sent[path] = outcome
            self._on_server.add(path)
        elif path in sent and not self._was_there(sent[path]):
            self._flaw(path, f"its refs to other facts were not added: {outcome}")
        else:
            sent.pop(path, None)
            self._fail(path, str(outcome))

    def _put(self, fact: Fact) -> Fact | KnomitError:
        """Return the fact once it is written, or why not. Raise if no other would fare better."""
        repo = self._remote.repo
        if failure := or_its_fault(self._write)(fact):
            if failure.reason == "fact_refused":
                return failure
            # This raises in an outage. A server that still lists facts failed on this one.
            repo.page(limit=1)
            # A gateway can report a failure for a write that went through.
            theirs = or_its_fault(self._remote.read)(fact.path)
            if not isinstance(theirs, Fact) or differences(fact, theirs):
                return failure
        if self._remote.is_root_assumed:
            check_assumed_root(repo, fact.path)
            self._remote.is_root_assumed = False
        return fact

    def _write(self, fact: Fact) -> None:
        if before := self._before.get(fact.path):
            replace_fact(self._remote.repo, before, fact)
        else:
            put_fact(self._remote.repo, fact)

    def _was_there(self, fact: Fact) -> bool:
        """Say whether the server held this very version when the push began."""
        return fact.path in self._before and not differences(fact, self._before[fact.path])

    def _retracted(self, fact: Fact) -> set[str]:
        """Return the refs of `fact` to facts that neither side has."""
        return {r for r in cited_facts(fact) if r not in self._facts and r not in self._on_server}

    def _is_unfinished(self, ours: Fact, theirs: Fact) -> bool:
        """Say whether `theirs` is what an earlier push left, lacking refs that it could not send.

        Those lead to a fact that is still not on the server, or round a cycle.
        """
        lacking = set(cited_facts(ours)).difference(theirs.refs)
        return not differences(ours, theirs, lacking) and all(
            ref not in self._on_server or ours.path in _depth_first([ref], self._facts)
            for ref in lacking
        )

    def _note_dropped_refs(self, path: str, sent: Fact) -> None:
        for ref in dict.fromkeys(self._facts[path].refs):
            if ref not in sent.refs and ref not in self._on_server:
                note = f"sent without its ref to {ref}, which names no fact on the server"
                self._report.notes.append((self._local_paths[path], note))

    def _fail(self, path: str, problem: str) -> None:
        self._report.failed[self._local_paths[path]] = problem

    def _flaw(self, path: str, problem: str) -> None:
        self._report.flawed[self._local_paths[path]] = problem


def _is_fit(fact: Fact, local_path: str, report: TransferReport) -> bool:
    """Say whether `fact` may be shared, and meets the server's rules, which a PUT skips."""
    # A server drops the keys that retire a fact, and would have it in force again.
    if is_retired(fact.written):
        report.notes.append((local_path, "not copied, as it is no longer in force"))
        return False
    try:
        check_shareable(fact)
        check_for_server(fact)
    except KnomitError as error:
        report.failed[local_path] = str(error)
        return False
    return True


def _without(fact: Fact, refs: set[str]) -> Fact:
    return fact.replace(refs=[ref for ref in fact.refs if ref not in refs])


def _depth_first(starts: list[str], facts: dict[str, Fact]) -> Iterator[str]:
    """Yield each of `facts` that `starts` lead to, after those that it cites, cycles apart."""
    seen: set[str] = set()
    stack = [(path, False) for path in reversed(starts)]
    while stack:
        path, is_ready = stack.pop()
        if is_ready:
            yield path
        elif path in facts and path not in seen:
            seen.add(path)
            stack += [(path, True), *((ref, False) for ref in cited_facts(facts[path]))]
