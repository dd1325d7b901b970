"""Trains a sequence model: from a request to a checked bundle and its report.

Training stops when the loss on held-out examples has stopped improving. A small set is then trained on again
in full, for the best number of epochs, so that it loses nothing to validation.
"""

from hashlib import sha256
from typing import Any

import numpy as np

from rulefuse.data.artifacts import Files, Progress, Trained
from rulefuse.inference.model.window import Window
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.sequences import export
from rulefuse.sequences.examples import Examples, Ids, tabulate
from rulefuse.sequences.fit import BLIND_EPOCHS, TRUSTED, Score, Share, fit, fit_until_best, start_alike
from rulefuse.sequences.model import GRAPH, MANIFEST, Manifest, SequenceModel
from rulefuse.sequences.network import SequenceNetwork
from rulefuse.sequences.spec import SequenceSpec
from rulefuse.training.device import Device
from rulefuse.training.train import prepare

# Up to this many examples none can be spared, and a second training on all of them takes seconds.
_REFIT_EXAMPLES = 20_000


def train_sequences(spec: SequenceSpec, *, device: Device, threads: int, progress: Progress) -> Trained:
    """The same request gives the same bundle on the same hardware and number of threads."""
    where = prepare(device, threads, spec.seed)
    progress(0.0, "reading the sequences")
    vocabulary = sorted({token for tokens in spec.sequences for token in tokens})
    labels = sorted(set(spec.labels or ()))
    outputs = len(labels or vocabulary)
    table, held = tabulate(spec, Window(vocabulary, spec.chosen_context), labels)
    refit = len(table) <= _REFIT_EXAMPLES or not held.any()

    def untrained(examples: Examples) -> SequenceNetwork:
        return start_alike(SequenceNetwork(spec, len(vocabulary), outputs).to(where), examples)

    def stage(name: str, start: float, end: float) -> Share:
        return lambda done: progress(start + (end - start) * done, name)

    epochs, validation, baseline = min(spec.epochs, BLIND_EPOCHS), None, None
    if held.any():
        kept, held_out = Examples.merge(table[~held]), Examples.merge(table[held])
        advance = stage("training", 0.0, 0.5 if refit else 0.95)
        best = fit_until_best(untrained(kept), kept, held_out, spec.epochs, advance)
        network, epochs, validation = best.network, best.epochs, best.validation
        baseline = _by_frequency(table[~held, -1], table[held, -1], outputs)
    if refit:
        everything = Examples.merge(table)
        # A classifier may learn its examples by heart before it finds their pattern, and how soon it finds
        # it is luck. So one that validation vouches for is trained on, not replaced by an untested one.
        if spec.task == "predict" or held.sum() < TRUSTED:
            network = untrained(everything)
        network = fit(network, everything, epochs, stage("training on all the data", 0.5, 0.95))

    progress(0.95, "exporting")
    files = _bundle(spec, export.trace(network.cpu()), vocabulary, labels)
    report: dict[str, Any] = {
        "task": spec.task,
        "network": spec.chosen_network,
        "fusion": spec.chosen_fusion,
        "units": spec.units,
        "context": spec.chosen_context,
        "seed": spec.seed,
        "device": where.type,
        "vocabulary": len(vocabulary),
        "sample": _sample(spec),
        "examples": len(table),
        "validation_examples": int(held.sum()),
        "epochs": epochs,
        "refitted": refit,
        "validation_loss": validation and validation.loss,
        "baseline_loss": baseline and baseline.loss,
        "validation_accuracy": validation and validation.accuracy,
        "baseline_accuracy": baseline and baseline.accuracy,
        "drift": export.check(network, SequenceModel.load(files, Runtime()), table),
    }
    return Trained(files, report)


def _sample(spec: SequenceSpec) -> list[str]:
    """Tokens to try: the end of the first sequence to label, or the start of one to go on with."""
    if spec.task == "classify":
        return spec.sequences[0][-spec.chosen_context :]
    return next(tokens for tokens in spec.sequences if len(tokens) > 1)[:-1][:2]


def _by_frequency(seen: Ids, held: Ids, outputs: int) -> Score:
    """The score of ignoring the input: each answer by its frequency, with one added to each count."""
    counts = np.bincount(seen, minlength=outputs) + 1
    return Score(float(-np.log(counts[held] / counts.sum()).mean()), float((held == counts.argmax()).mean()))


def _bundle(spec: SequenceSpec, graph: bytes, vocabulary: list[str], labels: list[str]) -> Files:
    shortest = min(spec.chosen_context, *map(len, spec.sequences)) if spec.task == "classify" else 1
    manifest = Manifest(
        task=spec.task,
        context=spec.chosen_context,
        shortest=shortest,
        vocabulary=vocabulary,
        labels=labels,
        graph_sha256=sha256(graph).hexdigest(),
    )
    return {MANIFEST: manifest.model_dump_json().encode(), GRAPH: graph}
