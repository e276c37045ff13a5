"""The record of an installed model. It is written last, so a folder without one holds no model."""

import os
import zlib
from enum import StrEnum
from pathlib import Path

import msgspec

from memloft.embeddings.models.model import Model, Runtime
from memloft.messages import say

MANIFEST = "model.json"
# Raise this when a change to the build changes vectors. An older build runs on until it is installed again.
BUILD_VERSION = 2


class Pooling(StrEnum):
    MEAN = "mean"
    FIRST = "cls"
    LAST = "lasttoken"
    MAX = "max"


class Recipe(msgspec.Struct, frozen=True):
    """How a text goes into a network, and how its tokens' states become one vector."""

    pooling: Pooling
    max_tokens: int
    lower_case: bool
    query_prefix: str
    passage_prefix: str


class Checksum(msgspec.Struct, frozen=True):
    size: int
    crc32: int

    @classmethod
    def of(cls, path: Path) -> "Checksum":
        crc32 = 0
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                crc32 = zlib.crc32(block, crc32)
            return cls(file.tell(), crc32)


class Manifest(msgspec.Struct, frozen=True):
    name: str
    identity: str
    runtime: Runtime
    build: str  # the subfolder with the files; a rebuild gets a new one, as the old may be in use
    entry: str
    files: dict[str, Checksum]
    recipe: Recipe | None = None  # a GGUF file carries its own
    version: int = 1

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=cls)

    def write(self, folder: Path) -> None:
        draft = folder / f"{MANIFEST}.draft"
        with draft.open("wb") as file:
            file.write(msgspec.json.format(msgspec.json.encode(self)))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(folder / MANIFEST)

    def model(self, folder: Path) -> Model:
        size = sum(checksum.size for checksum in self.files.values())
        return Model(self.name, self.identity, self.runtime, folder / self.build / self.entry, size)

    def check_sizes(self, folder: Path) -> None:
        for name, checksum in self.files.items():
            if (folder / self.build / name).stat().st_size != checksum.size:
                raise ValueError(say("embeddings.size_changed", name=name))

    def check_contents(self, folder: Path) -> None:
        """Damaged weights would load, and give wrong vectors under the right identity."""
        for name, checksum in self.files.items():
            if Checksum.of(folder / self.build / name) != checksum:
                raise ValueError(say("embeddings.bad_checksum", name=name))
