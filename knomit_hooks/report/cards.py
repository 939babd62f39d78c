"""What the page holds of one fact: its states, its evidence, and the commands that come next."""

import functools
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from knomit_hooks.anchors.checking import Trial
from knomit_hooks.anchors.report import StaleAnchor
from knomit_hooks.base import text
from knomit_hooks.base.secrets import excerpt
from knomit_hooks.facts import verdict as grades
from knomit_hooks.facts.checks import FORBIDS
from knomit_hooks.facts.fact import Fact, root_of, topic_of
from knomit_hooks.facts.refs import parse_ref
from knomit_hooks.memory.audit.survey import Profile

# JSON for page.js. A key whose value would be empty is left out.
Card = dict[str, Any]

_BROKEN = "broken"
_MOST_VERSIONS = 20
_MOST_DIFF_LINES = 120
_LONGEST_LINE = 300
_SHORT_COMMIT = 10
_LINKS = ("http://", "https://", "mailto:")


class StateName(NamedTuple):
    """One way that a fact can stand, as the page words it."""

    label: str
    meaning: str
    needs_attention: bool = True


# The gravest first.
STATES = {
    grades.CONTRADICTED.name: StateName("Contradicted", "A check fails, so it is probably false."),
    _BROKEN: StateName("Rule broken", "The code has something that a rule forbids."),
    grades.STALE.name: StateName("Stale", "The code that it cites has changed since."),
    grades.UNDERMINED.name: StateName(
        "Cites a retracted fact", "It may have fallen with that one."
    ),
    grades.NOT_CHECKED.name: StateName("Not checked", "It could not be compared with the code."),
    grades.CURRENT.name: StateName("Current", "The code still bears it out.", False),
    grades.UNANCHORED.name: StateName(
        "Nothing to check", "It cites no code and has no check.", False
    ),
    grades.RETIRED.name: StateName("Retired", "It is no longer in force.", False),
}


def card_of(profile: Profile) -> Card:
    """Return all that the page shows of a fact. Only `body` is HTML."""
    fact, states = profile.fact, _states(profile)
    authors = [text.one_line(one.author) for one in reversed(profile.history) if one.author]
    card = {
        "path": fact.path,
        "title": text.one_line(fact.title),
        "body": _markdown().render(text.inert(fact.body)),
        "type": "rule" if fact.is_rule else text.one_line(fact.type),
        "confidence": f"{fact.confidence:g}",
        "topic": text.one_line(topic_of(fact.path)),
        "areas": list(map(text.one_line, _areas(fact))),
        "authors": list(dict.fromkeys(authors)),
        "saved": int(profile.saved_at),
        "states": states,
        "why": _why(profile),
        "about": _subjects(fact),
        "checks": list(map(_check, profile.trials)),
        "drifts": [_drift(row) for row in profile.drifts if not row.is_cosmetic],
        "history": [
            [id[:_SHORT_COMMIT], int(time), text.one_line(author), _subject(subject)]
            for id, time, subject, author in profile.history[:_MOST_VERSIONS]
        ],
        "earlier": max(len(profile.history) - _MOST_VERSIONS, 0),
        "next": list(_next_steps(profile, states[0])),
    }
    return {key: value for key, value in card.items() if value or key == "title"}


def _states(profile: Profile) -> list[str]:
    """List each state that needs attention or, if there is none, the one that the fact is in."""
    verdict, trials = profile.verdict, profile.trials
    if verdict.grade is grades.RETIRED:
        return [verdict.grade.name]
    found = {grade.name for grade in grades.GRADES if verdict.marks(grade)}
    found.update([_BROKEN] if _breaches(profile) else [])
    found.update(grades.NOT_CHECKED.name for trial in trials if trial.doubt)
    if grades.CONTRADICTED.name in found:
        found.discard(grades.STALE.name)
    wrong = [name for name, state in STATES.items() if name in found and state.needs_attention]
    # A verdict leaves out what a rule forbids, which has been looked for here.
    return wrong or [grades.CURRENT.name if trials else verdict.grade.name]


def _breaches(profile: Profile) -> list[Trial]:
    bans = (trial for trial in profile.trials if trial.check.kind == FORBIDS)
    return [trial for trial in bans if trial.fails] if profile.fact.is_rule else []


def _why(profile: Profile) -> dict[str, str]:
    """Map each state to its evidence, on one line."""
    said: dict[str, list[str]] = {}
    for grade in (grade for grade in grades.GRADES if grade.words):
        for mark in profile.verdict.marks(grade):
            subject = "" if grade is grades.NOT_CHECKED else mark.subject
            said.setdefault(grade.name, []).append(f"{subject} {mark.detail}")
    if profile.verdict.holds:
        said[grades.STALE.name].append(grades.CHECKS_HOLD)
    for trial in _breaches(profile):
        more = f" and {text.counted(trial.count - 1, 'more place')}" if trial.count > 1 else ""
        said.setdefault(_BROKEN, []).append(f"{trial.spots[0]}{more}")
    for trial in (trial for trial in profile.trials if trial.doubt):
        said.setdefault(grades.NOT_CHECKED.name, []).append(trial.doubt)
    return {name: excerpt_of("; ".join(dict.fromkeys(map(str.strip, said[name])))) for name in said}


def _next_steps(profile: Profile, state: str) -> Iterator[tuple[str, str]]:
    """Yield (when to run it, command). One that starts with a slash is for the agent."""
    path = _quoted(profile.fact.path)
    if state == _BROKEN:
        yield "List every place, in a terminal", "knomit-hooks check"
        yield "If the rule is too wide, tell your agent", f"/knomit-update {path}"
    elif state in (grades.STALE.name, grades.UNDERMINED.name):
        yield "If it still holds, in a terminal", f"knomit-hooks facts confirm {path}"
        yield "If it does not, tell your agent", f"/knomit-update {path}"
    elif state == grades.CONTRADICTED.name:
        yield "To correct it, tell your agent", f"/knomit-update {path}"
        yield "If it is wholly wrong, tell your agent", f"/knomit-retract {path}"
    elif state == grades.NOT_CHECKED.name:
        yield "To look closer, tell your agent", f"/knomit-why {path}"
    else:
        yield "To change it, tell your agent", f"/knomit-update {path}"


def _quoted(path: str) -> str:
    # A server chooses the first folder, which could otherwise be taken for an option.
    return shlex.quote(text.inert(f"./{path}" if path.startswith("-") else path))


def _areas(fact: Fact) -> list[str]:
    """Return its domains or, for want of any, the folder below its topic."""
    return fact.domain or fact.path.removeprefix(root_of(fact.path)).split("/")[2:-1][:1]


def _subjects(fact: Fact) -> list[str]:
    """List its refs and entities without hashes. A file is not named again beside its lines."""
    refs = {written: parse_ref(written) for written in fact.refs + fact.entities}
    files = {ref.path for ref in refs.values() if ref}
    names = (ref.place if ref else name for name, ref in refs.items() if name not in files)
    return list(dict.fromkeys(text.one_line(name, 2 * _LONGEST_LINE) for name in names))


def _check(trial: Trial) -> Card:
    spots = trial.spots if trial.fails else []
    return {
        "result": "doubt" if trial.doubt else "fails" if trial.fails else "holds",
        "check": excerpt_of(str(trial.check)),
        "detail": excerpt_of(trial.doubt or (trial.failure() if trial.fails and not spots else "")),
        "places": [[text.one_line(str(spot)), spot.text] for spot in spots],
        "more": trial.count - len(spots) if spots else 0,
    }


def _drift(row: StaleAnchor) -> Card:
    lines = (row.diff or "").splitlines()[2:]
    return {
        "file": text.one_line(row.file),
        "what": text.one_line(row.in_words),
        "commit": (row.commit or "")[:_SHORT_COMMIT],
        "diff": [text.clip(line, _LONGEST_LINE) for line in lines[:_MOST_DIFF_LINES]],
        "more": max(len(lines) - _MOST_DIFF_LINES, 0),
    }


def excerpt_of(words: str) -> str:
    """Return text that may quote code as one line, without its secrets."""
    return excerpt(words, 2 * _LONGEST_LINE)


# One commit can save thousands of facts.
_subject = functools.lru_cache(excerpt_of)


@functools.cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": False}).disable("image")
    parser.validateLink = lambda url: url.lower().startswith(_LINKS)  # type: ignore[method-assign]
    parser.core.ruler.push("fit_the_page", _fit_the_page)
    return parser


def _fit_the_page(state: StateCore) -> None:
    """Put headings below the page's own, and drop the inline styles that its policy refuses."""
    for token in state.tokens:
        token.attrs.pop("style", None)
        if token.type.startswith("heading_"):
            token.tag = f"h{max(int(token.tag[1]), 2)}"
