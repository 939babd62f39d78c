"""The commits that can teach something: reverts, and fixes that say why."""

import os
import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knomit_hooks.base import git
from knomit_hooks.lessons.signals.prose import word_count

REVERT = "revert"
FIX = "fix"

MOST_COMMITS = 200_000
_LONGEST_MESSAGE = 4_000
_FEWEST_WORDS_OF_A_REASON = 5

_REVERT = re.compile(r"(?i)(?:\S+: )?(?:revert|back(?:ed)? ?out|roll(?:ed)? ?back|undo)")
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{7,64})\b[.,]?")
_FIX = re.compile(
    r"\b(?:(?:hot|bug)?fix(?:e[sd]|ing)?|bugs?|regression|work ?around|prevent|avoid|mend|repair"
    r"|guard|crash\w*|leaks?|race|deadlock|corri[gj]\w+|arregl\w+|beheb\w+|behoben)\b|修复|修正"
    r"|^(?:\S+: )?(?:don.?t|do not|never|stop|no longer|correct|handle|restore|ensure|make sure)\b"
    r"|^keep .* (?:from|out of)\b"
)
# A body with one of these tells of a fault, whatever the subject calls the change.
_SYMPTOMS = frozenset(
    b"""
    fixes bug regression broke crash crashed crashes failed hung hang hangs lost leaked leaks
    deadlock deadlocked corrupted overwrote wrongly silently caused raced threw workaround
    missed ignored hid conflicted refused quadratic incorrectly mistakenly accidentally could
    otherwise undid mistook wrong unnoticed swallowed stuck segfault panicked overflowed
    """.split()
)
# What could not be done before is the reason for a feature, and no fault.
_NEW_WORK = re.compile(r"(?:\S+: )?(?:add|implement|introduce|offer|support|document)\b")
_TRIVIAL = re.compile(
    r"^(?:(?:docs?|style|feat|release)(?:\(.*?\))?!?:|\w+\(deps|fixup!|squash!|wip\b|bump |merge )"
    r"|\b(?:typos?|spelling|grammar|misspel\w+|changelog|readme|(?:broken|dead) links?"
    r"|(?:review|pr) (?:comments|feedback)|merge conflicts?)\b"
    r"|\b(?:lint\w*|formatting|white ?space|indentation|style|comments?|docs|ruff|flake8|eslint"
    r"|prettier|gofmt|clippy)(?: errors?| warnings?| issues?)?(?: in \S+)?(?: \(#\d+\))?\W*$"
)
_REASON_IN_SUBJECT = re.compile(
    r"\b(?:because|since|otherwise|so that|due to|caused|causes|which|or else|must|when"
    r"|porque|weil)\b(?: \S+){2}|\w{3} \S+(?::|;| [-–—]+)(?: \S+){4}"
)
# Trailers name people and tickets, and a template's boxes and headings say nothing.
_NO_REASON = re.compile(
    r"(?im)^(?:[\w-]+-(?:by|id|on|to|url): .*|(?:cc|refs?|link|see|closes|fixes|resolves):? \S+"
    r"|\(cherry picked from .*|.{0,4}generated with .*|[-*] \[[ x]\] .*|#+ .*|-{3,})[ \t\r]*$"
)
_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


class LoggedCommit(NamedTuple):
    """`kind` is REVERT, FIX, or "" for any other commit and for a trivial one."""

    id: str
    moment: int
    subject: str
    body: str
    kind: str

    @property
    def reason(self) -> str:
        """The body, without its trailers."""
        return _REVERTED.sub("", _NO_REASON.sub("", self.body)).strip()


def read_log(top: str, folder: str) -> list[LoggedCommit]:
    """List the commits that changed `folder`, newest first and without merges."""
    limit = ("--", folder) if folder else ("--",)
    options = ("-z", "--no-merges", f"--max-count={MOST_COMMITS}", "--format=%H %at %B")
    records = git.run(top, "log", *options, "HEAD", *limit).split(b"\0")
    return [_parsed(record[:_LONGEST_MESSAGE]) for record in records if record]


def telling(commits: Sequence[LoggedCommit]) -> Iterator[LoggedCommit]:
    """Yield the reverts, and the fixes that say why and were not reverted in their turn."""
    undone: set[str] = set()
    for commit in commits:
        if commit.kind == REVERT:
            undone.update(name[:7] for name in _REVERTED.findall(commit.body))
            yield commit
        elif commit.kind == FIX and commit.id[:7] not in undone and _says_why(commit):
            yield commit


def files_changed(top: str, commits: Sequence[LoggedCommit]) -> dict[str, list[str]]:
    """Map each commit's id to its files. One whose parent is not here has none."""
    changed: dict[str, list[str]] = {commit.id: [] for commit in commits}
    asked = "".join(f"{name}\n" for name in changed).encode()
    options = ("--stdin", "-r", "-z", "--name-only", "--no-renames")
    files: list[str] = []
    for name in os.fsdecode(git.run(top, "diff-tree", *options, stdin=asked)).split("\0"):
        if name in changed:
            files = changed[name]
        elif name:
            files.append(name)
    return changed


def _parsed(record: bytes) -> LoggedCommit:
    name, moment, message = record.split(b" ", 2)
    first, _, rest = message.partition(b"\n")
    subject, body = first.decode(errors="replace").strip(), rest.decode(errors="replace").strip()
    seconds = int(moment) if moment.isdigit() and len(moment) <= 10 else 0
    return LoggedCommit(name.decode(), seconds, subject, body, _kind(subject.lower(), rest))


def _kind(subject: str, body: bytes) -> str:
    if _REVERT.match(subject) or b"This reverts commit " in body:
        undone = subject.partition('"')[2].rpartition('"')[0]
        is_bare = not _REVERTED.sub("", body.decode(errors="replace")).strip()
        return "" if is_bare and _TRIVIAL.search(undone.removeprefix("feat")) else REVERT
    symptoms = _SYMPTOMS.intersection(body.lower().translate(_PUNCTUATION).split())
    is_fix = _FIX.search(subject) or (
        symptoms - {b"could"} if _NEW_WORK.match(subject) else symptoms
    )
    return FIX if is_fix and not _TRIVIAL.search(subject) else ""


def _says_why(commit: LoggedCommit) -> bool:
    if commit.body and word_count(commit.reason[:200]) >= _FEWEST_WORDS_OF_A_REASON:
        return True
    return bool(_REASON_IN_SUBJECT.search(commit.subject.lower()))
