"""The process around a baseline. It imports nothing of memloft, so its time and memory are its own."""

import base64
import json
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Protocol

# memloft's defaults.
HITS = 10
POOL = 40
RRF_K = 10

FLOAT_BYTES = 4
BATCH = 10_000
Batch = tuple[list[str], bytes]
"""Texts, and their float32 vectors end to end."""


class Baseline(Protocol):
    def build(self, batches: Iterator[Batch], dimensions: int) -> None: ...
    def prepare(self) -> None:
        """Whatever makes a long-running process faster, and a single search slower."""

    def search(self, query: str, vector: bytes) -> list[str]: ...
    def insert(self, text: str, vector: bytes) -> None: ...


def _batches(ready_made: Path, dimensions: int) -> Iterator[Batch]:
    with (ready_made / "texts.jsonl").open("rb") as lines, (ready_made / "vectors.f32").open("rb") as vectors:
        while texts := [json.loads(line) for line in islice(lines, BATCH)]:
            yield texts, vectors.read(len(texts) * dimensions * FLOAT_BYTES)


def main(open_baseline: Callable[[Path], Baseline]) -> None:
    """Arguments: the store's folder, then for a one-shot search the query and its vector in base64."""
    baseline = open_baseline(Path(sys.argv[1]))

    def search(text: str, vector: str) -> object:
        return {"hits": [{"text": hit} for hit in baseline.search(text, base64.b64decode(vector))]}

    if sys.argv[2:]:
        print(json.dumps(search(*sys.argv[2:])))
        return
    methods: dict[str, Callable[..., object]] = {
        "ping": lambda: None,
        "build": lambda folder, dimensions: baseline.build(_batches(Path(folder), dimensions), dimensions),
        "prepare": baseline.prepare,
        "search": search,
        "insert": lambda text, vector: baseline.insert(text, base64.b64decode(vector)),
    }
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps({"result": methods[request["method"]](**request["params"])}), flush=True)
