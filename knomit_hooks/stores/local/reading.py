"""Reading a fact file with what only its project can tell: where it is, and what git merged."""

import os

from knomit_hooks.base import files, text
from knomit_hooks.facts.conflicts import first_intruder, marker_lines
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.file import CONFLICT, FactFileError, parse_fact, source_of
from knomit_hooks.facts.refs import is_local_ref
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.project.root import find_checkout
from knomit_hooks.stores.local.history import FactHistory

_VERSIONS_COMPARED = 10


def read_in_project(home: str, path: str, data: bytes) -> Fact:
    """Parse the fact file at `path` in the store of `home`, or raise FactFileError."""
    fact = parse_fact(path, data)
    if marker_lines(fact.body):
        _refuse_fenced_conflict(home, path, data)
    if (refs := list(map(_as_cited, fact.refs))) != fact.refs:
        fact = fact.replace(refs=refs)
    return with_relative_paths(home, fact)


def with_relative_paths(home: str, fact: Fact) -> Fact:
    """Name the project's files from its top, where `fact` gives their whole paths."""
    if not any(map(os.path.isabs, fact.entities + fact.refs)):
        return fact
    checkout = find_checkout(home)
    tops = (checkout.top, checkout.main) if checkout else (home,)
    return fact.replace(
        entities=[_relative(name, tops) for name in fact.entities],
        refs=[_relative(name, tops) for name in fact.refs],
    )


def _as_cited(ref: str) -> str:
    """Give another fact's path for its file's name, which is what an editor offers."""
    path = ref.removeprefix(f"{LOCAL_FOLDER}/")
    return path if is_local_ref(path) else ref


def _relative(name: str, tops: tuple[str, ...]) -> str:
    if not os.path.isabs(name):
        return name
    folder, last = os.path.split(name)
    real = os.path.join(os.path.realpath(folder), last)
    below = (real[len(top) + 1 :] for top in tops if files.is_inside(real, top))
    return next(below, "").replace(os.sep, "/") or name


def _refuse_fenced_conflict(home: str, path: str, data: bytes) -> None:
    """Markers in a fence are a quotation, unless they were put between lines that it had."""
    source = source_of(data)
    for version in FactHistory(home).earlier_texts(path, _VERSIONS_COMPARED):
        if (marker := first_intruder(source, text.decode(version))) is not None:
            raise FactFileError(marker + 1, CONFLICT)
