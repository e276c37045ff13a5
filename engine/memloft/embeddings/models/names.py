"""What a model's name stands for, and the folder it is installed in."""

import hashlib
import re
from pathlib import Path

from memloft.embeddings.models.model import MULTILINGUAL, MULTILINGUAL_ON_HUB
from memloft.errors import ModelError
from memloft.store.files import expanded

_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_LONGEST_NAME = 4096


def canonical(name: str) -> str:
    """`multilingual`, a hub name or an absolute path. A folder that exists wins over a hub name."""
    name = name.strip()
    if not name or len(name) > _LONGEST_NAME or "\0" in name:
        raise ModelError("Name a model: multilingual, a hub name (owner/model), a folder or a .gguf file.")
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
