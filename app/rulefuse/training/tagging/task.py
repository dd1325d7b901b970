"""The tagger's share of a training: its samples and its loss."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rulefuse.data.example import Example
from rulefuse.entities.captures import captures, implied_lookups
from rulefuse.entities.features import Features, FeatureSpace, Match, over_words
from rulefuse.entities.schema import KnownValues, phrase_of
from rulefuse.entities.tags import Span, encode
from rulefuse.inference.model.encoder import padded
from rulefuse.inference.model.features import MAX_WORDS, Sentence
from rulefuse.inference.model.tagger import evidence_of, word_positions
from rulefuse.text import tokenize
from rulefuse.training.data.corpus import Corpus, cycle
from rulefuse.training.learner import Learner, Task
from rulefuse.training.networks.intents import EncoderNetwork
from rulefuse.training.recipes import Recipe
from rulefuse.training.tagging.head import TaggerHead
from rulefuse.training.tagging.material import Material, gather
from rulefuse.training.tagging.variants import Variants

BATCH = 16
LIGHT_RATE = 2e-3
# Steps grow with the root of the marked sentences, and with the slots. An encoder's states need fewer.
STEPS_A_ROOT, STEPS_A_SLOT, ENCODER_SHARE = 44, 4, 0.6
# A role or a group is told by its context alone, which takes longer to learn than the values do.
LEAST_STEPS, LEAST_ROLE_STEPS, MOST_STEPS = 200, 350, 3_000
# The chance that a value is shown to be known. One that a single example marks would not be in a new message.
SHOWN, SHOWN_ONCE = 0.85, 0.25
LISTED, FALSE_MATCH = 0.4, 0.1

_MOST_SAMPLES = 30_000
_SORTED_BATCHES = 4
_PADDING = -100


@dataclass(frozen=True, slots=True)
class TaggedSample:
    sentence: Sentence
    features: Features
    tags: list[int]


class Tagging:
    """One for a training. Both taggers learn from the same samples, which are dear to make."""

    def __init__(self, material: Material, corpus: Corpus, rng: random.Random) -> None:
        self.schema, self.space = material.schema, FeatureSpace(material.schema)
        self._reader, self._rng = corpus.reader, rng
        self._variants = Variants(material, corpus, rng)
        self._size = len(material.marked) + len(material.sampled) // 4
        self._labels = {label: i for i, label in enumerate(corpus.labels)}
        self._slots = {slot: i for i, slot in enumerate(self.schema.slots)}
        language = corpus.reader.rules.language
        self._known = KnownValues(self.schema, language)
        self._counts = Counter(
            phrase_of(example.text[mark.start : mark.end], language)
            for example in material.marked
            for mark in example.entities
        )
        self._lookups = implied_lookups(corpus.reader.rules, self.schema.marked)
        self._listed = self._variants.substitutes.with_lists
        self._samples: list[TaggedSample] = []

    @classmethod
    def of(cls, examples: Sequence[Example], corpus: Corpus, recipe: Recipe, seed: int) -> "Tagging | None":
        # Its own generator, so that the intents get the same samples with it as without.
        rng = random.Random(seed)
        material = gather(examples, corpus, rng) if recipe.augmentation else None
        return cls(material, corpus, rng) if material else None

    def task(self, learner: Learner, recipe: Recipe, deep: bool, spread: float = 1.0) -> Task:
        """A `deep` tagger reads the encoder's states and trains it too. A light one reads word vectors."""
        network = learner.network
        width = network.state_width if deep and isinstance(network, EncoderNetwork) else learner.lexicon.width
        head = TaggerHead(width, spread, self.schema, self.space).to(learner.device)
        wanted = STEPS_A_ROOT * self._size**0.5 + STEPS_A_SLOT * len(self.schema.slots)
        wanted *= ENCODER_SHARE if deep else 1
        least = LEAST_ROLE_STEPS if any(s.role or s.group for s in self.schema.slots) else LEAST_STEPS
        steps = min(max(round(wanted), least), MOST_STEPS, recipe.max_steps)
        batches = self._batches(self.samples(min(steps * BATCH, _MOST_SAMPLES)))
        return Task(head, lambda: self._loss(learner, head, next(batches), deep), steps)

    def samples(self, count: int) -> list[TaggedSample]:
        while len(self._samples) < count:
            if sample := self._sample():
                self._samples.append(sample)
        return self._samples[:count]

    def inputs(
        self, learner: Learner, samples: Sequence[TaggedSample], deep: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The head's states, features and lengths."""
        sentences = [sample.sentence for sample in samples]
        lengths = [len(sample.tags) for sample in samples]
        features = np.zeros((len(samples), max(lengths), self.space.width), np.float32)
        for matrix, sample in zip(features, samples, strict=True):
            self.space.fill(matrix, sample.features)
        states = (_encoder_states if deep else _word_vectors)(learner, sentences)
        return states, torch.from_numpy(features).to(learner.device), torch.tensor(lengths).to(learner.device)

    def _loss(
        self, learner: Learner, head: TaggerHead, samples: Sequence[TaggedSample], deep: bool
    ) -> Tensor:
        states, features, lengths = self.inputs(learner, samples, deep)
        tags = [sample.tags + [_PADDING] * (states.shape[1] - len(sample.tags)) for sample in samples]
        scores = head(states, features, states.new_zeros(1), lengths).flatten(0, 1)
        wanted = torch.tensor(tags, device=learner.device).flatten()
        return functional.cross_entropy(scores, wanted, ignore_index=_PADDING, reduction="sum") / len(samples)

    def _batches(self, samples: list[TaggedSample]) -> Iterator[list[TaggedSample]]:
        """Of like lengths, as a BLSTM pays for padding."""
        stream = cycle(samples, self._rng)
        while True:
            pool = sorted(islice(stream, _SORTED_BATCHES * BATCH), key=lambda sample: len(sample.tags))
            for i in self._rng.sample(range(_SORTED_BATCHES), _SORTED_BATCHES):
                yield pool[i * BATCH : (i + 1) * BATCH]

    def _sample(self) -> TaggedSample | None:
        rng, rules = self._rng, self._reader.rules
        parts, intent, expect = self._variants.draw()
        text = "".join(part.text for part in parts)
        if not (tokens := tokenize(text, rules.language)[:MAX_WORDS]):
            return None
        ends = accumulate(len(part.text) for part in parts)
        marks = [
            (self._slots[p.slot], end - len(p.text), end)
            for p, end in zip(parts, ends, strict=True)
            if p.slot
        ]
        spans: list[Span] = []
        for span in map(Span._make, over_words(tokens, marks)):
            # Two marks may lie in one word.
            if not spans or spans[-1].last <= span.first:
                spans.append(span)
        scan = rules.scan(tokens, text)
        evidence = evidence_of(
            self._known,
            text,
            tokens,
            captures(scan, self._lookups),
            rules.language,
            self._labels.get(intent or ""),
            expect,
        )
        hidden = set()
        for _, first, last in spans:
            once = self._counts[" ".join(token.word for token in tokens[first:last])] == 1
            if rng.random() >= (SHOWN_ONCE if once else SHOWN):
                hidden.add((first, last))

        def shown(matches: Sequence[Match]) -> list[Match]:
            return [match for match in matches if match[1:] not in hidden]

        captured, seen = shown(evidence.captured), shown(evidence.seen)
        for slot, first, last in spans:
            # A list may hold, or be given, values that no example has.
            name = self.schema.slots[slot].name
            if name in self._listed and (first, last) not in hidden and rng.random() < LISTED:
                captured.append((name, first, last))
        if rng.random() < FALSE_MATCH:
            # Lists hold everyday words, which the examples may never show in their everyday sense.
            place = rng.randrange(len(tokens))
            false = rng.choice(self.schema.names), place, place + 1
            seen.append(false)
            if evidence.captured:
                captured.append(false)
        features = self.space.read(text, tokens, evidence._replace(captured=captured, seen=seen))
        sentence = self._reader.read(scan)
        if rng.random() < 0.5:
            sentence = Sentence(sentence.words)
        return TaggedSample(sentence, features, encode(spans, len(tokens)))


def _word_vectors(learner: Learner, sentences: Sequence[Sentence]) -> Tensor:
    vectors = padded([learner.lexicon.word_vectors(sentence.words) for sentence in sentences])
    return torch.from_numpy(vectors).to(learner.device)


def _encoder_states(learner: Learner, sentences: Sequence[Sentence]) -> Tensor:
    """Of each word's first piece. A word that the encoder cut off gets the first position's."""
    positions = np.zeros((len(sentences), max(len(sentence.words) for sentence in sentences)), np.int64)
    for row, sentence in zip(positions, sentences, strict=True):
        found = word_positions(learner.lexicon, sentence.words)
        row[: len(found)] = found
    assert isinstance(learner.network, EncoderNetwork)
    with learner.mixed_precision():
        states: Tensor = learner.network.transformer(*learner.inputs(sentences)[:2], states_only=True)[1]
    index = torch.from_numpy(positions).to(learner.device)[:, :, None].expand(-1, -1, states.shape[2])
    return states.float().gather(1, index)
