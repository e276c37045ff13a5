"""Runs a model with ONNX Runtime.

Each text runs alone on one thread, and a batch spreads its texts over the cores. So nothing is padded, a
text's vector never depends on its batch (int8 activations are scaled by the whole input), a query shares
no queue with passages, and no pool of threads spins while idle.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from memloft.embeddings.embedder import Vectors, readable_start, unit
from memloft.embeddings.models.manifest import Pooling, Recipe
from memloft.embeddings.models.model import Model, Options, failing_as
from memloft.embeddings.models.sources import PIECES, TOKENIZER
from memloft.messages import say

Tokenise = Callable[[str], list[int]]

_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "position_ids"}
_STATES = ("last_hidden_state", "token_embeddings")
_FATAL_ONLY = 4


class OnnxEmbedder:
    def __init__(self, model: Model, recipe: Recipe, options: Options) -> None:
        self._name, self._recipe, self._threads = model.name, recipe, options.usable_threads
        instruction = options.query_instruction
        self._query_prefix = recipe.query_prefix if instruction is None else instruction
        if (pieces := model.path.with_name(PIECES)).exists():
            self._tokenise = _from_pieces_file(pieces, recipe.max_tokens)
        else:
            self._tokenise = _from_tokenizer_file(model.path.with_name(TOKENIZER), recipe.max_tokens)
        self._session = _open_session(model)
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        if unknown := [name for name in self._inputs if name not in _INPUTS]:
            raise ValueError(say("embeddings.not_an_encoder", input=unknown[0]))
        outputs = [entry.name for entry in self._session.get_outputs()]
        self._output = next((name for name in _STATES if name in outputs), outputs[0])
        if self._output == "logits":
            raise ValueError(say("embeddings.gives_logits"))
        self._dimensions = len(self._embed("", "ready"))

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        with (
            failing_as(say("action.embed", name=self._name)),
            ThreadPoolExecutor(self._threads, "embed") as pool,
        ):
            rows = list(pool.map(lambda text: self._embed(self._recipe.passage_prefix, text), texts))
        return np.array(rows, dtype=np.float32).reshape(len(texts), self._dimensions)

    def embed_query(self, text: str) -> Vectors:
        with failing_as(say("action.embed", name=self._name)):
            return self._embed(self._query_prefix, text)

    def _embed(self, prefix: str, text: str) -> Vectors:
        limit = self._recipe.max_tokens
        text = readable_start(prefix + readable_start(text, limit), limit)
        ids = np.array([self._tokenise(text.lower() if self._recipe.lower_case else text)], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        states = self._session.run([self._output], {name: inputs[name] for name in self._inputs})[0][0]
        return unit(states if states.ndim == 1 else _pooled(states, self._recipe.pooling))


def _from_tokenizer_file(path: Path, max_tokens: int) -> Tokenise:
    """A control token's name in the text, such as `[SEP]`, stays text."""
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=max_tokens)
    compiled = tokenizer.compile()
    return lambda text: compiled.encode(text, encode_special_tokens=True).ids


def _from_pieces_file(path: Path, max_tokens: int) -> Tokenise:
    """The multilingual model's vocabulary, which takes about 300 MB in `tokenizers` and a fraction of that here."""
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_proto=path.read_bytes())
    start, end, unknown = 0, 2, 3

    def tokenise(text: str) -> list[int]:
        # The network's table has one more control token in front than the vocabulary file.
        found = pieces.encode(text)[: max_tokens - 2]
        return [start, *(piece + 1 if piece else unknown for piece in found), end]

    return tokenise


def _open_session(model: Model) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    try:
        import onnxruntime
    except ImportError as error:
        if "DLL load failed" not in str(error):
            raise
        # Unlike the other wheels for Windows, this one does not bring its own msvcp140.dll.
        raise ImportError(say("embeddings.no_visual_cpp", cause=error)) from error

    onnxruntime.disable_telemetry_events()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.enable_mem_pattern = False  # it would keep a plan for every length of text
    settings.log_severity_level = _FATAL_ONLY
    # The fallback only prints to standard output and tries the same provider again.
    return onnxruntime.InferenceSession(
        model.path, settings, providers=["CPUExecutionProvider"], enable_fallback=False
    )


def _pooled(states: Vectors, pooling: Pooling) -> Vectors:
    match pooling:
        case Pooling.MEAN:
            vector = states.mean(axis=0)
        case Pooling.MAX:
            vector = states.max(axis=0)
        case Pooling.FIRST:
            vector = states[0]
        case Pooling.LAST:
            vector = states[-1]
    return np.asarray(vector)
