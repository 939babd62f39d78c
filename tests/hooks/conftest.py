import pytest

from tests.support.editing import pinned

CART = """\
import decimal

def total(items):
    cents = sum(items)
    return cents

def discount(cents):
    rate = 10
    return cents * rate // 100
"""


@pytest.fixture
def cart(box, work):
    """`work`, in a conversation, with one fact on each function of a file and one on the file."""
    box.write("src/cart.py", CART)
    box.commit()
    work.learn("Totals", refs=[pinned(box, "src/cart.py", "3-5")])
    work.learn("Discounts", refs=[pinned(box, "src/cart.py", "7-9")])
    work.learn("No floats", "invariants", entities=["src/cart.py"])
    box.commit()
    work.start()
    return work
