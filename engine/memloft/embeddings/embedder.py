"""What the rest of memloft needs from anything that turns text into vectors."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    """Vectors have unit length. One thread may embed a query while another embeds passages."""

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """One row for each text."""

    def embed_query(self, text: str) -> Vectors:
        """One vector."""
