"""Recognises and identifies a GGUF file without reading all of it."""

import hashlib
from pathlib import Path

from memloft.embeddings.models.model import Model, Runtime
from memloft.errors import ModelError

_MAGIC = b"GGUF"
_HEAD_BYTES = 1 << 16
_SAMPLES = 512
_SAMPLE_BYTES = 512


def describe(path: Path) -> Model:
    """The identity covers the size, the settings at the head, and samples from all through the weights."""
    if not path.is_file():
        raise ModelError(
            f"There is no GGUF file at {path}. Correct modelPath, or run: memloft model use FILE.gguf"
        )
    size = path.stat().st_size
    with path.open("rb", buffering=0) as file:
        head = file.read(_HEAD_BYTES)
        if not head.startswith(_MAGIC):
            raise ModelError(f"{path} is not a GGUF file. Download it again.")
        digest = hashlib.sha256(b"%d " % size + head)
        for number in range(1, _SAMPLES + 1):
            file.seek(max(0, size * number // _SAMPLES - _SAMPLE_BYTES))
            digest.update(file.read(_SAMPLE_BYTES))
    return Model(str(path), f"gguf-{digest.hexdigest()[:12]}", Runtime.GGUF, path, size)
