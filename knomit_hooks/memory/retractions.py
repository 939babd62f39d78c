"""Facts that cite a retracted one: their marks, and confirming that they outlive it."""

from collections.abc import Sequence

from knomit_hooks.base import git
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.renewal import Renewal
from knomit_hooks.facts.verdict import NOT_CHECKED, OUT_OF_TIME, UNDERMINED, Mark
from knomit_hooks.stores.api import Store

# In a fact's `digests`, for a cited fact that its writer or confirmer knew to have gone.
KNOWN_RETRACTED = "retracted"


def retraction_marks(
    store: Store, facts: Sequence[Fact], deadline: Deadline | None
) -> dict[str, list[Mark]]:
    """Map the path of each fact to a mark for every retracted fact that it may rest on."""
    marks: dict[str, list[Mark]] = {fact.path: [] for fact in facts}
    try:
        citing = _citing_the_absent(store, facts)
    except (KnomitError, OSError) as error:
        return {path: [Mark(NOT_CHECKED, "", str(error))] for path in marks}
    for cited, paths in citing.items():
        try:
            with git.time_limit(deadline):
                moved_to, replaced_by = store.departure(cited)
        except (git.OutOfTimeError, KnomitError, OSError) as error:
            cause = f"what became of {cited}: {str(error) or OUT_OF_TIME}"
            mark, affected = Mark(NOT_CHECKED, "", cause), paths
        else:
            mark = Mark(UNDERMINED, cited, "")
            affected = [] if moved_to else [path for path in paths if path not in replaced_by]
        for path in affected:
            marks[path].append(mark)
    return marks


def outlive(store: Store, fact: Fact) -> list[str]:
    """Record that a fact holds without the retracted ones that it cites, and list those."""
    marks = retraction_marks(store, [fact], None)[fact.path]
    retracted = [mark.subject for mark in marks if mark.grade is UNDERMINED]
    if retracted and (now := store.read(fact.path)):
        store.renew(now, knowing_of(now, retracted), Renewal({}))
    return retracted


def knowing_of(fact: Fact, retracted: Sequence[str]) -> Fact:
    """Return `fact` as one that is not to be marked for citing the `retracted` paths."""
    return fact.replace(digests=fact.digests | dict.fromkeys(retracted, KNOWN_RETRACTED))


def _citing_the_absent(store: Store, facts: Sequence[Fact]) -> dict[str, list[str]]:
    """Map each cited path that holds no fact to those of `facts` that have yet to answer for it."""
    by_path = {fact.path: fact for fact in facts if fact.type != "synthesis"}
    citing: dict[str, list[str]] = {}
    for path, cited in store.dangling_refs(list(by_path.values())):
        if by_path[path].digests.get(cited) != KNOWN_RETRACTED:
            citing.setdefault(cited, []).append(path)
    return citing
