"""The failures that a user can cause and fix, with no secret in their messages.

Any other exception is a bug.
"""

import os

_SECRET_WORDS = frozenset(("AUTH", "COOKIE", "CREDENTIAL", "CREDENTIALS", "DSN", "PASS", "PAT"))
_SECRET_ENDINGS = ("KEY", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "TOKEN")
# A shorter value would match ordinary words by chance.
_SHORTEST_SECRET = 7


def is_secret_name(name: str) -> bool:
    """Say whether a variable is named as secrets are: `GITHUB_TOKEN`, but not `AUTHOR`."""
    words = name.upper().split("_")
    return any(word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS) for word in words)


def conceal(message: str, variables: dict[str, str] | None = None) -> str:
    """Write `${NAME}` for each secret variable's value. `variables` defaults to the environment."""
    found = _found_in(message, variables)
    return _replace(message, [pair for pair in found if is_secret_name(pair[0])])


def conceal_all(message: str, variables: dict[str, str] | None = None) -> str:
    """Do as `conceal` does for every variable, whatever its name."""
    return _replace(message, _found_in(message, variables))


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


def _found_in(message: str, variables: dict[str, str] | None) -> list[tuple[str, str]]:
    pairs = (os.environ if variables is None else variables).items()
    return [(name, v) for name, v in pairs if len(v) >= _SHORTEST_SECRET and v in message]


def _replace(message: str, pairs: list[tuple[str, str]]) -> str:
    # Longest first, since one value can hold another.
    for name, value in sorted(pairs, key=lambda pair: -len(pair[1])):
        message = message.replace(value, f"${{{name}}}")
    return message
