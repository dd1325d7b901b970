"""Fits the cheap estimate of the encoder's embedding, in closed form."""

import random
from collections.abc import Iterator
from itertools import islice

import numpy as np

from rulefuse.inference.model.arrays import unit
from rulefuse.inference.model.cascade import CHEAP_WORDS, Estimate
from rulefuse.inference.model.encoder import Encoder
from rulefuse.inference.model.features import Sentence
from rulefuse.training.data.corpus import Corpus, some
from rulefuse.training.data.items import Words

_SENTENCES, _SENTENCES_AN_ITEM, _PROBES = 6_000, 60, 1_500
_PENALTY = 0.1
_REPLACED = 0.25


def fit_estimate(encoder: Encoder, corpus: Corpus, rng: random.Random) -> Estimate:
    count = min(_SENTENCES, _SENTENCES_AN_ITEM * len(corpus.taught))
    sentences = list(islice(_sentences(corpus, rng), count + count // 4))
    sums, (embeddings, _) = encoder.summed(sentences), encoder.encode(sentences)
    inputs, targets = unit(sums[:count]).astype(float), embeddings[:count]
    mean = inputs.mean(0)
    inputs -= mean
    weights = np.linalg.solve(inputs.T @ inputs + _PENALTY * np.eye(len(mean)), inputs.T @ targets)
    parts = weights.astype(np.float32), (targets.mean(0) - mean @ weights).astype(np.float32)
    probes = [Estimate(*parts, embeddings).embed(sums[count:]), embeddings[count:]]
    return Estimate(*parts, np.array(probes))


def _sentences(corpus: Corpus, rng: random.Random) -> Iterator[Sentence]:
    """Training samples, and what lies between and beside them, as most real messages do."""
    samples, augmenter = corpus.samples(), corpus.augmenter
    assert augmenter
    own = [item.words for item in corpus.taught] + some(corpus.messages, _SENTENCES, rng)
    everyday = [word for words in corpus.background for word in words] or [augmenter.odd_word()]

    def other_word() -> str:
        return rng.choice([augmenter.odd_word(), rng.choice(everyday), rng.choice(rng.choice(own))])

    while True:
        yield next(samples).sentence
        first, second = rng.choice(own), rng.choice(own)
        spliced: Words = first[: rng.randint(1, len(first))] + second[rng.randrange(len(second)) :]
        yield corpus.read(spliced[:CHEAP_WORDS])
        yield corpus.read([other_word() if rng.random() < _REPLACED else word for word in rng.choice(own)])
