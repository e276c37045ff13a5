"""What memloft knows about a model without loading it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from memloft.errors import ModelError
from memloft.extras import shell_line

MULTILINGUAL = "multilingual"
MULTILINGUAL_ON_HUB = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Runtime(StrEnum):
    ONNX = "onnx"
    GGUF = "gguf"


@dataclass(frozen=True)
class Model:
    name: str  # what settings store: `multilingual`, a hub name or an absolute path
    identity: str  # equal, on any machine, only for models that give a passage the same vector
    runtime: Runtime
    path: Path  # the graph or the GGUF file
    size: int  # bytes on disk


@dataclass(frozen=True)
class Options:
    """The `embedding.*` settings. The two sizes count tokens, and only GGUF models use them."""

    threads: int = 6
    context_size: int = 1024
    batch_size: int = 256
    query_instruction: str | None = None  # None is the model's own, "" is none

    @property
    def usable_threads(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return max(1, min(self.threads, cores or 1))


def use_command(name: str) -> str:
    """The command that installs or repairs a model, ready to paste."""
    return shell_line(["memloft", "model", "use", name])


@contextmanager
def failing_as(operation: str) -> Iterator[None]:
    """The runtimes raise dozens of unrelated types; callers get one, with the operation and its cause."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ModelError(f"Cannot {operation}: {cause}") from error
