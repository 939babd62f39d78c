"""The page: one HTML file that holds its style, its script and its facts, and asks for nothing."""

import base64
import hashlib
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from knomit_hooks import __version__
from knomit_hooks.base import text
from knomit_hooks.memory.audit.coverage import RECENT_COMMITS, TOP, BusyFolder
from knomit_hooks.memory.audit.impact import Impact
from knomit_hooks.memory.audit.survey import Survey
from knomit_hooks.report.cards import STATES, Card, card_of, excerpt_of
from knomit_hooks.report.summary import headline, parts_of


class TreeRow(NamedTuple):
    """A folder in the picture. Its `label` is its name below the row above it in the tree."""

    folder: BusyFolder
    label: str
    depth: int


def render_page(survey: Survey, impact: Impact | None = None) -> str:
    """Return the page. With an `impact`, it also shows what the branch did."""
    order = list(STATES)
    cards = sorted(map(card_of, survey.profiles), key=lambda card: order.index(card["states"][0]))
    numbers = {card["path"]: number for number, card in enumerate(cards)}
    by_state = {name: [card for card in cards if name in card["states"]] for name in STATES}
    data = {
        "facts": cards,
        "states": {name: state._asdict() for name, state in STATES.items()},
        "folders": [
            [folder.name, [numbers[path] for path in folder.facts]] for folder in survey.folders
        ],
        "hasHistory": survey.has_history,
    }
    style, script = _asset("page.css"), _asset("page.js")
    return _template().render(
        survey=survey,
        notes=list(dict.fromkeys([*survey.notes, *(impact.notes if impact else ())])),
        branch=impact and impact.since and (impact.since, headline(impact), parts_of(impact)),
        known=numbers,
        states=STATES,
        by_state=by_state,
        shares=Counter(card["states"][0] for card in cards),
        choices={key: _choices(cards, key) for key in ("areas", "topic", "authors")}
        | {"states": [(name, len(some)) for name, some in by_state.items() if some]},
        urgent=[name for name, state in STATES.items() if state.needs_attention],
        tree=list(_tree(survey.folders)),
        recent_commits=RECENT_COMMITS,
        top=TOP,
        made=time.strftime("%Y-%m-%d %H:%M %Z"),
        version=__version__,
        data=data,
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _tree(folders: Sequence[BusyFolder], parent: str = "", depth: int = 0) -> Iterator[TreeRow]:
    """Yield the folders below `parent`, the busiest first. A chain of only children is one row."""
    for folder in _children(folders, parent):
        while (below := _children(folders, folder.name)) and below[0].files == folder.files:
            folder = below[0]
        yield TreeRow(folder, folder.name.removeprefix(f"{parent}/"), depth)
        yield from _tree(folders, folder.name, depth + 1)


def _children(folders: Sequence[BusyFolder], parent: str) -> list[BusyFolder]:
    below = (folder for folder in folders if folder.name.rpartition("/")[0] == parent)
    return sorted(below, key=lambda folder: (-folder.commits, -folder.files))


def _choices(cards: list[Card], key: str) -> list[tuple[str, int]]:
    """Count the facts for each value of a filter."""
    values = (card.get(key, []) for card in cards)
    counts = Counter(one for some in values for one in ({some} if isinstance(some, str) else some))
    return sorted(counts.items(), key=lambda pair: pair[0].casefold())


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        counted=text.counted, excerpt=excerpt_of, line=text.one_line, link=_link
    )
    return environment.from_string(_asset("page.html.jinja"))


def _link(path: str) -> str:
    return quote(text.encode(path))


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _hash(source: str) -> str:
    """Name an inline style or script as a content security policy does."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
