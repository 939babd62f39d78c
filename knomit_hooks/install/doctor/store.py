"""The store that the project is bound to: whether it answers, and the state of its facts."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from knomit_hooks.base import reasons, text
from knomit_hooks.base.deadline import Deadline
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.facts.fact import TOPICS
from knomit_hooks.facts.verdict import GRADES, NOT_CHECKED, STALE
from knomit_hooks.install.api import SET_UP, Diagnosis, Level
from knomit_hooks.install.layout import is_home
from knomit_hooks.memory.api import Memory
from knomit_hooks.memory.audit.exposure import exposed_secrets
from knomit_hooks.memory.recall import tally
from knomit_hooks.project.binding import Binding
from knomit_hooks.project.entries import Scope
from knomit_hooks.project.root import Project
from knomit_hooks.stores.api import Health, SearchHealth

_REQUEST_SECONDS = 5
# For each half of the search for stale facts: refreshing the index, and checking the anchors.
_STALE_SECONDS = 5
_STALE = "knomit-hooks stale"
_REMOVE_SECRET = "take it out of the file, and change the secret if the file was ever pushed"
_ABOUT_FILES = (
    reasons.INDEX_UNUSABLE,
    reasons.UNREADABLE_FILE,
    reasons.BUSY,
    reasons.STORE_UNUSABLE,
)


def check_store(
    project: Project, binding: Binding, instructions: Callable[[], str]
) -> Iterator[Diagnosis]:
    """Check the store and its facts. `instructions` waits for what it tells an MCP client."""
    try:
        with Memory(project, lambda: binding, _REQUEST_SECONDS) as memory:
            health = memory.health()
            yield from _describe(health, binding)
            if binding.address.is_local:
                for secret in exposed_secrets(binding.address.folder):
                    yield Diagnosis("facts", Level.BROKEN, secret, _REMOVE_SECRET)
            if search := memory.search_health():
                yield _describe_search(search)
            if health.topics is not None:
                yield _check_ontology(health.topics, instructions)
            if health.facts:
                yield from _check_stale(memory, health)
    except KnomitError as error:
        yield from _explain(error, project, binding)
    except OSError as error:
        yield Diagnosis("store", Level.BROKEN, str(error))


def _describe(health: Health, binding: Binding) -> Iterator[Diagnosis]:
    yield Diagnosis(health.kind, Level.OK, health.place)
    yield from (Diagnosis(health.kind, Level.WARNING, warning) for warning in health.warnings)
    facts = text.counted(health.facts, "fact")
    repo = Scope("repo", health.repo) if binding.scope.is_lens else binding.scope
    detail = f"the hooks read {repo}, which has {facts}"
    yield Diagnosis(binding.scope.kind, Level.OK, detail)
    for file in health.unreadable:
        yield Diagnosis("facts", Level.BROKEN, str(file), "fix the file; until then it is left out")


def _describe_search(search: SearchHealth) -> Diagnosis:
    level = Level.OK if search.is_whole else Level.WARNING if search.is_faulty else Level.NOTE
    return Diagnosis("search", level, search.detail, search.remedy)


def _explain(error: KnomitError, project: Project, binding: Binding) -> Iterator[Diagnosis]:
    """Give a failure the name of the part that failed, and a command where there is one."""
    scope, address = binding.scope, binding.address
    cause = error.__cause__ if isinstance(error.__cause__, KnomitError) else error
    if cause.reason in (reasons.REPO_NOT_FOUND, reasons.LENS_NOT_FOUND):
        yield Diagnosis("server", Level.OK, f"it answers at {address} (from {address.origin})")
        if scope.is_lens:
            yield Diagnosis(scope.kind, Level.BROKEN, str(error))
            return
        name = scope.written
        detail = f'it has no repo named "{name}". Create it, or bind to another with `{SET_UP} '
        detail += "--repo NAME`"
        fix = f"knomit-hooks facts push {_quoted(str(address))} --repo {_quoted(name)}"
        if is_home(Path(project.root)):
            # A push reads the folder's local store, and the home folder cannot have one.
            fix = f"(cd / && {fix})"
        yield Diagnosis(scope.kind, Level.BROKEN, detail, fix)
    else:
        yield Diagnosis(
            "store" if cause.reason in _ABOUT_FILES else "server", Level.BROKEN, str(error)
        )


def _quoted(word: str) -> str:
    """Quote a word for any shell, leaving a `${VARIABLE}` that stands for a secret to expand."""
    return word if re.fullmatch(r"[\w:/.-]+", word) else '"' + re.sub(r'["`]|\$\(', "", word) + '"'


def _check_ontology(topics: Collection[str], instructions: Callable[[], str]) -> Diagnosis:
    """Guess whether the repo takes principles, from its topics in use and the MCP instructions."""
    if "principles" in topics:
        return Diagnosis("ontology", Level.OK, "it has `principles`")
    told = instructions()
    lists_topics = re.search(r"\btopics?\b", told, re.IGNORECASE)
    if set(topics) - set(TOPICS) or (lists_topics and not re.search(r"\bprinciples\b", told)):
        return Diagnosis(
            "ontology",
            Level.WARNING,
            "it seems to have no `principles` topic, so /knomit-principle would be refused",
            f"create a repo with `knomit-hooks facts push URL --repo NAME`, then run `{SET_UP} "
            "--repo NAME`",
        )
    return Diagnosis("ontology", Level.NOTE, "no principles yet; /knomit-principle writes one")


def _check_stale(memory: Memory, health: Health) -> Iterator[Diagnosis]:
    """Give a line to each grade that warns. All is well only if every fact could be checked."""
    try:
        facts = memory.facts(_STALE_SECONDS)
    except (KnomitError, OSError) as error:
        yield Diagnosis("stale", Level.NOTE, f"not checked: {error}", _STALE)
        return
    marked = memory.mark(facts, Deadline(_STALE_SECONDS))
    found = {grade: marks for grade in GRADES if grade.words and (marks := tally(marked, grade))}
    for grade, marks in found.items():
        examples = ", ".join(sorted(marks)[:3]) + (", …" if len(marks) > 3 else "")
        what = f"{text.counted(len(marks), 'fact')}, {grade.words}"
        if grade is STALE:
            count = "at least " * (NOT_CHECKED in found) + text.counted(len(marks), "stale fact")
            what = f"{count}, citing code that has changed or gone"
        elif grade is NOT_CHECKED:
            what += f" ({text.one_line(marks[min(marks)][0].detail, 300)})"
        yield Diagnosis("stale", Level.WARNING, f"{what}: {examples}", _STALE)
    if health.unreadable:
        files = text.counted(len(health.unreadable), "fact file")
        yield Diagnosis("stale", Level.NOTE, f"not checked: {files} that cannot be read", _STALE)
    elif not found:
        yield Diagnosis("stale", Level.OK, "no fact cites code that has changed")
