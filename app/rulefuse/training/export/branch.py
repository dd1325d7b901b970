"""Lets a graph stop once it has the word states, for a message whose intent is already decided.

onnxruntime runs every node, whichever outputs are asked for, so the later ones go into an `If`.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from rulefuse.inference.model.encoder import SCORED, WORD_STATES


def with_early_stop(model: onnx.ModelProto) -> onnx.ModelProto:
    """Adds the input `scored`, which is true unless given. Where it is false, only the states are meant."""
    graph = model.graph
    needed, early, late = {WORD_STATES}, [], []
    for node in reversed(graph.node):
        if needed.isdisjoint(node.output):
            late.append(node)
        else:
            early.append(node)
            needed.update(node.input)
    names = [output.name for output in graph.output if output.name != WORD_STATES]

    def branch(name: str, nodes: list[onnx.NodeProto], weights: list[onnx.TensorProto]) -> onnx.GraphProto:
        outputs = [helper.make_tensor_value_info(f"{name}.{n}", onnx.TensorProto.FLOAT, None) for n in names]
        return helper.make_graph(nodes, name, [], outputs, weights)

    # A branch may not define a name of the graph around it.
    inner = {name: f"go_on.{name}" for name in names}
    for node in late:
        for ends in node.input, node.output:
            ends[:] = [inner.get(name, name) for name in ends]
    choice = helper.make_node(
        "If",
        [SCORED],
        names,
        then_branch=branch("go_on", late[::-1], [w for w in graph.initializer if w.name not in needed]),
        else_branch=branch(
            "stop", [helper.make_node("Identity", [WORD_STATES], [f"stop.{n}"]) for n in names], []
        ),
    )
    result = helper.make_graph(
        [*early[::-1], choice],
        graph.name,
        [*graph.input, helper.make_tensor_value_info(SCORED, onnx.TensorProto.BOOL, [])],
        [helper.make_tensor_value_info(output.name, onnx.TensorProto.FLOAT, None) for output in graph.output],
        [
            *(w for w in graph.initializer if w.name in needed),
            numpy_helper.from_array(np.array(True), SCORED),
        ],
    )
    return helper.make_model(result, ir_version=model.ir_version, opset_imports=model.opset_import)
