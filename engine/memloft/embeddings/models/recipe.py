"""Reads pooling, prefixes and length from a model's own files, as sentence-transformers lays them out."""

import json
from pathlib import Path
from typing import Any

from memloft.embeddings.models.manifest import Pooling, Recipe
from memloft.messages import say

RECIPE_FILES = (
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "README.md",
)

_POOLINGS = {
    "mean": Pooling.MEAN,
    "mean_tokens": Pooling.MEAN,
    # This differs from the mean only in length, and vectors are normalised.
    "mean_sqrt_len_tokens": Pooling.MEAN,
    "cls": Pooling.FIRST,
    "cls_token": Pooling.FIRST,
    "lasttoken": Pooling.LAST,
    "max": Pooling.MAX,
    "max_tokens": Pooling.MAX,
}
_CARD_PREFIXES = ("query: ", "passage: ")
_ROBERTA_FAMILY = ("roberta", "xlm-roberta", "mpnet")
_USUAL_LENGTH = 512
# Attention's memory grows with the square of the length, and no chunk is this long.
_LONGEST = 2048


def read_json(path: Path) -> Any:
    """A file that a model leaves out says nothing."""
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise ValueError(say("embeddings.bad_json", name=path.name, cause=error)) from error


def read_recipe(folder: Path) -> Recipe:
    encoder = read_json(folder / "sentence_bert_config.json")
    query_prefix, passage_prefix = _prefixes(folder)
    return Recipe(
        pooling=_pooling(folder, has_prefix=bool(query_prefix or passage_prefix)),
        max_tokens=_length(folder, encoder.get("max_seq_length")),
        lower_case=bool(encoder.get("do_lower_case")),
        query_prefix=query_prefix,
        passage_prefix=passage_prefix,
    )


def _pooling(folder: Path, has_prefix: bool) -> Pooling:
    for module in read_json(folder / "modules.json"):
        if (kind := module["type"].rpartition(".")[2]) not in ("Transformer", "Pooling", "Normalize"):
            raise ValueError(say("embeddings.unsupported_module", kind=kind))
    config = read_json(folder / "1_Pooling/config.json")
    if has_prefix and not config.get("include_prompt", True):
        raise ValueError(say("embeddings.pooling_without_prefix"))
    modes = config.get("pooling_mode") or [
        key.removeprefix("pooling_mode_")
        for key, on in config.items()
        if on and key.startswith("pooling_mode_")
    ]
    mode = modes if isinstance(modes, str) else " + ".join(modes) or "mean"
    if mode not in _POOLINGS:
        raise ValueError(say("embeddings.unsupported_pooling", mode=mode))
    return _POOLINGS[mode]


def _prefixes(folder: Path) -> tuple[str, str]:
    config = read_json(folder / "config_sentence_transformers.json")
    prompts = config.get("prompts") or {}
    if any(prompts.values()):
        default = prompts.get(config.get("default_prompt_name")) or ""
        passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus")
        return prompts.get("query") or default, passage or default
    # The E5 family states its prefixes only on its model card.
    card = folder / "README.md"
    text = card.read_bytes() if card.exists() else b""
    return _CARD_PREFIXES if all(f'"{prefix}"'.encode() in text for prefix in _CARD_PREFIXES) else ("", "")


def _length(folder: Path, stated: int | None) -> int:
    config = read_json(folder / "config.json")
    positions = config.get("max_position_embeddings") or _USUAL_LENGTH
    if config.get("model_type") in _ROBERTA_FAMILY:
        positions -= config.get("pad_token_id", 1) + 1
    stated = stated or read_json(folder / "tokenizer_config.json").get("model_max_length")
    return int(min(stated or positions, positions, _LONGEST))
