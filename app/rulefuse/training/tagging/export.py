"""Turns a tagger's head into an ONNX graph, and checks that it answers as the head does."""

import torch
from torch import nn

from rulefuse.errors import TrainingError
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.training.export.graph import EXACT, traced
from rulefuse.training.learner import Learner
from rulefuse.training.tagging.head import TaggerHead
from rulefuse.training.tagging.task import Tagging

_PROBES = 8


@torch.no_grad()
def export_tagger(learner: Learner, tagging: Tagging, head: nn.Module, deep: bool) -> bytes:
    """The learner must be on the CPU."""
    assert isinstance(head, TaggerHead)
    head = head.to(learner.device).eval()
    learner.network.eval()
    prior = torch.zeros(head.tag_count)
    probes = []
    for sample in tagging.samples(_PROBES):
        states, features, _ = tagging.inputs(learner, [sample], deep)
        probes.append({"states": states, "features": features, "prior": prior})
    axes = {name: {1: "length"} for name in ("states", "features", "scores")}
    graph: bytes = traced(head, probes[0], ["scores"], axes).SerializeToString()
    session = Runtime().open(graph)
    for probe in probes:
        [scores] = session.run(None, {name: value.numpy() for name, value in probe.items()})
        if not (head(**probe).exp() - torch.from_numpy(scores).exp()).abs().max() <= EXACT:
            raise TrainingError(
                "The exported tagger differs from the trained one, so the model was not published. "
                "Train again with another seed, recipe or encoder."
            )
    return graph
