"""Reducing the forms of a word to one stem, for search and for grouping lessons."""


def stem(word: str, language: str = "english") -> str:
    """Return the Snowball stem of a lower-case word. A stem need not be a word itself."""
    # Imported only now: it takes 20 ms, and a hook that files a finding stems nothing.
    import snowballstemmer

    # A stemmer keeps its word in itself, so threads cannot share one.
    stemmed: str = snowballstemmer.stemmer(language).stemWord(word)
    return stemmed
