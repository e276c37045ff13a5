"""Writes a BERT encoder's safetensors as an int8 graph of ONNX Runtime's fused operators.

The graph reads one unpadded text, so it needs no mask. Its tensors go in a second file, which ONNX Runtime
maps into memory: the rows of the word table cost nothing until a text uses them.
"""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper
from safetensors import SafetensorError, safe_open

from memloft.messages import say

_FUSED = "com.microsoft"
_INPUTS = ("input_ids", "position_ids")
_WORDS = "embeddings.word_embeddings.weight"
_ROWS_AT_ONCE = 8192
_PAGE = 4096
# Seven bits: with eight, sums overflow on x86 processors without VNNI, and vectors would differ by machine.
_MATRIX_PEAK = 63
_FULL_PEAK = 127
_BLOCK = 128
_INT8_ARITHMETIC = 4


def write_graph(weights: Path, config: dict[str, Any], target: Path) -> None:
    try:
        with safe_open(weights, framework="numpy") as source, target.with_suffix(".data").open("wb") as data:
            graph = _Encoder(source, config, data).graph()
    except SafetensorError as error:
        raise ValueError(say("embeddings.weights_damaged", name=weights.name, cause=error)) from error
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), target)


def _quantised(rows: NDArray[Any], peak: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers within ±peak, and each row's scale."""
    rows = rows.astype(np.float32)
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / np.float32(peak)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


class _Encoder:
    def __init__(self, source: Any, config: dict[str, Any], data: BinaryIO) -> None:
        self._source, self._config, self._data = source, config, data
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: list[TensorProto] = []
        self._names = set(source.keys())
        # A checkpoint saved with a task head keeps the encoder under a prefix such as "bert.".
        prefixes = [name.removesuffix(_WORDS) for name in self._names if name.endswith(_WORDS)]
        if not prefixes:
            raise ValueError(say("embeddings.weights_lack", tensor=_WORDS))
        self._prefix = min(prefixes)

    def graph(self) -> onnx.GraphProto:
        states = self._embeddings()
        for number in range(self._config["num_hidden_layers"]):
            states = self._layer(states, f"encoder.layer.{number}")
        return helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in _INPUTS],
            [helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, "tokens", None])],
            self._tensors,
        )

    def _embeddings(self) -> str:
        table = self._source.get_slice(self._prefix + _WORDS)
        count = table.get_shape()[0]
        parts = [
            _quantised(table[start : min(start + _ROWS_AT_ONCE, count)], _FULL_PEAK)
            for start in range(0, count, _ROWS_AT_ONCE)
        ]
        codes = self._node("Gather", self._tensor(np.concatenate([part[0] for part in parts])), "input_ids")
        scales = self._tensor(np.concatenate([part[1] for part in parts])[:, None])
        words = self._node(
            "Mul", self._node("Cast", codes, to=TensorProto.FLOAT), self._node("Gather", scales, "input_ids")
        )
        places = self._weight("embeddings.position_embeddings.weight")
        places = places + self._weight("embeddings.token_type_embeddings.weight")[0]
        if self._config["model_type"] != "bert":  # RoBERTa counts positions from after its padding id
            places = places[self._config["pad_token_id"] + 1 :]
        positions = self._node("Gather", self._tensor(places), "position_ids")
        return self._normalised(words, positions, "embeddings")

    def _layer(self, states: str, name: str) -> str:
        views = [self._linear(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        mixed = self._node("MultiHeadAttention", *views, domain=_FUSED, num_heads=heads)
        mixed = self._linear(mixed, f"{name}.attention.output.dense")
        states = self._normalised(mixed, states, f"{name}.attention.output")
        wide = self._node("Gelu", self._linear(states, f"{name}.intermediate.dense"), domain=_FUSED)
        return self._normalised(
            self._blockwise_linear(wide, f"{name}.output.dense"), states, f"{name}.output"
        )

    def _linear(self, states: str, name: str) -> str:
        codes, scales = _quantised(self._weight(f"{name}.weight"), _MATRIX_PEAK)
        bias = self._tensor(self._weight(f"{name}.bias"))
        return self._node(
            "DynamicQuantizeMatMul",
            states,
            self._tensor(codes.T),
            self._tensor(scales),
            "",
            bias,
            domain=_FUSED,
        )

    def _blockwise_linear(self, states: str, name: str) -> str:
        """Slower, with a scale for each block of inputs: after GELU a few huge values drown the rest."""
        weight = self._weight(f"{name}.weight")
        outputs, inputs = weight.shape
        blocks = np.pad(weight, ((0, 0), (0, -inputs % _BLOCK))).reshape(-1, _BLOCK)
        codes, scales = _quantised(blocks, _FULL_PEAK)
        return self._node(
            "MatMulNBits",
            states,
            self._tensor((codes.astype(np.int16) + 128).astype(np.uint8).reshape(outputs, -1, _BLOCK)),
            self._tensor(scales.reshape(outputs, -1)),
            "",
            "",
            self._tensor(self._weight(f"{name}.bias")),
            domain=_FUSED,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=_INT8_ARITHMETIC,
        )

    def _normalised(self, states: str, skip: str, name: str) -> str:
        gain, bias = (self._tensor(self._weight(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._node("SkipLayerNormalization", states, skip, gain, bias, domain=_FUSED, epsilon=epsilon)

    def _weight(self, name: str) -> NDArray[np.float32]:
        if self._prefix + name not in self._names:  # checkpoints from TensorFlow
            name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        return np.asarray(self._source.get_tensor(self._prefix + name), dtype=np.float32)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _tensor(self, values: NDArray[Any]) -> str:
        self._data.write(bytes(-self._data.tell() % _PAGE))
        tensor = TensorProto(
            name=f"tensor_{len(self._tensors)}",
            dims=values.shape,
            data_type=helper.np_dtype_to_tensor_dtype(values.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": Path(self._data.name).name, "offset": self._data.tell(), "length": values.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._data.write(np.ascontiguousarray(values).data)
        self._tensors.append(tensor)
        return tensor.name
