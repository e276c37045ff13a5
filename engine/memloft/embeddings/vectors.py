"""The two small forms of a vector: int8 to rescore with, and sign bits to scan."""

import hashlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from memloft.embeddings.embedder import Vectors

BITS = 512


def to_int8(vectors: Vectors) -> NDArray[np.int8]:
    """Each row is scaled on its own, which a cosine ignores."""
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    rounded: NDArray[np.int8] = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return rounded


def to_bits(vectors: NDArray[np.int8], centre: Vectors) -> list[bytes]:
    """Most of a sparse vector's signs mean nothing; after a rotation each sign sees all of it."""
    unit = vectors.astype(np.float32)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1e-9)
    return [row.tobytes() for row in np.packbits(_rotated(unit - centre) > 0, axis=1)]


@cache
def _signs(width: int) -> Vectors:
    # Stored bits depend on these, so they come from a hash and not from a generator that may change.
    noise = np.frombuffer(hashlib.shake_128(b"memloft rotation").digest(2 * width), np.uint8)
    return np.where(noise & 1, 1, -1).astype(np.float32).reshape(2, width)


@cache
def _hadamard(size: int) -> Vectors:
    matrix = np.ones((1, 1), np.float32)
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix


def _rotated(vectors: Vectors) -> Vectors:
    """Two rounds of random signs and a Hadamard transform, each done as two small products."""
    count, dimensions = vectors.shape
    width = max(BITS, 1 << (dimensions - 1).bit_length())
    rotated = np.zeros((count, width), np.float32)
    rotated[:, :dimensions] = vectors
    for signs in _signs(width):
        blocks = (rotated * signs).reshape(count, -1, 32)
        rotated = (_hadamard(width // 32) @ blocks @ _hadamard(32)).reshape(count, width)
    return rotated[:, :BITS]
