"""What turns text into vectors, and the first and last steps that every runtime shares."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

# Far more than any vocabulary averages, so a huge text is cut before it is tokenised, at no loss.
_CHARACTERS_A_TOKEN = 32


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
        raise ValueError("it gave a vector that is zero or not a number")
    return (vector / length).astype(np.float32)
