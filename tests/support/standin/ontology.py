"""What a fact must be like before the server stores it."""

from tests.support.standin.problems import ToolError
from tests.support.standin.refs import check_ref_syntax

_TOPICS = {
    "code": "architecture conventions decisions gotchas incidents invariants meta principles",
    "default": "business culture geography health history meta people philosophy reference "
    "religion science society technology",
}
_PRAGMATIC_TYPES = ("policy", "heuristic")
_PRINCIPLE_RULES = (
    (
        "must-have-designer-entity",
        "principles must be authored via /knomit-principle (entities must include 'designer')",
        lambda fact: "designer" in fact.entities,
    ),
    (
        "must-be-pragmatic-policy",
        "principles must declare kind=pragmatic and type=policy",
        lambda fact: (fact.kind, fact.type) == ("pragmatic", "policy"),
    ),
    ("domain-non-empty", "principles need a domain", lambda fact: fact.domain),
    (
        "domain-mutually-exclusive",
        "domain must be either ['global'] or an area path, never both",
        lambda fact: "global" not in fact.domain or len(fact.domain) == 1,
    ),
)


def check_fact(fact, preset):
    _, topic, *category, _ = fact.path.split("/")
    if topic not in _TOPICS[preset].split():
        raise ToolError(f'validate path: unknown topic "{topic}"')
    if not all(category) or any(segment.startswith(".") for segment in category):
        raise ToolError("validate path: a category is required, and none may start with a dot")
    for name, complaint, holds in _PRINCIPLE_RULES if topic == "principles" else ():
        if not holds(fact):
            raise ToolError(f'validation "{name}" at principles: {complaint}')
    if (fact.kind == "pragmatic") != (fact.type in _PRAGMATIC_TYPES):
        raise ToolError(f'the type "{fact.type}" is not of the kind "{fact.kind}"')
    if not 0 <= fact.confidence <= 1:
        raise ToolError("confidence must be between 0 and 1")
    check_ref_syntax(fact.path, fact.refs)
