"""Tell an answer that decides something from one that asks back or puts the choice off."""


def is_decision(answer: str, options: tuple[str, ...] = ()) -> bool:
    """Say whether `answer`, one of `options` or free text, settles the question."""
    return answer in options or not answer.endswith(("?", "？"))
