"""Identifies a GGUF file and reads its settings, without reading all of it."""

import hashlib
import os
import struct
from pathlib import Path
from typing import Any, BinaryIO

from memloft.embeddings.models.model import Model, Runtime
from memloft.errors import ModelError
from memloft.messages import say

_MAGIC = b"GGUF"
_HEAD_BYTES = 1 << 16
_SAMPLES = 512
_SAMPLE_BYTES = 512
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_LARGEST_COUNT = 1 << 24


def describe(path: Path) -> Model:
    """The identity covers the size, the settings at the head, and samples from all through the weights."""
    if not path.is_file():
        raise ModelError(say("embeddings.no_gguf", path=path))
    size = path.stat().st_size
    with path.open("rb", buffering=0) as file:
        head = file.read(_HEAD_BYTES)
        if not head.startswith(_MAGIC):
            raise ModelError(say("embeddings.not_gguf", path=path))
        digest = hashlib.sha256(b"%d " % size + head)
        for number in range(1, _SAMPLES + 1):
            file.seek(max(0, size * number // _SAMPLES - _SAMPLE_BYTES))
            digest.update(file.read(_SAMPLE_BYTES))
    return Model(str(path), f"gguf-{digest.hexdigest()[:12]}", Runtime.GGUF, path, size)


def read_settings(path: Path) -> dict[str, Any]:
    """Every setting that is a number or a string; an array reads as None.

    The `gguf` package's reader builds an array for every word of the vocabulary, which takes seconds.
    """
    with path.open("rb") as file:
        try:
            _magic, version, _tensors = struct.unpack("<4sIQ", file.read(16))
            if version not in (2, 3):
                raise ValueError(say("embeddings.gguf_version", version=version))
            return {_string(file): _value(file, _number(file, "I")) for _ in range(_count(file))}
        except (struct.error, KeyError, OverflowError) as error:
            raise ValueError(say("embeddings.header_damaged")) from error


def _value(file: BinaryIO, kind: int) -> Any:
    if kind == _STRING:
        return _string(file)
    if kind != _ARRAY:
        return _number(file, _NUMBERS[kind])
    kind, count = _number(file, "I"), _count(file)
    if kind == _STRING:
        for _ in range(count):
            file.seek(_count(file), os.SEEK_CUR)
    else:
        file.seek(count * struct.calcsize(_NUMBERS[kind]), os.SEEK_CUR)
    return None


def _string(file: BinaryIO) -> str:
    return file.read(_count(file)).decode(errors="replace")


def _count(file: BinaryIO) -> int:
    count: int = _number(file, "Q")
    if count > _LARGEST_COUNT:
        raise OverflowError(count)
    return count


def _number(file: BinaryIO, code: str) -> Any:
    return struct.unpack(f"<{code}", file.read(struct.calcsize(code)))[0]
