"""Search by meaning: a small embedding model, and the vectors that it gives to facts."""
