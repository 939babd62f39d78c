"""Secrets in fact files that were written by hand, which no save had the chance to refuse."""

from collections.abc import Iterator

from knomit_hooks.base import text
from knomit_hooks.facts.screening import secret_in_file
from knomit_hooks.project.address import LOCAL_FOLDER
from knomit_hooks.stores.local.folder import FactFolder


def exposed_secrets(home: str) -> Iterator[str]:
    """Name each fact file of the local store in `home` that holds a secret, with its line."""
    folder = FactFolder(home)
    for path in sorted(folder.scan().stamps):
        if (file := folder.load_listed(path)) and (
            secret := secret_in_file(text.decode(file.data))
        ):
            yield f"{LOCAL_FOLDER}/{text.one_line(path)}: {secret}"
