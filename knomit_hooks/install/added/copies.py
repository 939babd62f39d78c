"""The files of an added agent's that are wholly ours. The record holds the digest of each."""

import os
from collections.abc import Iterator

from knomit_hooks.base import text
from knomit_hooks.install import bundled
from knomit_hooks.install.added.api import AddedAgent
from knomit_hooks.install.api import UPDATE, Diagnosis, Level
from knomit_hooks.install.owned import CONDITIONS, Condition
from knomit_hooks.install.plan import Plan, digest_of, is_reformatted


def write_copies(plan: Plan, agent: AddedAgent) -> None:
    """Plan to bring the agent's copies up to date, and to remove those that it no longer needs."""
    wanted, recorded = agent.copies(plan.root), plan.record.agents[agent.name].copies
    _remove(plan, agent, [name for name in recorded if name not in wanted])
    for name, condition in _conditions(plan, agent).items():
        if condition is Condition.NOT_OURS:
            plan.notes.append(f"{name} is the project's own, and is left as it is")
        else:
            plan.overwrite(name, wanted[name])
            recorded[name] = bundled.digest(wanted[name])


def remove_copies(plan: Plan, agent: AddedAgent) -> None:
    """Plan to remove each copy that the user has not edited."""
    _remove(plan, agent, list(plan.record.agents[agent.name].copies))


def check_copies(plan: Plan, agent: AddedAgent) -> Iterator[Diagnosis]:
    """Check that the copies are there, and say what the template does."""
    conditions = _conditions(plan, agent)
    if set(conditions.values()) == {Condition.CURRENT}:
        yield Diagnosis("files", Level.OK, f"{text.counted(len(conditions), 'file')}, all current")
    for condition, (level, what) in CONDITIONS.items():
        if names := [name for name, found in conditions.items() if found is condition]:
            fix = "" if level is Level.NOTE else UPDATE
            yield Diagnosis("files", level, f"{what}: {', '.join(names)}", fix)
    if spare := sorted(plan.record.agents[agent.name].copies.keys() - conditions.keys()):
        detail = f"no longer needed, and may be listed twice: {', '.join(spare)}"
        yield Diagnosis("files", Level.WARNING, detail, UPDATE)


def _conditions(plan: Plan, agent: AddedAgent) -> dict[str, Condition]:
    recorded = plan.record.agents[agent.name].copies
    return {
        name: _judge(name, plan.read(name), wanted, recorded.get(name))
        for name, wanted in agent.copies(plan.root).items()
    }


def _judge(name: str, data: bytes | None, wanted: str, recorded: str | None) -> Condition:
    if data is None:
        return Condition.MISSING
    if digest_of(data) == bundled.digest(wanted) or is_reformatted(name, data, wanted):
        return Condition.CURRENT
    if recorded is None:
        return Condition.NOT_OURS
    return Condition.OUTDATED if digest_of(data) == recorded else Condition.EDITED


def _remove(plan: Plan, agent: AddedAgent, names: list[str]) -> None:
    wanted, recorded = agent.copies(plan.root), plan.record.agents[agent.name].copies
    originals = {os.path.realpath(plan.root / name) for name in bundled.owned_files()}
    for name in names:
        digest = recorded.pop(name)
        # The user may have put a link to the original in the place of a copy.
        if os.path.realpath(plan.root / name) in originals:
            continue
        if _judge(name, plan.read(name), wanted.get(name, ""), digest) is Condition.EDITED:
            plan.notes.append(f"{name}: it has been edited, so it stays")
        else:
            plan.write(name, None)
