"""The first and last steps that both runtimes share."""

import numpy as np

from memloft.embeddings.embedder import Vectors

# Far more than any vocabulary averages, so a huge text is cut before it is tokenised, at no loss.
_CHARACTERS_A_TOKEN = 32


def readable_start(text: str, max_tokens: int) -> str:
    """As much of the text as a model could read, without the lone surrogates that tokenizers refuse."""
    return text.strip()[: max_tokens * _CHARACTERS_A_TOKEN].encode(errors="replace").decode()


def unit(vector: Vectors) -> Vectors:
    length = float(np.linalg.norm(vector.astype(np.float64)))
    if not 0 < length < np.inf:
        raise ValueError("it gave a vector that is zero or not a number")
    return (vector / length).astype(np.float32)
