"""One module for each hook, and the runner that keeps them from failing."""
