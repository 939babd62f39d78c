"""What the hooks have done in a project: each one's last run, and counts of what they told.

doctor reads the runs, to say why nothing happened, and `knomit-hooks status` the counts. Those are
only numbers, and are kept only for 30 days, so the record stays small and holds no one's text.
"""

import time

from knomit_hooks.base import state
from knomit_hooks.project.root import Project

DAYS = 30
# The runs of a hook that was registered for an agent that we do not know are kept under this name.
UNKNOWN_AGENT = "unknown"

# What is counted: session starts that gave facts, those facts, and the stale ones among them;
BRIEFINGS = "briefings"
FACTS_BRIEFED = "facts_briefed"
STALE_MARKED = "stale_marked"
# reads that brought titles, and those titles;
READS_ANSWERED = "reads_answered"
FACTS_ON_READS = "facts_on_reads"
# edits that brought a nudge, the facts in those, and the ones whose cited lines were touched;
NUDGES = "nudges"
FACTS_RAISED = "facts_raised"
FACTS_TOUCHED = "facts_touched"
# the rules that those edits broke, and the facts that they contradicted;
RULES_BROKEN = "rules_broken"
FACTS_CONTRADICTED = "facts_contradicted"
# and answers that were pointed to /knomit-decided.
DECISION_PROMPTS = "decision_prompts"

COUNTERS = (
    BRIEFINGS,
    FACTS_BRIEFED,
    STALE_MARKED,
    READS_ANSWERED,
    FACTS_ON_READS,
    NUDGES,
    FACTS_RAISED,
    FACTS_TOUCHED,
    RULES_BROKEN,
    FACTS_CONTRADICTED,
    DECISION_PROMPTS,
)

_RECORD = "told"
_DAY = 24 * 60 * 60
_LOCK_WAIT = 0.2


class Run:
    """One run of a hook. `reason` and `detail` are None for a hook that did all of its work."""

    def __init__(
        self, at: float, duration_ms: float, reason: str | None = None, detail: str | None = None
    ) -> None:
        self.at = at
        self.duration_ms = duration_ms
        self.reason = reason
        self.detail = detail


def record_run(project: Project, hook: str, run: Run, agent: str = "") -> None:
    """Replace the record of the hook's last run, in Claude Code or in another `agent`."""
    state.save_in_place(_runs_folder(project, agent), hook, vars(run), _LOCK_WAIT)


def last_run(project: Project, hook: str, agent: str = "") -> Run | None:
    """Return the hook's last run, or None if none is on record."""
    match state.load_settled(_runs_folder(project, agent), hook):
        case {"at": float(at), "duration_ms": float(ms), "reason": str(why), "detail": str(detail)}:
            return Run(at, ms, why, detail)
        case {"at": float(at), "duration_ms": float(ms)}:
            return Run(at, ms)
    return None


def record_told(project: Project, told: dict[str, int]) -> None:
    """Add `told` to today's counts. A count is worth only a short wait for the lock."""
    folder = _counts_folder(project)
    with state.lock(folder, _RECORD, _LOCK_WAIT):
        days = _recent_days(state.load(folder, _RECORD))
        today = days.setdefault(str(_today()), {})
        for counter, count in told.items():
            today[counter] = today.get(counter, 0) + count
        state.save_locked(folder, _RECORD, days)


def told_recently(project: Project) -> dict[str, int]:
    """Return each of `COUNTERS`, summed over the last `DAYS` days and all of the worktrees."""
    days = _recent_days(state.load_settled(_counts_folder(project), _RECORD)).values()
    return {counter: sum(day.get(counter, 0) for day in days) for counter in COUNTERS}


def _runs_folder(project: Project, agent: str) -> str:
    others = () if agent in ("", "claude") else (agent,)
    return state.entry("runs", project.shared_root, *others)


def _recent_days(record: dict[str, object]) -> dict[str, dict[str, int]]:
    wanted = map(str, range(_today() - DAYS + 1, _today() + 1))
    return {
        day: {counter: count for counter, count in counts.items() if isinstance(count, int)}
        for day in wanted
        if isinstance(counts := record.get(day), dict)
    }


def _today() -> int:
    return int(time.time() // _DAY)


def _counts_folder(project: Project) -> str:
    return state.entry("activity", project.shared_root)
