"""Runs a model's taggers: small graphs over the word vectors, and over the encoder's word states.

They run after the choice, on one message at a time. So they know the intent, have no padding, and are skipped
for an intent that has no entities.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rulefuse.data.answer import Entity
from rulefuse.data.artifacts import Files
from rulefuse.entities.captures import Found
from rulefuse.entities.features import Evidence, FeatureSpace, over_words
from rulefuse.entities.schema import KnownValues, Schema
from rulefuse.entities.spans import SpanReader
from rulefuse.entities.tags import OUTSIDE, PLACES, decode, is_sure
from rulefuse.entities.windows import MOST_WORDS, windows
from rulefuse.errors import BadBundle
from rulefuse.inference.model.arrays import Floats
from rulefuse.inference.model.bundle import TAGGER, Manifest
from rulefuse.inference.model.encoder import Encoder, session_bytes
from rulefuse.inference.model.features import MAX_WORDS, Message, Prediction, Reader, Sentence
from rulefuse.inference.model.labels import Labels
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.runtime.engine import Plan, Stage, run_all, together
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.text import Token
from rulefuse.values import find_values

# The light tagger's tags stand only if it is this sure of every word. Asking for more gained no F1.
SURE = 0.75
# What a slot's tags lose where no example of the intent has it, and nothing in the message speaks for it.
UNSEEN = 4.0
# What they gain where it was asked for: more replies answer than training, which has no dialogues, can show.
EXPECTED = 1.0

# After a fallback, the best guess stands in for the intent if the message is this short or this near.
_BARE_WORDS, _NEARLY_IN_SCOPE = 3, 0.2


class TaggerGraphs(NamedTuple):
    """The light tagger reads `light_states`, which are cheap; the deep one reads the encoder's."""

    light: bytes | None
    light_states: Callable[[Sentence], Floats] | None
    deep: bytes | None


class Tagger:
    def __init__(
        self, files: Files, manifest: Manifest, graphs: TaggerGraphs, reader: Reader, encoder: Encoder
    ) -> None:
        self._reader, self._light_states = reader, graphs.light_states
        # Not a method: holding `self`, the stage would keep the model alive until the collector ran.
        self._deep_states = Stage(partial(_word_states, encoder, reader), False)
        try:
            self.schema = Schema.model_validate_json(files[TAGGER])
        except ValueError as error:
            raise BadBundle(f"The model's file {TAGGER} is corrupt. Train again.") from error
        self.names = frozenset(slot.name for slot in self.schema.slots)
        self._space = FeatureSpace(self.schema)
        self._language = manifest.language
        self._vocabulary = frozenset(reader.vocabulary)
        self._known = KnownValues(self.schema, manifest.language)
        # A round trip to a GPU takes longer than the whole graph on the CPU.
        self._light, self._deep = (Runtime().open(g).run if g else None for g in (graphs.light, graphs.deep))
        sizes = [session_bytes(len(graph)) for graph in (graphs.light, graphs.deep) if graph]
        self.nbytes = sum(sizes) + 10 * len(files[TAGGER])
        # Intents that were merged are two labels of one name.
        self._intents = Labels(manifest.labels).names
        self._labels: dict[str, int] = {}
        slots: dict[str, set[int]] = {}
        for i, (label, seen) in enumerate(zip(manifest.labels, self.schema.by_label, strict=True)):
            if seen:
                self._labels.setdefault(label, i)
                slots.setdefault(label, set()).update(seen)
        self._plain = {label: i for i, label in enumerate(manifest.labels) if label not in slots}
        self._priors = {label: self._prior(seen) for label, seen in slots.items()}
        self._open, self._closed = self._prior(range(len(self.schema.slots))), self._prior(())
        self._tags = {name: self._prior(self._slots(name)) == 0 for name in self.names}

    def is_needed(self, intent: str | None, found: Sequence[Found], expect: Collection[str]) -> bool:
        return intent not in self._plain or not self.names.isdisjoint(_suggested(found, expect))

    def plan(
        self,
        message: Message,
        prediction: Prediction | None,
        intent: str | None,
        found: Sequence[Found],
        expect: Collection[str],
    ) -> Plan[list[Entity]]:
        """`prediction` is the choice's, if it needed one. Its states are used again."""
        tagging = self._tag(message, prediction, intent, found, expect)
        return tagging if len(message.tokens) <= MOST_WORDS else _off_the_loop(tagging, message)

    def _tag(
        self,
        message: Message,
        prediction: Prediction | None,
        intent: str | None,
        found: Sequence[Found],
        expect: Collection[str],
    ) -> Plan[list[Entity]]:
        text, tokens, rules = message.text, message.tokens, self._reader.rules
        if intent is None and prediction:
            intent = self._guess(prediction.probabilities, len(tokens))
        features, prior = self._inputs(text, tokens, intent, found, expect)
        if len(tokens) <= MOST_WORDS:
            scores = yield from self._scores(message, prediction, features, prior)
        else:
            scores = yield from self._by_windows(message, features, prior)
        reader = SpanReader(
            self.schema, self._known, rules.affixes, self._reader.correct, text, tokens, found
        )
        return list(reader.entities(*decode(scores), expect))

    def _scores(
        self, message: Message, prediction: Prediction | None, features: Floats, prior: Floats
    ) -> Plan[Floats]:
        """The light tagger's if it is sure of them, and else the mean of both taggers'."""
        sentence = prediction.sentence if prediction else self._reader.sentence(message)
        light = None
        if self._light and self._light_states:
            light = _run(self._light, self._light_states(sentence), features, prior)
            if not self._deep or (is_sure(light, SURE) and self._knows(sentence.words)):
                return light
        assert self._deep
        states = prediction.states if prediction else None
        if states is None:
            [states] = yield self._deep_states, [message]
        positions = word_positions(self._reader.lexicon, sentence.words[: len(features)])
        deep = _run(self._deep, states[positions or [0]], features, prior)
        # Words of very many pieces take the encoder to its limit before the last of them.
        scores = _untagged(len(features), len(prior)) if light is None else light
        scores[: len(deep)] = deep if light is None else _mean(light[: len(deep)], deep)
        return scores

    def _knows(self, words: Sequence[str]) -> bool:
        """The light tagger is as sure of a word that it has never met, and often wrong."""
        return all(word in self._vocabulary or not word[0].isalpha() for word in words)

    def _by_windows(self, message: Message, features: Floats, prior: Floats) -> Plan[Floats]:
        cut, rules, plans = list(windows(message.text, message.tokens)), self._reader.rules, []
        for window in cut:
            tokens = message.tokens[window.read]
            start, text = tokens[0].start, message.text[tokens[0].start : tokens[-1].end]
            tokens = [Token(word, first - start, last - start) for word, first, last in tokens]
            piece = Message(text, tokens, rules.scan(tokens, text), rules.digest)
            plans.append(self._scores(piece, None, features[window.read], prior))
        scores = yield from together(plans)
        return np.concatenate([rows[window.kept] for rows, window in zip(scores, cut, strict=True)])

    def _guess(self, probabilities: Floats, words: int) -> str | None:
        best = int(probabilities[: len(self._intents)].argmax())
        near = words <= _BARE_WORDS or 1 - probabilities[-1] >= _NEARLY_IN_SCOPE
        return self._intents[best] if near and self._intents[best] in self._labels else None

    def _inputs(
        self,
        text: str,
        tokens: Sequence[Token],
        intent: str | None,
        found: Sequence[Found],
        expect: Collection[str],
    ) -> tuple[Floats, Floats]:
        """The words' features, and what to add to each tag."""
        label = self._labels.get(intent or "", self._plain.get(intent or ""))
        evidence = evidence_of(self._known, text, tokens, found, self._language, label, expect)
        features = np.zeros((len(tokens), self._space.width), np.float32)
        self._space.fill(features, self._space.read(text, tokens, evidence))
        prior = self._open if label is None else self._priors.get(intent or "", self._closed)
        if suggested := self.names.intersection(_suggested(found, expect)):
            prior = prior.copy()
            for name in suggested:
                prior[self._tags[name]] = EXPECTED if name in expect else 0
        return features, prior

    def _slots(self, name: str) -> list[int]:
        return [i for i, slot in enumerate(self.schema.slots) if slot.name == name]

    def _prior(self, slots: Collection[int]) -> Floats:
        by_slot = [0 if i in slots else -UNSEEN for i in range(len(self.schema.slots))]
        return np.array([0, *np.repeat(by_slot, len(PLACES))], np.float32)


def evidence_of(
    known: KnownValues,
    text: str,
    tokens: Sequence[Token],
    found: Sequence[Found],
    language: str,
    label: int | None,
    expect: Collection[str],
) -> Evidence:
    captured = [(capture.name, capture.start, capture.end) for _, capture in found]
    built_in = [(value.kind, value.start, value.end) for value in find_values(text, language)]
    seen = list(known.seen([token.word for token in tokens]))
    return Evidence(over_words(tokens, captured), seen, over_words(tokens, built_in), label, expect)


def _off_the_loop(tagging: Plan[list[Entity]], message: Message) -> Plan[list[Entity]]:
    """Even the light tagger is too much work for an event loop, given many sentences."""
    results = yield Stage(lambda _: run_all([tagging]), False), [message]
    entities: list[Entity] = results[0]
    return entities


def _word_states(encoder: Encoder, reader: Reader, messages: Sequence[Message]) -> list[Floats]:
    return encoder.word_states(list(map(reader.sentence, messages)))


def _run(tagger: Callable[..., Any], states: Floats, features: Floats, prior: Floats) -> Floats:
    size = min(len(states), len(features))
    inputs = {"states": states[None, :size], "features": features[None, :size], "prior": prior}
    scores: Floats = tagger(None, inputs)[0][0]
    return scores


def word_positions(lexicon: Lexicon, words: Sequence[str]) -> list[int]:
    """Where each word begins among an encoder's pieces, as far as the encoder read."""
    pieces, spans = lexicon.pieces(words, [(i, i + 1) for i in range(len(words))])
    if len(pieces) >= MAX_WORDS:
        while spans and spans[-1] == (0, 0):
            spans.pop()
    return [first for first, _ in spans]


def _untagged(words: int, tags: int) -> Floats:
    scores = np.full((words, tags), -np.inf, np.float32)
    scores[:, OUTSIDE] = 0
    return scores


def _mean(first: Floats, second: Floats) -> Floats:
    """Of log probabilities, made to sum to one again."""
    mean = (first + second) / 2
    normalised: Floats = mean - np.log(np.exp(mean).sum(1, keepdims=True))
    return normalised


def _suggested(found: Sequence[Found], expect: Collection[str]) -> list[str]:
    return [*expect, *(capture.name for _, capture in found)]
