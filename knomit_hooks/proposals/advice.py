"""What each signal says about a project's context, and first drafts of a lesson."""

import re

from knomit_hooks.base import text
from knomit_hooks.proposals.lessons import topic_words
from knomit_hooks.proposals.vocabulary import OPENERS
from knomit_hooks.signals.finding import Finding
from knomit_hooks.signals.redaction import REDACTED
from knomit_hooks.signals.registry import SIGNALS

HEADINGS = {name: signal.heading for name, signal in SIGNALS.items()}
MEANINGS = {name: signal.meaning for name, signal in SIGNALS.items()}
HOMES = {name: signal.home for name, signal in SIGNALS.items()}

_NAME_WORDS = 4
_NAME_LENGTH = 48
_DRAFT_LENGTH = 300
_INTERJECTIONS = (
    r"(?i)^(?:(?:no|n[aã]o|nope|stop|wrong|wait) ?[,.:;!–—-]++ "
    rf"|no (?=(?:{'|'.join(sorted(OPENERS))}) )"
    r"|(?:actually|instead(?! of))[,:]? )++"
)


def suggested_name(correction: Finding) -> str:
    """Return a file name for the lesson, made of the words that carry its meaning."""
    sources = (correction.text, correction.did, correction.said)
    topics = (topic_words(source.replace(REDACTED, "")) for source in sources)
    words = next(filter(None, topics), ["correction"])
    topic = re.sub(r"\W+", "_", "_".join(words[:_NAME_WORDS]))[:_NAME_LENGTH]
    return f"feedback_{re.sub('__+', '_', topic).strip('_')}.md"


def suggested_text(correction: Finding) -> str:
    """Restate the person's words as a rule. Words that name nothing, such as "no", give none."""
    if not topic_words(correction.text):
        return ""
    rule = re.sub(_INTERJECTIONS, "", correction.text) or correction.text
    if rule.split()[0].replace("'", "").isalpha():
        rule = rule[0].upper() + rule[1:]
    return text.clip(rule + "." * rule[-1].isalnum(), _DRAFT_LENGTH)
