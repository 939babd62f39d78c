"""What a project is bound to: one repo, or one lens over several."""

from knomit_hooks.base import text
from knomit_hooks.base.concealment import conceal

_NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_-")


class Scope:
    """`kind` is "repo" or "lens". `written` is the name before any variable in it was expanded.

    Use `name` to connect or compare, and str() to show: a variable's value may be a secret.
    """

    __slots__ = ("kind", "name", "written")

    def __init__(self, kind: str, name: str) -> None:
        self.kind = kind
        self.name = name
        self.written = name

    def __str__(self) -> str:
        return f'{self.kind} "{text.one_line(conceal(self.written), 80)}"'

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scope) and (self.kind, self.name) == (other.kind, other.name)

    def __hash__(self) -> int:
        return hash((self.kind, self.name))

    @property
    def is_lens(self) -> bool:
        return self.kind == "lens"


def is_valid_name(name: str) -> bool:
    """Say whether a repo or a lens can have this name."""
    return bool(name) and _NAME_CHARACTERS.issuperset(name)


def scope_from_flags(flags: dict[str, str]) -> Scope | None:
    """Return the scope that `--repo` or `--lens` names. Given both, the lens wins."""
    return next((Scope(kind, flags[kind]) for kind in ("lens", "repo") if kind in flags), None)
