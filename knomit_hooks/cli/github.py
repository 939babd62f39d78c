"""GitHub Actions' workflow commands, which put a message on a line of a pull request."""

from knomit_hooks.base import text


def annotate(level: str, message: str, **properties: object) -> None:
    """Print one workflow command, escaped so that no text can end it or start another."""
    settings = ",".join(
        f"{name}={_escaped(text.inert(str(value))).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    print(f"::{level} {settings}::{_escaped(message)}")


def _escaped(value: str) -> str:
    return value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
