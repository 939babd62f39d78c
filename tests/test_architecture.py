"""What import-linter, which holds the layers, cannot say."""

import ast
from collections import Counter

from tests.support.sandbox import REPOSITORY


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for path in (REPOSITORY / "knomit_hooks").rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )

    assert [name for name, count in names.items() if count > 1] == []
