import pytest

from knomit_hooks.stores.local import terms
from tests.support.local import fact

NAMES = ["CAN bus", "F#", "C++", "C#", "C", ".NET", "IT", "US", "WHO", "ON DELETE"]
LOOKALIKES = [
    "The bus can stall, and the bus can skip",
    "Pass -f to force f",
    "The net price is net of tax",
    "It is what it is",
    "Tell us who saw us",
    "Delete on sight, delete it",
]


@pytest.mark.parametrize("place", ["title", "body"])
def test_a_name_that_looks_like_a_common_word_finds_its_own_fact_first(tools, place):
    own = tools.learn(*(fact(**{place: f"Something to know of {name}, too."}) for name in NAMES))
    tools.learn(*map(fact, LOOKALIKES))

    for question in ("{}", "what about {}?"):
        found = [tools.call("query", text=question.format(name))["facts"] for name in NAMES]
        assert [rows[0]["file"] for rows in found] == own


@pytest.mark.parametrize(
    ("query", "title"),
    [("c++", "C++17 only"), (".net", "ASP.NET hosts"), ("IT", "Leave it"), (".env", "The env")],
)
def test_another_spelling_of_a_name_is_still_found(tools, query, title):
    tools.learn(fact(title), fact("Vitamin C"))

    assert tools.titles(text=query) == [title]


def test_all_the_words_of_a_group_of_synonyms_share_its_term():
    groups = terms._lines("synonyms")
    assert len(groups) > 100
    for group in groups:
        assert [word for word in group if f"≈{group[0]}" not in terms.terms_of(word).near] == []
