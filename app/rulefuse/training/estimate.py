"""Fits the cheap estimate of the encoder's embedding, in closed form."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from rulefuse.inference.model.arrays import Floats, unit
from rulefuse.inference.model.cascade import CHEAP_WORDS
from rulefuse.inference.model.encoder import Encoder
from rulefuse.inference.model.estimate import Estimate, ngram_keys
from rulefuse.inference.model.features import Sentence
from rulefuse.training.data.corpus import Corpus, some

# More made-up sentences settle no more messages. Each costs a run of the encoder.
_MADE, _MADE_AN_ITEM, _MESSAGES = 3_000, 40, 5_000
_PENALTY, _MESSAGE_WEIGHT = 0.1, 3.0
# More words and pairs than this settle hardly more messages.
_NGRAMS, _NGRAM_WEIGHT = 1_000, 0.3
_REPLACED = 0.25
_PROBES, _ENOUGH_MESSAGES = 2_000, 400
# New messages are further from their estimates than made-up sentences are, or messages that the network was
# trained on. With those probes' errors this much larger, the gate holds on validation messages.
# benchmarks/accuracy.py counts the answers that differ.
_HARDER = 1.45


def fit_estimate(encoder: Encoder, corpus: Corpus, messages: Sequence[str], rng: random.Random) -> Estimate:
    made = list(islice(_sentences(corpus, rng), min(_MADE, _MADE_AN_ITEM * len(corpus.taught))))
    worded = map(corpus.words, some(messages, _MESSAGES, rng))
    real = [corpus.read(words) for words in worded if 0 < len(words) <= CHEAP_WORDS]
    sentences = made + real
    embeddings, _ = encoder.encode(sentences)
    sums = unit(encoder.summed(sentences))
    keys, ngrams = _common_ngrams(sentences)
    inputs = np.hstack([sums, _NGRAM_WEIGHT * ngrams, np.ones((len(sums), 1), np.float32)])
    weighted = inputs * np.repeat(np.array([1, _MESSAGE_WEIGHT], np.float32), [len(made), len(real)])[:, None]
    inverse = np.linalg.inv(inputs.T @ weighted + _PENALTY * np.eye(inputs.shape[1])).astype(np.float32)
    weights = inverse @ (weighted.T @ embeddings)
    probes = slice(-min(len(real) if len(real) >= _ENOUGH_MESSAGES else _PROBES, _PROBES), None)
    # What each sentence's error would be if it had been left out.
    leverages = (inputs[probes] @ inverse * weighted[probes]).sum(1, keepdims=True)
    errors = (inputs[probes] @ weights - embeddings[probes]) / (1 - leverages)
    unseen = 0 if corpus.messages else len(real)
    errors[: max(len(errors) - unseen, 0)] *= _HARDER
    pairs = np.array([unit(embeddings[probes] + errors), embeddings[probes]], np.float16)
    width = sums.shape[1]
    weights[width:-1] *= _NGRAM_WEIGHT
    return Estimate(weights[:width], weights[-1], np.array(keys), weights[width:-1], pairs)


def _common_ngrams(sentences: Sequence[Sentence]) -> tuple[list[int], Floats]:
    """Their keys, and each sentence's counts of them over the root of its length."""
    found = [ngram_keys(sentence.words) for sentence in sentences]
    common = Counter(chain.from_iterable(found)).most_common(_NGRAMS)
    columns = {key: column for column, (key, _) in enumerate(common)}
    counts = np.zeros((len(sentences), len(columns)), np.float32)
    for row, keys, sentence in zip(counts, found, sentences, strict=True):
        np.add.at(row, [columns[key] for key in keys if key in columns], len(sentence.words) ** -0.5)
    return list(columns), counts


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
