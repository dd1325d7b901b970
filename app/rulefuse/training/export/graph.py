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
from rulefuse.inference.model.arrays import Floats, softmax, to_npy
from rulefuse.inference.model.bundle import CPU_GRAPH, GRAPH, SINGLE_GRAPH, STATES, TAGS
from rulefuse.inference.model.encoder import EMBEDDING, WORD_STATES, Encoder
from rulefuse.inference.model.features import Sentence
from rulefuse.inference.model.head import Head
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.training.export.branch import with_early_stop
from rulefuse.training.export.quantise import integer_graph, narrow_graph
from rulefuse.training.learner import Learner
from rulefuse.training.networks.intents import EncoderNetwork

# The largest difference in any number of an output that rounding in float32 explains.
EXACT = 2e-3
# The mean share of probability that 8-bit arithmetic may move between labels.
INTEGER_DRIFT = 0.02


def export(
    learner: Learner, head: Head, probes: Sequence[Sentence], with_states: bool
) -> tuple[Files, dict[str, float]]:
    """The files, and how far each graph is from torch on the probes. The learner must be on the CPU."""
    network = learner.network.eval()
    files = {
        name: to_npy(table(torch.arange(len(table.owners))).detach().numpy())
        for name, table in ((TAGS, network.tags), (STATES, network.states))
        if table is not None
    }
    graph = _trace(learner, probes, padded=True, with_states=with_states)

    def stored(model: onnx.ModelProto) -> bytes:
        data: bytes = (with_early_stop(model) if with_states else model).SerializeToString()
        return data

    if network.unit == "words":
        files[SINGLE_GRAPH] = stored(_trace(learner, probes, padded=False, with_states=False))
    files[GRAPH] = stored(narrow_graph(graph) if network.unit == "pieces" else graph)
    expected = softmax(head.scores(learner.exact_embeddings(probes).numpy()))
    alone, together = _probabilities(learner, head, files, probes)
    drift = {"drift": float(np.abs([alone - expected, together - expected]).max())}
    if not drift["drift"] <= EXACT:
        raise TrainingError(
            f"The exported model differs from the trained one by {drift['drift']:.2g}, so it was not "
            "published. Train again with another seed, recipe or encoder."
        )
    if network.unit == "pieces":
        vectors, lengths, _ = learner.inputs(probes)
        batch = {"vectors": vectors.detach().numpy(), "lengths": lengths.numpy()}
        quicker = {**files, CPU_GRAPH: stored(integer_graph(graph, batch))}
        alone, together = _probabilities(learner, head, quicker, probes)
        moved = float(np.abs(alone - expected).sum(1).mean() / 2)
        drift |= {"integer_drift": moved, "integer_batch_drift": float(np.abs(alone - together).max())}
        if moved <= INTEGER_DRIFT and drift["integer_batch_drift"] <= EXACT:
            files = quicker
    return files, drift


def _trace(learner: Learner, probes: Sequence[Sentence], padded: bool, with_states: bool) -> onnx.ModelProto:
    vectors, lengths, states = learner.inputs(
        sorted(probes[: 2 if padded else 1], key=lambda probe: -len(probe.words))
    )
    given = {"vectors": vectors, "lengths": lengths if padded else None, "states": states}
    inputs = {name: value.detach() for name, value in given.items() if value is not None}
    axes = {name: {0: "batch"} for name in (*inputs, EMBEDDING)}
    axes["vectors"][1] = "length"
    if not with_states:
        return traced(learner.network, inputs, [EMBEDDING], axes)
    assert isinstance(learner.network, EncoderNetwork)
    axes[WORD_STATES] = axes["vectors"]
    return traced(_WithWordStates(learner.network).eval(), inputs, [EMBEDDING, WORD_STATES], axes)


class _WithWordStates(nn.Module):
    def __init__(self, network: EncoderNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.with_word_states(vectors, lengths)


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


def _probabilities(learner: Learner, head: Head, files: Files, probes: Sequence[Sentence]) -> list[Floats]:
    """What the serving code makes of the files: one probe at a time, then all together."""
    served = Encoder(files, learner.network.unit, learner.lexicon, Runtime())
    alone = np.concatenate([served.encode([probe])[0] for probe in probes])
    return [softmax(head.scores(embeddings)) for embeddings in (alone, served.encode(probes)[0])]
