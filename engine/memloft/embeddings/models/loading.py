"""Finds a model on this machine, and starts the runtime that it needs. No model is fetched or built here."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memloft import extras
from memloft.embeddings.models.model import (
    Model,
    Options,
    Runtime,
    canonical,
    failing_as,
    folder_of,
    is_gguf,
    use_command,
)
from memloft.errors import ModelError
from memloft.messages import say

if TYPE_CHECKING:
    from memloft.embeddings.embedder import Embedder
    from memloft.embeddings.models.manifest import Recipe

_EXTRAS = {Runtime.ONNX: "semantic", Runtime.GGUF: "gguf"}


def find(name: str, models_dir: Path) -> Model:
    from memloft.embeddings.models import gguf_file
    from memloft.embeddings.models.manifest import MANIFEST, Manifest

    with failing_as(say("action.find_model", name=name[:200])):
        # A stored hub name keeps its meaning in a working folder that has a subfolder of that name.
        if not (folder_of(name, models_dir) / MANIFEST).exists():
            name = canonical(name)
        if is_gguf(name):
            return gguf_file.describe(Path(name))
        folder = folder_of(name, models_dir.absolute())
        if not (folder / MANIFEST).exists():
            raise ModelError(say("embeddings.not_installed", name=name, command=use_command(name)))
    try:
        manifest = Manifest.read(folder)
        manifest.check_sizes(folder)
    except (OSError, ValueError) as error:
        raise _damaged(name, error) from error
    return manifest.model(folder)


def installed(models_dir: Path) -> list[Model]:
    """Every finished installation, by name. `find` tells whether one is still whole."""
    from memloft.embeddings.models.manifest import MANIFEST, Manifest

    models = []
    for path in models_dir.absolute().glob(f"*/{MANIFEST}"):
        # A garbled record names no model, and must not hide the others.
        with failing_as(say("action.read_path", path=path)), suppress(ValueError):
            models.append(Manifest.read(path.parent).model(path.parent))
    return sorted(models, key=lambda model: model.name)


def _damaged(name: str, cause: Exception) -> ModelError:
    return ModelError(say("embeddings.damaged", name=name, cause=cause, command=use_command(name)))


def ensure_extra(runtime: Runtime | str) -> None:
    """Install what the runtime lacks if the plugin owns this environment; elsewhere, say how to."""
    runtime = Runtime(runtime)
    with failing_as(say("action.install_extra", extra=_EXTRAS[runtime])):
        extras.install_if_managed(_EXTRAS[runtime])
    require_extra(runtime)


def require_extra(runtime: Runtime) -> None:
    with failing_as(say("action.read_requirements")):
        extras.require(_EXTRAS[runtime], say("embeddings.this_model"), ModelError)


def identity_with(model: Model, options: Options) -> str:
    """The identity to store vectors under: a GGUF model reads only `context_size` tokens of a passage."""
    return f"{model.identity}-{options.context_size}" if model.runtime is Runtime.GGUF else model.identity


def load(model: Model, options: Options) -> "Embedder":
    """The embedder's memory, and any process it started, go when the last reference to it does."""
    require_extra(model.runtime)
    with failing_as(say("action.load_model", name=model.name)):
        return start(model, _checked_recipe(model) if model.runtime is Runtime.ONNX else None, options)


def start(model: Model, recipe: "Recipe | None", options: Options) -> "Embedder":
    """Run files that may not be recorded yet. Only an ONNX model has a recipe."""
    if recipe is None:
        from memloft.embeddings.models.gguf_embedder import GgufEmbedder

        return GgufEmbedder(model, options)

    from memloft.embeddings.models.onnx_embedder import OnnxEmbedder

    return OnnxEmbedder(model, recipe, options)


def _checked_recipe(model: Model) -> "Recipe | None":
    from memloft.embeddings.models.manifest import Manifest

    folder = model.path.parent.parent
    try:
        manifest = Manifest.read(folder)
        manifest.check_contents(folder)
    except (OSError, ValueError) as error:
        raise _damaged(model.name, error) from error
    if manifest.model(folder) != model:
        raise ValueError(say("embeddings.just_replaced"))
    return manifest.recipe
