"""Whether a fact that names a file means this repository's, or another's of the same name."""

from __future__ import annotations

from knomit_hooks.facts.refs import SCHEME, composed, parse_ref, paths_meant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knomit_hooks.base.deadline import Deadline
    from knomit_hooks.memory.conversation import Conversation
    from knomit_hooks.project.root import Project
    from knomit_hooks.stores.index import Index

_SECONDS_FOR_IDS = 1.0


class OwnSources:
    """This repository's source ids, which git is asked for once in a conversation."""

    def __init__(
        self, project: Project, conversation: Conversation, index: Index, deadline: Deadline
    ) -> None:
        self._project = project
        self._conversation = conversation
        self._index = index
        self._deadline = deadline
        self._ids: list[str] | None = None

    def include(self, source_id: str, fact: str) -> bool:
        """Say whether a source id in `fact` may be this repository's. If ours are unknown, any may.

        One that was saved with a digest is, though an orphan branch has given it another root.
        """
        if source_id and self._ids is None:
            self._ids = self._conversation.recall("source-ids")
        if source_id and self._ids is None:
            self._ids = self._ask_git()
            self._conversation.remember("source-ids", self._ids)
        if not source_id or not self._ids or source_id in self._ids:
            return True
        return any(ref.startswith(f"{SCHEME}{source_id}/") for ref in self._index.digested(fact))

    def refs_to(self, names: list[str], fact: str, refs: list[str]) -> dict[str, bool]:
        """Map each of `refs` that cites the file with these `names` to whether it cites a range."""
        wanted = set(map(composed, names))
        return {
            written: ref.lines is not None
            for written in refs
            if (ref := parse_ref(written))
            and not wanted.isdisjoint(map(composed, paths_meant(ref)))
            and self.include(ref.source_id, fact)
        }

    def _ask_git(self) -> list[str]:
        """List the ids, or none if git is missing or slow."""
        from knomit_hooks.anchors.worktree import proven_ids
        from knomit_hooks.base import git

        checkout = self._project.checkout
        try:
            with git.time_limit(self._deadline.at_most(_SECONDS_FOR_IDS)):
                return proven_ids(checkout.top, _SECONDS_FOR_IDS) if checkout else []
        except git.OutOfTimeError:
            return []
