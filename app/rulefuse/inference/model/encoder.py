"""Runs an exported network, up to the embedding.

Rule features are added here by look-up, so the graph never grows with the rules.
"""

from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from rulefuse.data.artifacts import Files
from rulefuse.inference.model.arrays import Floats, from_npy
from rulefuse.inference.model.bundle import CPU_GRAPH, GRAPH, SINGLE_GRAPH, STATES, TAGS
from rulefuse.inference.model.features import Sentence, Unit, embed
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.runtime.onnx import Runtime

EMBEDDING, WORD_STATES, SCORED = "embedding", "word_states", "scored"
# Positions in one run, padding included. More would only push a CPU's work out of its cache.
_POSITIONS = {"cpu": 384, "cuda": 16_384}
# Three times what an inbox reviews, at about 2 kB each.
_REMEMBERED = 15_000
# Measured: a session takes about this many times the size of its graph, and this much besides.
_SESSION_GROWTH, _SESSION_BYTES = 2, 4 * 2**20
# The same for graphs as small as a BLSTM's, which need hardly any room to run.
_SMALL_GRAPH_BYTES, _SMALL_GROWTH, _SMALL_BYTES = 4 * 2**20, 1.25, 2**18


class Encoder:
    def __init__(self, files: Files, unit: Unit, lexicon: Lexicon, runtime: Runtime) -> None:
        graph = files[CPU_GRAPH if runtime.device == "cpu" and CPU_GRAPH in files else GRAPH]
        session = runtime.open(graph)
        self._run = session.run
        self.outputs = [output.name for output in session.get_outputs()]
        stops = any(input.name == SCORED for input in session.get_overridable_initializers())
        self._unscored = {SCORED: np.array(False)} if stops else {}
        # Masking padding is a third of a small network's time, and a message alone has none.
        self._run_single = runtime.open(files[SINGLE_GRAPH]).run if SINGLE_GRAPH in files else None
        self._memory: dict[Hashable, Floats] | None = None
        self.unit: Unit = unit
        self.lexicon = lexicon
        self._positions = _POSITIONS[runtime.device]
        self._tags: Floats | None = from_npy(files[TAGS]) if TAGS in files else None
        self._states: Floats | None = from_npy(files[STATES]) if STATES in files else None
        tables = sum(len(files.get(name, b"")) for name in (TAGS, STATES))
        self.nbytes = session_bytes(len(graph) + len(files.get(SINGLE_GRAPH, b""))) + tables

    def remembering(self) -> Self:
        """A copy that keeps the embeddings of its last few thousand sentences, and gives no states."""
        encoder = copy(self)
        encoder._memory = {}
        return encoder

    def encode(self, sentences: Sequence[Sentence]) -> tuple[Floats, Sequence[Floats | None]]:
        """The embeddings and, where a tagger reads them, the states of each sentence's positions."""
        if (memory := self._memory) is None:
            return self._encode(sentences)
        keys: list[Hashable] = [(*sentence.words, *sentence.tags) for sentence in sentences]
        found = {key: row for key in keys if (row := memory.get(key)) is not None}
        if new := {key: sentence for key, sentence in zip(keys, sentences, strict=True) if key not in found}:
            found.update(zip(new, self._encode(list(new.values()))[0], strict=True))
            if len(memory) > _REMEMBERED:
                memory.clear()
            memory.update(found)
        return np.array([found[key] for key in keys]), [None] * len(keys)

    def _encode(self, sentences: Sequence[Sentence]) -> tuple[Floats, Sequence[Floats | None]]:
        found = self._each(self.outputs, sentences)
        return np.array([row[0] for row in found]), [row[1] if len(row) > 1 else None for row in found]

    def word_states(self, sentences: Sequence[Sentence]) -> list[Floats]:
        """Without the layers that only the embedding needs."""
        return [rows for (rows,) in self._each([WORD_STATES], sentences, **self._unscored)]

    def summed(self, sentences: Sequence[Sentence]) -> Floats:
        """Each sentence's word vectors, with their tags, added up."""
        sums = self.lexicon.word_sums([sentence.words for sentence in sentences])
        if self._tags is not None:
            for row, sentence in enumerate(sentences):
                for rule, first, last in sentence.tags:
                    sums[row] += (last - first) * self._tags[rule]
        return sums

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
        vectors, tags = embed(self.lexicon, self.unit, sentence)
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
