"""Fetching, building and running embedding models. Importing this needs no extra and loads no runtime."""

from pathlib import Path

from memloft.embeddings.models.loading import ensure_extra, find, identity_with, installed, load
from memloft.embeddings.models.model import MULTILINGUAL, Model, Options, Runtime, failing_as
from memloft.messages import say
from memloft.progress import Progress

__all__ = [
    "MULTILINGUAL",
    "Model",
    "Options",
    "Runtime",
    "ensure_extra",
    "find",
    "identity_with",
    "install",
    "installed",
    "load",
]


def install(name: str, models_dir: Path, progress: Progress | None = None) -> Model:
    """Ready `multilingual`, a hub model, a folder or a .gguf file for loading. Progress goes to stderr by default."""
    from memloft.embeddings.models.installation import install_model

    with failing_as(say("action.install_model", name=name[:200])):
        return install_model(name, models_dir, progress)
