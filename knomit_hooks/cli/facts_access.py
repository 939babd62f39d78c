"""The project's facts, as the `facts` commands reach them: through whichever store is bound."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from knomit_hooks.agents.claude.config import current_project
from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.cli.console import progress_bar, settings_of, warn
from knomit_hooks.facts.fact import ROOT, Fact
from knomit_hooks.memory.current import current_facts
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.project.binding import Binding, find_binding
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Store, open_store

TIMEOUT = 10

_CHOICES_SHOWN = 5


class ProjectFacts:
    """A project, with its store open."""

    def __init__(self, project: Project, binding: Binding, store: Store) -> None:
        self.project = project
        self.binding = binding
        self.store = store

    def listing(self) -> list[Fact]:
        """Bring the index up to date, and list every fact, newest first."""
        with progress_bar("Reading facts") as progress:
            return current_facts(self.binding, self.store, progress)

    def find(self, name: str) -> Fact:
        """Read the fact that a person names: by its path, its file, or the end of either."""
        path = _as_path(name)
        if fact := self._read_if_valid(path):
            return fact
        matches = [fact.path for fact in self.listing() if _ends_with(fact.path, path)]
        shown = f'"{text.one_line(name, 200)}"'
        if len(matches) > 1:
            choices = "".join(f"\n  {text.one_line(match)}" for match in matches[:_CHOICES_SHOWN])
            raise KnomitError(
                "ambiguous_fact", f"{shown} fits {len(matches)} facts; give more of it:{choices}"
            )
        if matches and (fact := self.store.read(matches[0])):
            return fact
        raise KnomitError(
            "fact_not_found", f"there is no fact {shown}; `knomit-hooks facts list` prints paths"
        )

    def warn_of_unreadable(self) -> None:
        """Name each fact file that is left out, with the line to fix."""
        warn(*map(str, self.store.check().unreadable))

    def _read_if_valid(self, path: str) -> Fact | None:
        # A server's reply to anything but a fact's path is not documented.
        if not (path.startswith(f"{ROOT}/") and path.lower().endswith(".md")):
            return None
        try:
            return self.store.read(path)
        except KnomitError as error:
            if error.reason == "invalid_path":
                return None
            raise


@contextmanager
def open_facts() -> Iterator[ProjectFacts]:
    """Open the store of the project that holds the working folder."""
    project = current_project()
    binding = find_binding(project, settings_of(project))
    if binding.entry is None:
        warn(f"nothing in {project.root} names a repo, so its folder's name gives {binding.scope}")
    with open_store(binding, TIMEOUT) as store:
        yield ProjectFacts(project, binding, store)


def _as_path(name: str) -> str:
    """Take off what surrounds a fact's path in a file's name, or when it is copied from a line."""
    path = name.strip().strip("()`'\"").replace("\\", "/")
    if os.path.isfile(path):
        path = os.path.abspath(path).replace(os.sep, "/")
    return path.rpartition(f"{LOCAL_FOLDER}/")[2].removeprefix("./")


def _ends_with(path: str, end: str) -> bool:
    """Say whether `end` is the last folders of `path`, its file's name, or that name's end."""
    path, end = (words.lower().removesuffix(".md") for words in (path, end))
    return bool(end) and f"/{path}".endswith((f"/{end}", f"-{end}"))
