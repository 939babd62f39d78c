"""What git knows of a checkout's files, for noticing the changes that no client reports."""

from __future__ import annotations

import os

from knomit_hooks.anchors.checked_files import Files, is_ours
from knomit_hooks.base import git, reasons, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import LOCAL_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.memory.conversation import Conversation


def files_below(
    top: str, folders: set[bytes], conversation: Conversation, deadline: Deadline
) -> set[bytes]:
    """List the files that are in `folders`, or were when the conversation last asked."""
    files, record = Files.at_top(top), f"files-{state.fingerprint(top)}"
    earlier = conversation.load(record).get("names")
    try:
        with git.time_limit(deadline):
            names = "\0".join(files.names_below(sorted(map(os.fsdecode, folders))))
            gone = earlier if isinstance(earlier, str) else _lately_committed(files)
    except git.OutOfTimeError:
        raise KnomitError(reasons.GIT_FAILED, "listing the files took too long") from None
    if names != earlier:
        conversation.save(record, {"names": names})
    both = names if names == gone else f"{names}\0{gone}"
    store = os.fsencode(f"{LOCAL_FOLDER}/")
    return {name for name in os.fsencode(both).split(b"\0") if name and not name.startswith(store)}


def uncommitted_files(top: str) -> list[str]:
    """List the files that differ from the last commit, which outside git is all of them."""
    files = Files.at_top(top)
    if not files.is_in_git:
        return files.at(("", ""))
    status = ("status", "-z", "--porcelain", "--no-renames", "--untracked-files=all")
    # The facts can outnumber the other files.
    but_facts = ("--ignore-submodules", "--", ".", f":(exclude){LOCAL_FOLDER}")
    rows = git.run(top, *status, *but_facts, variables={"GIT_LITERAL_PATHSPECS": "0"})
    return [row[3:] for row in os.fsdecode(rows).split("\0")[:-1] if not is_ours(row[3:])]


def _lately_committed(files: Files) -> str:
    """Stand in for an earlier listing. The command may have made the last commit itself."""
    commits = ("HEAD", "HEAD~") if files.is_in_git else ()
    listings = (git.ask(files.top, "ls-tree", "-rz", "--name-only", one) for one in commits)
    return "".join(filter(None, listings))
