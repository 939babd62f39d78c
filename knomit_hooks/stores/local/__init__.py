"""The local store: facts as files in the project, with a SQLite cache for finding them."""
