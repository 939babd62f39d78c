"""One module for each hook, the parts that they use, and the runner that calls them."""
