"""What the repository's history and comments have to offer the digest, the most promising first."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import mean
from typing import NamedTuple

from knomit_hooks.anchors.worktree import commit_named, is_shallow
from knomit_hooks.base import files, git, secrets, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.lessons.excerpts import Extent, head_and_tail
from knomit_hooks.lessons.folder import timestamp
from knomit_hooks.lessons.history import comments, commits
from knomit_hooks.lessons.history.commits import LoggedCommit
from knomit_hooks.lessons.signals.finding import CORRECTION, short_id
from knomit_hooks.lessons.verdicts import Quotation
from knomit_hooks.project.root import Project

COMMENT = "comment"

# Asking git for a commit's files is the slow part, so only this many are ranked at a time.
_BATCH = 1_000
# Enough for several pages, so that the first is the best of them.
_ENOUGH = 400
_YEAR_SECONDS = 365 * 24 * 60 * 60
_FILES_OF_ONE_FIX = 4
# In years of age: what is about tests or documents alone seldom holds for any other file.
_COST_OF_NO_CODE = 2
_LARGEST_SOURCE = 1_000_000
_LONGEST_QUOTATION = 1_500
_LONGEST_CODE = 100
_MOST_FILES = 12

_NOT_OURS = re.compile(
    r"(?i)(?:^|/)(?:vendor(?:ed)?|_vendor|third[-_]?party|3rdparty|node_modules|bower_components"
    r"|site-packages|\.?venv|pods|dist|_*generated_*|testdata|fixtures|__snapshots__"
    r"|\.yarn|\.knomit|\.octopus)/"
    r"|(?:[.-]min\.\w+|\.pb\.\w+|_pb2\w*\.pyi?|[._](?:generated|gen)\.\w+|\.g\.dart|\.designer\.cs"
    r"|\.lock|-lock\.\w+|go\.sum|\.snap|\.map)$"
)
_PROSE = re.compile(r"(?i)\.(?:md|rst|adoc)$|(?:^|/)(?:changelog|changes|news|licen[sc]e)[^/]*$")
_TEST = re.compile(
    r"(?:^|/)(?:(?:tests?|specs?|__tests__|benchmarks?|examples?)/|test_)|[._](?:test|spec)\.\w+$"
)


class Clue(NamedTuple):
    """A commit's message, or a comment at `line` of its one file. `words` are not yet redacted.

    `fixes` counts the recent fixes of its most often fixed file. `code` is what a comment is on.
    """

    kind: str
    words: str
    moment: float
    files: Sequence[str]
    commit: str = ""
    line: int = 0
    fixes: int = 0
    code: str = ""

    @property
    def keys(self) -> list[str]:
        """It is known by its words, which outlast a rebase, a rename and a move."""
        return [key_of(self.words)]

    @property
    def repeat_id(self) -> str:
        return self.keys[0]

    @property
    def conversation(self) -> str:
        """Where it is from, which stands in for a conversation when sources are counted."""
        return self.commit or f"{_safe(self.files[0])}:{self.line}"

    @property
    def uuid(self) -> None:
        return None

    @property
    def extent(self) -> Extent:
        return Extent.of(self.words)

    def quote(self) -> Quotation:
        return Quotation(
            self.keys[0],
            CORRECTION,
            self.conversation,
            timestamp(self.moment),
            head_and_tail(_safe(self.words), _LONGEST_QUOTATION),
            did=text.clip(_safe(self.code), _LONGEST_CODE),
            source=self.kind,
            files=tuple(map(_safe, self.files[:_MOST_FILES])),
        )


class Clues:
    """The clues whose keys are not `settled`.

    `found` are ranked, and `unranked` counts the commits and files that wait behind them.
    `notes` say what there was no way to read.
    """

    def __init__(self, project: Project, settled: set[str]) -> None:
        self.found: list[Clue] = []
        self.unranked = 0
        self.notes: list[str] = []
        if not project.checkout:
            self.notes.append(f"{project.root} is not in a git repository, so it has no history.")
            return
        self._top, self._seen = project.checkout.top, set(settled)
        below = os.path.relpath(project.root, self._top).replace(os.sep, "/")
        self._folder = "" if below == "." else below
        log = self._read_log()
        self._now = max((commit.moment for commit in log[:_BATCH]), default=0)
        self._weigh_files(log)
        self.found = self._from_commits(log) + self._from_comments(has_commits=bool(log))
        self.found.sort(key=self._promise, reverse=True)

    def _read_log(self) -> list[LoggedCommit]:
        if commit_named(self._top, "HEAD") is None:
            self.notes.append("The repository has no commits yet, so only comments were read.")
            return []
        log = commits.read_log(self._top, self._folder)
        if is_shallow(self._top):
            read = f"only {text.counted(len(log), 'commit')} could be read"
            self.notes.append(f"This is a shallow clone: {read}. `git fetch --unshallow` gets all.")
        if len(log) == commits.MOST_COMMITS:
            self.notes.append(f"Only the latest {len(log):,} commits were read.")
        return log

    def _weigh_files(self, log: list[LoggedCommit]) -> None:
        """Count each file's recent fixes, and note when it last changed."""
        fixes = [commit for commit in log if commit.kind][:_BATCH]
        self._changed = commits.files_changed(self._top, [*log[:_BATCH], *fixes])
        self._fixes = Counter(name for commit in fixes for name in self._changed[commit.id])
        by_age = sorted([*log[:_BATCH], *fixes], key=lambda commit: commit.moment)
        self._last_changed = {name: c.moment for c in by_age for name in self._changed[c.id]}
        self._long_ago = log[:_BATCH][-1].moment if log else 0

    def _from_commits(self, log: list[LoggedCommit]) -> list[Clue]:
        waiting, found = list(commits.telling(log)), list[Clue]()
        while waiting and len(found) < _ENOUGH:
            batch = [commit for commit in waiting[:_BATCH] if self._is_new(_message(commit))]
            del waiting[:_BATCH]
            unknown = [commit for commit in batch if commit.id not in self._changed]
            self._changed |= commits.files_changed(self._top, unknown)
            ours = self._ours({name for commit in batch for name in self._changed[commit.id]})
            for commit in batch:
                changed = self._changed[commit.id]
                names = sorted(filter(ours.__contains__, changed), key=self._place_among_files)
                has_code = not all(map(_PROSE.search, names))
                if has_code or not changed or (names and commit.kind == commits.REVERT):
                    found.append(self._clue(commit, names))
        self.unranked += len(waiting)
        return found

    def _clue(self, commit: LoggedCommit, names: list[str]) -> Clue:
        fixes = self._fixes[names[0]] if names else 0
        return Clue(commit.kind, _message(commit), commit.moment, names, commit.id, fixes=fixes)

    def _from_comments(self, *, has_commits: bool) -> list[Clue]:
        names = comments.files_that_may_warn(self._top, self._folder, untracked=not has_commits)
        waiting = sorted(self._ours(names), key=self._place_among_files, reverse=True)
        found: list[Clue] = []
        while waiting and len(found) < _ENOUGH:
            name = waiting.pop()
            path = os.path.join(self._top, name)
            if not (content := _read(path)):
                continue
            moment = self._last_changed.get(name, self._long_ago) or os.path.getmtime(path)
            found += [
                Clue(COMMENT, words, moment, [name], line=line, fixes=self._fixes[name], code=code)
                for line, words, code in comments.warnings_in(name, content)
                if self._is_new(words)
            ]
        self.unranked += len(waiting)
        return found

    def _is_new(self, words: str) -> bool:
        """Say whether these words are neither sifted nor found already, and count them as found."""
        is_new = (key := key_of(words)) not in self._seen
        self._seen.add(key)
        return is_new

    def _ours(self, names: Iterable[str]) -> set[str]:
        """Leave out the files that are vendored or generated, by name, attribute or first lines."""
        kept = {name for name in names if not _NOT_OURS.search(name)}
        asked = b"".join(os.fsencode(name) + b"\0" for name in kept)
        attributes = ("linguist-generated", "linguist-vendored")
        answer = git.run(self._top, "check-attr", "-z", "--stdin", *attributes, stdin=asked)
        fields = os.fsdecode(answer).split("\0")
        marked = zip(fields[::3], fields[2::3], strict=False)
        kept -= {name for name, value in marked if value in ("set", "true")}
        return {name for name in kept if not _is_generated(os.path.join(self._top, name))}

    def _place_among_files(self, name: str) -> tuple[bool, bool, int, str]:
        """Sort code before its tests and documents, and the most often fixed first."""
        return bool(_PROSE.search(name)), bool(_TEST.search(name)), -self._fixes[name], name

    def _promise(self, clue: Clue) -> float:
        """Score a clue: doubling the fixes of its files is worth as much as being a year newer.

        A commit that changed many files is seldom about one thing.
        """
        code = [name for name in clue.files if not (_PROSE.search(name) or _TEST.search(name))]
        years = max(0, self._now - clue.moment) / _YEAR_SECONDS
        if not code:
            return -years - _COST_OF_NO_CODE
        fixes = mean(self._fixes[name] for name in code)
        breadth = math.log2(max(1, len(code) / _FILES_OF_ONE_FIX))
        return math.log2(1 + fixes) - years - breadth


def key_of(words: str) -> str:
    """Hash a message or a comment, however it is wrapped. Verdicts hold these keys."""
    return short_id("history", *words.split())


def _message(commit: LoggedCommit) -> str:
    if not (reason := commit.reason):
        return commit.subject
    return f"{commit.subject}{'.' * commit.subject[-1:].isalnum()}\n{reason}"


def _safe(words: str) -> str:
    return text.one_line(secrets.redact(text.inert(words)))


def _read(path: str) -> str:
    try:
        return text.decode(files.read_bytes(path, _LARGEST_SOURCE) or b"").replace("\r\n", "\n")
    except KnomitError:
        return ""


def _is_generated(path: str) -> bool:
    if os.path.islink(path) or not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return comments.is_generated(text.decode(file.read(comments.HEADER_LENGTH)))
    except OSError:
        return False
