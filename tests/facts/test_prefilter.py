"""The words that a pattern needs never rule out a text that it matches."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from knomit_hooks.facts.checks import Check
from knomit_hooks.facts.prefilter import needed_words

PIECES = [*"abK.|()*+?{ ]", "(?i)", "(?:", "[a|]", "[]b]", "[[:alpha:]]", "{0,2}", r"\.", r"\b"]
PIECES += [r"\x61", r"\141", r"\pL", r"\Qa|\E", "(a|b)", "(ab)", "é"]


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"os\.Getwd\(", ["os.getwd("]),
        (r"\b(print|pprint)\s*\(", ["pprint", "print"]),
        (r"(?i)select \* from", ["select"]),
        (r"colou?rs", ["colo"]),
        (r"eval|\d+", []),
    ],
)
def test_the_longest_plain_words_are_chosen(pattern, words):
    assert needed_words(pattern) == words


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6), st.text("abk.| ", max_size=8))
@example(["(?i)K"], "\u212a")
@example(["ab+(?i)*"], "a")
def test_every_match_holds_one_of_the_words(pieces, source):
    check = Check({"forbids": "".join(pieces)})
    words = needed_words(check.pattern)

    for start, end in () if check.fault() else check.spans(source):
        assert not words or any(word in source[start:end].casefold() for word in words)
