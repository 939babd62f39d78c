"""Keeping a new fact clear of ignore rules that were written for other files."""

import re

from knomit_hooks.base import git, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.address import LOCAL_FOLDER

# Matched against `FILE:LINE:PATTERN`. To get round such a rule could publish what it hides.
_MEANT_FOR_FACTS = r"\.knomit/|:\d+:.*(?:knomit|\bkb/|private|personal|secret|local)"


def clear_of_ignore_rules(home: str, path: str) -> str:
    """Respell a new fact's path if git would ignore it by chance, as `build/` does a category."""
    rule = _rule_for(home, path)
    if not rule or re.search(_MEANT_FOR_FACTS, rule):
        return path
    root, topic, *categories, name = path.split("/")
    folder = f"{root}/{topic}"
    for level in categories:
        spellings = (f"{folder}/{spelt}" for spelt in (level, f"{level}_", f"_{level}_"))
        clear = (one for one in spellings if not _rule_for(home, f"{one}/title.md"))
        folder = next(clear, f"{folder}/{level}")
    choices = (f"{folder}/{name}", f"{folder}/{name.rpartition('-')[2]}")
    return next((choice for choice in choices if not _rule_for(home, choice)), path)


def _rule_for(home: str, path: str) -> str:
    """Return the rule by which git would ignore the fact at `path`, or ""."""
    # The path is new, so git need not read its index, which is most of the work.
    probe = ("check-ignore", "--verbose", "--no-index", f"{LOCAL_FOLDER}/{path}")
    try:
        said = git.run(home, *probe, variables={"GIT_LITERAL_PATHSPECS": "0"})
    except KnomitError:
        return ""
    rule = text.decode(said).rpartition("\t")[0]
    return "" if re.search(r":\d+:!", rule) else rule
