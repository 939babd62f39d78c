"""What each signal says about a project's context, and first drafts of a lesson."""

import re

from knomit_hooks.base import text
from knomit_hooks.proposals.lessons import topic_words
from knomit_hooks.proposals.vocabulary import OPENERS
from knomit_hooks.signals.finding import CORRECTION, REGREP, REREAD, Finding
from knomit_hooks.signals.redaction import REDACTED

HEADINGS = {CORRECTION: "Corrections", REREAD: "Re-reads", REGREP: "Re-greps"}
MEANINGS = {
    CORRECTION: "Behaviour: how the team wants work done.",
    REREAD: "Structure: the agent kept going back to the same lines of these files.",
    REGREP: "Terminology: the agent kept searching for these patterns.",
}
HOMES = {
    CORRECTION: "CLAUDE.md or rules/; for a decision, an ADR or a knomit fact",
    REREAD: "knowledge/, or the module's own context file",
    REGREP: "CONTEXT.md, or the description of a skill",
}

_NAME_WORDS = 4
_NAME_LENGTH = 48
_DRAFT_LENGTH = 300
_INTERJECTIONS = (
    r"(?i)^(?:(?:no|n[aã]o|nope|stop|wrong|wait) ?[,.:;!–—-]++ "
    rf"|no (?=(?:{'|'.join(sorted(OPENERS))}) )"
    r"|(?:actually|instead(?! of))[,:]? )++"
)


def suggested_name(correction: Finding) -> str:
    sources = (correction.text, correction.did, correction.said)
    topics = (topic_words(source.replace(REDACTED, "")) for source in sources)
    words = next(filter(None, topics), ["correction"])
    topic = re.sub(r"\W+", "_", "_".join(words[:_NAME_WORDS]))[:_NAME_LENGTH]
    return f"feedback_{re.sub('__+', '_', topic).strip('_')}.md"


def suggested_text(correction: Finding) -> str:
    """Restate the person's words as a rule. Where they name nothing, start from the agent's act."""
    if not topic_words(correction.text) and (act := correction.did or correction.said):
        return text.clip(f"The user objected to this: {act}", _DRAFT_LENGTH)
    rule = re.sub(_INTERJECTIONS, "", correction.text) or correction.text
    if rule.split()[0].replace("'", "").isalpha():
        rule = rule[0].upper() + rule[1:]
    return text.clip(rule + "." * rule[-1].isalnum(), _DRAFT_LENGTH)
