"""`facts add --cite` repeats a fact when it cites the same lines, whatever the commit."""

import pytest


@pytest.mark.parametrize("is_local", [True, False])
def test_the_same_lines_at_a_later_commit_are_a_repeat(box, standin, facts, is_local):
    standin.add_repo("shop")
    box.bind("--repo", "shop", "local" if is_local else standin.url)

    def add(code, cited):
        box.write("cart.py", code)
        box.commit()
        done = facts("add", "Totals are cents", "--topic", "invariants", "--cite", cited)
        assert done.code == 0, done.err
        return done.out.splitlines()[0]

    first = add("a = 1\ncents = 2\n", "cart.py:2")

    assert add("a = 1\ncents = 2\n", "cart.py:2") == first
    assert add("a = 0\nb = 1\ncents = 2\n", "cart.py:3") == first
    assert add("a = 0\nb = 1\ncents = 2\n", "cart.py:1") != first
    assert add("a = 1\ncents = 3\n", "cart.py:2") != first
