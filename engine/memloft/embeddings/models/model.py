"""What memloft knows about a model without loading it: what its name stands for, and where it is."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from memloft.errors import ModelError
from memloft.extras import shell_line
from memloft.messages import Message, message_of, say
from memloft.store.files import expanded

MULTILINGUAL = "multilingual"
MULTILINGUAL_ON_HUB = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_LONGEST_NAME = 4096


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
        cause = message_of(error)
        if not isinstance(cause, Message):
            cause = " ".join(cause.split()) or type(error).__name__
        raise ModelError(say("embeddings.cannot", operation=operation, cause=cause)) from error


def canonical(name: str) -> str:
    """`multilingual`, a hub name or an absolute path. A folder that exists wins over a hub name."""
    name = name.strip()
    if not name or len(name) > _LONGEST_NAME or "\0" in name:
        raise ModelError(say("embeddings.name_needed"))
    on_hub = name.removeprefix("https://huggingface.co/").rstrip("/")
    if on_hub.casefold() in (MULTILINGUAL, MULTILINGUAL_ON_HUB.casefold()):
        return MULTILINGUAL
    path = expanded(name)
    if _HUB_NAME.fullmatch(on_hub) and not is_gguf(name) and not path.exists():
        return on_hub
    # A link keeps its own name: in the hub's cache, `model.gguf` points at a file with no suffix.
    return str(path.parent.resolve() / path.name if is_gguf(name) else path.resolve())


def is_gguf(name: str) -> bool:
    return name.casefold().endswith(".gguf")


def is_local(name: str) -> bool:
    return Path(name).is_absolute()


def folder_of(name: str, models_dir: Path) -> Path:
    if name == MULTILINGUAL:
        return models_dir / name
    key = name if is_local(name) else name.casefold()
    label = re.sub(r"[^a-z0-9]+", "-", Path(key).name.casefold()).strip("-")[:40] or "model"
    return models_dir / f"{label}-{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:8]}"
