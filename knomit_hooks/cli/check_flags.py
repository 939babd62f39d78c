"""The flags by which `facts add` is given checks."""

import argparse
import os

from knomit_hooks.base import text
from knomit_hooks.base.errors import UsageError
from knomit_hooks.facts.checks import CONTAINS, EVERYWHERE, FORBIDS, MATCHES, Check, united
from knomit_hooks.memory.checks import Matches
from knomit_hooks.project.root import Project, names_in_project

_KINDS = {
    CONTAINS: ("TEXT", "check that a file has this text, outside comments"),
    MATCHES: ("REGEX", "check that a file matches this RE2 pattern"),
    FORBIDS: ("REGEX", "make a rule: no file may match this RE2 pattern"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    group = parser.add_argument_group("checks (each flag can be repeated)")
    scopes = {
        "in": "a file, folder or glob that every check reads (default: the cited files; for "
        "--forbids, or with none cited, all files)",
        "except": "a file, folder or glob that they leave out",
    }
    for name, summary in scopes.items():
        group.add_argument(
            f"--{name}", dest=f"{name}_globs", metavar="GLOB", action="append", help=summary
        )
    for kind, (metavar, summary) in _KINDS.items():
        group.add_argument(f"--{kind}", metavar=metavar, action="append", default=[], help=summary)


def checks_given(project: Project, options: argparse.Namespace, cited: list[str]) -> list[Check]:
    """Make a check of each pattern. `cited` are the files that the fact cites."""
    within = [_from_the_top(project, typed) for typed in options.in_globs or ()]
    excepted = [_from_the_top(project, typed) for typed in options.except_globs or ()]
    checks = []
    for kind in _KINDS:
        globs = within or (cited if kind != FORBIDS else []) or [EVERYWHERE]
        scope: dict[str, object] = {"in": globs if len(globs) > 1 else globs[0]}
        scope |= {"except": excepted} if excepted else {}
        checks += [Check(scope | {kind: pattern}) for pattern in getattr(options, kind)]
    if (within or excepted) and not checks:
        raise UsageError("--in and --except go with --contains, --matches or --forbids")
    return united(checks)


def describe_matches(matches: Matches) -> list[str]:
    """Say how much code breaks a rule already, and show the first places."""
    if not matches.total:
        return ["the rule matches 0 places now", *matches.warnings]
    first = f"the rule matches {text.counted(matches.total, 'place')} now"
    advice = "a plain `check` fails on these; if they are fine, narrow it or except their files"
    places = "".join(f"\n  {text.one_line(str(spot))}: {spot.text}" for spot in matches.spots)
    return [f"{first}; {advice}{places}", *matches.warnings]


def _from_the_top(project: Project, typed: str) -> str:
    """Name from the repository's top a path that is only there from the working folder."""
    top = project.top
    is_named_so = not os.path.isabs(typed) and not typed.startswith(".")
    if not os.path.exists(typed) or (is_named_so and os.path.exists(os.path.join(top, typed))):
        return typed
    if os.path.samefile(typed, top):
        return EVERYWHERE
    return next(iter(names_in_project(project, os.path.abspath(typed))), typed)
