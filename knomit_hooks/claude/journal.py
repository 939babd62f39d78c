"""The last run of each hook in each project, so that doctor can say why nothing happened."""

from knomit_hooks.base import state
from knomit_hooks.claude.project import Project


class Run:
    """One run of a hook. `reason` and `detail` are None for a hook that did all of its work."""

    def __init__(
        self, at: float, duration_ms: float, reason: str | None = None, detail: str | None = None
    ) -> None:
        self.at = at
        self.duration_ms = duration_ms
        self.reason = reason
        self.detail = detail


def record_run(project: Project, hook: str, run: Run) -> None:
    """Replace the record of the hook's last run."""
    state.save(_folder(project), hook, vars(run))


def last_run(project: Project, hook: str) -> Run | None:
    """Return the hook's last run, or None if none is on record."""
    match state.load(_folder(project), hook):
        case {"at": float(at), "duration_ms": float(ms), "reason": str(why), "detail": str(detail)}:
            return Run(at, ms, why, detail)
        case {"at": float(at), "duration_ms": float(ms)}:
            return Run(at, ms)
    return None


def _folder(project: Project) -> str:
    return state.entry("runs", project.shared_root)
