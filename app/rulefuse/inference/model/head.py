"""The head: from an embedding to a probability for each intent and, last, for "none".

A linear layer ranks the intents. The log odds that the message is in scope at all are linear in three
cosines, which fold into one vector for each of the best intent's examples. So a message costs a dot product
for each intent and for a few examples. `correction.py` adds what was learnt since the training.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from rulefuse.errors import BadBundle
from rulefuse.inference.model.arrays import Floats, Integers, from_npz, log_softmax, to_npz

VERSION = 1


@dataclass(frozen=True, eq=False)
class Head:
    """An embedding's first `width` numbers are a unit vector, which cosines are taken of."""

    width: int
    weights: Floats
    biases: Floats
    centres: Floats
    scope: Floats
    """What the log odds gain from the cosines to the best intent's centre, to its nearest example, and on
    average to the other centres: what is near all of them has only the project's topic. Then their bias."""
    examples: Floats
    """The embeddings of some training sentences, with their exact-match `keys`. A label of -1 is "none"."""
    labels: Integers
    keys: Integers

    def scores(self, embeddings: Floats) -> Floats:
        """Each intent's log probability if the message is in scope, then the log odds that it is not."""
        logits = embeddings @ self.weights + self.biases
        nearness = self._anchors.take(logits.argmax(1), 0) @ embeddings[:, :, None]
        return np.concatenate([log_softmax(logits), -self.scope[3] - np.maximum.reduce(nearness, 1)], 1)

    @cached_property
    def _anchors(self) -> Floats:
        """The same number for each intent. One that has no example uses its centre."""
        centre, example, others, _ = self.scope
        count = len(self.centres)
        shared = centre * self.centres + others * (self.centres.sum(0) - self.centres) / count
        rows: list[list[int]] = [[] for _ in range(count)]
        for row, label in enumerate(self.labels.tolist()):
            if label >= 0:
                rows[label].append(count + row)
        most = max(1, *map(len, rows))
        chosen = [((own or [label]) * most)[:most] for label, own in enumerate(rows)]
        nearest = np.concatenate([self.centres, self.examples])[chosen]
        nearest[:, :, self.width :] = 0
        anchors: Floats = shared[:, None] + example * nearest
        return anchors

    @property
    def nbytes(self) -> int:
        return self._anchors.nbytes + self.examples.nbytes + 2 * self.weights.nbytes

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return to_npz(arrays | {"version": VERSION, "examples": self.examples.astype(np.float16)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = from_npz(data)
        if arrays.pop("version") > VERSION:
            raise BadBundle("The model's head was written by a later release. Upgrade Rulefuse.")
        return cls(**arrays | {"examples": arrays["examples"].astype(np.float32)})
