"""Turning a text into its vector."""

import os
from collections.abc import Callable

from knomit_hooks.base import text
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.stores.local.meaning import model

# The length that the model was trained on. The rest of a long fact is found by its words.
_TOKENS = 128
_CHARACTERS = 40 * _TOKENS


class Encoder:
    """The model, loaded. Safe to share between threads."""

    def __init__(self) -> None:
        model.check_extra()
        vocabulary = model.TOKENIZER.read()
        from concurrent.futures import ThreadPoolExecutor

        # Both are read on import. onnxruntime would otherwise report its use to its makers, and
        # numpy start threads that only spin.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            # Checking the weights takes as long as importing the libraries.
            with ThreadPoolExecutor(1) as pool:
                self._load(vocabulary, pool.submit(model.WEIGHTS.read).result)
        except KnomitError:
            raise
        # A library that does not suit this machine fails in ways of its own.
        except Exception as error:
            problem = f"the model does not load ({text.one_line(str(error), 200)})"
            raise KnomitError(model.BAD_MODEL, f"{problem}; {model.HOW_TO_INSTALL}") from error

    def encode(self, words: str) -> bytes:
        """Return the mean of the tokens' vectors, scaled to length 1, as 32-bit floats.

        Texts go in one at a time: the model scales its 8-bit numbers to all that it is given, so
        in a batch each vector would depend on the others. With no padding, it is quicker too.
        """
        import numpy as np

        encodable = words[:_CHARACTERS].encode("utf-8", "replace").decode()
        ids = np.array([self._tokenizer.encode(encodable).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return bytes((mean / np.linalg.norm(mean)).astype("<f4").tobytes())

    def _load(self, vocabulary: bytes, weights: Callable[[], bytes]) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_str(vocabulary.decode())
        tokenizer.padding, tokenizer.truncation = None, Truncation(_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        # Many texts are spread over the cores by the caller, which is quicker than splitting one.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights(), options, ["CPUExecutionProvider"])
