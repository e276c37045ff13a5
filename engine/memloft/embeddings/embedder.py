"""What turns text into vectors, the steps that every runtime shares, and the embedder that needs no model."""

import zlib
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from memloft.messages import say
from memloft.text.stop_words import stop_terms
from memloft.text.terms import terms

Vectors = NDArray[np.float32]

# Far more than any vocabulary averages, so a huge text is cut before it is tokenised, at no loss.
_CHARACTERS_A_TOKEN = 32
# Change the identity whenever the same text would give another vector.
HASHED_IDENTITY = "hashed-1"
DIMENSIONS = 256
# Each term goes to this many places, so that no single collision makes two terms look alike.
_PLACES = 3


class Embedder(Protocol):
    """Vectors have unit length. One thread may embed a query while another embeds passages."""

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """One row for each text."""

    def embed_query(self, text: str) -> Vectors:
        """One vector."""


def readable_start(text: str, max_tokens: int) -> str:
    """As much of the text as a model could read, without the lone surrogates that tokenizers refuse."""
    return text.strip()[: max_tokens * _CHARACTERS_A_TOKEN].encode(errors="replace").decode()


def unit(vector: Vectors) -> Vectors:
    length = float(np.linalg.norm(vector.astype(np.float64)))
    if not 0 < length < np.inf:
        raise ValueError(say("embeddings.bad_vector"))
    return (vector / length).astype(np.float32)


def _codes(text: str) -> NDArray[np.int64]:
    distinct = set(terms(text)) - stop_terms()
    return np.fromiter(map(zlib.crc32, map(str.encode, distinct)), np.int64, len(distinct))


class HashedEmbedder:
    """Hashes a text's terms into a short vector."""

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        hashed = [_codes(text) for text in texts]
        codes = np.concatenate(hashed)
        rows = np.repeat(np.arange(len(texts)) * DIMENSIONS, list(map(len, hashed)))
        sums = np.zeros(len(texts) * DIMENSIONS)
        for place in range(_PLACES):  # nine bits of the code each: a slot and a sign
            code = codes >> 9 * place
            sums += np.bincount(rows + code % DIMENSIONS, np.where(code & DIMENSIONS, 1.0, -1.0), len(sums))
        vectors = sums.astype(np.float32).reshape(-1, DIMENSIONS)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self.embed_passages([text])[0]
        return vector
