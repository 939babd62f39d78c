"""The last run of each hook in each project, so that doctor can say why nothing happened."""

from __future__ import annotations

from knomit_hooks.base import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from knomit_hooks.claude.project import Project

    class Run(TypedDict):
        at: float
        duration_ms: float
        reason: str | None
        detail: str | None


def record_run(project: Project, hook: str, run: Run) -> None:
    state.save(_folder(project), hook, dict(run))


def last_run(project: Project, hook: str) -> Run | None:
    match state.load(_folder(project), hook):
        case {
            "at": float(at),
            "duration_ms": float(duration_ms),
            "reason": str() | None as reason,
            "detail": str() | None as detail,
        }:
            return {"at": at, "duration_ms": duration_ms, "reason": reason, "detail": detail}
    return None


def _folder(project: Project) -> str:
    return state.entry("runs", project.shared_root)
