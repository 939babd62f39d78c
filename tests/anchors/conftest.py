import pytest

from tests.support.anchors import Shop


@pytest.fixture
def local(box):
    box.bind("--repo", "shop", "local")
    return Shop(box)


@pytest.fixture
def served(box, kb):
    return Shop(box)


@pytest.fixture(params=["local", "served"])
def shop(request):
    return request.getfixturevalue(request.param)
