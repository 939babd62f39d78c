"""The knowledge base: the binding, the server, source refs and the fact index."""
