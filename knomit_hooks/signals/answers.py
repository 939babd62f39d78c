"""Tell an answer that decides something from one that asks back or puts the choice off."""

from knomit_hooks.signals import prose
from knomit_hooks.signals.languages import Text

_MOST_EXAMINED = 2000


def is_decision(answer: str, options: tuple[str, ...] = ()) -> bool:
    """Say whether `answer` picks one of `options`, or has a sentence that states a choice."""
    if answer in options or any(option and answer.startswith(f"{option}, ") for option in options):
        return True
    return any(
        not prose.is_question(sentence) and not Text(sentence).cues("answer")
        for sentence in prose.sentences(answer[:_MOST_EXAMINED])
    )
