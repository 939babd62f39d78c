"""Print the public names of the package, one a line, with the parameters of each callable.

Run at a release, this makes the frozen list that tests/compatibility/ holds later versions to.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

import knomit_hooks


def public_names(package: Path) -> Iterator[str]:
    """Yield `module:name` or `module:name(parameters)` for all that the package defines."""
    for path in sorted(package.rglob("*.py")):
        if path.name != "__main__.py":
            parts = path.relative_to(package.parent).with_suffix("").parts
            module = ".".join(parts).removesuffix(".__init__")
            yield from _defined(ast.parse(path.read_bytes()).body, f"{module}:")


def _defined(body: list[ast.stmt], prefix: str) -> Iterator[str]:
    for node in body:
        match node:
            case ast.ClassDef(name=name) if _is_public(name):
                yield f"{prefix}{name}{_constructor(node)}"
                yield from _defined(node.body, f"{prefix}{name}.")
            case ast.FunctionDef(name=name) if _is_public(name):
                yield f"{prefix}{name}{_parameters(node, is_method=prefix.endswith('.'))}"
            case ast.Assign(targets=[ast.Name(id=name)]) if _is_public(name):
                yield f"{prefix}{name}"
            case ast.AnnAssign(target=ast.Name(id=name)) if _is_public(name):
                yield f"{prefix}{name}"


def _is_public(name: str) -> bool:
    return not name.startswith("_") and name != "TYPE_CHECKING"


def _constructor(node: ast.ClassDef) -> str:
    """Return the parameters of `__init__`, or of a dataclass or named tuple, or else ""."""
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            return _parameters(member, is_method=True)
    header = " ".join(map(ast.unparse, node.decorator_list + node.bases))
    if "dataclass" not in header and "NamedTuple" not in header:
        return ""
    fields = (member for member in node.body if isinstance(member, ast.AnnAssign))
    return f"({', '.join(ast.unparse(one.target) + '=...' * bool(one.value) for one in fields)})"


def _parameters(node: ast.FunctionDef, is_method: bool) -> str:
    decorators = " ".join(map(ast.unparse, node.decorator_list))
    if "property" in decorators:
        return ""
    arguments, default = node.args, ast.Constant(...)
    if is_method and "staticmethod" not in decorators:
        del arguments.args[0]
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    arguments.defaults = [default for _ in arguments.defaults]
    arguments.kw_defaults = [value and default for value in arguments.kw_defaults]
    return f"({ast.unparse(arguments)})"


if __name__ == "__main__":
    print(*public_names(Path(knomit_hooks.__file__).parent), sep="\n")
