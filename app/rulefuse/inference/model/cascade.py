"""From messages to predictions: by a cheap estimate of the embedding where it is clear, else by the encoder.

The estimate is a ridge regression on the sum of the message's word vectors. It goes through the same head,
and is trusted where the best intent's probability is very high or very low.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rulefuse.data.settings import DEFAULT_THRESHOLD
from rulefuse.inference.model.arrays import Floats, from_npz, softmax, to_npz, unit
from rulefuse.inference.model.correction import Correction
from rulefuse.inference.model.encoder import Encoder
from rulefuse.inference.model.features import Message, Prediction, Reader, Sentence
from rulefuse.inference.model.head import Head
from rulefuse.inference.model.labels import Labels

# A longer message is too much work for the event loop, and too mixed for a sum of word vectors.
CHEAP_WORDS = 40

# Bounds the vectors held at once, whatever the size of a batch.
_CHUNK = 128
# Of the probes, for each side of the gate, so that at most 1% of real answers differ from the encoder's.
_DISAGREEING = 0.002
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


@dataclass(frozen=True, eq=False)
class Estimate:
    """`probes` are some sentences' estimates, made without them, and then their embeddings."""

    weights: Floats
    bias: Floats
    probes: NDArray[np.float16]

    def embed(self, sums: Floats) -> Floats:
        return unit(unit(sums) @ self.weights + self.bias)

    def gate(self, probabilities: Callable[[Floats], Floats]) -> Gate:
        """The widest at which few answers differ from the encoder's, with the head as it is now."""
        estimated, true = (probabilities(rows.astype(np.float32))[:, :-1] for rows in self.probes)
        best, answered = estimated.max(1), true.max(1) >= DEFAULT_THRESHOLD
        allowed = int(_DISAGREEING * len(best))
        wrongly_refused = np.sort(best[answered])[allowed:]
        wrongly_answered = -np.sort(-best[~answered | (estimated.argmax(1) != true.argmax(1))])[allowed:]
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
        return self.weights.nbytes + self.probes.nbytes

    def to_bytes(self) -> bytes:
        return to_npz(vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**from_npz(data))


@dataclass(frozen=True, eq=False)
class Scorer:
    """The stages. They are apart from the model, which would else keep itself alive through them."""

    reader: Reader
    encoder: Encoder
    head: Head
    correction: Correction | None
    outputs: Labels

    def probabilities(self, embeddings: Floats) -> Floats:
        scores = self.head.scores(embeddings)
        if self.correction:
            scores = self.correction.apply(scores, embeddings)
        return self.outputs.fold(softmax(scores))

    def embeddings(self, messages: Sequence[Message]) -> Floats:
        return np.concatenate([self.encoder.encode(sentences)[0] for sentences in self.read(messages)])

    def encode(self, messages: Sequence[Message]) -> list[Prediction]:
        predictions: list[Prediction] = []
        for sentences in self.read(messages):
            embeddings, states = self.encoder.encode(sentences)
            predictions += map(Prediction, self.probabilities(embeddings), sentences, states)
        return predictions

    def estimate(
        self, estimate: Estimate, gate: Gate, messages: Sequence[Message]
    ) -> list[Prediction | None]:
        predictions: list[Prediction | None] = []
        for sentences in self.read(messages):
            embeddings = estimate.embed(self.encoder.summed(sentences))
            probabilities = self.probabilities(embeddings)
            intents = probabilities[:, :-1]
            bests = np.maximum.reduce(intents, 1)
            intents *= (
                np.interp(bests, (0, MODEST, gate.confident, 1), (0, MODEST, _CONFIDENT, 1)) / (bests + 1e-30)
            )[:, None]
            probabilities[:, -1] = 1 - np.add.reduce(intents, 1)
            settled = (bests < gate.low) | (bests > gate.high)
            if self.correction:
                settled &= ~self.correction.is_near_a_mistake(embeddings)
            predictions += [
                Prediction(row, sentence, None, True) if clear else None
                for row, sentence, clear in zip(probabilities, sentences, settled.tolist(), strict=True)
            ]
        return predictions

    def read(self, messages: Sequence[Message]) -> Iterator[list[Sentence]]:
        for start in range(0, len(messages), _CHUNK):
            yield list(map(self.reader.sentence, messages[start : start + _CHUNK]))


def short_only(
    run: Callable[[Sequence[Message]], Sequence[Prediction | None]], messages: Sequence[Message]
) -> list[Prediction | None]:
    found = iter(run([message for message in messages if len(message.tokens) <= CHEAP_WORDS]))
    return [next(found) if len(message.tokens) <= CHEAP_WORDS else None for message in messages]
