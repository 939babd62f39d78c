"""Is it working, and if not, what do I type? Nothing here changes the project."""
