"""All that a command would do to a project, worked out and shown before any of it is done."""

import copy
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from knomit_hooks.agents.api import agent_named
from knomit_hooks.base import files, limits, line_diff, reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.base.text import decode, is_wide
from knomit_hooks.install import bundled
from knomit_hooks.install.answers import read_answers
from knomit_hooks.install.draft import Draft, open_draft
from knomit_hooks.install.layout import ALL_TARGETS, MCP, RECORD, SAVED, Target
from knomit_hooks.install.record import Additions, Before, read_record
from knomit_hooks.install.wording import is_our_wording, is_same_wording
from knomit_hooks.project.root import Project, find_checkout

_TARGET_OF = {target.companion: target.name for target in ALL_TARGETS}
# A control character of the project's would reach the terminal.
_VISIBLE = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


@dataclass(frozen=True)
class PlannedChange:
    """One file before and after, with None if it does not exist. `path` is behind any link."""

    name: str
    path: Path
    before: bytes | None
    after: bytes | None

    def as_diff(self) -> str:
        """Return the change as a unified diff that is safe to print in a terminal."""
        lines = [
            "--- /dev/null\n" if self.before is None else f"--- a/{self.name}\n",
            "+++ /dev/null\n" if self.after is None else f"+++ b/{self.name}\n",
            *_hunks(_printable_lines(self.before), _printable_lines(self.after)),
        ]
        unended = "\n\\ No newline at end of file\n"
        return "".join(line if line.endswith("\n") else line + unended for line in lines)


class Plan:
    """The changes that a command would make, and what it has to tell the user.

    `notes` say what was found and done, `steps` what is left to do, and `tips` what to try then.
    With a `failure`, the plan does less than was asked, and is still worth applying.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        checkout = find_checkout(str(root))
        shared_root = checkout.in_main(str(root)) if checkout else str(root)
        self.project = Project(str(root), shared_root, checkout)
        self.settings = agent_named().settings(self.project)
        self.answers = read_answers(root)
        self.record = read_record(root)
        self._recorded = self.record.as_text()
        self._added_digests = self.record.digests()
        self.new_agents: list[str] = []
        self.notes: list[str] = []
        self.steps: list[str] = []
        self.tips: list[str] = []
        self.failure: KnomitError | None = None
        self.touched: dict[Path, PlannedChange] = {}

    @property
    def changes(self) -> list[PlannedChange]:
        """List the files that would differ."""
        return [change for change in self.touched.values() if change.before != change.after]

    @property
    def is_new_to_mcp_json(self) -> bool:
        """Say whether any knomit entry must be from before us. Stock Copier cannot look for one."""
        if self.answers is None:
            return True
        return self.answers.mcp_json_is_unread and os.path.lexists(self.root / MCP.companion)

    def keep_entry_on_uninstall(self) -> None:
        """Record that the project's knomit entry is not of our making."""
        self.record.targets.setdefault(MCP.name, Before()).had_knomit_entry = True

    def add_agent(self, name: str) -> None:
        """Record that the project has this agent beside Claude Code."""
        if name not in self.record.agents:
            self.record.agents[name] = Additions()
            self.new_agents.append(name)

    def read(self, name: str) -> bytes | None:
        """Return a file as it will be once the plan so far is applied."""
        change = self.touched.get(Path(os.path.realpath(self.root / name)))
        return change.after if change else files.read_bytes(self.root / name)

    def write(self, name: str, data: bytes | None) -> None:
        """Plan to write a file or, with None, to remove it."""
        if data is None and self.read(name) is None and (self.root / name).is_symlink():
            return
        if data is not None and len(data) > limits.CONFIG_BYTES:
            problem = limits.too_large(f"with our part, {name}", limits.CONFIG_BYTES)
            raise KnomitError(
                reasons.TOO_LARGE, f"{problem}, so we could not read it again; shorten it"
            )
        path = self._real_path(name)
        before = self.touched[path].before if path in self.touched else files.read_bytes(path)
        self.touched[path] = PlannedChange(name, path, before, data)

    def write_text(self, name: str, text: str | None) -> None:
        """Plan to write or remove a text file, unless it differs only in its line ends."""
        old = self.read(name)
        if old is None or text is None or digest_of(old) != bundled.digest(text):
            self.write(name, None if text is None else text.encode())

    def overwrite(self, name: str, text: str | None, also_ours: str = "") -> None:
        """Write or remove a file of our own. Anything else that it holds is saved first."""
        if (old := self.read(name)) is not None:
            if text is not None and is_reformatted(name, old, text):
                return
            ours = [*self.digests_of(name), bundled.digest(text or ""), bundled.digest(also_ours)]
            if digest_of(old) not in ours and not is_our_wording(name, decode(old)):
                self._save(name, old)
        self.write_text(name, text)

    def digests_of(self, name: str) -> list[str]:
        """List the digest of what the last run rendered for a file or a companion, if it did."""
        digest = self.answers.digests.get(_TARGET_OF.get(name, name)) if self.answers else None
        return list(filter(None, [digest, self._added_digests.get(name)]))

    def draft(self, target: Target) -> Draft | None:
        """Start an edit of a target, if it exists. Nothing changes until `accept`."""
        if (data := self.read(target.name)) is None:
            return None
        draft = open_draft(target.name, data)
        draft.allows_comments = target.allows_comments
        draft.before = copy.deepcopy(self.record.targets.get(target.name, Before()))
        return draft

    def accept(self, draft: Draft) -> None:
        """Plan to write an edited target, and to save any text of the user's that it displaces.

        One that is left empty goes back to what it was before us: blank, or not there.
        """
        self.notes += draft.notes
        for displaced in draft.displaced:
            self._save(draft.name, draft.encode(f"{draft.bom}{displaced}\n"))
        self.record.targets[draft.name] = draft.before
        if draft.as_bytes() != self.read(draft.name):
            is_gone = not draft.text and draft.before.blank is None
            draft.text = draft.text or draft.before.blank or ""
            self.write(draft.name, None if is_gone else draft.as_bytes())

    def write_record(self) -> None:
        """Plan to write the record. Call this last: it notes the empty folders that we fill."""
        # After a first set-up, an empty folder may be one that we made.
        new_folders = tuple(f".{name}/" for name in self.new_agents)
        for change in self.changes:
            if self.answers and not change.name.startswith(new_folders):
                continue
            folder = next(parent for parent in change.path.parents if parent.exists())
            if self.root in folder.parents and folder.is_dir() and not any(folder.iterdir()):
                self.record.empty_folders.add(folder.relative_to(self.root).as_posix())
        if (record := self.record.as_text()) != self._recorded:
            self.write_text(RECORD, record)

    def _save(self, name: str, data: bytes) -> None:
        flat = name.removeprefix(".claude/").replace("/", "-").lstrip(".")
        # An entry of .mcp.json can hold a secret.
        self.write(f"{SAVED}/.gitignore", b"*\n")
        self.write(copy_name := f"{SAVED}/{flat}.{digest_of(data)}", data)
        self.notes.append(f"{name}: its old text is saved in {copy_name}")

    def _real_path(self, name: str) -> Path:
        """Resolve a file's links, and refuse any that lead out of the repository or into .git."""
        path = Path(os.path.realpath(self.root / name))
        top = Path(self.project.checkout.top) if self.project.checkout else self.root
        if not path.is_relative_to(top) or ".git" in path.relative_to(top).parts:
            problem = f"leads out of the project, to {path}"
        elif (self.root / name).is_symlink() and name not in _TARGET_OF.values():
            problem = f"is a link to {path}, which is not ours to overwrite"
        else:
            return path
        raise KnomitError("unmergeable", f"{name} {problem}; replace the link with a copy")


def nothing_changed(error: KnomitError) -> KnomitError:
    """Add to `error` that the plan is dropped, and how to go on."""
    return KnomitError(
        error.reason, f"{error}.\nNothing was changed. Fix that, then run this again."
    )


def is_reformatted(name: str, data: bytes, ours: str) -> bool:
    """Say whether `data` is our Markdown, at most reformatted, in a form that Claude Code reads."""
    return name.endswith(".md") and not is_wide(data) and is_same_wording(decode(data), ours)


def digest_of(data: bytes) -> str:
    """Fingerprint a file's content, as `bundled.digest` does a text."""
    return bundled.digest(data.decode("utf-8", "backslashreplace"))


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    for hunk in line_diff.hunks(_encoded(old), _encoded(new)):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        yield f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@\n"
        for fate, old_start, old_end, new_start, new_end in hunk:
            if fate == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def _encoded(lines: list[str]) -> list[bytes]:
    return [line.encode("utf-8", "surrogatepass") for line in lines]


def _range(start: int, end: int) -> str:
    """Format a hunk's range. An empty one is given by the line before it."""
    return f"{start + (end > start)},{end - start}"


def _printable_lines(data: bytes | None) -> list[str]:
    *whole, last = decode(data or b"").replace("\r\n", "\n").translate(_VISIBLE).split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])
