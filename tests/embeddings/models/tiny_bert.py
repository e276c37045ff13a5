"""A two-layer BERT with seeded weights, laid out as the hub publishes one, and its arithmetic in numpy."""

import json
import math
import string

import numpy as np
import pytest

onnx = pytest.importorskip("onnx", reason="needs the semantic extra")
safetensors = pytest.importorskip("safetensors.numpy", reason="needs the semantic extra")

WIDTH, WIDE, HEADS, LAYERS, POSITIONS = 32, 72, 2, 2, 64
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *string.ascii_lowercase, *string.punctuation, *"我喜欢茶"]
WORDS += [f"##{letter}" for letter in string.ascii_lowercase]


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


def write_model(folder, seed=0, prefix="", **config):
    shape = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "max_position_embeddings": POSITIONS}
    write_json(folder / "config.json", {"model_type": "bert", "pad_token_id": 0, **shape, **config})
    word_piece = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    write_json(
        folder / "tokenizer.json",
        {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
            "model": {"type": "WordPiece", **word_piece, "vocab": {word: n for n, word in enumerate(WORDS)}},
        },
    )
    weights = {prefix + name: values for name, values in _weights(seed).items()}
    safetensors.save_file(weights, folder / "model.safetensors")
    return folder


def write_lookup_graph(path, inputs=("input_ids", "attention_mask")):
    """An ONNX export whose state for a token is that token's row of the identity matrix."""
    helper, kinds = onnx.helper, onnx.TensorProto
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "lookup",
        [helper.make_tensor_value_info(name, kinds.INT64, ["batch", "tokens"]) for name in inputs],
        [helper.make_tensor_value_info("last_hidden_state", kinds.FLOAT, None)],
        [onnx.numpy_helper.from_array(np.eye(len(WORDS), dtype=np.float32), "table")],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def _weights(seed):
    random = np.random.default_rng(seed)
    tables = {"word": len(WORDS), "position": POSITIONS, "token_type": 2}
    found = {f"embeddings.{k}_embeddings.weight": random.normal(size=(n, WIDTH)) for k, n in tables.items()}
    norms = ["embeddings"]
    linears = {f"attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")}
    linears |= {"attention.output.dense": (WIDTH, WIDTH)}
    linears |= {"intermediate.dense": (WIDE, WIDTH), "output.dense": (WIDTH, WIDE)}
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in linears.items():
            found[f"{layer}.{name}.weight"] = random.normal(scale=0.2, size=shape)
            found[f"{layer}.{name}.bias"] = random.normal(scale=0.2, size=shape[0])
    for name in norms:
        found[f"{name}.LayerNorm.weight"] = random.normal(1, 0.2, WIDTH)
        found[f"{name}.LayerNorm.bias"] = random.normal(0, 0.2, WIDTH)
    return {name: values.astype(np.float32) for name, values in found.items()}


def exact_states(letters, first_position=0):
    """Each token's last state, for single letters with spaces between them."""
    weights = _weights(seed=0)

    def linear(states, name):
        return states @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalised(states, name):
        states = (states - states.mean(-1, keepdims=True)) / states.std(-1, keepdims=True)
        return states * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    ids = [WORDS.index(word) for word in ("[CLS]", *letters.split(), "[SEP]")]
    states = weights["embeddings.word_embeddings.weight"][ids]
    states = states + weights["embeddings.position_embeddings.weight"][first_position:][: len(ids)]
    states = normalised(states + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        query, key, value = (
            linear(states, f"{layer}.attention.self.{part}").reshape(len(ids), HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        shares = np.exp(query @ key.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS))
        mixed = (shares / shares.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(len(ids), WIDTH)
        states = normalised(
            states + linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output"
        )
        wide = linear(states, f"{layer}.intermediate.dense")
        wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        states = normalised(states + linear(wide, f"{layer}.output.dense"), f"{layer}.output")
    return states
