"""One module for each hook, and the runner that calls them."""
