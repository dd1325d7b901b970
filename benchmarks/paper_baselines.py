"""The four other ways to join rules and a network that the paper compares itself with.

Each is the product's NNSC, with its size, schedule and examples, and one addition. They follow the paper's
short descriptions, not the original authors' code.
"""

import random
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from rulefuse.data.example import Example
from rulefuse.inference.model.features import Sentence
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.patterns import RuleSet
from rulefuse.text import tokenize
from rulefuse.training.data.corpus import Corpus, Sample, cycle
from rulefuse.training.learner import BATCH, Learner, Task, batches, optimise
from rulefuse.training.networks.intents import HIDDEN, PaperNetwork
from rulefuse.training.networks.pretrained import ENGLISH, load_pretrained
from rulefuse.training.recipes import load_recipe
from rulefuse.training.train import prepare

BASELINES = ("MLP-I", "MLP-O", "ATTN", "FOL")

ATTENTION_WEIGHT = 1.0
RULE_STRENGTH, IMITATION = 6.0, 0.5

_pretrained = cache(load_pretrained)


class Baseline(PaperNetwork):
    def __init__(self, kind: str, width: int, spread: float, corpus: Corpus) -> None:
        labels = len(corpus.labels)
        super().__init__(width, spread, labels)
        self.kind = kind
        self.verdict_input = nn.Linear(labels, HIDDEN, bias=False)
        nn.init.zeros_(self.verdict_input.weight)
        self.verdict_output = nn.Parameter(torch.zeros(labels))
        self.gain = load_recipe("instance").gain(len(corpus.examples))
        rules = corpus.reader.rules.rules
        self._rule_labels = [corpus.labels.index(rule.intent) for rule in rules]
        self._keywords = [{token.word for token in tokenize(rule.pattern)} for rule in rules]

    def score(self, sentences: Sequence[Sentence], vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Logits, and the attention that each word got."""
        features, attention = self.blstm(vectors, lengths)
        if self.kind == "MLP-I":
            return self.classify(
                features, self.gain * self.verdict_input(self._verdicts(sentences))
            ), attention
        logits = self.classify(features, None)
        if self.kind == "MLP-O":
            logits = logits + self.gain * self.verdict_output * self._verdicts(sentences)
        return logits, attention

    def classify(self, features: Tensor, states: Tensor | None) -> Tensor:
        return self.logits(self.last_layer(features, states))

    def loss(self, sentences: Sequence[Sentence], labels: Tensor, vectors: Tensor, lengths: Tensor) -> Tensor:
        logits, attention = self.score(sentences, vectors, lengths)
        loss = functional.cross_entropy(logits, labels)
        if self.kind == "ATTN":
            wanted = functional.normalize(self._keyword_places(sentences, labels, attention.shape), p=1)
            return loss - ATTENTION_WEIGHT * (wanted * (attention + 1e-9).log()).sum(1).mean()
        if self.kind == "FOL":
            teacher = (logits.detach() + RULE_STRENGTH * self._verdicts(sentences)).softmax(1)
            return (1 - IMITATION) * loss + IMITATION * functional.cross_entropy(logits, teacher)
        return loss

    def _verdicts(self, sentences: Sequence[Sentence]) -> Tensor:
        """For each intent, whether one of its rules accepts the sentence."""
        verdicts = torch.zeros(len(sentences), len(self.verdict_output)).numpy()
        for row, sentence in zip(verdicts, sentences, strict=True):
            row[[self._rule_labels[rule] for rule, _, _ in sentence.tags]] = 1
        return torch.from_numpy(verdicts)

    def _keyword_places(self, sentences: Sequence[Sentence], labels: Tensor, shape: torch.Size) -> Tensor:
        """The words that a matching rule of the right intent spells out, in the singular or the plural."""
        places = torch.zeros(shape).numpy()
        for row, sentence, label in zip(places, sentences, labels.tolist(), strict=True):
            for rule, first, last in sentence.tags:
                if self._rule_labels[rule] == label:
                    for i, word in enumerate(sentence.words[first:last], first):
                        row[i] += not self._keywords[rule].isdisjoint((word, f"{word}s"))
        return torch.from_numpy(places)


def baseline_guesses(
    kind: str, examples: Sequence[Example], rules: RuleSet, seed: int, texts: Sequence[str]
) -> list[str]:
    device, rng, recipe = prepare("cpu", 1, seed), random.Random(seed), load_recipe("nnsc")
    pretrained = _pretrained(ENGLISH)
    lexicon = Lexicon.shared(pretrained.lexicon)
    corpus = Corpus(examples, [], rules, recipe, lexicon, rng)
    network = Baseline(kind, lexicon.width, pretrained.spread, corpus)
    learner = Learner(network, lexicon, device)
    whole = cycle([Sample(corpus.read(item.words), item.labels) for item in corpus.examples], rng)
    # Rules that are an input get the gain of INSTANCE and are hidden as often, to compare like with like.
    stream = batches(corpus.samples() if kind.startswith("MLP") else whole, network, rng)

    def loss() -> Tensor:
        sentences, labels = zip(
            *((sample.sentence, sample.labels[0]) for sample in next(stream)), strict=True
        )
        return network.loss(sentences, torch.tensor(labels), *learner.inputs(sentences)[:2])

    for _ in optimise([Task(network, loss, recipe.steps(len(corpus), BATCH))], recipe.learning_rate):
        pass
    sentences = [corpus.reader.read(rules.scan(tokenize(text))) for text in texts]
    with torch.no_grad():
        logits, _ = network.eval().score(sentences, *learner.inputs(sentences)[:2])
    return [corpus.labels[i] for i in logits.argmax(1).tolist()]
