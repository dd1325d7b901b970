"""Fits one network to a corpus, from its first weights to its head."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import torch
from torch import Tensor

from rulefuse.data.artifacts import Progress
from rulefuse.inference.model.head import Head
from rulefuse.patterns import RuleSet
from rulefuse.training.data.corpus import Corpus, balanced, some
from rulefuse.training.data.items import Item, Words
from rulefuse.training.export.quantise import round_weights
from rulefuse.training.head import cohesion_of, label_means, make_head, scope_bias, temperature_of
from rulefuse.training.learner import BATCH, Learner, Task, batches, optimise, sample_loss
from rulefuse.training.networks.intents import (
    HIDDEN,
    CosineNetwork,
    EncoderNetwork,
    LightNetwork,
    Network,
    PaperNetwork,
    RuleTable,
)
from rulefuse.training.networks.pretrained import Pretrained
from rulefuse.training.recipes import Recipe

# A background sentence with this cosine to an example may be in scope.
RESEMBLES = {"pieces": 0.4, "words": 0.35}
# Small talk needs more, since short phrases all lie close: up to 0.7 between kinds in English.
SAME_TALK = 0.7
RELABEL_AT = (0.35, 0.7)
SURE = 0.8
# A message is taught as in or out of scope only if its log odds are this far from even.
CLEARLY = 1.5

_CENTRE_ITEMS = 2_000
_MEASURED = 500
_MARKED = 32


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
    return network


def fit(
    learner: Learner,
    corpus: Corpus,
    recipe: Recipe,
    rng: random.Random,
    progress: Progress,
    beside: Sequence[Task] = (),
) -> tuple[Head, dict[str, float]]:
    """Trains the network, and the tasks `beside` it. Returns its head, and figures for the report."""
    cohesion, near_topic = _start(learner, corpus, rng) if recipe.augmentation else (0.0, 0)
    bias = scope_bias(recipe.scope, len(corpus.labels), cohesion, near_topic)
    if corpus.messages:
        # Not by the rules alone: an intent without any would get no message, and lose its own to the others.
        corpus.guesses = _guess(learner, corpus, recipe, bias, rng, trained=False)
    steps = recipe.steps(len(corpus), BATCH)
    relabel_at = list(RELABEL_AT) if corpus.messages else []
    stream = batches(corpus.samples(), learner.network, rng)

    def loss() -> Tensor:
        batch = next(stream)
        logits = learner.logits([sample.sentence for sample in batch])
        value = sample_loss(logits, batch, recipe.margin)
        return value.lerp(-logits.log_softmax(1).mean(), recipe.smoothing) if recipe.smoothing else value

    for done in optimise([Task(learner.network, loss, steps), *beside], recipe.learning_rate):
        progress(done, "training")
        if relabel_at and done >= relabel_at[0]:
            del relabel_at[0]
            corpus.guesses = _guess(learner, corpus, recipe, bias, rng, trained=True)
            stream = batches(corpus.samples(), learner.network, rng)
    if isinstance(learner.network, EncoderNetwork):
        round_weights(learner.network.transformer)
    head = make_head(learner, corpus, recipe, bias, rng)
    temperature = temperature_of(head, learner, corpus, recipe)
    factor = recipe.temperature / temperature
    head = replace(head, weights=factor * head.weights, biases=factor * head.biases)
    return head, {"steps": steps, "cohesion": cohesion, "temperature": temperature}


def _start(learner: Learner, corpus: Corpus, rng: random.Random) -> tuple[float, int]:
    """Measures the project with the untrained network, and weeds the corpus by what it finds.

    Returns the cohesion, and how many out-of-scope examples are near the topic.
    """
    network = learner.network
    assert isinstance(network, CosineNetwork)
    if isinstance(network, EncoderNetwork):
        _fix_markers(learner, network, corpus, rng)
        network.rescale(learner.embeddings(list(map(corpus.read, corpus.background))))
    items = balanced(corpus.taught, _CENTRE_ITEMS, rng)
    embeddings = _embeddings(learner, corpus, items)
    network.centres.data = label_means(items, embeddings, len(corpus.labels))
    _drop_background(learner, corpus, embeddings)
    _add_small_talk(learner, corpus, embeddings)
    _drop_out_of_scope_messages(learner, corpus, embeddings, rng)
    return cohesion_of(learner, corpus, items, embeddings), _near_topic(learner, corpus, embeddings, rng)


def _fix_markers(learner: Learner, network: EncoderNetwork, corpus: Corpus, rng: random.Random) -> None:
    """On sentences both on and off the topic, so that the markers favour neither."""
    words = [item.words for item in some(corpus.taught, _MARKED, rng)] + some(corpus.background, _MARKED, rng)
    vectors, lengths, _ = learner.inputs(list(map(corpus.read, words)))
    network.transformer.fix_markers(
        vectors, lengths, bool(learner.lexicon.before), bool(learner.lexicon.after)
    )


def _drop_background(learner: Learner, corpus: Corpus, embeddings: Tensor) -> None:
    """What is off topic for most projects is the very subject of some."""
    if corpus.background:
        background = learner.embeddings([corpus.read(words) for words in corpus.background])
        unlike = ((background @ embeddings.T).amax(1) < RESEMBLES[learner.network.unit]).tolist()
        corpus.background = [
            words
            for words, keep in zip(corpus.background, unlike, strict=True)
            if keep and not corpus.pointed(words)
        ]


def _near_topic(learner: Learner, corpus: Corpus, embeddings: Tensor, rng: random.Random) -> int:
    """How many of the out-of-scope examples resemble one in scope."""
    if not corpus.out_of_scope:
        return 0
    out_of_scope = _embeddings(learner, corpus, some(corpus.out_of_scope, _MEASURED, rng))
    return int(((out_of_scope @ embeddings.T).amax(1) >= RESEMBLES[learner.network.unit]).sum())


def _add_small_talk(learner: Learner, corpus: Corpus, embeddings: Tensor) -> None:
    """The kinds that the project lacks are off topic. It may have one in other words than ours."""

    def lacks(kind: list[Words]) -> bool:
        phrases = learner.embeddings(list(map(corpus.read, kind)))
        # Encoders differ widely, so an example must also be as close as the kind's own phrases mostly are.
        usual = (phrases @ phrases.T).fill_diagonal_(0).amax(1).float().quantile(0.25)
        return float((phrases @ embeddings.T).max()) < max(SAME_TALK, float(usual))

    corpus.small_talk = list(filter(lacks, corpus.small_talk))
    corpus.background += [words for kind in corpus.small_talk for words in kind]


def _drop_out_of_scope_messages(
    learner: Learner, corpus: Corpus, embeddings: Tensor, rng: random.Random
) -> None:
    """A rule may match the very text that the author marked as out of scope, and so its like."""
    if corpus.messages and corpus.out_of_scope:
        messages = learner.embeddings([corpus.read(words) for words in corpus.messages])
        out_of_scope = _embeddings(learner, corpus, some(corpus.out_of_scope, _CENTRE_ITEMS, rng))
        nearer = (messages @ out_of_scope.T).amax(1) > (messages @ embeddings.T).amax(1)
        corpus.messages = list(compress(corpus.messages, (~nearer).tolist()))


def _guess(
    learner: Learner, corpus: Corpus, recipe: Recipe, bias: float, rng: random.Random, trained: bool
) -> list[Item]:
    """Self-training: labels the messages that the network, helped by the rules, is sure of.

    Before it is trained, all messages seem less in scope than they are, so none is taught as out of scope.
    """
    head = make_head(learner, corpus, recipe, bias, rng)
    embeddings = learner.embeddings([corpus.read(words) for words in corpus.messages])
    odds = -torch.from_numpy(head.scores(embeddings.cpu().numpy())[:, -1])
    pointed = [corpus.pointed(words) for words in corpus.messages]
    matched = torch.tensor(list(map(bool, pointed)))
    odds = odds.masked_fill(matched, torch.inf)
    scores = learner.network.logits(embeddings).detach().cpu() / recipe.temperature
    for row, labels in zip(scores, pointed, strict=True):
        row[list(labels)] += recipe.hint_weight
    # Examples are balanced and traffic is not. Its mix may move a message to another label, not into scope.
    known = scores[:, :-1]
    mixed = known + scores.softmax(1)[:, :-1].sum(0).log1p()
    known.copy_(mixed + (known.amax(1) - mixed.amax(1))[:, None])
    shares, best = scores.softmax(1)[:, :-1].max(1)
    guesses = [
        Item(words, (label,) if sure and label not in corpus.vetoed(words) else labels)
        for words, sure, label, labels in zip(
            corpus.messages,
            ((odds > CLEARLY) & (shares >= SURE)).tolist(),
            best.tolist(),
            pointed,
            strict=True,
        )
    ]
    # Without these, the labelled ones would draw in their neighbours, and those theirs.
    refused = (odds < -CLEARLY).tolist() if trained else [False] * len(guesses)
    return [guess for guess, out in zip(guesses, refused, strict=True) if guess.labels or out]


def _embeddings(learner: Learner, corpus: Corpus, items: list[Item]) -> Tensor:
    return learner.embeddings([corpus.read(item.words) for item in items])


def _owners(rules: RuleSet) -> list[int]:
    """For each rule, a number that it shares with the other rules of its intent and mode."""
    groups: dict[tuple[str | None, bool], int] = {}
    return [groups.setdefault((r.intent, r.mode == "veto"), len(groups)) for r in rules.rules]
