"""Makes a network's head: its output layer, and how the odds of being in scope follow from the cosines."""

import math
import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rulefuse.inference.model.exact_match import OUT_OF_SCOPE, key_of
from rulefuse.inference.model.features import Sentence
from rulefuse.inference.model.head import Head
from rulefuse.training.data.corpus import Corpus, balanced, some
from rulefuse.training.data.items import Item
from rulefuse.training.learner import Learner
from rulefuse.training.recipes import Recipe, Scope

# Each of an intent's examples in the head costs a dot product for every message that it ranks first.
_EXAMPLES_A_LABEL, _EXAMPLES = 24, 3_000
# So many out-of-scope examples, and as many everyday sentences, keep a refit from claiming the unknown.
_OFF_TOPIC = 150
_ITEMS, _ITEMS_A_LABEL = 2_000, 10
# For a project with no two examples of one intent. It is low: real messages are unlike a rule's sentences.
_USUAL_COHESION = {"pieces": 0.35, "words": 0.25}
# Counts as one more intent, so that a bot of one or two has a mean cosine to the others too.
USUAL_OTHER = 0.15
# The weights were fitted on few bots with more intents, and on none with closer examples.
MOST_LABELS, MOST_COHESION = 60, 0.65
# With twenty out-of-scope examples, the best bias of three bots lay 0.3 to 2 higher.
_MOST_RELIEF, _FEW_LABELS = 2.0, 10
_TEMPERATURES = [step / 20 for step in range(14, 81)]


def make_head(learner: Learner, corpus: Corpus, recipe: Recipe, bias: float, rng: random.Random) -> Head:
    """From real sentences where a label has any, and without tags, as the messages that no rule matches."""
    exemplified = {item.labels for item in corpus.examples}
    made = [item for item in corpus.generated if item.labels not in exemplified]
    items = balanced(corpus.examples + made, max(_ITEMS, _ITEMS_A_LABEL * len(corpus.labels)), rng)
    items += corpus.names
    known = len(items)
    items += some(corpus.out_of_scope if recipe.augmentation else [], _OFF_TOPIC, rng)
    items += [Item(words, ()) for words in some(corpus.background, _OFF_TOPIC, rng)]
    embeddings = learner.embeddings([Sentence(corpus.read(item.words).words) for item in items])
    width, labels = learner.lexicon.width, np.array([(*item.labels, OUT_OF_SCOPE)[0] for item in items])
    means = label_means(items[:known], embeddings[:known, :width], len(corpus.labels))
    weights, biases, centres = (part.detach().cpu().numpy() for part in learner.network.output_layer(means))
    most = min(_EXAMPLES_A_LABEL, max(_EXAMPLES // len(corpus.labels), 1))
    kept = np.concatenate([np.flatnonzero(labels == label)[:most] for label in range(len(corpus.labels))])
    kept = np.append(kept, np.arange(known, len(items)))
    scope, temperature = recipe.scope, recipe.temperature
    return Head(
        width,
        weights / temperature,
        biases / temperature,
        np.pad(centres, ((0, 0), (0, len(weights) - width))),
        np.array([scope.centre, scope.example, scope.others, bias], np.float32),
        embeddings.cpu().numpy()[kept],
        labels[kept],
        np.array([key_of(items[row].words) for row in kept]),
    )


def temperature_of(head: Head, learner: Learner, corpus: Corpus, recipe: Recipe) -> float:
    """Fitted to held-out examples. A project too small to spare any keeps the recipe's."""
    if not corpus.held_out:
        return recipe.temperature
    embeddings = learner.embeddings([corpus.read(item.words) for item in corpus.held_out]).cpu().numpy()
    logits = recipe.temperature * torch.from_numpy(head.scores(embeddings)[:, :-1])
    labels = torch.tensor([item.labels[0] for item in corpus.held_out])
    return min(_TEMPERATURES, key=lambda value: float(functional.cross_entropy(logits / value, labels)))


def scope_bias(scope: Scope, labels: int, cohesion: float, near_topic: int) -> float:
    """What the project's own measures add to the log odds of every message.

    Out-of-scope examples near the topic push down the requests around them too, though far less than their
    own like. So the bias can go up, the more so the more of them each intent has.
    """
    return (
        scope.bias
        + scope.others * USUAL_OTHER / labels
        + scope.cohesion * min(cohesion, MOST_COHESION)
        + scope.labels * math.log(min(labels, MOST_LABELS))
        + _MOST_RELIEF * near_topic / (near_topic + max(labels, _FEW_LABELS))
    )


def cohesion_of(learner: Learner, corpus: Corpus, items: Sequence[Item], embeddings: Tensor) -> float:
    """The mean cosine between two examples of one intent, each intent counting alike."""
    examples = set(corpus.examples)
    rows = [row for row, item in enumerate(items) if item in examples]
    labels = torch.tensor([items[row].labels[0] for row in rows], dtype=torch.long, device=embeddings.device)
    sizes = labels.bincount(minlength=len(corpus.labels))
    sums = embeddings.new_zeros(len(sizes), embeddings.shape[1]).index_add(0, labels, embeddings[rows])
    means = (sums.square().sum(1) - sizes) / (sizes * (sizes - 1))
    return float(means.where(sizes > 1, _USUAL_COHESION[learner.network.unit]).mean())


def label_means(items: Sequence[Item], embeddings: Tensor, count: int) -> Tensor:
    labels = torch.tensor([item.labels[0] for item in items], device=embeddings.device)
    sums = embeddings.new_full((count, embeddings.shape[1]), 1e-6).index_add(0, labels, embeddings)
    return functional.normalize(sums)
