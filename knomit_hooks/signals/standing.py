"""Find the sentence in which a person lays down a rule that is meant to last."""

from knomit_hooks.signals import prose
from knomit_hooks.signals.languages import Text

_MOST_EXAMINED = 6000
_GROUP = "standing"


def rule_in(message: str) -> str:
    """Return the first sentence of `message` that states a standing rule, or ""."""
    own_words = prose.own_words(message[:_MOST_EXAMINED])
    whole = Text(own_words)
    # Most messages have no such cue anywhere, and are spared a look at each sentence.
    if not _may_state_rule(whole.cues(_GROUP)):
        return ""
    for sentence in prose.sentences(own_words):
        text = Text(sentence, whole.languages)
        cues = text.cues(_GROUP)
        # Amid another script, "Always ..." is mostly the name of a setting.
        if "statement" in cues or text.scripts:
            cues.discard("order")
        only_asks = prose.is_question(sentence) and "request" not in cues
        if _may_state_rule(cues) and "veto" not in cues and not only_asks:
            return sentence
    return ""


def _may_state_rule(cues: set[str]) -> bool:
    is_habit, is_to_be_saved = {"habit", "command"} <= cues, {"memory", "save"} <= cues
    return "rule" in cues or "order" in cues or is_habit or is_to_be_saved
