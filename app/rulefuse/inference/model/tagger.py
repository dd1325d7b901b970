"""Runs a model's tagger: a small graph over the word states that the intent's network has already made.

It runs after the decision, on one message at a time. So it knows the intent, has no padding, and is skipped
for an intent that has no entities.
"""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from rulefuse.data.answer import Entity
from rulefuse.data.artifacts import Files
from rulefuse.entities.captures import Found
from rulefuse.entities.features import Evidence, FeatureSpace, over_words
from rulefuse.entities.schema import Schema
from rulefuse.entities.spans import SpanReader
from rulefuse.entities.tags import PLACES, decode, is_sure
from rulefuse.errors import BadBundle
from rulefuse.inference.model.arrays import Floats
from rulefuse.inference.model.bundle import FIRST_STAGE, NETWORK, TAGGER, TAGGER_GRAPH, Manifest
from rulefuse.inference.model.encoder import Prediction, WordStates, session_bytes
from rulefuse.inference.model.features import MAX_WORDS, Message, Unit
from rulefuse.inference.model.labels import Labels
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.runtime.engine import Plan, Stage
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.patterns.matching.edges import Edges
from rulefuse.text import Token
from rulefuse.values import find_values

# The first stage's tags stand only if it is this sure of every word. Asking for more gained no F1.
SURE = 0.75
# What a slot's tags lose where no example of the intent has it, and nothing in the message speaks for it.
UNSEEN = 4.0
# What they gain where it was asked for: more replies answer than training, which has no dialogues, can show.
EXPECTED = 1.0

# After a fallback, the best guess stands in for the intent if the message is this short or this familiar.
_BARE_WORDS, _NEARLY_FAMILIAR = 3, 0.2


class Tagger:
    def __init__(
        self,
        files: Files,
        manifest: Manifest,
        lexicon: Lexicon,
        edges: Edges,
        first_states: Callable[[Message], WordStates | None],
        last_states: Stage,
    ) -> None:
        self._edges, self._first_states, self._last_states = edges, first_states, last_states
        try:
            self.schema = Schema.model_validate_json(files[TAGGER])
        except ValueError as error:
            raise BadBundle(f"The model's file {TAGGER} is corrupt. Train again.") from error
        self.names = frozenset(slot.name for slot in self.schema.slots)
        self._space = FeatureSpace(self.schema)
        self._lexicon, self._unit, self._language = lexicon, manifest.unit, manifest.language
        folders: dict[Unit, str] = {"words": FIRST_STAGE} if manifest.gate else {}
        folders[manifest.unit] = NETWORK
        graphs = {unit: files[f"{folder}/{TAGGER_GRAPH}"] for unit, folder in folders.items()}
        # A round trip to a GPU takes longer than the whole graph on the CPU.
        self._runs = {unit: Runtime("cpu", 1).open(graph).run for unit, graph in graphs.items()}
        self.nbytes = sum(session_bytes(len(graph)) for graph in graphs.values()) + 10 * len(files[TAGGER])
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
        """The first stage's tags if it is sure of them, and else the mean of both stages' scores.

        `prediction` is the decision's, if it needed one. Its states are used again.
        """
        text, tokens = message.text, message.tokens[:MAX_WORDS]
        if (
            intent is None
            and prediction
            and (len(tokens) <= _BARE_WORDS or prediction.familiarity >= _NEARLY_FAMILIAR)
        ):
            guess = self._intents[prediction.logits.argmax()]
            intent = guess if guess in self._labels else None
        inputs = self._inputs(text, tokens, intent, found, expect)
        states = prediction.states if prediction else None
        light = states if states and states.unit == "words" else self._first_states(message)
        first = self._scores(light, *inputs) if light else None
        if first is not None and (self._unit == "words" or is_sure(first, SURE)):
            spans, scores = decode(first)
        else:
            if states is None or states.unit != self._unit:
                [states] = yield self._last_states, [message]
            last = self._scores(states, *inputs)
            spans, scores = decode(last if first is None else _mean(first[: len(last)], last))
        return list(SpanReader(self.schema, self._edges, text, tokens, found).entities(spans, scores, expect))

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
        evidence = evidence_of(self.schema, text, tokens, found, self._language, label, expect)
        features = np.zeros((len(tokens), self._space.width), np.float32)
        self._space.fill(features, self._space.read(text, tokens, evidence))
        prior = self._open if label is None else self._priors.get(intent or "", self._closed)
        if suggested := self.names.intersection(_suggested(found, expect)):
            prior = prior.copy()
            for name in suggested:
                prior[self._tags[name]] = EXPECTED if name in expect else 0
        return features, prior

    def _scores(self, states: WordStates, features: Floats, prior: Floats) -> Floats:
        rows = states.rows[: min(len(states.words), len(features))]
        if states.unit == "pieces":
            rows = states.rows[word_positions(self._lexicon, "pieces", states.words[: len(features)]) or [0]]
        inputs = {"states": rows[None], "features": features[None, : len(rows)], "prior": prior}
        scores: Floats = self._runs[states.unit](None, inputs)[0][0]
        return scores

    def _slots(self, name: str) -> list[int]:
        return [i for i, slot in enumerate(self.schema.slots) if slot.name == name]

    def _prior(self, slots: Collection[int]) -> Floats:
        by_slot = [0 if i in slots else -UNSEEN for i in range(len(self.schema.slots))]
        return np.array([0, *np.repeat(by_slot, len(PLACES))], np.float32)


def evidence_of(
    schema: Schema,
    text: str,
    tokens: Sequence[Token],
    found: Sequence[Found],
    language: str,
    label: int | None,
    expect: Collection[str],
) -> Evidence:
    captured = [(capture.name, capture.start, capture.end) for _, capture in found]
    built_in = [(value.kind, value.start, value.end) for value in find_values(text, language)]
    seen = list(schema.seen([token.word for token in tokens]))
    return Evidence(over_words(tokens, captured), seen, over_words(tokens, built_in), label, expect)


def word_positions(lexicon: Lexicon, unit: Unit, words: Sequence[str]) -> list[int]:
    """Where each word begins among a network's positions, as far as the network read."""
    if unit == "words":
        return list(range(len(words)))
    pieces, spans = lexicon.pieces(words, [(i, i + 1) for i in range(len(words))])
    if len(pieces) >= MAX_WORDS:
        while spans and spans[-1] == (0, 0):
            spans.pop()
    return [first for first, _ in spans]


def _mean(first: Floats, second: Floats) -> Floats:
    """Of log probabilities, made to sum to one again."""
    mean = (first + second) / 2
    normalised: Floats = mean - np.log(np.exp(mean).sum(1, keepdims=True))
    return normalised


def _suggested(found: Sequence[Found], expect: Collection[str]) -> list[str]:
    return [*expect, *(capture.name for _, capture in found)]
