"""A trained intent model, ready to answer. Its features come from the rules in its own bundle."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import orjson

from rulefuse.clauses.profiles import PROFILES, Profiles
from rulefuse.data.artifacts import Files
from rulefuse.data.example import Example
from rulefuse.errors import BadBundle
from rulefuse.inference.anaphora import Anaphora
from rulefuse.inference.model.arrays import Floats
from rulefuse.inference.model.bundle import (
    FORMAT,
    LESSONS,
    MANIFEST,
    STATES,
    VOCABULARY,
    Manifest,
    read_rules,
)
from rulefuse.inference.model.cascade import Scorer, short_only
from rulefuse.inference.model.components import open_components
from rulefuse.inference.model.estimate import MODEST, Gate
from rulefuse.inference.model.exact_match import IDLE, ExactMatch, Keys, key_of, keys_of
from rulefuse.inference.model.features import MAX_WORDS, Message, Prediction, Reader
from rulefuse.inference.model.labels import Labels
from rulefuse.inference.model.lessons import Lessons, count_changes, find_lessons, refit, teaching
from rulefuse.inference.model.tagger import Tagger
from rulefuse.inference.model.upgrade import open_older
from rulefuse.inference.prior import Prior
from rulefuse.inference.runtime.engine import Plan, Stage, consult
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.text.tokenizer import tokenize

__all__ = ["IntentModel", "Message", "Prediction"]

_WEIGHED_RUNS = 24
# On validation data, the encoder finds no clause surely in scope whose estimate gives "none" more than this.
_SIFTED = 0.8
# The spelling index takes about this many times the size of its file.
_VOCABULARY_GROWTH = 80
# An example's text with its keys, which are kept so that a refit tokenizes only what is new.
_KEY_BYTES = 250


class IntentModel:
    """Never changes: `refitted` gives a new one, which shares the encoder. Safe to share between threads."""

    def __init__(self, files: Files, manifest: Manifest, runtime: Runtime) -> None:
        parts = (open_components if manifest.format == FORMAT else open_older)(files, manifest, runtime)
        encoder, rules = parts.encoder, read_rules(files, manifest)
        self.lexicon, self.affixes, self.hint_weight = encoder.lexicon, rules.affixes, manifest.hint_weight
        self._reader = Reader(rules, self.lexicon, orjson.loads(files[VOCABULARY]), states=STATES in files)
        self._parts, self._trained_outputs = parts, manifest.labels
        self._trained = ExactMatch(parts.examples)
        self._light = encoder.unit == "words" and runtime.device == "cpu"
        self._remembering_encoder = encoder.remembering()
        self._keys: dict[str, Keys] = {}
        self._relearnt: dict[str, list[str]] = {}
        outputs = manifest.labels + manifest.added_labels
        self.profiles = Profiles.load(files, manifest.languages, outputs, rules.language)
        self.tagger = Tagger(files, manifest, parts.taggers, self._reader, encoder) if parts.taggers else None
        self.prior = Prior.load(files, manifest.labels)
        self.anaphora = Anaphora.load(files, manifest.languages, manifest.labels)
        sized = [encoder, parts.head, parts.estimate, self.tagger, self.prior, rules, *rules.lists.values()]
        self._fixed_bytes = sum(part.nbytes for part in sized if part is not None)
        self._fixed_bytes += _VOCABULARY_GROWTH * len(files[VOCABULARY]) + parts.examples.nbytes
        lessons = Lessons.from_bytes(files[LESSONS]) if LESSONS in files else Lessons.none(self._trained)
        self._learn(lessons, outputs)

    def _learn(self, lessons: Lessons, outputs: tuple[str, ...], gate: Gate | None = None) -> None:
        self._lessons, self._outputs, self._examples = lessons, outputs, ExactMatch(lessons.table)
        self.sharing = self._examples.sharing(outputs)
        head, correction = refit(self._parts.head, lessons, outputs, self._trained)
        scorer = Scorer(self._reader, self._parts.encoder, head, correction, Labels(outputs))
        estimate = self._parts.estimate
        self._serve(scorer, gate or (estimate.gate(scorer.probabilities) if estimate else Gate(0, 1)))

    def _serve(self, scorer: Scorer, gate: Gate) -> None:
        """Sets the stages for a very low threshold, a usual one, a very high one and for sifting."""
        self.scorer, self.gate, self.labels = scorer, gate, scorer.outputs.names
        last = Stage(scorer.encode, False)
        if estimate := self._parts.estimate:
            self._stages = [
                [Stage(partial(short_only, partial(scorer.estimate, estimate, own)), True), last]
                for own in (gate._replace(low=0), gate, gate._replace(high=2), gate._replace(none=_SIFTED))
            ]
        else:
            self._stages = [
                [Stage(partial(short_only, scorer.encode), True), last] if self._light else [last]
            ] * 4

    @property
    def nbytes(self) -> int:
        """Without the lexicon, which models share."""
        return self._fixed_bytes + 3 * self._lessons.embeddings.nbytes + _KEY_BYTES * len(self._keys)

    def refitted(self, examples: Sequence[Example]) -> "IntentModel":
        """This model with its head fitted to these examples, in place of any that it was fitted to before."""
        model = copy(self)
        model._keys = self._keys_of(examples)
        taught = teaching(examples, model._keys)
        added = {example.intent for example in taught if example.intent is not None}
        outputs = self._trained_outputs + tuple(sorted(added.difference(self._trained_outputs)))
        lessons = find_lessons(taught, model._keys, outputs, self._trained, self._lessons, self._encode)
        if outputs != self._outputs or not lessons.same_as(self._lessons):
            model._learn(lessons, outputs)
        texts: dict[str, list[str]] = defaultdict(list)
        for example in taught:
            if example.intent is not None:
                texts[example.intent].append(example.text)
        model._read_profiles(texts)
        return model

    def _read_profiles(self, texts: Mapping[str, list[str]]) -> None:
        """Of the intents that have lessons, each from all its texts."""
        changed = {self._outputs[label] for label in self._lessons.labels if label >= 0}
        self._relearnt = {intent: texts[intent] for intent in changed if intent in texts}
        self.profiles = self.profiles.relearnt(self._outputs, self._relearnt, self._reader.rules.language)

    def without(self, texts: Sequence[str]) -> "IntentModel":
        """This model as if it had never been refitted to these texts. It keeps its gate."""
        model = copy(self)
        keys = {key_of(_words(self._message(text))) for text in texts}
        model._learn(self._lessons.without(list(keys)), self._outputs, self.gate)
        model._read_profiles(
            {name: [t for t in own if self._keys[t][0] not in keys] for name, own in self._relearnt.items()}
        )
        return model

    def remembering(self) -> "IntentModel":
        """For the intents of messages that are met again and again, by one head after another."""
        model = copy(self)
        model.tagger = None
        model._parts = self._parts._replace(encoder=self._remembering_encoder)
        model._serve(replace(self.scorer, encoder=self._remembering_encoder), self.gate)
        return model

    def unlearnt(self, examples: Sequence[Example]) -> int:
        """How many examples are new, changed or gone since the head was fitted."""
        return count_changes(examples, self._keys_of(examples), self._outputs, self._examples)

    def stored_in(self, files: Files) -> Files:
        """The bundle that this model came from, with what its head has learnt since."""
        added = self._outputs[len(self._trained_outputs) :]
        manifest = Manifest.read(files).model_copy(update={"added_labels": added})
        others = {name: data for name, data in files.items() if name != MANIFEST}
        profiles = self.profiles.stored.model_dump_json().encode()
        return manifest.seal(others | {LESSONS: self._lessons.to_bytes(), PROFILES: profiles})

    def _keys_of(self, examples: Sequence[Example]) -> dict[str, Keys]:
        known = self._keys
        return {e.text: known.get(e.text) or keys_of(_words(self._message(e.text))) for e in examples}

    def _message(self, text: str) -> Message:
        return Message(text, tokenize(text, self._reader.rules.language))

    def _encode(self, texts: Sequence[str]) -> Floats:
        return self.scorer.embeddings(list(map(self._message, texts)))

    @classmethod
    def load(cls, files: Files, runtime: Runtime) -> Self:
        manifest = Manifest.read(files)
        try:
            return cls(files, manifest, runtime)
        except KeyError as error:
            raise BadBundle(f"The model lacks its file {error.args[0]}. Train again.") from error
        except ValueError as error:
            raise BadBundle("One of the model's files cannot be read. Train again.") from error

    def consult(
        self, messages: Sequence[Message], threshold: float, sifting: bool = False
    ) -> Plan[list[Prediction]]:
        """At a very low threshold the estimate settles no refusals, and at a very high one no answers.

        When `sifting` for messages that are surely in scope, it settles all that seem out of scope.
        """
        kind = 3 if sifting else (threshold >= self.gate.low) + (threshold > MODEST)
        return consult(self._stages[kind], messages)

    def exact(self, message: Message) -> frozenset[str | None]:
        """The intents that have these very words as an example. None is out of scope."""
        labels = self._examples.labels_of(_words(message))
        return frozenset(self._outputs[label] if label >= 0 else None for label in labels)

    def was_taught(self, text: str) -> bool:
        """Has the network or the head seen it, word for word?"""
        return self.was_trained_on(text) or _is_example(self._examples, self._message(text))

    def was_trained_on(self, text: str) -> bool:
        """What the network has seen, no refit can make it forget."""
        return _is_example(self._trained, self._message(text))

    def embed(self, messages: Sequence[Message]) -> Floats:
        """A unit vector for each message, of which there must be some. Those that mean the same lie close."""
        return self.scorer.embeddings(messages)[:, : self.lexicon.width]

    def weigh(self, message: Message, label: str) -> list[float]:
        """Each token's share of what the label's log odds lose when that token is left out.

        A long message is taken in runs of neighbouring tokens, which share their weight.
        """
        tokens, rules = message.tokens, self._reader.rules
        if len(tokens) < 2:
            return [1.0] * len(tokens)
        runs = np.array_split(np.arange(len(tokens)), min(len(tokens), _WEIGHED_RUNS))
        variants = [tokens, *(tokens[: run[0]] + tokens[run[-1] + 1 :] for run in runs)]
        found = self.scorer.encode([Message("", v, rules.scan(v), rules.digest) for v in variants])
        rows, place = np.array([p.probabilities for p in found], float) + 1e-30, self.labels.index(label)
        odds = np.log(rows[:, place] / np.delete(rows, place, 1).sum(1))
        losses = np.maximum(odds[0] - odds[1:], 0)
        shares = losses / (losses.sum() or 1)
        return [float(share) / len(run) for share, run in zip(shares, runs, strict=True) for _ in run]


def _is_example(index: ExactMatch, message: Message) -> bool:
    return index.labels_of(_words(message)) not in ([], [IDLE])


def _words(message: Message) -> list[str]:
    return [token.word for token in message.tokens[:MAX_WORDS]]
