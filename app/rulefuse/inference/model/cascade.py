"""From messages to predictions: by the estimate of the embedding where it is clear, else by the encoder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulefuse.inference.model.arrays import Floats, softmax
from rulefuse.inference.model.correction import Correction
from rulefuse.inference.model.encoder import Encoder
from rulefuse.inference.model.estimate import Estimate, Gate
from rulefuse.inference.model.features import Message, Prediction, Reader, Sentence
from rulefuse.inference.model.head import Head
from rulefuse.inference.model.labels import Labels

# A longer message is too much work for the event loop, and too mixed for a sum of word vectors.
CHEAP_WORDS = 40

# Bounds the vectors held at once, whatever the size of a batch.
_CHUNK = 128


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
            embeddings = estimate.embed(sentences, self.encoder.summed(sentences))
            probabilities = self.probabilities(embeddings)
            intents = probabilities[:, :-1]
            bests = np.maximum.reduce(intents, 1)
            intents *= (gate.shown(bests) / (bests + 1e-30))[:, None]
            probabilities[:, -1] = 1 - np.add.reduce(intents, 1)
            settled = (bests < gate.low) | (bests > gate.high) | (probabilities[:, -1] > gate.none)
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
