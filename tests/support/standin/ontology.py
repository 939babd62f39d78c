"""What a fact must be like before the server stores it."""

from tests.support.standin.problems import ToolError
from tests.support.standin.refs import check_ref_syntax

_TOPICS = {
    "code": "architecture conventions decisions gotchas incidents invariants meta principles",
    "default": "business culture geography health history meta people philosophy reference "
    "religion science society technology",
}
_TYPES = {
    "pragmatic": "policy heuristic",
    "epistemic": "observation concept process principle pattern reference synthesis insight "
    "hypothesis methodology",
}
_TYPES_OF_ORIGIN = {"distilled": ("synthesis",), "discovered": ("synthesis", "hypothesis")}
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


def check_fact(fact, repo):
    """Check all that the tools check."""
    topic, *category, _ = fact.path.removeprefix(f"{repo.root}/").split("/")
    if topic not in _TOPICS[repo.preset].split():
        raise ToolError(f'validate path: unknown topic "{topic}"')
    if not all(category) or any(segment.startswith(".") for segment in category):
        raise ToolError("validate path: a category is required, and none may start with a dot")
    for name, complaint, holds in _PRINCIPLE_RULES if topic == "principles" else ():
        if not holds(fact):
            raise ToolError(f'validation "{name}" at principles: {complaint}')
    check_fields(fact)


def check_fields(fact):
    """Check what holds for every fact, whatever its repo's ontology."""
    if fact.type not in _TYPES.get(fact.kind, "").split():
        raise ToolError(f'the type "{fact.type}" is not of the kind "{fact.kind}"')
    if fact.origin != "authored" and fact.type not in _TYPES_OF_ORIGIN.get(fact.origin, ()):
        raise ToolError(f'the origin "{fact.origin}" does not suit the type "{fact.type}"')
    if fact.sources < 0:
        raise ToolError("sources must not be negative")
    if not 0 <= fact.confidence <= 1:
        raise ToolError("confidence must be between 0 and 1")
    check_ref_syntax(fact.path, fact.refs)
