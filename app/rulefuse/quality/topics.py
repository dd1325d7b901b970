"""Groups messages by meaning, and suggests an intent's name for each group."""

import zlib
from collections import Counter
from collections.abc import Sequence
from math import log

import numpy as np

from rulefuse.inference.model.arrays import Floats
from rulefuse.inference.model.intent_model import IntentModel, Message
from rulefuse.quality.clustering import cluster

# The mean cosine that joins two groups. Chosen on CLINC150's validation split: see benchmarks/inbox.py.
ALIKE_IN_MEANING = 0.55
ALIKE_IN_WORDS = 0.25
# Messages to a narrow bot are all somewhat alike, which raises the bar. More than this is one large topic.
_MOST_BACKGROUND = 0.25
_HASHED_WORDS = 2048
# A word's first letters stand for all of its forms.
_STEM = 5
# Among a few messages, a topic's own words would seem too common to count.
_PRIOR_MESSAGES = 50
_NAME_WORDS = 2


def by_meaning(model: IntentModel | None, messages: Sequence[Message]) -> list[list[int]]:
    """The indexes of each group, the most typical first. Without a model, shared words stand for meaning."""
    if not messages:
        return []
    vectors = model.embed(messages) if model else _tf_idf(messages)
    least = ALIKE_IN_MEANING if model else ALIKE_IN_WORDS
    similarity = vectors @ vectors.T
    pairs = max(len(messages) * (len(messages) - 1), 1)
    background = np.clip((similarity.sum() - similarity.trace()) / pairs, 0, _MOST_BACKGROUND)
    groups = []
    for members in cluster(similarity, least + (1 - least) * float(background)):
        typical = vectors[members] @ vectors[members].sum(axis=0)
        groups.append([members[i] for i in np.argsort(-typical, kind="stable")])
    return groups


def names(groups: Sequence[Sequence[Message]]) -> list[str]:
    """The words that most of a group's messages hold and few other groups do, such as `gift_card`."""
    held = [Counter(word for message in group for word in dict.fromkeys(_words(message))) for group in groups]
    spread = Counter(word for counts in held for word in counts)
    found = []
    for group, counts in zip(groups, held, strict=True):
        weights = {word: n * log((len(groups) + 1) / spread[word]) for word, n in counts.items()}
        by_stem: dict[str, str] = {}
        for word in sorted(weights, key=lambda word: (-weights[word], -len(word))):
            by_stem.setdefault(word[:_STEM], word)
        best = list(by_stem.values())[:_NAME_WORDS]
        found.append("_".join(sorted(best, key=lambda word: _place(word, group))))
    return found


def _words(message: Message) -> list[str]:
    return [token.word for token in message.tokens if token.word.isalpha()]


def _place(word: str, group: Sequence[Message]) -> float:
    """How far through a message the word usually stands."""
    places = [words.index(word) / len(words) for words in map(_words, group) if word in words]
    return sum(places) / len(places)


def _tf_idf(messages: Sequence[Message]) -> Floats:
    vectors = np.zeros((len(messages), _HASHED_WORDS), np.float32)
    for row, message in zip(vectors, messages, strict=True):
        row[[zlib.crc32(token.word[:_STEM].encode()) % _HASHED_WORDS for token in message.tokens]] = 1
    vectors *= np.log((len(messages) + _PRIOR_MESSAGES) / (vectors.sum(axis=0) + 0.5))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return vectors
