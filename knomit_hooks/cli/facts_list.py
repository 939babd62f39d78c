"""List the project's facts by path, marking those whose cited code has changed.

With --file, list those that an edit to that file would raise: the facts that name it, or a
folder or a glob that covers it.
"""

import argparse
import os
import re

from knomit_hooks.anchors.marks import stale_marks
from knomit_hooks.anchors.worktree import proven_ids
from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError, UsageError
from knomit_hooks.cli import facts_views
from knomit_hooks.cli.console import print_json
from knomit_hooks.cli.facts_access import TIMEOUT, ProjectFacts, open_facts
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.refs import files_named
from knomit_hooks.project.root import Project, names_in_project
from knomit_hooks.stores.index import Index, with_any_index

EXAMPLE = "knomit-hooks facts list --file src/cart.py"

_HOW_TO_ADD = "Save one with /knomit-remember in Claude Code, or with `knomit-hooks facts add`."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--file", metavar="PATH", help="only the facts about this file or folder")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(options: argparse.Namespace) -> int:
    with open_facts() as opened:
        project = opened.project
        if options.file is None:
            facts, about = opened.listing(), ""
        else:
            file = _locate(project, options.file)
            names = _names(project, file)
            facts = _covering(opened, names)
            missing = "" if os.path.lexists(file) else ", which does not exist"
            about = f" about {text.one_line(names[0])}{missing}"
        opened.warn_of_unreadable()
    facts.sort(key=lambda fact: fact.path)
    marks = stale_marks(project, facts)
    if options.json:
        print_json([facts_views.listed_as_json(fact, marks) for fact in facts])
    elif facts:
        facts_views.print_facts(facts, marks)
        summary = f"{text.counted(len(facts), 'fact')}{about}."
        facts_views.print_summary(summary, *facts_views.stale_advice(marks))
    else:
        facts_views.print_lines(f"No facts{about or ' yet'}. {_HOW_TO_ADD}")
    return 0


def _locate(project: Project, typed: str) -> str:
    """Find a file from the working folder or else, as facts name it, from the checkout's top.

    It may have a line number after it, as compilers print, or be gone.
    """
    if not typed.strip():
        raise UsageError("--file needs a path")
    tidy = os.path.expanduser(typed.strip().strip("`'\"").replace("\\", "/"))
    bare = re.sub(r"(?::L?\d+|#L\d+)(?:[-:]L?\d+)?$", "", tidy)
    top = project.checkout.top if project.checkout else project.root
    places = [
        os.path.normpath(os.path.join(folder, spelling))
        for spelling in (typed, tidy, bare)
        for folder in (os.getcwd(), top, project.root)
    ]
    gone = places[-3:]
    in_a_folder = (place for place in gone if os.path.isdir(os.path.dirname(place)))
    return next(filter(os.path.lexists, places), None) or next(in_a_folder, gone[0])


def _names(project: Project, file: str) -> list[str]:
    """List what facts may call a file. A folder's names end with a slash."""
    if os.path.isdir(file):
        inside = names_in_project(project, os.path.join(file, "_"))
        names = [name.removesuffix("_") or "./" for name in inside]
    else:
        names = names_in_project(project, file)
    if not names:
        raise KnomitError(
            "outside_project", f"{text.one_line(file)} is not in the project, {project.root}"
        )
    return names


def _covering(opened: ProjectFacts, names: list[str]) -> list[Fact]:
    """Return the facts about any of `names`, but for those that cite another repository's file."""

    def naming(index: Index) -> set[tuple[str, str]]:
        # Where the disk cannot keep an index, this one is in memory and starts empty.
        if not index.folder:
            opened.store.sync(index)
        return {(path, source) for name in names for path, _, source in index.facts_naming(name)}

    facts = opened.listing()
    found = with_any_index(opened.binding, naming)
    if folders := tuple(name.removeprefix("./") for name in names if name.endswith("/")):
        found |= {
            (fact.path, source)
            for fact in facts
            for written in fact.entities + fact.refs
            for file, source in files_named(written)
            if f"{file}/".startswith(folders)
        }
    checkout = opened.project.checkout
    own = proven_ids(checkout.top, TIMEOUT) if checkout and any(s for _, s in found) else []
    paths = {path for path, source in found if not source or not own or source in own}
    return [fact for fact in facts if fact.path in paths]
