"""Fits a cosine network's familiarity to its project: to the examples, and then to the traffic."""

import math
import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from rulefuse.inference.model.features import Sentence
from rulefuse.training.data.corpus import Corpus, balanced
from rulefuse.training.data.items import Item
from rulefuse.training.learner import Learner
from rulefuse.training.networks.familiarity import Weights
from rulefuse.training.networks.intents import CosineNetwork, EncoderNetwork

# Logistic regressions of right answers against out-of-scope messages, over twenty bots of 3 to 150 intents.
# docs/accuracy.md describes them. Each weighs its messages so that this share is in scope.
IN_SCOPE = 0.55
# `labels` is a tenth below its fit, which refuses more near the topic at little cost to the rest.
ENCODER = Weights(centre=10.3, example=4.8, others=-5.0, cohesion=-8.0, labels=0.5, bias=-6.4)
LIGHT = Weights(centre=14.3, example=2.3, others=-8.3, cohesion=-3.7, labels=-0.2, bias=-5.4)
FIRST_STAGE = Weights(centre=11.8, example=1.6, others=-5.9, cohesion=-4.4, labels=-0.26, bias=-3.9)

_ITEMS, _ITEMS_A_LABEL = 2_000, 10
# For a project with no two examples of one intent. It is low: real messages are unlike a rule's sentences.
_USUAL_COHESION = {"pieces": 0.35, "words": 0.25}
# In log odds. An estimate of the traffic's mix may be off by the first, and is cut off at the second.
_SLACK, _MOST_SHIFT = 0.3, 1.2
# So many messages earn half of the trust.
_HALF_TRUST = 30
# With twenty out-of-scope examples, the best cut of three bots lay 0.3 to 2 lower.
_MOST_RELIEF, _FEW_LABELS = 2.0, 10


def cohesion(network: CosineNetwork, corpus: Corpus, items: Sequence[Item], embeddings: Tensor) -> float:
    """The mean cosine between two examples of one intent, each intent counting alike."""
    examples = set(corpus.examples)
    rows = [row for row, item in enumerate(items) if item in examples]
    labels = torch.tensor([items[row].labels[0] for row in rows], dtype=torch.long, device=embeddings.device)
    sizes = labels.bincount(minlength=len(corpus.labels))
    squares = torch.zeros_like(network.centres).index_add(0, labels, embeddings[rows]).square().sum(1)
    means = (squares - sizes) / (sizes * (sizes - 1))
    return float(means.where(sizes > 1, _USUAL_COHESION[network.unit]).mean())


def label_means(network: CosineNetwork, items: Sequence[Item], embeddings: Tensor) -> Tensor:
    labels = torch.tensor([item.labels[0] for item in items], device=embeddings.device)
    return functional.normalize(torch.full_like(network.centres, 1e-6).index_add(0, labels, embeddings))


def set_anchors(learner: Learner, corpus: Corpus, rng: random.Random, final: bool = False) -> None:
    """From real sentences where a label has any, and without tags, as the messages that no rule matches."""
    network = learner.network
    assert isinstance(network, CosineNetwork)
    exemplified = {item.labels for item in corpus.examples}
    made = [item for item in corpus.generated if item.labels not in exemplified]
    items = balanced(corpus.examples + made, max(_ITEMS, _ITEMS_A_LABEL * len(corpus.labels)), rng)
    items += corpus.names
    embeddings = learner.embeddings([Sentence(corpus.read(item.words).words) for item in items])
    centres = functional.normalize(network.centres.detach())
    network.familiarity.anchor(centres, embeddings, [item.labels[0] for item in items])
    if final and isinstance(network, EncoderNetwork):
        network.means = label_means(network, items, embeddings)


def fit_cut(
    learner: Learner, corpus: Corpus, rng: random.Random, teacher_shift: float | None = None
) -> float:
    """After training. Returns how far the traffic moved the log odds, which a first stage takes over."""
    set_anchors(learner, corpus, rng, final=True)
    shift = teacher_shift or 0.0
    unmatched = [corpus.read(words) for words in corpus.traffic if not corpus.pointed(words)]
    if teacher_shift is None and unmatched:
        shift = traffic_shift(learner.judge(unmatched)[1])
    assert isinstance(learner.network, CosineNetwork)
    learner.network.familiarity.cut -= shift
    return shift


def out_of_scope_shift(near_topic: int, corpus: Corpus) -> float:
    """Out-of-scope examples near the topic push down the requests around them too, though far less than their
    own like. So the cut can come down, the more so the more of them each intent has."""
    return _MOST_RELIEF * near_topic / (near_topic + max(len(corpus.labels), _FEW_LABELS))


def traffic_shift(odds: Tensor) -> float:
    """What Bayes' rule adds to the log odds where more or fewer of the messages are in scope than usual.

    It is one step of Saerens's EM. More steps, like Otsu's method, go far astray on some bots.
    """
    if not len(odds):
        return 0.0
    shift = float(odds.sigmoid().mean().logit(1e-3)) - math.log(IN_SCOPE / (1 - IN_SCOPE))
    size = min(max(abs(shift) - _SLACK, 0), _MOST_SHIFT)
    return math.copysign(size, shift) * len(odds) / (len(odds) + _HALF_TRUST)
