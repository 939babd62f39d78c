"""Each use case, once. These return data, and never print."""
