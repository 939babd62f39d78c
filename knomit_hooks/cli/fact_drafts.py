"""Making a new fact of what was typed: its path, its words, and the lines that it cites."""

import os
from collections.abc import Sequence

from knomit_hooks.anchors.cite import cite
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.cli.console import warn
from knomit_hooks.cli.ref import binding_at, split_place
from knomit_hooks.facts import rules
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.file import tidy_body
from knomit_hooks.project.root import Project, names_in_project

NO_CATEGORY = "general"
# A cited file that can have no anchor for one of these reasons is named in the fact instead.
_NO_ANCHOR = {
    "not_in_git": "it is not in a git repository",
    "no_commit": "the repository has no commit yet",
    "shallow_clone": "this is a shallow clone",
    "in_submodule": "it is in a submodule",
    "uncommitted": "git ignores it",
}


def path_for(topic: str, category: str | None, title: str) -> str:
    """Return a new fact's path, or raise if the topic or the category cannot be one."""
    return rules.new_path(topic, category or NO_CATEGORY, title)


def new_fact(
    project: Project, path: str, title: str, body: str, cited: Sequence[str], *, has_area: bool
) -> Fact:
    """Make a fact that is anchored to each FILE[:A-B] in `cited`."""
    citations = [_citation(project, place) for place in cited]
    return Fact(
        path,
        title.strip(),
        tidy_body(body),
        domain=["/".join(path.split("/")[2:-1])] if has_area else [],
        entities=list(dict.fromkeys(file for file, _ in citations if file)),
        refs=list(dict.fromkeys(ref for _, ref in citations if ref)),
    )


def _citation(project: Project, place: str) -> tuple[str | None, str | None]:
    """Return the project's name for the file in FILE[:A-B], and its anchor. It may lack one."""
    file, lines = split_place(place)
    name = next(iter(names_in_project(project, os.path.abspath(file))), None)
    try:
        ref = cite(file, lines, binding_at, uncommitted=True)
    except KnomitError as error:
        if error.reason not in _NO_ANCHOR or not (name and os.path.exists(file)):
            raise
        warn(f"{name} is named in the fact, but has no anchor: {_NO_ANCHOR[error.reason]}")
        return name, None
    # A path that is not there from the working folder was found from the checkout's top.
    return name if os.path.exists(file) else ref.path, str(ref)
