"""What becomes of checks when facts are merged or distilled: none in force is dropped."""

from collections.abc import Sequence

from knomit_hooks.base import text
from knomit_hooks.facts.checks import MOST_CHECKS, united
from knomit_hooks.facts.fact import Fact
from knomit_hooks.facts.retirement import is_retired
from knomit_hooks.facts.rules import invalid


def with_checks_of(sources: Sequence[Fact], heir: Fact, stated_type: str | None = None) -> Fact:
    """Give `heir` the checks of the `sources` that it replaces, or raise if it cannot have them.

    A rule's heir is a policy too. `stated_type` is the type that was asked for, if any.
    """
    inherited = [check for source in sources for check in source.checks]
    # Nothing has tried such a check against the code.
    if not set(heir.checks) <= set(inherited):
        raise invalid("a review adds no check; leave it out, and then give it with knomit_update")
    checks = united(heir.checks, inherited)
    if len(checks) > MOST_CHECKS:
        raise invalid(
            f"that would make {len(checks)} checks, and a fact has at most {MOST_CHECKS}; keep "
            "the facts apart, or first take some checks out with knomit_update"
        )
    if not (rule := next((source for source in sources if source.is_rule), None)):
        return heir.replace(checks=checks)
    if stated_type not in (None, "policy"):
        raise invalid(
            f"{text.one_line(rule.path, 300)} is a rule, so what replaces it must have the type "
            "policy; or keep the rule as it is"
        )
    return heir.replace(checks=checks, type="policy", origin="authored")


def bequests(retracted: Sequence[Fact], cited: Sequence[Sequence[str]]) -> list[list[Fact]]:
    """List for each synthesis the `retracted` facts whose checks it takes over.

    `cited` has the refs of each. A fact's checks go to the first that cites it, or the only one.
    """
    shares: list[list[Fact]] = [[] for _ in cited]
    in_force = (fact for fact in retracted if not is_retired(fact.written))
    for fact in (fact for fact in in_force if fact.checks and cited):
        citing = [share for share, refs in zip(shares, cited, strict=True) if fact.path in refs]
        if not citing and len(shares) > 1:
            raise invalid(
                f"{text.one_line(fact.path, 300)} has checks; keep it, or put it in the `refs` of "
                "the synthesis that is to take them over"
            )
        (citing or shares)[0].append(fact)
    return shares
