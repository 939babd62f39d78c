"""The files that are wholly ours: the ten skills and the review command."""

from enum import StrEnum
from pathlib import Path

from knomit_hooks.base import files, text
from knomit_hooks.install import bundled
from knomit_hooks.install.answers import Answers
from knomit_hooks.install.api import Level
from knomit_hooks.install.block import State, block_state
from knomit_hooks.install.layout import RETIRED, REVIEW_COMMAND, SKILLS
from knomit_hooks.install.plan import Plan, digest_of, is_reformatted
from knomit_hooks.install.wording import is_our_wording


class Condition(StrEnum):
    """How one of our files compares with the template's. Formatting makes no difference."""

    CURRENT = "current"
    MISSING = "missing"
    # As another revision of the template wrote it.
    OUTDATED = "outdated"
    EDITED = "edited"
    # The project's own review command, or a skill that came with a newer block.
    NOT_OURS = "not ours"


# How doctor reports each.
CONDITIONS = {
    Condition.MISSING: (Level.BROKEN, "missing"),
    Condition.EDITED: (Level.WARNING, "edited, and an update will overwrite that"),
    Condition.OUTDATED: (Level.WARNING, "from another revision"),
    Condition.NOT_OURS: (Level.NOTE, "not ours, and left alone"),
}


def owned_conditions(root: Path, answers: Answers | None) -> dict[str, Condition]:
    """Judge each owned file of a project against the installed template."""
    recorded = answers.digests if answers else {}
    skills_are_newer = block_state(root).state is State.NEWER
    return {
        name: Condition.NOT_OURS
        if skills_are_newer and name.startswith(SKILLS)
        else _judge(name, files.read_bytes(root / name), wanted, recorded.get(name))
        for name, wanted in bundled.owned_files().items()
    }


def remove_retired(plan: Plan) -> None:
    """Remove the skills that we once shipped, unless a newer tool looks after the skills."""
    if block_state(plan.root).state is not State.NEWER:
        for name in RETIRED:
            if plan.read(name) is not None:
                plan.overwrite(name, None)


def remove_owned(plan: Plan) -> None:
    """Plan to remove each of our files that the user has not edited."""
    for name, condition in owned_conditions(plan.root, plan.answers).items():
        if condition is Condition.EDITED:
            plan.notes.append(f"{name}: it has been edited, so it stays")
        elif condition is not Condition.NOT_OURS:
            plan.write(name, None)


def _judge(name: str, data: bytes | None, wanted: str, recorded: str | None) -> Condition:
    if data is None:
        return Condition.MISSING
    if is_reformatted(name, data, wanted):
        return Condition.CURRENT
    if digest_of(data) == recorded or is_our_wording(name, text.decode(data)):
        return Condition.OUTDATED
    # Other tools have a command of this name, and one may have been put in the place of ours.
    if name == REVIEW_COMMAND and not (recorded and b"knomit-hooks proposals" in data):
        return Condition.NOT_OURS
    return Condition.EDITED
