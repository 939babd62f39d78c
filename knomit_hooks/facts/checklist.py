"""Many checks, looked for in one pass over a file: 500 patterns cost little more than one."""

from collections.abc import Iterable
from typing import Any

import re2

from knomit_hooks.base import limits, text
from knomit_hooks.facts.checks import CONTAINS, Check
from knomit_hooks.facts.code import Code
from knomit_hooks.facts.prefilter import needed_words

# RE2 takes only what it needs of this. Patterns that do not fit in it are split into several sets.
_MOST_MEMORY = 96 * limits.MIB


class Checklist:
    """The `matches` and `forbids` patterns among `checks`, compiled together."""

    def __init__(self, checks: Iterable[Check]) -> None:
        runnable = [check for check in checks if not check.fault()]
        self._patterns = [check for check in runnable if check.kind != CONTAINS]
        self._singles = [check for check in runnable if check.kind == CONTAINS]
        self._sets: list[tuple[re2.Set, list[Check]]] = []
        self._words = _any_needed_word(self._patterns)

    def matching(self, code: Code) -> list[Check]:
        """List the checks that cover the file, and are found in it."""
        found = self._patterns_in(code)
        singles = (check for check in self._singles if check.covers(code.name))
        return [check for check in found if check.covers(code.name)] + [
            check for check in singles if any(check.spans(code.text))
        ]

    def _patterns_in(self, code: Code) -> list[Check]:
        """Blanking comments is most of the work, so a file must first have a pattern's word."""
        if self._words and not self._words.search(text.encode(code.source.casefold())):
            return []
        # They are compiled for the first file that needs them.
        if self._patterns:
            self._add(self._patterns)
            self._patterns = []
        return [checks[n] for one, checks in self._sets for n in one.Match(code.text) or ()]

    def _add(self, checks: list[Check]) -> None:
        together = re2.Set.SearchSet(_options())
        try:
            for check in checks:
                together.Add(f"(?m){check.pattern}")
            together.Compile()
        except re2.error:
            if len(checks) == 1:
                self._singles += checks
            else:
                self._add(checks[::2])
                self._add(checks[1::2])
        else:
            self._sets.append((together, checks))


def _any_needed_word(checks: list[Check]) -> Any:
    """Return a regex that a case-folded file must match for any of `checks` to, if there is one."""
    choices = [needed_words(check.pattern) for check in checks]
    if not (choices and all(choices)):
        return None
    words = sorted({word for choice in choices for word in choice})
    try:
        return re2.compile("|".join(map(re2.escape, words)).encode(), _options())
    except re2.error:
        return None


def _options() -> re2.Options:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = _MOST_MEMORY
    return options
