"""Chooses the files of a model that memloft needs, and fetches them from the hub."""

import os
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from memloft.embeddings.models.model import is_gguf
from memloft.embeddings.models.recipe import RECIPE_FILES, read_json, read_recipe
from memloft.errors import ModelError
from memloft.messages import say
from memloft.progress import Progress

SAFETENSORS = "model.safetensors"
TOKENIZER = "tokenizer.json"
PIECES = "sentencepiece.bpe.model"
_GRAPHS = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx", "model_quantized.onnx")
_BUILDABLE = ("bert", "roberta", "xlm-roberta")


def local_files(folder: Path) -> list[str]:
    paths = [*folder.glob("*"), *folder.glob("onnx/*")]
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def choose_weights(files: Collection[str], always_build: bool) -> list[str]:
    """The file that holds the network, then any that it refers to."""
    graph = next((name for name in _GRAPHS if name in files), None)
    if TOKENIZER in files and graph and not always_build:
        return [graph, *(name for name in (f"{graph}_data", f"{graph}.data") if name in files)]
    if TOKENIZER in files and SAFETENSORS in files:
        return [SAFETENSORS]
    if ggufs := sorted(filter(is_gguf, files)):
        chosen = [name for name in ggufs if "q8_0" in name.casefold()] or ggufs
        if len(chosen) > 1:
            raise ValueError(say("embeddings.several_ggufs", files=chosen))
        return chosen
    raise ValueError(say("embeddings.files_missing", tokenizer=TOKENIZER, safetensors=SAFETENSORS))


def check_buildable(folder: Path) -> None:
    config = read_json(folder / "config.json")
    if "model_type" not in config:
        raise ValueError(say("embeddings.no_model_type"))
    for trait, value, supported in (
        ("architecture", config["model_type"], _BUILDABLE),
        ("activation", config.get("hidden_act", "gelu"), ("gelu",)),
        ("position embedding", config.get("position_embedding_type", "absolute"), ("absolute",)),
    ):
        if value not in supported:
            raise ValueError(
                say("embeddings.cannot_build", trait=trait, value=value, supported=list(supported))
            )


class HubModel:
    """A model on the hub, at one revision, so that its files belong together."""

    def __init__(self, name: str, progress: Progress | None = None) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        # Xet would fetch the weights from its own servers with its own client, whatever HF_ENDPOINT says.
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
        from huggingface_hub import constants, model_info

        try:
            self._info = model_info(name, timeout=30)
        except Exception as error:
            raise ModelError(
                say(
                    "embeddings.cannot_download",
                    name=name,
                    endpoint=constants.ENDPOINT,
                    cause=" ".join(str(error).split()),
                )
            ) from error
        self._name, self._progress = name, progress
        self.files = [sibling.rfilename for sibling in self._info.siblings or []]

    def download(self, weights: list[str], folder: Path) -> None:
        """The small files come first, so an unsupported model is refused before its weights are fetched."""
        print(f"Downloading {self._name}", file=sys.stderr, flush=True)
        if not is_gguf(weights[0]):
            self._fetch(("config.json", "tokenizer_config.json", *RECIPE_FILES), folder)
            if weights == [SAFETENSORS]:
                check_buildable(folder)
            elif "modules.json" not in self.files and SAFETENSORS not in self.files:
                self._fetch_recipe_of_original(folder)
            read_recipe(folder)
            self._fetch((TOKENIZER, PIECES), folder)
        print(f"Downloading its weights, {weights[0]}", file=sys.stderr, flush=True)
        self._fetch(weights, folder)

    def _fetch_recipe_of_original(self, folder: Path) -> None:
        """A bare ONNX export leaves its pooling and length with the model that its card names."""
        original = self._info.card_data and self._info.card_data.get("base_model")
        if isinstance(original, list) and len(original) == 1:
            original = original[0]
        if isinstance(original, str):
            HubModel(original, self._progress)._fetch(RECIPE_FILES, folder)

    def _fetch(self, names: Collection[str], folder: Path) -> None:
        from huggingface_hub import hf_hub_download

        for name in names:
            if name in self.files:
                bar = self._progress and _reporting_bar(self._progress, name)
                hf_hub_download(self._name, name, revision=self._info.sha, local_dir=folder, tqdm_class=bar)


def _reporting_bar(progress: Progress, file: str) -> Any:
    """The hub's client tells of its progress only through a tqdm bar."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self.update(0)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(say("embeddings.downloading", file=file), int(self.n), int(self.total or 0))

    return Bar
