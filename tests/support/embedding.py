"""The real embedding model, kept in the test environment. `make model` runs this to fetch it."""

import os
import sys
from pathlib import Path
from unittest import mock

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.settings import MODEL_DIR
from knomit_hooks.stores.local.meaning import model

_DATA = Path(sys.prefix) / "share"
FOLDER = _DATA / "knomit-claude" / "model"


def why_absent(fetch=False):
    """Say why the model cannot be used, or return "". Only with `fetch` is anything downloaded."""
    with mock.patch.dict(os.environ, {"XDG_DATA_HOME": str(_DATA), MODEL_DIR: ""}):
        try:
            if fetch:
                model.fetch()
            model.check_extra()
            for file in model.FILES:
                file.read()
        except KnomitError as error:
            return str(error).replace(model.INDEX, "make model")
    return ""


if __name__ == "__main__":
    if reason := why_absent(fetch=True):
        print(f"What needs the embedding model will be skipped: {reason}")
