import pytest

from tests.support.review import Review


@pytest.fixture
def review(box):
    return Review(box)
