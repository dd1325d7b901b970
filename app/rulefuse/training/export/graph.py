"""Turns a network into the files of a bundle, and checks that they answer as the network does."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from rulefuse.data.artifacts import Files
from rulefuse.errors import TrainingError
from rulefuse.inference.model import encoder as serving
from rulefuse.inference.model.arrays import to_npy
from rulefuse.inference.model.bundle import CPU_GRAPH, GRAPH, SINGLE_GRAPH, STATES, TAGS
from rulefuse.inference.model.features import Sentence
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.training.export.branch import with_early_stop
from rulefuse.training.export.quantise import integer_graph, narrow_graph
from rulefuse.training.learner import Learner
from rulefuse.training.networks.intents import Network

# The largest difference in any logit or familiarity that rounding in float32 explains.
EXACT = 2e-3
# The mean share of probability that 8-bit arithmetic may move between labels.
INTEGER_DRIFT = 0.02


def export(learner: Learner, folder: str, probes: Sequence[Sentence]) -> tuple[Files, dict[str, float]]:
    """The files, and how far each graph is from torch on the probes. The learner must be on the CPU."""
    network = learner.network.eval()
    files = {
        name: to_npy(table(torch.arange(len(table.owners))).detach().numpy())
        for name, table in ((TAGS, network.tags), (STATES, network.states))
        if table is not None
    }
    graph = _trace(learner, probes, padded=True)
    if network.unit == "words":
        files[SINGLE_GRAPH] = _trace(learner, probes, padded=False).SerializeToString()
    files[GRAPH] = (
        _encoder(narrow_graph(graph), learner) if network.unit == "pieces" else graph.SerializeToString()
    )
    expected = learner.serve(probes)
    alone, together = _answers(learner, files, probes)
    drift = {"drift": max(_gap(expected, alone), _gap(expected, together))}
    if not drift["drift"] <= EXACT:
        raise TrainingError(
            f"The exported model differs from the trained one by {drift['drift']:.2g}, so it was not "
            "published. Train again with another seed, recipe or encoder."
        )
    if network.unit == "pieces":
        quicker = {**files, CPU_GRAPH: _encoder(integer_graph(graph), learner)}
        alone, together = _answers(learner, quicker, probes)
        moved = float((expected[0].softmax(1) - alone[0].softmax(1)).abs().sum(1).mean() / 2)
        drift |= {"integer_drift": moved, "integer_batch_drift": _gap(alone, together)}
        if moved <= INTEGER_DRIFT and drift["integer_batch_drift"] <= EXACT:
            files = quicker
    return {f"{folder}/{name}": data for name, data in files.items()}, drift


def _encoder(graph: onnx.ModelProto, learner: Learner) -> bytes:
    stored: bytes = (with_early_stop(graph) if learner.side else graph).SerializeToString()
    return stored


def _trace(learner: Learner, probes: Sequence[Sentence], padded: bool) -> onnx.ModelProto:
    vectors, lengths, states = learner.inputs(
        sorted(probes[: 2 if padded else 1], key=lambda probe: -len(probe.words))
    )
    given = {"vectors": vectors, "lengths": lengths if padded else None, "states": states}
    inputs = {name: value.detach() for name, value in given.items() if value is not None}
    outputs = [*serving.OUTPUTS, serving.EMBEDDING]
    axes = {name: {0: "batch"} for name in (*inputs, *outputs)}
    axes["vectors"][1] = "length"
    if learner.side is None:
        return traced(learner.network, inputs, outputs, axes)
    axes[serving.WORD_STATES] = axes["vectors"]
    return traced(_WithWordStates(learner.network).eval(), inputs, [*outputs, serving.WORD_STATES], axes)


class _WithWordStates(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, vectors: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, ...]:
        with self.network.tapped() as tap:
            return *self.network(vectors, lengths), tap.states


def traced(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], axes: dict[str, dict[int, str]]
) -> onnx.ModelProto:
    """`inputs` are named as the module's arguments, and in their order."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but takes a fraction of the other's time; `export` checks it.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            (),
            buffer,  # type: ignore[arg-type]
            kwargs=inputs,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())


def _answers(learner: Learner, files: Files, probes: Sequence[Sentence]) -> list[tuple[Tensor, Tensor]]:
    """What the serving code makes of the files: one probe at a time, then all together."""
    served = serving.OnnxNetwork(files, "", learner.network.unit, learner.lexicon, Runtime())
    return [
        (torch.from_numpy(np.array([p.logits for p in found])), torch.tensor([p.familiarity for p in found]))
        for found in ([served.many([probe])[0] for probe in probes], served.many(probes))
    ]


def _gap(first: tuple[Tensor, Tensor], second: tuple[Tensor, Tensor]) -> float:
    return float(torch.cat([(a - b).abs().flatten() for a, b in zip(first, second, strict=True)]).max())
