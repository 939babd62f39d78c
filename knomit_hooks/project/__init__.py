"""Where we are: the project's folders, its settings, and the store that it is bound to."""
