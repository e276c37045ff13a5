"""Makes, from a model's published files, the ones that the ONNX runtime loads."""

import hashlib
import shutil
import sys
from pathlib import Path

from memloft.embeddings.models.manifest import BUILD_VERSION, Recipe
from memloft.embeddings.models.model import MULTILINGUAL
from memloft.embeddings.models.recipe import read_json
from memloft.embeddings.models.sources import PIECES, SAFETENSORS, TOKENIZER

_MULTILINGUAL_SHA256 = "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"
_MULTILINGUAL_BYTES = 470_641_600
_SHAPE_KEYS = ("model_type", "num_hidden_layers", "num_attention_heads", "layer_norm_eps")


def holds_multilingual(source: Path) -> bool:
    """A copy fetched by hand is the same model, and is built and identified in the same way."""
    weights = source / SAFETENSORS
    if not weights.is_file() or weights.stat().st_size != _MULTILINGUAL_BYTES:
        return False
    return _sha256(weights) == _MULTILINGUAL_SHA256


def identify(source: Path, weights: list[str], recipe: Recipe, is_multilingual: bool) -> str:
    """From the published files, because a built graph's bytes vary with the libraries that wrote it."""
    config = read_json(source / "config.json")
    facts = [
        BUILD_VERSION,
        *(_sha256(source / name) for name in (*weights, TOKENIZER)),
        *(config.get(key) for key in _SHAPE_KEYS),
        recipe.pooling.value,
        recipe.max_tokens,
        recipe.lower_case,
        recipe.passage_prefix,
    ]
    digest = hashlib.sha256("\n".join(map(str, facts)).encode()).hexdigest()
    return f"{MULTILINGUAL if is_multilingual else 'onnx'}-{digest[:12]}"


def build(source: Path, weights: list[str], is_multilingual: bool, target: Path) -> str:
    """Fill the target folder, and return the graph's name in it."""
    # A pieces file takes less memory, but does not say how a model numbers them. That is known for this one.
    vocabulary = PIECES if is_multilingual and (source / PIECES).exists() else TOKENIZER
    shutil.copyfile(source / vocabulary, target / vocabulary)
    if weights != [SAFETENSORS]:
        for name in weights:
            shutil.copyfile(source / name, target / Path(name).name)
        return Path(weights[0]).name

    from memloft.embeddings.models.bert_graph import write_graph

    print("Building the int8 graph", file=sys.stderr, flush=True)
    write_graph(source / SAFETENSORS, read_json(source / "config.json"), target / "model.onnx")
    return "model.onnx"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
