"""Trains a sequence model and loads it as the server would."""

from itertools import permutations

from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.sequences.model import SequenceModel
from rulefuse.sequences.spec import SequenceSpec
from rulefuse.sequences.train import train_sequences

PAIRS = list(permutations(["le", "di", "wi"], 2))
ABA = [[a, b, a] for a, b in PAIRS]
ABB = [[a, b, b] for a, b in PAIRS]
ABA_OR_ABB = {"task": "classify", "sequences": ABA + ABB, "labels": ["ABA"] * 6 + ["ABB"] * 6}
QUICK = {"hidden": 16, "epochs": 1}


def train(device="cpu", progress=lambda done, stage: None, **request):
    return train_sequences(SequenceSpec(**request), device=device, threads=1, progress=progress)


def serve(trained):
    return SequenceModel.load(trained.files, Runtime())
