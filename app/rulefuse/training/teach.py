"""Teaches one network a corpus, from its first weights to its measure of what is familiar."""

import random
from itertools import islice

import torch
from torch.nn import functional

from rulefuse.artifacts import Progress
from rulefuse.patterns import RuleSet
from rulefuse.training import fit, networks
from rulefuse.training.corpus import Corpus, Item, balanced, some
from rulefuse.training.fit import Learner, descend, lesson_loss, with_none
from rulefuse.training.networks import (
    CosineNetwork,
    EncoderNetwork,
    LightNetwork,
    Network,
    PaperNetwork,
    RuleTable,
)
from rulefuse.training.pretrained import Pretrained
from rulefuse.training.recipes import Recipe

RESEMBLES = {"pieces": 0.4, "words": 0.5}
RELABEL_AT = (0.35, 0.7)
SURE = 0.8
ANCHORS = {"pieces": 2_000, "words": 300}
ENCODER_TAG_GAIN = 1.0

_CENTRE_ITEMS = 2_000


def build(recipe: Recipe, pretrained: Pretrained, corpus: Corpus) -> Network:
    width, labels, rules = corpus.reader.lexicon.width, len(corpus.labels), corpus.reader.rules
    network: Network
    if recipe.network == "encoder":
        network = EncoderNetwork(pretrained, width, labels)
    else:
        kind = LightNetwork if recipe.network == "light" else PaperNetwork
        network = kind(width, pretrained.spread, labels)
    if rules.intents and recipe.features == "tags":
        gain = ENCODER_TAG_GAIN if recipe.network == "encoder" else networks.TAG_GAIN
        network.tags = RuleTable(_owners(rules), width, gain * pretrained.spread)
    if rules.intents and recipe.features == "states":
        owners = [
            owner
            for owner, rule in zip(_owners(rules), rules.compiled, strict=True)
            for _ in range(rule.states)
        ]
        network.states = RuleTable(owners, networks.HIDDEN, networks.STATE_GAIN)
    network.temperature, network.familiar_at = recipe.temperature, recipe.familiar_at
    return network


def teach(learner: Learner, corpus: Corpus, recipe: Recipe, rng: random.Random, progress: Progress) -> int:
    """Returns the number of steps taken."""
    if isinstance(learner.network, CosineNetwork):
        _start_from_centres(learner, learner.network, corpus, rng)
    steps = recipe.steps(len(corpus), fit.BATCH)
    relabel_at = {int(share * steps) for share in RELABEL_AT} if corpus.messages else set()
    lessons = corpus.lessons()
    for step in descend(
        learner, lambda: lesson_loss(learner, list(islice(lessons, fit.BATCH))), steps, recipe.learning_rate
    ):
        progress(step / steps, "training")
        if step in relabel_at:
            corpus.guesses = _guess(learner, corpus, recipe)
            lessons = corpus.lessons()
    return steps


def set_anchors(learner: Learner, corpus: Corpus, rng: random.Random) -> None:
    """Each anchor costs a dot product for every message, so a quick network keeps few."""
    limit = ANCHORS[learner.network.unit]
    learner.network.anchors = _places(learner, corpus, balanced(corpus.taught, limit, rng))
    if corpus.strangers:
        learner.network.strangers = _places(learner, corpus, some(corpus.strangers, limit, rng))


def _start_from_centres(learner: Learner, network: CosineNetwork, corpus: Corpus, rng: random.Random) -> None:
    """Starts each label at the mean of its sentences, and drops background that may be in scope here."""
    items = balanced(corpus.taught, _CENTRE_ITEMS, rng)
    places = _places(learner, corpus, items)
    labels = torch.tensor([item.labels[0] for item in items], device=learner.device)
    sums = torch.full_like(network.centres, 1e-6).index_add(0, labels, places)
    network.centres.data = functional.normalize(sums)
    if corpus.background:
        _, background = learner.encode([corpus.read(words) for words in corpus.background])
        unlike = ((background @ places.T).amax(1) < RESEMBLES[network.unit]).tolist()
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


def _places(learner: Learner, corpus: Corpus, items: list[Item]) -> torch.Tensor:
    return learner.encode([corpus.read(item.words) for item in items])[1]


def _owners(rules: RuleSet) -> list[int]:
    """For each rule, a number that it shares with the other rules of its intent and mode."""
    groups: dict[tuple[str | None, bool], int] = {}
    return [groups.setdefault((r.intent, r.mode == "veto"), len(groups)) for r in rules.rules]
