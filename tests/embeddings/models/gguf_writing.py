"""Writes real GGUF files: one from a published BERT model, and a tiny Qwen3 with seeded weights."""

import json

import numpy as np
import pytest

gguf = pytest.importorskip("gguf", reason="needs the test extra")
safetensors = pytest.importorskip("safetensors.numpy", reason="needs the semantic extra")
pytest.importorskip("xllamacpp", reason="needs the gguf extra")

END_OF_TEXT = 256


def _save(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_bert(folder, target, pooling=gguf.PoolingType.MEAN):
    """A WordPiece BERT model's safetensors, at half precision."""
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    vocabulary = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"]
    writer = gguf.GGUFWriter(target, "bert")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    if pooling is not None:
        writer.add_pooling_type(pooling)

    # llama.cpp marks a word's start, where WordPiece marks its continuation.
    words = sorted(vocabulary, key=vocabulary.get)
    controls = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}
    writer.add_tokenizer_model("bert")
    writer.add_token_list([w if w in controls else w[2:] if w.startswith("##") else f"▁{w}" for w in words])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if w in controls else gguf.TokenType.NORMAL for w in words]
    )
    writer.add_token_type_count(config["type_vocab_size"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, values in safetensors.load_file(folder / "model.safetensors").items():
        if not name.startswith("pooler") and not name.endswith("position_ids"):
            halved = name.startswith("encoder") and values.ndim == 2
            known_as = names.get_name(name, try_suffixes=(".weight", ".bias"))
            writer.add_tensor(known_as, values.astype(np.float16 if halved else np.float32))
    _save(writer)
    return target


def _byte_tokens():
    """GPT-2's printable stand-in for each byte, in the bytes' order."""
    printable = {*range(33, 127), *range(161, 173), *range(174, 256)}
    spare = iter(range(256, 512))
    return [chr(byte if byte in printable else next(spare)) for byte in range(256)]


def write_qwen3(target, pooling=gguf.PoolingType.LAST, adds_end=True, seed=0):
    """Qwen3-Embedding's architecture with one token for each byte. Its vectors are exact but mean nothing."""
    width, head, layers = 64, 32, 2
    tokens = [*_byte_tokens(), "<|endoftext|>", "<|im_end|>", "ĀĀ"]
    writer = gguf.GGUFWriter(target, "qwen3")
    writer.add_context_length(4096)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(width)
    writer.add_block_count(layers)
    writer.add_head_count(width // head)
    writer.add_head_count_kv(width // head)
    writer.add_layer_norm_rms_eps(1e-6)
    if pooling is not None:
        writer.add_pooling_type(pooling)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if "<|" in t else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges(["Ā Ā"])
    writer.add_bos_token_id(END_OF_TEXT)
    writer.add_add_bos_token(False)
    # Early conversions of Qwen3-Embedding named the chat's end token, and did not append it.
    writer.add_eos_token_id(END_OF_TEXT if adds_end else END_OF_TEXT + 1)
    writer.add_add_eos_token(adds_end)

    random = np.random.default_rng(seed)
    writer.add_tensor("token_embd.weight", random.normal(size=(len(tokens), width)).astype(np.float32))
    writer.add_tensor("output_norm.weight", np.ones(width, np.float32))
    for layer in range(layers):
        for part, size in (("attn", width), ("attn_q", head), ("attn_k", head), ("ffn", width)):
            writer.add_tensor(f"blk.{layer}.{part}_norm.weight", np.ones(size, np.float32))
        for part in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
            values = random.normal(scale=0.2, size=(width, width)).astype(np.float32)
            writer.add_tensor(f"blk.{layer}.{part}.weight", values)
    _save(writer)
    return target


def exact_qwen3_vector(path, text):
    """The last token's state in numpy, for the text followed by the end token."""
    weights = {t.name.removesuffix(".weight"): np.array(t.data) for t in gguf.GGUFReader(path).tensors}
    states = weights["token_embd"][[*text.encode(), END_OF_TEXT]]
    count = len(states)
    turns = np.exp(1j * np.arange(count)[:, None] * 10_000 ** -(np.arange(16) / 16))

    def scaled(values):
        return values / np.sqrt((values**2).mean(-1, keepdims=True) + 1e-6)

    def rotated(heads):
        pairs = (heads[..., :16] + 1j * heads[..., 16:]) * turns
        return np.concatenate([pairs.real, pairs.imag], axis=-1)

    for layer in ("blk.0", "blk.1"):
        query, key, value = (
            (scaled(states) @ weights[f"{layer}.attn_{part}"].T).reshape(count, 2, 32).swapaxes(0, 1)
            for part in "qkv"
        )
        shares = np.tril(np.exp(rotated(scaled(query)) @ rotated(scaled(key)).swapaxes(1, 2) / 32**0.5))
        mixed = (shares / shares.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(count, 64)
        states = states + mixed @ weights[f"{layer}.attn_output"].T
        gate, up = (scaled(states) @ weights[f"{layer}.ffn_{part}"].T for part in ("gate", "up"))
        states = states + (gate / (1 + np.exp(-gate)) * up) @ weights[f"{layer}.ffn_down"].T
    return states[-1] / np.linalg.norm(states[-1])
