"""The memory as people see it: a page to browse, and the summary of a pull request."""
