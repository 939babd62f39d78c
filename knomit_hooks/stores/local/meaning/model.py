"""The model's two files: where they are, whether they are the right ones, and fetching them."""

import hashlib
import importlib.util
import os
import tempfile
from typing import NamedTuple

from knomit_hooks.base import files, text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.project.settings import MODEL_DIR

NAME = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
INDEX = "knomit-hooks facts index"
# Why there is no model to use.
NO_EXTRA, NO_MODEL, BAD_MODEL = "no_semantic_extra", "no_model", "bad_model"
HOW_TO_INSTALL = f"install knomit-claude[semantic], as `make start` does, and run `{INDEX}`"

_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_LAST_LATIN, _MOSTLY = "\u024f", 0.7


class ModelFile(NamedTuple):
    """A file of the model, by its name on the hub."""

    name: str
    size: int
    sha256: str

    def place(self) -> str:
        """Say where it is, or belongs. A folder that was filled by hand may have no subfolder."""
        flat = os.path.join(folder(), os.path.basename(self.name))
        nested = os.path.join(folder(), *self.name.split("/"))
        return flat if os.path.isfile(flat) and not os.path.isfile(nested) else nested

    def read(self) -> bytes:
        """Return its content, or raise unless that has the right checksum."""
        place = self.place()
        try:
            if data := self.verified(place):
                return data
            reason, problem = BAD_MODEL, f"{place} is damaged, or is another model's"
        except (FileNotFoundError, NotADirectoryError):
            reason, problem = NO_MODEL, "the model has not been fetched"
            if _chosen_folder():
                reason, problem = BAD_MODEL, f"{place} does not exist"
        except OSError as error:
            reason, problem = BAD_MODEL, f"cannot read {place}: {error.strerror}"
        remedy = f"run `{INDEX}`"
        if _chosen_folder():
            remedy = f"put {self.name} of {NAME} in {MODEL_DIR}, or unset that and {remedy}"
        raise KnomitError(reason, text.one_line(f"{problem}; {remedy}"))

    def verified(self, place: str) -> bytes | None:
        """Return the content of the file at `place`, if it is this one."""
        if os.stat(place).st_size != self.size:
            return None
        with open(place, "rb") as file:
            data = file.read()
        return data if hashlib.sha256(data).hexdigest() == self.sha256 else None


WEIGHTS = ModelFile(
    "onnx/model_quantized.onnx",
    22_972_370,
    "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)
TOKENIZER = ModelFile(
    "tokenizer.json", 711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
)
FILES = (TOKENIZER, WEIGHTS)


def folder() -> str:
    """Name the model's folder. Ours is not in the state directory, which is pruned."""
    data = os.environ.get("XDG_DATA_HOME", "")
    data = data if os.path.isabs(data) else os.path.expanduser("~/.local/share")
    return _chosen_folder() or os.path.join(data, "knomit-claude", "model")


def can_read(words: str) -> bool:
    """Say whether a text is mostly in Latin letters.

    The model knows English. To it, all texts in one other script are alike, whatever they say.
    """
    if words.isascii():
        return True
    letters = list(filter(str.isalpha, words))
    return sum(letter <= _LAST_LATIN for letter in letters) >= _MOSTLY * len(letters)


def check_extra() -> None:
    """Raise unless the libraries are installed. None is imported."""
    if missing := [name for name in _LIBRARIES if not importlib.util.find_spec(name)]:
        problem = f"the extra `semantic` is not installed (no {', '.join(missing)})"
        raise KnomitError(NO_EXTRA, f"{problem}; {HOW_TO_INSTALL}")


def fetch() -> None:
    """Download whichever file is missing or damaged. A folder that the user chose is only checked.

    Nothing else in the local store uses the network.
    """
    check_extra()
    for file in FILES:
        try:
            file.read()
        except KnomitError:
            if _chosen_folder():
                raise
            _download(file)


def _chosen_folder() -> str:
    chosen = os.environ.get(MODEL_DIR, "").strip()
    return chosen and os.path.abspath(os.path.expanduser(chosen))


def _download(file: ModelFile) -> None:
    """Fetch a file aside, and give it its place only when it has proved whole."""
    # The library reads these as it is imported.
    os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    place = file.place()
    try:
        from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

        # This fails at once where there is no network. A download would retry for half a minute.
        url = hf_hub_url(NAME, file.name, revision=REVISION)
        get_hf_file_metadata(url, token=False, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=folder()) as aside:
            got = hf_hub_download(NAME, file.name, revision=REVISION, cache_dir=aside, token=False)
            if file.verified(got):
                files.replace(os.path.realpath(got), place)
                return
        cause = "what came has the wrong checksum"
    # The library lets through the errors of whichever HTTP client its version uses.
    except Exception as error:
        cause = text.one_line(str(error.__cause__ or error), 200) or type(error).__name__
    raise KnomitError(
        "model_not_fetched",
        f"cannot fetch {file.name} of {NAME} ({cause}). Search goes on by words; run `{INDEX}` "
        f"again when huggingface.co can be reached, or name a copy's folder in {MODEL_DIR}",
    )
