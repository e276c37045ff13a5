"""Starts the runtime that a model needs."""

from typing import TYPE_CHECKING

from memloft.embeddings.models.catalogue import damaged
from memloft.embeddings.models.extras import require_extra
from memloft.embeddings.models.model import Model, Options, Runtime, failing_as

if TYPE_CHECKING:
    from memloft.embeddings.embedder import Embedder
    from memloft.embeddings.models.manifest import Recipe


def identity_with(model: Model, options: Options) -> str:
    """The identity to store vectors under: a GGUF model reads only `context_size` tokens of a passage."""
    return f"{model.identity}-{options.context_size}" if model.runtime is Runtime.GGUF else model.identity


def load(model: Model, options: Options) -> "Embedder":
    """The embedder's memory, and any process it started, go when the last reference to it does."""
    require_extra(model.runtime)
    with failing_as(f"load the model {model.name}"):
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
        raise damaged(model.name, error) from error
    if manifest.model(folder) != model:
        raise ValueError("it has just been replaced; try again")
    return manifest.recipe
