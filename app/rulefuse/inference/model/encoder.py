"""Runs one exported network. Rule features are added here by look-up, so its graph never grows with rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rulefuse.data.artifacts import Files
from rulefuse.inference.model.arrays import Floats, from_npy, softmax
from rulefuse.inference.model.bundle import CPU_GRAPH, GRAPH, SINGLE_GRAPH, STATES, TAGS
from rulefuse.inference.model.features import Sentence, Unit, embed
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.runtime.onnx import Runtime

OUTPUTS = ["logits", "familiarity"]
EMBEDDING, WORD_STATES, SCORED = "embedding", "word_states", "scored"
# Positions in one run, padding included. More would only push a CPU's work out of its cache.
_POSITIONS = {"cpu": 384, "cuda": 16_384}
# Measured: a session takes about this many times the size of its graph, and this much besides.
_SESSION_GROWTH, _SESSION_BYTES = 2, 4 * 2**20
# The same for graphs as small as a BLSTM's, which need hardly any room to run.
_SMALL_GRAPH_BYTES, _SMALL_GROWTH, _SMALL_BYTES = 4 * 2**20, 1.25, 2**18


class WordStates(NamedTuple):
    """For the tagger: a row for each position, and what the network read."""

    rows: Floats
    words: Sequence[str]
    unit: Unit


@dataclass(slots=True)
class Prediction:
    """Calibrated logits over the model's labels, and how like what it knows the message is, from 0 to 1."""

    logits: Floats
    familiarity: float
    states: WordStates | None = None
    sentence: Sentence | None = None
    estimated: bool = False

    @property
    def probabilities(self) -> Floats:
        shares = softmax(self.logits) * self.familiarity
        return np.append(shares, np.float32(1 - self.familiarity))


class OnnxNetwork:
    def __init__(self, files: Files, folder: str, unit: Unit, lexicon: Lexicon, runtime: Runtime) -> None:
        own = {name.removeprefix(f"{folder}/"): files[name] for name in files if name.startswith(folder)}
        graph = own[CPU_GRAPH if runtime.device == "cpu" and CPU_GRAPH in own else GRAPH]
        session = runtime.open(graph)
        self._run = session.run
        self._embeds = any(output.name == EMBEDDING for output in session.get_outputs())
        self._tagged = any(output.name == WORD_STATES for output in session.get_outputs())
        stops = any(input.name == SCORED for input in session.get_overridable_initializers())
        self._unscored = {SCORED: np.array(False)} if stops else {}
        # Masking padding is a third of a small network's time, and a message alone has none.
        self._run_single = runtime.open(own[SINGLE_GRAPH]).run if SINGLE_GRAPH in own else None
        self._unit: Unit = unit
        self._lexicon = lexicon
        self._positions = _POSITIONS[runtime.device]
        self._tags: Floats | None = from_npy(own[TAGS]) if TAGS in own else None
        self._states: Floats | None = from_npy(own[STATES]) if STATES in own else None
        tables = sum(len(own.get(name, b"")) for name in (TAGS, STATES))
        self.nbytes = session_bytes(len(graph) + len(own.get(SINGLE_GRAPH, b""))) + tables

    def many(self, sentences: Sequence[Sentence]) -> list[Prediction]:
        if self._tagged:
            return [
                Prediction(logits, float(familiarity), WordStates(rows, sentence.words, self._unit))
                for (logits, familiarity, rows), sentence in zip(
                    self._each([*OUTPUTS, WORD_STATES], sentences), sentences, strict=True
                )
            ]
        return [
            Prediction(logits, float(familiarity)) for logits, familiarity in self._each(OUTPUTS, sentences)
        ]

    def word_states(self, sentences: Sequence[Sentence]) -> list[WordStates]:
        """Without the layers that only the intent needs."""
        found = zip(self._each([WORD_STATES], sentences, **self._unscored), sentences, strict=True)
        return [WordStates(rows, sentence.words, self._unit) for (rows,), sentence in found]

    def embed(self, sentences: Sequence[Sentence]) -> Floats:
        """A unit vector for each sentence. A graph of format 1 gives none, so its word vectors are summed."""
        if not self._embeds:
            sums = np.array(
                [self._lexicon.word_vectors(sentence.words).sum(axis=0) for sentence in sentences]
            )
            units: Floats = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)
            return units
        return np.array([row for (row,) in self._each([EMBEDDING], sentences)])

    def _each(self, names: list[str], sentences: Sequence[Sentence], **more: object) -> list[tuple[Any, ...]]:
        """For each sentence, its row of each output."""
        vectors = list(map(self._vectors, sentences))
        found: list[tuple[Any, ...]] = [()] * len(sentences)
        for group in self._groups(list(map(len, vectors))):
            outputs = self._outputs(names, [sentences[i] for i in group], [vectors[i] for i in group], more)
            for i, rows in zip(group, zip(*outputs, strict=True), strict=True):
                found[i] = rows
        return found

    def _vectors(self, sentence: Sentence) -> Floats:
        vectors, tags = embed(self._lexicon, self._unit, sentence)
        if self._tags is not None:
            for rule, first, last in tags:
                vectors[first:last] += self._tags[rule]
        return vectors

    def _groups(self, lengths: list[int]) -> Iterator[list[int]]:
        group: list[int] = []
        for i in sorted(range(len(lengths)), key=lengths.__getitem__):
            if group and (len(group) + 1) * lengths[i] > self._positions:
                yield group
                group = []
            group.append(i)
        if group:
            yield group

    def _outputs(
        self, names: list[str], sentences: Sequence[Sentence], vectors: list[Floats], more: dict[str, object]
    ) -> list[Floats]:
        inputs: dict[str, object]
        if self._run_single and len(vectors) == 1:
            run, inputs = self._run_single, {"vectors": vectors[0][None]}
        else:
            lengths = np.array([len(rows) for rows in vectors], np.int64)
            run, inputs = self._run, {"vectors": padded(vectors), "lengths": lengths}
        if self._states is not None:
            inputs["states"] = np.array([self._states[list(s.states)].sum(axis=0) for s in sentences])
        outputs: list[Floats] = run(names, inputs | more)
        return outputs


def session_bytes(graph_bytes: int) -> int:
    if graph_bytes < _SMALL_GRAPH_BYTES:
        return _SMALL_BYTES + int(_SMALL_GROWTH * graph_bytes)
    return _SESSION_BYTES + _SESSION_GROWTH * graph_bytes


def padded(vectors: Sequence[Floats]) -> Floats:
    batch = np.zeros((len(vectors), max(map(len, vectors)), vectors[0].shape[1]), np.float32)
    for row, rows in zip(batch, vectors, strict=True):
        row[: len(rows)] = rows
    return batch
