"""Source ids: a repository is known by the first digits of its root commit."""

from knomit_hooks.base import git
from knomit_hooks.knomit.refs import SOURCE_ID_LENGTH


def root_ids(top: str, timeout: float | None = None) -> list[str]:
    """List HEAD's roots. Merged histories have several; a shallow clone's may not be real."""
    roots = git.ask(top, "rev-list", "--max-parents=0", "HEAD", "--", timeout=timeout)
    return [root[:SOURCE_ID_LENGTH] for root in (roots or "").split()]


def own_id(top: str) -> str | None:
    """Return the id that new anchors get, which is the oldest root's. A shallow clone has none."""
    return None if is_shallow(top) else next(reversed(root_ids(top)), None)


def is_shallow(top: str) -> bool:
    return git.ask(top, "rev-parse", "--is-shallow-repository") == "true"


def proven_ids(top: str, timeout: float) -> list[str]:
    """List every id that this repository has, or none when that cannot be known in time."""
    return [] if is_shallow(top) else root_ids(top, timeout=timeout)
