import pytest

from knomit_hooks.facts.refs import covers, folders_above, patterns_of


def is_covered(entity, file):
    return any(
        folder in folders_above(file) and covers(folder, glob, file)
        for folder, glob in patterns_of(entity)
    )


@pytest.mark.parametrize(
    ("entity", "covered", "not_covered"),
    [
        ("src/billing/", "src/billing/tax/vat.py", "src/billing_old/vat.py"),
        ("./src/billing", "src/billing/vat.py", "lib/src/billing/vat.py"),
        ("src://shop/src/billing/", "src/billing/vat.py", "shop/src/billing/vat.py"),
        ("docs/", "docs/a.md", "src/docs/a.md"),
        ("src/*.py", "src/cart.py", "src/tax/vat.py"),
        ("src/**/*.py", "src/cart.py", "lib/cart.py"),
        ("src/**/*.py", "src/a/b/cart.py", "src/a/cart.pyi"),
        ("src/**", "src/a/b.py", "src"),
        ("*.sql", "db/1.sql", "db/1.SQL"),
        ("/*.sql", "1.sql", "db/1.sql"),
        ("apps/*/migrations/", "apps/shop/migrations/1.py", "apps/a/b/migrations/1.py"),
        ("web/*.{ts,tsx}", "web/a.tsx", "web/a.js"),
        ("db/0[0-4]?.sql", "db/031.sql", "db/051.sql"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("não é/", "não é/a", "nao e/a"),
    ],
)
def test_what_a_folder_or_a_glob_covers(entity, covered, not_covered):
    assert is_covered(entity, covered)
    assert not is_covered(entity, not_covered)


@pytest.mark.parametrize("entity", ["billing", "Cart.total", "/", "./", "../billing/", ""])
def test_a_word_or_a_place_outside_the_project_covers_nothing(entity):
    assert patterns_of(entity) == []


def test_a_glob_that_could_be_expanded_for_ever_is_bounded():
    assert len(patterns_of("src/" + "{a,b}" * 90)) <= 32
    assert not is_covered("**/" * 100 + "*a" * 50 + "b", "a/" * 100 + "a" * 200)
