"""Copying facts between the local store and a server: `facts push` and `facts pull`."""
