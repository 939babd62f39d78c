"""An SQLite that lacks FTS5, and a file system that lacks the shared memory which WAL needs."""

import pytest

from tests.support.sandbox import context_of

# Python runs one of these first, as sitecustomize.
_PATCH = """
import _sqlite3
real = _sqlite3.connect
{}
_sqlite3.connect = connect
"""
NO_FTS5 = """
class Connection(_sqlite3.Connection):
    def execute(self, sql, *values):
        return super().execute(sql.replace("USING fts5", "USING absent"), *values)
    def executescript(self, sql):
        return super().executescript(sql.replace("USING fts5", "USING absent"))
def connect(path, **options):
    return real(path, factory=Connection, **options)
"""
NO_SHARED_MEMORY = """
def connect(path, **options):
    return real(f"file:{path}?vfs=unix-dotfile", uri=True, **options)
"""


@pytest.fixture
def shop(box):
    box.bind("--repo", "shop", "local")
    box.write("cart.py", "")
    box.write(".knomit/kb/gotchas/cents.md", "---\nentities: [cart.py]\n---\n# Totals are cents\n")
    box.commit()
    return box


def python_with(box, patch):
    (box.root / "sitecustomize.py").write_text(_PATCH.format(patch))
    return {"PYTHONPATH": box.root}


def nudge(box, env):
    edit = {"tool_name": "Write", "tool_input": {"file_path": box.project / "cart.py"}}
    return context_of(box.hook("post-edit", edit, env=env))


def test_without_fts5_only_search_fails_and_it_says_why(shop):
    env = python_with(shop, NO_FTS5)

    search = shop.cli("facts", "search", "cents", env=env)

    assert search.returncode == 1
    for told in (search.stderr, " ".join(shop.cli("doctor", env=env).stdout.split())):
        assert "without FTS5" in told
        assert "another Python" in told
    assert shop.cli("facts", "add", "Tax is last", "--topic", "gotchas", env=env).returncode == 0
    assert "Tax is last" in shop.cli("facts", "list", env=env).stdout
    assert "Totals are cents" in shop.hook("session-start", {}, env=env).stdout
    assert "Totals are cents" in nudge(shop, env)
    assert "Totals are cents" in shop.cli("facts", "search", "cents").stdout


@pytest.mark.parametrize("has_an_index", [False, True])
def test_the_index_works_where_wal_does_not(shop, has_an_index):
    if has_an_index:
        shop.cli("facts", "list")
    env = python_with(shop, NO_SHARED_MEMORY)

    assert "Totals are cents" in shop.cli("facts", "search", "cents", env=env).stdout
    assert "Totals are cents" in nudge(shop, env)
