import ast
from collections import Counter

import pytest

from tests.support.sandbox import REPOSITORY

PACKAGE = REPOSITORY / "knomit_hooks"
LAYERS = ["cli", "hooks", "scaffold", "bridge", "proposals", "signals", "knomit", "claude", "base"]


def imports_in(layer):
    """Yield (file, module) for each import, including those inside functions."""
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((path.name, f"{node.module}.{alias.name}") for alias in node.names)


def test_every_package_has_a_place_in_the_order():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_run_down_and_never_up(layer):
    above = tuple(f"knomit_hooks.{name}." for name in LAYERS[: LAYERS.index(layer)])

    assert [pair for pair in imports_in(layer) if f"{pair[1]}.".startswith(above)] == []


@pytest.mark.parametrize(
    ("library", "users"),
    [
        ("httpx", {"knomit", "bridge"}),
        ("sqlite3", {"knomit"}),
        ("copier", {"scaffold"}),
        ("yaml", {"knomit"}),
        ("rich", {"cli"}),
        ("argparse", {"cli"}),
    ],
)
def test_each_library_stays_in_its_layer(library, users):
    def uses(layer):
        return any(module.partition(".")[0] == library for _, module in imports_in(layer))

    assert set(filter(uses, LAYERS)) == users


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for path in PACKAGE.rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )

    assert [name for name, count in names.items() if count > 1] == []
