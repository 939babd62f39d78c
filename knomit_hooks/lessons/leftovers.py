"""Findings that a conversation could not file before it ended, kept for a later hook to file."""

import os

from knomit_hooks.base import files, state
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.root import Project, queue_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.lessons.signals.finding import Finding

# So that a backlog cannot make one hook slow.
_MOST_AT_ONCE = 5


def keep_leftovers(
    project: Project, conversation: str, findings: "list[Finding]", thresholds: dict[str, int]
) -> None:
    """Save findings in the state directory, for `file_leftovers`."""
    record = {
        "conversation": conversation,
        "findings": [vars(finding) for finding in findings],
        "thresholds": thresholds,
    }
    state.save(_folder_for(project), state.fingerprint(conversation), record)


def file_leftovers(project: Project) -> None:
    """File what was kept, if the queue can be written at once. Otherwise it stays for next time."""
    kept = _folder_for(project)
    try:
        names = [name for name in os.listdir(kept) if name.endswith(".json")]
        for name in names[:_MOST_AT_ONCE]:
            _file(project, kept, name)
    except (KnomitError, OSError):
        return


def _folder_for(project: Project) -> str:
    return state.entry("leftovers", queue_path(project))


def _file(project: Project, kept: str, name: str) -> None:
    # There is seldom anything to file, and most hooks are spared these imports.
    import contextlib

    from knomit_hooks.lessons.filing import file_findings
    from knomit_hooks.lessons.folder import ProposalFolder
    from knomit_hooks.lessons.signals.finding import Finding

    path, record = os.path.join(kept, name), state.load(kept, name.removesuffix(".json"))
    # A damaged record is dropped. `proposals backfill` finds the same in the transcript.
    with contextlib.suppress(LookupError, TypeError, AttributeError):
        file_findings(
            ProposalFolder(project, lock_seconds=0),
            record["conversation"],
            [Finding(**fields) for fields in record["findings"]],
            thresholds=record["thresholds"],
            moment=os.path.getmtime(path),
        )
    files.remove_if_present(path)
