import pytest

from tests.support.local import Tools


@pytest.fixture
def tools(box, monkeypatch):
    """The local store's tools for `box`, called in this process."""
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    box.bind("--repo", "shop", "local")
    return Tools(box)
