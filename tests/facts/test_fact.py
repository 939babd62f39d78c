"""The one class for a fact, whole or listed."""

import pytest

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.file import render_fact

CENTS = Fact("kb/gotchas/cart/cents.md", "Totals are in cents", "Floats drift.")


@pytest.mark.parametrize(
    "changes",
    [{"digests": {"a": "b"}}, {"written": {"a": "a: 1"}}, {"committed_at": 5}, {"expired": True}],
)
def test_what_is_only_noted_about_a_fact_does_not_make_it_another(changes):
    noted = CENTS.replace(**changes)

    assert {name: getattr(noted, name) for name in changes} == changes
    assert len({CENTS, noted}) == 1


def test_any_other_field_does():
    changes = dict.fromkeys(("path", "title", "body", "type", "origin"), "other")
    changes |= {name: ["other"] for name in ("domain", "entities", "refs")}
    changes |= {"confidence": 0, "sources": 0}

    assert [
        name for name, value in changes.items() if CENTS.replace(**{name: value}) == CENTS
    ] == []


def test_a_listed_fact_stays_unwritable_after_a_change():
    listed = Fact(CENTS.path, CENTS.title, is_whole=False)

    with pytest.raises(KnomitError, match="read it first"):
        render_fact(listed.replace(title="Cents"))
