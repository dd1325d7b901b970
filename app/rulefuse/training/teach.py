"""Teaches one network a corpus, from its first weights to its measure of what is familiar."""

import random

import torch
from torch import Tensor
from torch.nn import functional

from rulefuse.artifacts import Progress
from rulefuse.inference.features import Sentence
from rulefuse.patterns import RuleSet
from rulefuse.training.corpus import Corpus, Item, balanced, some
from rulefuse.training.fit import BATCH, Learner, batches, descend, lesson_loss, with_none
from rulefuse.training.networks import (
    HIDDEN,
    CosineNetwork,
    EncoderNetwork,
    LightNetwork,
    Network,
    PaperNetwork,
    RuleTable,
)
from rulefuse.training.pretrained import Pretrained
from rulefuse.training.recipes import Recipe

# A background sentence with this cosine to an example may be in scope.
RESEMBLES = {"pieces": 0.4, "words": 0.35}
RELABEL_AT = (0.35, 0.7)
SURE = 0.8

_CENTRE_ITEMS = 2_000
# Each anchor costs a dot product for every message.
_ANCHORS = 500
# The more labels there are, the nearer to one of them any sentence falls by chance.
_EDGE_GROWTH, _MOST_EDGE_GROWTH = 0.01, 0.125
_TEMPERATURES = [step / 20 for step in range(14, 81)]


def build(recipe: Recipe, pretrained: Pretrained, corpus: Corpus) -> Network:
    width, labels, rules = corpus.reader.lexicon.width, len(corpus.labels), corpus.reader.rules
    gain = recipe.gain(len(corpus.examples))
    network: Network
    if recipe.network == "encoder":
        network = EncoderNetwork(pretrained, width, labels)
    else:
        kind = LightNetwork if recipe.network == "light" else PaperNetwork
        network = kind(width, pretrained.spread, labels)
    if rules.intents and recipe.features == "tags":
        network.tags = RuleTable(_owners(rules), width, gain * pretrained.spread)
    if rules.intents and recipe.features == "states":
        owners = [
            owner
            for owner, rule in zip(_owners(rules), rules.compiled, strict=True)
            for _ in range(rule.states)
        ]
        network.states = RuleTable(owners, HIDDEN, gain)
    network.temperature = recipe.temperature
    network.edge = recipe.familiar_at + min(_EDGE_GROWTH * labels**0.5, _MOST_EDGE_GROWTH)
    return network


def teach(learner: Learner, corpus: Corpus, recipe: Recipe, rng: random.Random, progress: Progress) -> int:
    """Returns the number of steps taken."""
    if isinstance(learner.network, CosineNetwork):
        _drop_background(learner, corpus, start_from_centres(learner, corpus, rng))
    steps = recipe.steps(len(corpus), BATCH)
    relabel_at = {int(share * steps) for share in RELABEL_AT} if corpus.messages else set()
    stream = batches(corpus.lessons(), learner.network, rng)

    def loss() -> Tensor:
        batch = next(stream)
        return lesson_loss(learner.logits([lesson.sentence for lesson in batch]), batch)

    for step in descend(learner, loss, steps, recipe.learning_rate):
        progress(step / steps, "training")
        if step in relabel_at:
            corpus.guesses = _guess(learner, corpus, recipe)
            stream = batches(corpus.lessons(), learner.network, rng)
    if isinstance(learner.network, PaperNetwork):
        _set_anchors(learner, learner.network, corpus, rng)
    return steps


def calibrate(learner: Learner, corpus: Corpus) -> None:
    """Fits the temperature to held-out examples. A project too small to spare any keeps the recipe's."""
    if corpus.held_out:
        logits, _ = learner.encode([corpus.read(item.words) for item in corpus.held_out])
        labels = torch.tensor([item.labels[0] for item in corpus.held_out], device=learner.device)
        learner.network.temperature = min(
            _TEMPERATURES, key=lambda value: float(functional.cross_entropy(logits / value, labels))
        )


def _set_anchors(learner: Learner, network: PaperNetwork, corpus: Corpus, rng: random.Random) -> None:
    sentences = [corpus.read(item.words) for item in balanced(corpus.examples, _ANCHORS, rng)]
    if network.tags is not None:
        # Tags move a sentence, and a like one may match no rule.
        sentences += [Sentence(sentence.words) for sentence in sentences if sentence.tags]
    network.anchors = learner.encode(sentences)[1]
    if corpus.strangers:
        network.strangers = _places(learner, corpus, some(corpus.strangers, _ANCHORS, rng))


def start_from_centres(learner: Learner, corpus: Corpus, rng: random.Random) -> Tensor:
    """Starts each label at the mean of its sentences' places, and returns those."""
    network = learner.network
    assert isinstance(network, CosineNetwork)
    items = balanced(corpus.taught, _CENTRE_ITEMS, rng)
    places = _places(learner, corpus, items)
    labels = torch.tensor([item.labels[0] for item in items], device=learner.device)
    sums = torch.full_like(network.centres, 1e-6).index_add(0, labels, places)
    network.centres.data = functional.normalize(sums)
    return places


def _drop_background(learner: Learner, corpus: Corpus, places: Tensor) -> None:
    """What is off topic for most projects is the very subject of some."""
    if corpus.background:
        _, background = learner.encode([corpus.read(words) for words in corpus.background])
        unlike = ((background @ places.T).amax(1) < RESEMBLES[learner.network.unit]).tolist()
        corpus.background = [
            words
            for words, keep in zip(corpus.background, unlike, strict=True)
            if keep and not corpus.pointed(words)
        ]


def _guess(learner: Learner, corpus: Corpus, recipe: Recipe) -> list[Item]:
    """Self-training: labels the messages that the network, helped by the rules, is sure of."""
    logits, _ = learner.encode([corpus.read(words) for words in corpus.messages])
    pointed = [corpus.pointed(words) for words in corpus.messages]
    for row, labels in zip(logits, pointed, strict=True):
        row[list(labels)] += recipe.hint_weight * recipe.temperature
    shares, best = with_none(logits).softmax(1)[:, :-1].max(1)
    guesses = [
        Item(words, (label,) if share >= SURE else labels)
        for words, share, label, labels in zip(
            corpus.messages, shares.tolist(), best.tolist(), pointed, strict=True
        )
    ]
    return [guess for guess in guesses if guess.labels]


def _places(learner: Learner, corpus: Corpus, items: list[Item]) -> Tensor:
    return learner.encode([corpus.read(item.words) for item in items])[1]


def _owners(rules: RuleSet) -> list[int]:
    """For each rule, a number that it shares with the other rules of its intent and mode."""
    groups: dict[tuple[str | None, bool], int] = {}
    return [groups.setdefault((r.intent, r.mode == "veto"), len(groups)) for r in rules.rules]
