"""Stores an encoder's dense layers as small integers, and multiplies in integers on a CPU.

onnxruntime's own dynamic quantisation takes one scale from the whole batch, so a message's scores would
depend on its batch-mates. Here each position has its own scale.
"""

from collections.abc import Callable

import numpy as np
import onnx
import torch
from onnx import NodeProto, helper, numpy_helper
from torch import nn

# Seven bits: with eight, a pair of products can overflow 16 bits on an x86 CPU that lacks VNNI.
_LEVELS = 63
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


def integer_graph(model: onnx.ModelProto) -> onnx.ModelProto:
    def dense(x: str, w: str, bias: str, y: str) -> list[NodeProto]:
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

    result = _rewrite(model, dense)
    result.graph.initializer.append(numpy_helper.from_array(np.array(1 / 127, np.float32), "step"))
    result.graph.initializer.append(numpy_helper.from_array(np.array(128, np.uint8), "zero"))
    result.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
    return result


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
