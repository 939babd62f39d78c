"""Lessons that the repository already holds: in reverts, fixes and warning comments."""
