"""The failures that a user can cause and fix. Any other exception is a bug."""

from knomit_hooks.base.concealment import conceal


class KnomitError(Exception):
    """Why something was not done.

    `reason` is a stable word for scripts and for the hook journal. The message
    names the cause and, where there is one, the remedy. It never shows a secret variable.
    """

    exit_code = 1

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(conceal(message))
        self.reason = reason


class UsageError(KnomitError):
    """The command line itself is wrong."""

    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__("usage", message)
