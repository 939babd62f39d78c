"""A file's bare path, given in `refs`. No server takes one there, so it is saved as an entity."""

import os
from collections.abc import Iterable, Sequence

from knomit_hooks.anchors.blobs import is_safe_path
from knomit_hooks.facts.fact import Fact, is_fact_ref
from knomit_hooks.facts.refs import files_named, is_file_ref
from knomit_hooks.project.root import Project


def bare_files(project: Project, refs: Iterable[str]) -> list[str]:
    """Pick the refs that would be taken for facts' paths, and name a file or folder that exists."""
    top = project.top

    def exists(path: str) -> bool:
        return is_safe_path(path) and os.path.lexists(os.path.join(top, path))

    return [
        ref
        for ref in refs
        if ref.strip("./ ") and is_fact_ref(ref) and is_file_ref(ref)
        if any(exists(path) for path, _ in files_named(ref))
    ]


def with_files_named(project: Project, fact: Fact, known_refs: Sequence[str] = ()) -> Fact:
    """Return `fact` with its bare files among its entities. `known_refs` stay where they are."""
    named = bare_files(project, (ref for ref in fact.refs if ref not in known_refs))
    added = [name for name in dict.fromkeys(named) if name not in fact.entities]
    refs = [ref for ref in fact.refs if ref not in named]
    return fact.replace(entities=fact.entities + added, refs=refs)
