"""Turns a network into an ONNX graph, and checks that the served model answers as the network does."""

import io
import warnings

import numpy as np
import torch

from rulefuse.errors import TrainingError
from rulefuse.sequences.examples import Ids
from rulefuse.sequences.fit import disguise
from rulefuse.sequences.model import SequenceModel
from rulefuse.sequences.network import SequenceNetwork

_PROBES = 50
# The largest difference in any probability that rounding in float32 explains.
_EXACT = 1e-4


def trace(network: SequenceNetwork) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.ones(1, network.context, dtype=torch.long),),
            graph,  # type: ignore[arg-type]
            input_names=["ids"],
            output_names=["logits"],
            dynamic_axes={"ids": {0: "batch"}, "logits": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()


@torch.no_grad()
def check(network: SequenceNetwork, served: SequenceModel, table: Ids) -> float:
    """The largest difference on rows of the table, half of them with unseen tokens, alone and in a batch."""
    rows = torch.from_numpy(table[np.linspace(0, len(table) - 1, _PROBES, dtype=int)])
    ids, _ = disguise(rows[:, :-1], rows[:, -1], network, share=0.5)
    expected = network(ids).softmax(dim=1).numpy()
    alone = np.concatenate([served.probabilities([row]) for row in ids.tolist()])
    drift = float(np.abs(np.stack([alone, served.probabilities(ids.tolist())]) - expected).max())
    if not drift <= _EXACT:
        raise TrainingError(
            f"The exported sequence model differs from the trained one by {drift:.2g} in a probability, so "
            "it was not published. Train again with another seed or network."
        )
    return drift
