import pytest

from tests.support.anchors import Shop


@pytest.fixture
def local(box, monkeypatch, capsys):
    box.bind("--repo", "shop", "local")
    return Shop(box, monkeypatch, capsys)


@pytest.fixture
def served(box, kb, monkeypatch, capsys):
    return Shop(box, monkeypatch, capsys)


@pytest.fixture(params=["local", "served"])
def shop(request):
    return request.getfixturevalue(request.param)
