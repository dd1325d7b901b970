"""Fits the cheap estimate of the encoder's embedding, in closed form."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from rulefuse.inference.model.arrays import unit
from rulefuse.inference.model.cascade import CHEAP_WORDS, Estimate
from rulefuse.inference.model.encoder import Encoder
from rulefuse.inference.model.features import Sentence
from rulefuse.training.data.corpus import Corpus, some

# More made-up sentences settle no more messages. Each costs a run of the encoder.
_MADE, _MADE_AN_ITEM, _MESSAGES = 3_000, 40, 5_000
_PENALTY, _MESSAGE_WEIGHT = 0.1, 3.0
_REPLACED = 0.25
_PROBES, _ENOUGH_MESSAGES = 2_000, 400
# Real messages are further from their estimates than made-up sentences are. With the probes' errors this much
# larger, the gate holds on validation messages. benchmarks/accuracy.py counts the answers that differ.
_HARDER = 1.15


def fit_estimate(encoder: Encoder, corpus: Corpus, messages: Sequence[str], rng: random.Random) -> Estimate:
    made = list(islice(_sentences(corpus, rng), min(_MADE, _MADE_AN_ITEM * len(corpus.taught))))
    worded = map(corpus.words, some(messages, _MESSAGES, rng))
    real = [corpus.read(words) for words in worded if 0 < len(words) <= CHEAP_WORDS]
    embeddings, _ = encoder.encode(made + real)
    inputs = np.pad(unit(encoder.summed(made + real)), ((0, 0), (0, 1)), constant_values=1).astype(float)
    weighted = inputs * np.repeat([1, _MESSAGE_WEIGHT], [len(made), len(real)])[:, None]
    inverse = np.linalg.inv(inputs.T @ weighted + _PENALTY * np.eye(inputs.shape[1]))
    weights = inverse @ (weighted.T @ embeddings)
    # What each sentence's error would be if it had been left out.
    errors = (inputs @ weights - embeddings) / (1 - (inputs @ inverse * weighted).sum(1, keepdims=True))
    errors[: len(made)] *= _HARDER
    probes = slice(-min(len(real) if len(real) >= _ENOUGH_MESSAGES else _PROBES, _PROBES), None)
    pairs = np.array([unit(embeddings + errors)[probes], embeddings[probes]], np.float16)
    return Estimate(weights[:-1].astype(np.float32), weights[-1].astype(np.float32), pairs)


def _sentences(corpus: Corpus, rng: random.Random) -> Iterator[Sentence]:
    """Training samples, and what lies between and beside them, as most real messages do."""
    samples, augmenter = corpus.samples(), corpus.augmenter
    assert augmenter
    own = [item.words for item in corpus.taught]
    everyday = [word for words in corpus.background for word in words] or [augmenter.odd_word()]

    def other_word() -> str:
        return rng.choice([augmenter.odd_word(), rng.choice(everyday), rng.choice(rng.choice(own))])

    def stray_words() -> list[str]:
        typos = [augmenter.typo(other_word()) for _ in range(rng.randint(0, 2))]
        numbers = [str(rng.randint(1, 10 ** rng.randint(1, 5))) for _ in range(rng.randint(0, 2))]
        return [*rng.choice(corpus.background or own)[: rng.randint(0, 8)], *typos, *numbers]

    while True:
        yield corpus.read([*stray_words(), *rng.choice(own), *stray_words()][:CHEAP_WORDS])
        yield next(samples).sentence
        first, second = rng.choice(own), rng.choice(own)
        spliced = first[: rng.randint(1, len(first))] + second[rng.randrange(len(second)) :]
        yield corpus.read(spliced[:CHEAP_WORDS])
        yield corpus.read([other_word() if rng.random() < _REPLACED else word for word in rng.choice(own)])
