"""A stand-in for the knomit server, which cannot be installed from a package registry.

tests/harness replays recordings of the real one against it. It has no embeddings: a text query
finds the facts that hold all of its words, and learning never merges near-duplicates.
"""

from tests.support.loopback import DROP, HANG, Reply, Trickle
from tests.support.standin.server import StandIn, spawn

__all__ = ["DROP", "HANG", "Reply", "StandIn", "Trickle", "spawn"]
