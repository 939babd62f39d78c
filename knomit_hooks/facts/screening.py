"""What no fact may hold, in any store: a secret, or text that a reviewer cannot see."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.checks import as_data, read_checks
from knomit_hooks.facts.fact import Fact

if TYPE_CHECKING:
    from knomit_hooks.base.credentials import FoundSecret

_TEXT_FIELDS = ("title", "body", "domain", "entities", "refs")
_ADVICE = "facts are shared, so say where the secret is kept, and leave its value out"


def screen(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return JSON `fields` without their invisible text. Raise if they hold a secret."""
    _refuse(_secret_among(fields))
    return {name: without_invisible(value) for name, value in fields.items()}


def check_shareable(fact: Fact) -> None:
    """Raise if `fact` holds a secret or invisible text."""
    _refuse(_secret_among(_texts_of(fact)))
    for name, value in _texts_of(fact).items():
        if without_invisible(value) != value:
            problem = f"`{text.one_line(name, 80)}` holds invisible characters"
            raise KnomitError("invalid_fact", f"{problem}; any update of the fact drops them")


def check_file(content: str) -> None:
    """Raise if the text of a fact's file holds a secret."""
    _refuse(secret_in_file(content))


def secret_in_file(content: str) -> str | None:
    """Say on which line the text of a fact's file holds a secret, without quoting it."""
    found = _find(content)
    return found and f"line {found.line} of the file holds what looks like {found.kind}"


def visible_fact(fact: Fact) -> Fact:
    """Return `fact` without the text that no reviewer would see."""
    names = (*_TEXT_FIELDS, "written")
    shown = fact.replace(**{name: without_invisible(getattr(fact, name)) for name in names})
    if (checks := without_invisible(as_data(fact.checks))) != as_data(fact.checks):
        shown = shown.replace(checks=read_checks(checks))
    return shown if shown == fact else shown.replace(title=shown.title.strip())


def without_invisible(value: Any) -> Any:
    """Return JSON data with only the visible text of each string."""
    if isinstance(value, dict):
        return {without_invisible(key): without_invisible(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_invisible(each) for each in value]
    return text.visible(value) if isinstance(value, str) else value


def _find(content: str) -> "FoundSecret | None":
    # Only a write needs the patterns, and the client waits for the relay to start.
    from knomit_hooks.base.credentials import find_credential

    return find_credential(content)


def _texts_of(fact: Fact) -> dict[str, Any]:
    checks = {"checks": as_data(fact.checks)}
    return fact.written | checks | {name: getattr(fact, name) for name in _TEXT_FIELDS}


def _refuse(secret: str | None) -> None:
    if secret:
        raise KnomitError("invalid_fact", f"{secret}; {_ADVICE}")


def _secret_among(fields: Mapping[str, Any]) -> str | None:
    for name, value in fields.items():
        for field, content in _texts(str(name), value):
            if found := _find(content):
                place = f"line {found.line} of `{text.one_line(field, 80)}`"
                return f"{place} holds what looks like {found.kind}"
    return None


def _texts(field: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from _texts(f"{field}.{name}", each)
    elif isinstance(value, list):
        for number, each in enumerate(value):
            yield from _texts(f"{field}[{number}]", each)
