"""Runs one exported network. Rule features are added here by look-up, so its graph never grows with rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulefuse.artifacts import Files
from rulefuse.inference.arrays import Floats, from_npy
from rulefuse.inference.bundle import CPU_GRAPH, GRAPH, STATES, TAGS
from rulefuse.inference.features import Sentence, Unit, embed
from rulefuse.inference.lexicon import Lexicon
from rulefuse.inference.runtime import Runtime

# Positions in one run, padding included. More would only push a CPU's work out of its cache.
_POSITIONS = {"cpu": 384, "cuda": 16_384}
# Measured: a session takes about this many times the size of its graph, and this much besides.
_SESSION_GROWTH, _SESSION_BYTES = 2, 4 * 2**20


@dataclass(frozen=True, slots=True)
class Prediction:
    """Calibrated logits over the model's labels, and how like what it knows the message is, from 0 to 1."""

    logits: Floats
    familiarity: float


class Network:
    def __init__(self, files: Files, folder: str, unit: Unit, lexicon: Lexicon, runtime: Runtime) -> None:
        own = {name.removeprefix(f"{folder}/"): files[name] for name in files if name.startswith(folder)}
        graph = own[CPU_GRAPH if runtime.device == "cpu" and CPU_GRAPH in own else GRAPH]
        self._run = runtime.open(graph).run
        self._unit: Unit = unit
        self._lexicon = lexicon
        self._positions = _POSITIONS[runtime.device]
        self._tags: Floats | None = from_npy(own[TAGS]) if TAGS in own else None
        self._states: Floats | None = from_npy(own[STATES]) if STATES in own else None
        tables = sum(len(own.get(name, b"")) for name in (TAGS, STATES))
        self.nbytes = _SESSION_BYTES + _SESSION_GROWTH * len(graph) + tables

    def one(self, sentence: Sentence) -> Prediction:
        logits, familiarity = self._run(None, self._inputs([sentence], [self._vectors(sentence)]))
        return Prediction(logits[0], familiarity.item())

    def many(self, sentences: Sequence[Sentence]) -> list[Prediction]:
        vectors = [self._vectors(sentence) for sentence in sentences]
        found: dict[int, Prediction] = {}
        for group in self._groups([len(rows) for rows in vectors]):
            inputs = self._inputs([sentences[i] for i in group], [vectors[i] for i in group])
            logits, familiarity = self._run(None, inputs)
            found.update(zip(group, map(Prediction, logits, familiarity.tolist()), strict=True))
        return [found[i] for i in range(len(sentences))]

    def _vectors(self, sentence: Sentence) -> Floats:
        vectors, tags = embed(self._lexicon, self._unit, sentence)
        if self._tags is not None:
            for rule, first, last in tags:
                vectors[first:last] += self._tags[rule]
        return vectors

    def _groups(self, lengths: list[int]) -> Iterator[list[int]]:
        """An encoder skips its padding. A BLSTM's graph has no mask, so it gets equal lengths only."""
        group: list[int] = []
        for i in sorted(range(len(lengths)), key=lengths.__getitem__):
            full = (len(group) + 1) * lengths[i] > self._positions
            if group and (full or (self._unit == "words" and lengths[i] != lengths[group[0]])):
                yield group
                group = []
            group.append(i)
        if group:
            yield group

    def _inputs(self, sentences: list[Sentence], vectors: list[Floats]) -> dict[str, object]:
        inputs: dict[str, object] = {"vectors": vectors[0][None] if len(vectors) == 1 else padded(vectors)}
        if self._unit == "pieces":
            inputs["lengths"] = np.array([len(rows) for rows in vectors], np.int64)
        if self._states is not None:
            inputs["states"] = np.array([self._states[list(s.states)].sum(axis=0) for s in sentences])
        return inputs


def padded(vectors: Sequence[Floats]) -> Floats:
    batch = np.zeros((len(vectors), max(map(len, vectors)), vectors[0].shape[1]), np.float32)
    for row, rows in zip(batch, vectors, strict=True):
        row[: len(rows)] = rows
    return batch
