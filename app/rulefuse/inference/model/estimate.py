"""A cheap estimate of the encoder's embedding, and the gate that says where it can be trusted.

It is a ridge regression on the sum of the message's word vectors, and on the project's common words and pairs
of words. It goes through the same head, and is trusted where the best intent's probability is very high or
very low.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from rulefuse.data.settings import DEFAULT_THRESHOLD
from rulefuse.inference.model.arrays import Floats, Integers, from_npz, to_npz, unit
from rulefuse.inference.model.features import Sentence

# Of the probes, so that at most 1% of real answers differ from the encoder's. On validation data, real
# messages are wrongly refused more often than the probes show, and wrongly answered less often.
_WRONGLY_REFUSED, _WRONGLY_ANSWERED = 0.002, 0.006
# However well the probes agree, a close answer is the encoder's.
_MOST_REFUSED, _LEAST_ANSWERED = 0.3, 0.7
# Near a bot's topic, the estimate is often sure where the encoder only leans. So above `MODEST` it shows less
# than it finds, and `_CONFIDENT` only where the encoder would too, for all but this share of the probes.
MODEST, _CONFIDENT, _OVERCONFIDENT = 0.85, 0.9, 0.015


class Gate(NamedTuple):
    """The estimate settles a message whose best intent is below `low` or above `high`."""

    low: float
    high: float
    confident: float = _CONFIDENT
    """What it must find to show `_CONFIDENT`."""
    none: float = 2
    """It also settles a message whose probability of "none" is above this."""

    def shown(self, found: Floats) -> NDArray[np.float64]:
        return np.interp(found, (0, MODEST, self.confident, 1), (0, MODEST, _CONFIDENT, 1))


@dataclass(frozen=True, eq=False)
class Estimate:
    """`probes` are some sentences' estimates, made without them, and then their embeddings."""

    weights: Floats
    bias: Floats
    keys: Integers
    ngrams: Floats
    """What the word or pair with each of the `keys` adds, over the root of the message's length."""
    probes: NDArray[np.float16]

    def embed(self, sentences: Sequence[Sentence], sums: Floats) -> Floats:
        embeddings, row_of = unit(sums) @ self.weights + self.bias, self._rows
        for embedding, sentence in zip(embeddings, sentences, strict=True):
            rows = [row_of[key] for key in ngram_keys(sentence.words) if key in row_of]
            embedding += np.add.reduce(self.ngrams.take(rows, 0)) / len(sentence.words) ** 0.5
        return unit(embeddings)

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {key: row for row, key in enumerate(self.keys.tolist())}

    def gate(self, probabilities: Callable[[Floats], Floats]) -> Gate:
        """The widest at which few answers differ from the encoder's, with the head as it is now."""
        estimated, true = (probabilities(rows.astype(np.float32))[:, :-1] for rows in self.probes)
        best, answered = estimated.max(1), true.max(1) >= DEFAULT_THRESHOLD
        mistaken = ~answered | (estimated.argmax(1) != true.argmax(1))
        wrongly_refused = np.sort(best[answered])[int(_WRONGLY_REFUSED * len(best)) :]
        wrongly_answered = -np.sort(-best[mistaken])[int(_WRONGLY_ANSWERED * len(best)) :]
        order = np.argsort(-best)
        doubted = np.cumsum(true[order, estimated.argmax(1)[order]] < _CONFIDENT)
        borne_out = best[order][doubted <= _OVERCONFIDENT * np.arange(len(best))]
        return Gate(
            float(wrongly_refused.min(initial=_MOST_REFUSED)),
            float(wrongly_answered.max(initial=_LEAST_ANSWERED)),
            max(float(borne_out.min(initial=0.99)), _CONFIDENT),
        )

    @property
    def nbytes(self) -> int:
        return self.weights.nbytes + self.ngrams.nbytes + self.probes.nbytes

    def to_bytes(self) -> bytes:
        return to_npz({field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**from_npz(data))


def ngram_keys(words: Sequence[str]) -> list[int]:
    """Hashes of the words and of their pairs. The first and last word also pair with the ends."""
    own = [crc32(word.encode()) for word in words]
    return own + [first << 31 ^ second for first, second in pairwise([2, *own, 2])]
