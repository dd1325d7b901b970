"""Stores an encoder's dense layers as small integers, and multiplies in integers on a CPU.

onnxruntime's own dynamic quantisation takes one scale from the whole batch, so a message's scores would
depend on its batch-mates. Here a layer has a fixed scale where that is fine enough, which saves five passes
over its input and output. Elsewhere each position has its own.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper
from torch import nn

from rulefuse.inference.runtime.onnx import Runtime

# Seven bits: with eight, a pair of products can overflow 16 bits on an x86 CPU that lacks VNNI.
_LEVELS = 63
# A fixed scale covers this much more than the probes show, with steps up to this many times a position's own.
# At 3, MiniLM runs 7% faster. With every scale fixed it is 15%, but the scores move more than twice as far.
_HEADROOM, _COARSER = 1.1, 3.0
_RUNTIME = "com.microsoft"


@torch.no_grad()
def round_weights(module: nn.Module) -> None:
    """Moves each dense layer onto the integer grid, so that storing it as integers loses nothing more."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            scales = layer.weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / _LEVELS
            layer.weight.copy_((layer.weight / scales).round() * scales)


def narrow_graph(model: onnx.ModelProto) -> onnx.ModelProto:
    """A quarter of the size, for any device: the weights become floats again when the graph is loaded."""

    def dense(x: str, w: str, bias: str, y: str) -> list[NodeProto]:
        return [
            helper.make_node("Cast", [f"{w}.integers"], [f"{w}.floats"], to=onnx.TensorProto.FLOAT),
            helper.make_node("Mul", [f"{w}.floats", f"{w}.scales"], [w]),
            helper.make_node("Gemm", [x, w, bias], [y]),
        ]

    return _rewrite(model, dense)


def integer_graph(model: onnx.ModelProto, inputs: Mapping[str, NDArray[Any]]) -> onnx.ModelProto:
    """`inputs` are a batch of sentences, which shows the range of each dense layer's input."""
    ranges = _even_ranges(model, inputs)

    def dense(x: str, w: str, bias: str, y: str) -> list[NodeProto]:
        return (fixed if x in ranges else by_position)(x, w, bias, y)

    def fixed(x: str, w: str, bias: str, y: str) -> list[NodeProto]:
        low, high = ranges[x]
        step, zero = f"{y}.step", f"{y}.zero"
        constants[step] = np.array((high - low) / 255, np.float32)
        constants[zero] = np.array(round(-255 * low / (high - low)), np.uint8)
        product = [f"{y}.bytes", f"{w}.integers", step, f"{w}.scales", zero, "", bias]
        return [
            helper.make_node("QuantizeLinear", [x, step, zero], [f"{y}.bytes"]),
            helper.make_node("MatMulIntegerToFloat", product, [y], domain=_RUNTIME),
        ]

    def by_position(x: str, w: str, bias: str, y: str) -> list[NodeProto]:
        product = [f"{y}.bytes", f"{w}.integers", "step", f"{w}.scales", "zero"]
        return [
            helper.make_node("Abs", [x], [f"{y}.size"]),
            helper.make_node("ReduceMax", [f"{y}.size"], [f"{y}.peak"], axes=[1]),
            helper.make_node("Div", [x, f"{y}.peak"], [f"{y}.unit"]),
            helper.make_node("QuantizeLinear", [f"{y}.unit", "step", "zero"], [f"{y}.bytes"]),
            helper.make_node("MatMulIntegerToFloat", product, [f"{y}.product"], domain=_RUNTIME),
            helper.make_node("Mul", [f"{y}.product", f"{y}.peak"], [f"{y}.scaled"]),
            helper.make_node("Add", [f"{y}.scaled", bias], [y]),
        ]

    constants: dict[str, NDArray[Any]] = {
        "step": np.array(1 / 127, np.float32),
        "zero": np.array(128, np.uint8),
    }
    result = _rewrite(model, dense)
    used = {name for node in result.graph.node for name in node.input}
    result.graph.initializer.extend(numpy_helper.from_array(constants[n], n) for n in constants if n in used)
    result.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
    return result


def _even_ranges(
    model: onnx.ModelProto, inputs: Mapping[str, NDArray[Any]]
) -> dict[str, tuple[float, float]]:
    """Of the dense layers' inputs in which no position towers over the usual ones."""
    probed = deepcopy(model)
    names = [node.input[0] for node in model.graph.node if node.op_type == "Gemm"]
    probed.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    ranges = {}
    for name, rows in zip(names, Runtime().open(probed.SerializeToString()).run(names, inputs), strict=True):
        low, high = _HEADROOM * min(float(rows.min()), 0), _HEADROOM * max(float(rows.max()), 0)
        if 0 < high - low <= _COARSER * 2 * np.median(np.abs(rows).max(1)):
            ranges[name] = low, high
    return ranges


def _rewrite(
    model: onnx.ModelProto, dense: Callable[[str, str, str, str], list[NodeProto]]
) -> onnx.ModelProto:
    """Replaces each dense layer, which torch exports as a Gemm with its weight transposed."""
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        if node.op_type != "Gemm" or node.input[1] not in stored:
            nodes.append(node)
            continue
        x, w, bias = node.input
        weight = numpy_helper.to_array(stored.pop(w)).T
        scales = np.maximum(np.abs(weight).max(axis=0), np.float32(1e-12)) / _LEVELS
        parts = {f"{w}.integers": np.round(weight / scales).astype(np.int8), f"{w}.scales": scales}
        stored |= {name: numpy_helper.from_array(value, name) for name, value in parts.items()}
        nodes += dense(x, w, bias, node.output[0])
    graph = helper.make_graph(nodes, "intent", model.graph.input, model.graph.output, list(stored.values()))
    return helper.make_model(graph, ir_version=model.ir_version, opset_imports=model.opset_import)
