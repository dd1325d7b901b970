"""Runs a model's tagger: a small graph over the word states that the intent's network has already made.

It runs after the decision, on one message at a time. So it knows the intent, has no padding, and is skipped
for an intent that has no entities.
"""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np

from rulefuse.data.answer import Entity
from rulefuse.data.artifacts import Files
from rulefuse.entities.captures import Found
from rulefuse.entities.features import Evidence, FeatureSpace, over_words
from rulefuse.entities.schema import Schema, phrase_of
from rulefuse.entities.tags import PLACES, Span, decode
from rulefuse.inference.arrays import Floats
from rulefuse.inference.bundle import FIRST_STAGE, NETWORK, TAGGER, TAGGER_GRAPH, Manifest
from rulefuse.inference.features import MAX_WORDS, Message, Unit
from rulefuse.inference.lexicon import Lexicon
from rulefuse.inference.network import WordStates, session_bytes
from rulefuse.inference.runtime import Runtime
from rulefuse.patterns.matching.edges import Edges
from rulefuse.text import Token
from rulefuse.values import find_values

# The first stage's tags stand only if it is this sure of every word.
SURE = 0.85
# Below this an entity is more often wrong than right. Without marks, the tagger has seen few real sentences.
LEAST, LEAST_UNMARKED = 0.2, 0.7
# What a slot's tags lose where no example of the intent has it, and nothing in the message speaks for it.
UNSEEN = 5.0

_ABBREVIATION = re.compile(r"(?<![^\W\d])(?:[^\W\d]\.)+[^\W\d]$")
_PAIRS = {"(": ")", "[": "]", "“": "”", "«": "»"}


class Tagger:
    def __init__(self, files: Files, manifest: Manifest, lexicon: Lexicon, edges: Edges) -> None:
        self._edges = edges
        self.schema = Schema.model_validate_json(files[TAGGER])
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

    def tag(
        self,
        message: Message,
        states: WordStates,
        intent: str | None,
        found: Sequence[Found],
        expect: Collection[str],
    ) -> list[Entity] | None:
        """None if these are the first stage's states, and it is not sure."""
        positions = word_positions(self._lexicon, states.unit, states.words)
        text, tokens = message.text, message.tokens[: len(positions)]
        if not tokens:
            return []
        label = self._labels.get(intent or "", self._plain.get(intent or ""))
        evidence = evidence_of(self.schema, text, tokens, found, self._language, label, expect)
        features = np.zeros((1, len(tokens), self._space.width), np.float32)
        self._space.fill(features[0], self._space.read(text, tokens, evidence))
        prior = self._open if label is None else self._priors.get(intent or "", self._closed)
        for name in self.names.intersection(_suggested(found, expect)):
            prior = np.where(self._tags[name], np.float32(0), prior)
        inputs = {"states": states.rows[None, positions[: len(tokens)]], "features": features, "prior": prior}
        spans, scores = decode(self._runs[states.unit](None, inputs)[0][0])
        if states.unit != self._unit and min(scores) < math.log(SURE):
            return None
        entities = (
            self._entity(text, tokens, span, found, math.exp(min(scores[span.first : span.last])))
            for span in spans
        )
        marked = self.schema.marked
        return [
            e
            for e in entities
            if e.confidence >= (LEAST if e.name in marked or e.name in expect else LEAST_UNMARKED)
        ]

    def _entity(
        self, text: str, tokens: Sequence[Token], span: Span, found: Sequence[Found], confidence: float
    ) -> Entity:
        name, role, group = self.schema.slots[span.slot]
        first, last = tokens[span.first], tokens[span.last - 1]
        start, end = first.start, last.end
        same = (
            c
            for _, c in found
            if c.name == name and first.start <= c.start < first.end and last.start < c.end <= last.end
        )
        known = self.schema.values.get(" ".join(token.word for token in tokens[span.first : span.last]), {})
        if capture := next(same, None):
            start, end = capture.start, capture.end
        elif name not in known and name not in self.schema.whole:
            start, end = self._edges.trim(text, start, end, name)
        if (start, end) != (first.start, last.end):
            known = self.schema.values.get(phrase_of(text[start:end], self._language), {})
        end += _closes(text[start:end], text[end : end + 1])
        value = known.get(name) or text[start:end]
        return Entity(name, value, start, end, "model", confidence, role, group)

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
    vectors, spans = lexicon.piece_vectors(words, [(i, i + 1) for i in range(len(words))])
    if len(vectors) >= MAX_WORDS:
        while spans and spans[-1] == (0, 0):
            spans.pop()
    return [first for first, _ in spans]


def _suggested(found: Sequence[Found], expect: Collection[str]) -> list[str]:
    return [*expect, *(capture.name for _, capture in found)]


def _closes(words: str, sign: str) -> bool:
    """Punctuation is no word, but `p.m.` needs its last stop, and `Hello (live)` its bracket."""
    if sign == ".":
        return bool(_ABBREVIATION.search(words))
    return any(sign == right and words.count(left) > words.count(right) for left, right in _PAIRS.items())
