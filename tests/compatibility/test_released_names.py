"""Every public name of release 0.1.0 still imports, and takes the calls that it took then."""

import importlib
import inspect
from inspect import Parameter

import pytest

from tests.support.sandbox import FIXTURES

RELEASED = (FIXTURES / "release-0.1.0" / "names.txt").read_text().splitlines()
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def signature_of(parameters):
    return inspect.signature(eval(f"lambda {parameters}: None"))


def accepts_every_call(new, old):
    """Say whether each call that fits `old` fits `new`, with every value in the same place."""
    named = [one for one in old.parameters.values() if one.kind not in VARIADIC]
    positional = [one.name for one in named if one.kind in POSITIONAL]
    required = {one.name: None for one in named if one.default is Parameter.empty}
    try:
        new.bind(**required)
        new.bind(**{one.name: None for one in named})
        bound = new.bind_partial(*positional).arguments
    except TypeError:
        return False
    kinds = [{one.kind for one in each.parameters.values()} & {*VARIADIC} for each in (old, new)]
    return kinds[0] <= kinds[1] and all(bound.get(name) == name for name in positional)


def current_signature(owner, name):
    signature = inspect.signature(getattr(owner, name))
    is_method = inspect.isclass(owner) and inspect.isfunction(inspect.getattr_static(owner, name))
    return signature.replace(parameters=list(signature.parameters.values())[is_method:])


def problem_with(line):
    module, _, rest = line.partition(":")
    dotted, is_callable, parameters = rest.removesuffix(")").partition("(")
    *classes, name = dotted.split(".")
    try:
        owner = importlib.import_module(module)
        for part in classes:
            owner = getattr(owner, part)
    except (ImportError, AttributeError) as error:
        return f"{line}: {error}"
    if not hasattr(owner, name):
        # A dataclass keeps a field without a default only on its instances.
        return None if name in getattr(owner, "__dataclass_fields__", ()) else f"{line} is gone"
    if is_callable:
        now = current_signature(owner, name)
        if not accepts_every_call(now, signature_of(parameters)):
            return f"{line} is now {now}"
    return None


def test_every_released_name_imports_with_a_compatible_signature():
    assert list(filter(None, map(problem_with, RELEASED))) == []


@pytest.mark.parametrize(
    ("new", "is_compatible"),
    [
        ("a, b=0, *, c=0", True),
        ("a=0, b=0, d=0, c=0", True),
        ("a, b, *, c=0", False),
        ("a, d=0, b=0, *, c=0", False),
        ("x, b=0, *, c=0", False),
        ("a, *, b=0, c=0", False),
        ("a, b=0, *, c=0, d", False),
        ("a, b=0", False),
    ],
)
def test_what_counts_as_compatible(new, is_compatible):
    assert accepts_every_call(signature_of(new), signature_of("a, b=0, *, c=0")) == is_compatible
