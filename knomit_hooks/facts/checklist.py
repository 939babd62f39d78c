"""Many checks, looked for in one pass over a file: 500 patterns cost little more than one."""

from collections.abc import Iterable

import re2

from knomit_hooks.base import limits
from knomit_hooks.facts.checks import CONTAINS, Check
from knomit_hooks.facts.code import Code

# RE2 takes only what it needs of this. Patterns that do not fit in it are split into several sets.
_MOST_MEMORY = 96 * limits.MIB


class Checklist:
    """The `matches` and `forbids` patterns among `checks`, compiled together."""

    def __init__(self, checks: Iterable[Check]) -> None:
        runnable = [check for check in checks if not check.fault()]
        patterns = [check for check in runnable if check.kind != CONTAINS]
        self._singles = [check for check in runnable if check.kind == CONTAINS]
        self._sets: list[tuple[re2.Set, list[Check]]] = []
        if patterns:
            self._add(patterns)

    def matching(self, code: Code) -> list[Check]:
        """List the checks that cover the file, and are found in it."""
        found = [checks[n] for one, checks in self._sets for n in one.Match(code.text) or ()]
        singles = (check for check in self._singles if check.covers(code.name))
        return [check for check in found if check.covers(code.name)] + [
            check for check in singles if any(check.spans(code.text))
        ]

    def _add(self, checks: list[Check]) -> None:
        options = re2.Options()
        options.log_errors = False
        options.max_mem = _MOST_MEMORY
        together = re2.Set.SearchSet(options)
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
