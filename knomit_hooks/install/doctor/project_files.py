"""Checking the files that set-up put in the project."""

from collections.abc import Iterator
from pathlib import Path

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.install import bundled
from knomit_hooks.install.agents import AGENTS
from knomit_hooks.install.answers import Answers, read_answers
from knomit_hooks.install.api import SET_UP, UPDATE, Diagnosis, Level
from knomit_hooks.install.layout import SKILLS, TARGETS, ignored_by_git, unmerged_targets
from knomit_hooks.install.owned import CONDITIONS, Condition, owned_conditions

_UPGRADE = "upgrade knomit-claude"


def check_project_files(root: Path) -> Iterator[Diagnosis]:
    """Check that the files of set-up are there, current, readable and shared."""
    try:
        answers = read_answers(root)
    except KnomitError as error:
        answers = None
        yield Diagnosis("template", Level.BROKEN, str(error))
    else:
        yield from _check_template(answers)
    refresh = UPDATE if answers else SET_UP
    if answers and answers.revision > bundled.revision():
        refresh = _UPGRADE
    if unmerged := unmerged_targets(root):
        names = ", ".join(target.companion for target in unmerged)
        yield Diagnosis(
            "companions", Level.BROKEN, f"not merged yet: {names}", "knomit-hooks merge"
        )
    for agent in AGENTS:
        yield from agent.check_files(root, refresh)
    yield from _check_skills(root, answers, refresh)
    yield from _check_sharing(root, answers)


def _check_template(answers: Answers | None) -> Iterator[Diagnosis]:
    if answers is None:
        yield Diagnosis(
            "template", Level.WARNING, "there is no answers file to update from", SET_UP
        )
        return
    installed = bundled.revision()
    detail = f"the project has revision {answers.revision}, and {installed} is installed"
    if answers.revision == installed:
        yield Diagnosis("template", Level.OK, f"revision {installed}")
    else:
        fix = UPDATE if answers.revision < installed else _UPGRADE
        yield Diagnosis("template", Level.WARNING, detail, fix)
    if answers.origin.is_local or not answers.origin.source:
        source = f"a local path, {answers.origin.source}" if answers.origin.source else "unknown"
        yield Diagnosis(
            "template source",
            Level.WARNING,
            f"the source is {source}, so a teammate's `copier update` cannot find it",
            f"set _src_path in {answers.file} to the git URL of knomit-claude",
        )


def _check_skills(root: Path, answers: Answers | None, refresh: str) -> Iterator[Diagnosis]:
    conditions = owned_conditions(root, answers)
    if set(conditions.values()) == {Condition.CURRENT}:
        yield Diagnosis("skills", Level.OK, f"{text.counted(len(conditions), 'file')}, all current")
    for condition, (level, what) in CONDITIONS.items():
        if names := [_short(name) for name, found in conditions.items() if found is condition]:
            fix = "" if level is Level.NOTE else refresh
            yield Diagnosis("skills", level, f"{what}: {', '.join(names)}", fix)


def _check_sharing(root: Path, answers: Answers | None) -> Iterator[Diagnosis]:
    shared = [*(target.name for target in TARGETS), *owned_conditions(root, answers)]
    present = [name for name in shared if (root / name).exists()]
    if ignored := ignored_by_git(root, present + ([answers.file] if answers else [])):
        skills = [name for name in ignored if name.startswith(SKILLS)]
        names = [name for name in ignored if name not in skills]
        names += [text.counted(len(skills), "skill")] if skills else []
        detail = f"git ignores {', '.join(names)}, so teammates will not get them"
        fix = f"remove the rule that `git check-ignore -v {ignored[0]}` names"
        yield Diagnosis("sharing", Level.WARNING, detail, fix)


def _short(name: str) -> str:
    return Path(name.removesuffix("/SKILL.md")).stem
