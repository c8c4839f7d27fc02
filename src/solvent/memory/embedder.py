"""Text to vectors, on this machine's CPU."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from solvent.core.errors import SolventError

_TOKENS = 256


class Embedder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        found = weights.stat()
        self.identity = f"{weights.resolve()} {found.st_size} {found.st_mtime_ns}"
        """Vectors are comparable only while this stays the same."""
        options = onnxruntime.SessionOptions()
        # Idle threads would spin, and one passage is too little work to share.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            spec = Tokenizer.from_file(tokenizer)
            spec.padding, spec.truncation = None, Truncation(_TOKENS)
            self._tokenizer = spec.compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._inputs = [wanted.name for wanted in self._session.get_inputs()]
            self.width = len(self.embed("a"))
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            cause = f"{weights} does not work as an embedding model: {str(error)[:200]}"
            raise SolventError(cause, "Check [memory] model.") from error

    def embed(self, text: str) -> NDArray[np.float32]:
        """A unit vector. One text at a time, because a quantized model's output depends on the rest of its batch."""
        ids = np.array([self._tokenizer.encode(text[: _TOKENS * 10]).ids or [0]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        vector = output.mean(axis=0) if output.ndim == 2 else output
        return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)

    def stored(self, text: str) -> bytes:
        """A byte for each dimension: a quarter of the memory, and the same ranking."""
        vector = self.embed(text)
        return bytes(np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8))
