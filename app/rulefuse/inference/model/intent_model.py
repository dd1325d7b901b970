"""A trained intent model, ready to answer. Its features come from the rules in its own bundle."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import orjson

from rulefuse.data.artifacts import Files
from rulefuse.errors import BadBundle
from rulefuse.inference.model.arrays import Floats
from rulefuse.inference.model.bundle import (
    EXACT_MATCH,
    FIRST_STAGE,
    NETWORK,
    STATES,
    TAGGER,
    VOCABULARY,
    Manifest,
    read_rules,
)
from rulefuse.inference.model.encoder import OnnxNetwork, Prediction, WordStates
from rulefuse.inference.model.exact_match import ExactMatch
from rulefuse.inference.model.features import MAX_WORDS, Message, Reader, Sentence
from rulefuse.inference.model.labels import Labels
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.model.tagger import Tagger
from rulefuse.inference.profiles import Profiles
from rulefuse.inference.runtime.engine import Plan, Stage, consult
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.text.tokenizer import tokenize

__all__ = ["IntentModel", "Message", "Prediction"]

FIRST_STAGE_WORDS = 40

# Bounds the vectors held at once, whatever the size of a batch.
_CHUNK = 128
_WEIGHED_RUNS = 24
# The spelling index takes about this many times the size of its file.
_VOCABULARY_GROWTH = 80
# On validation data, about this share of such requests had the network's intent after all.
_OTHER_REQUEST = 0.1


class IntentModel:
    """Safe to share between threads."""

    def __init__(self, files: Files, manifest: Manifest, runtime: Runtime) -> None:
        self._outputs = Labels(manifest.labels)
        self.labels = self._outputs.names
        self.hint_weight = manifest.hint_weight
        self.counts_scope = manifest.counts_scope
        self._gate = manifest.gate
        lexicon = self.lexicon = Lexicon.shared(files)
        rules = read_rules(files, manifest)
        self.edges = rules.edges
        self._reader = Reader(
            rules,
            lexicon,
            orjson.loads(files[VOCABULARY]),
            states=f"{NETWORK}/{STATES}" in files,
        )
        self._read = partial(_read, self._reader)
        self._network = OnnxNetwork(files, NETWORK, manifest.unit, lexicon, runtime)
        self._exact_match = ExactMatch(files[EXACT_MATCH])
        self.profiles = Profiles.load(files, manifest.languages, manifest.labels, rules.language)
        # Without the lexicon, which models share.
        self.nbytes = (
            self._exact_match.nbytes
            + self._network.nbytes
            + rules.nbytes
            + sum(entries.nbytes for entries in rules.lists.values())
            + _VOCABULARY_GROWTH * len(files[VOCABULARY])
        )
        self._first_stage: OnnxNetwork | None = None
        if manifest.gate:
            # A round trip to a GPU takes longer than the whole first stage on the CPU.
            self._first_stage = OnnxNetwork(files, FIRST_STAGE, "words", lexicon, Runtime("cpu", 1))
            self.nbytes += self._first_stage.nbytes
        elif manifest.unit == "words" and runtime.device == "cpu":
            self._first_stage = self._network
        self._names = manifest.labels
        self._stages = Stage(self.first_stage, True), Stage(self.predict, False)
        self.tagger = None
        if TAGGER in files:
            # Not methods: holding `self`, the tagger would keep the model alive until the collector ran.
            first = partial(_first_states, self._first_stage, self._reader)
            last = Stage(partial(_word_states, self._network, self._reader), False)
            self.tagger = Tagger(files, manifest, lexicon, rules.edges, first, last)
            self.nbytes += self.tagger.nbytes

    @classmethod
    def load(cls, files: Files, runtime: Runtime) -> Self:
        manifest = Manifest.read(files)
        try:
            return cls(files, manifest, runtime)
        except KeyError as error:
            raise BadBundle(f"The model lacks its file {error.args[0]}. Train again.") from error
        except ValueError as error:
            raise BadBundle("One of the model's files cannot be read. Train again.") from error

    def first_stage(self, messages: Sequence[Message]) -> list[Prediction | None]:
        """Answers that are cheap enough for the event loop, and None where it takes `predict`."""
        found: list[Prediction | None] = [None] * len(messages)
        short = [i for i, message in enumerate(messages) if len(message.tokens) <= FIRST_STAGE_WORDS]
        if self._first_stage and short:
            sentences = [self._read(messages[i]) for i in short]
            for i, sentence, guess in zip(short, sentences, self._first_stage.many(sentences), strict=True):
                guess = self._doubted(sentence, guess)
                guess.estimated = self._gate is not None
                if self._gate is None or self._gate.passes(guess.logits, guess.familiarity):
                    found[i] = self._correct(messages[i], sentence, guess)
        return found

    def consult(self, messages: Sequence[Message], threshold: float) -> Plan[list[Prediction]]:
        """The estimate's prediction where the answer is not close, and else the encoder's."""
        return consult(self._stages, messages)

    def exact(self, message: Message) -> frozenset[str | None]:
        """The intents that have these very words as an example. None is out of scope."""
        label = self._exact_match._find(_words(message))
        if label is None or label == -3:
            return frozenset()
        return frozenset([None if label < 0 else self._names[label]])

    def is_garbled(self, prediction: Prediction) -> bool:
        return prediction.sentence is not None and self._reader.is_garbled(prediction.sentence)

    def was_taught(self, text: str) -> bool:
        """Was it, word for word, one of the examples?"""
        message = Message(text, tokenize(text, self._reader.rules.language))
        return self._exact_match.label_of(_words(message)) is not None

    def predict(self, messages: Sequence[Message]) -> list[Prediction]:
        predictions: list[Prediction] = []
        for chunk in _chunks(messages):
            sentences = list(map(self._read, chunk))
            guesses = map(self._doubted, sentences, self._network.many(sentences))
            predictions += map(self._correct, chunk, sentences, guesses)
        return predictions

    def embed(self, messages: Sequence[Message]) -> Floats:
        """A unit vector for each message, of which there must be some. Those that mean the same lie close."""
        return np.concatenate(
            [self._network.embed(list(map(self._read, chunk))) for chunk in _chunks(messages)]
        )

    def weigh(self, message: Message, label: str) -> list[float]:
        """Each token's share of what the label's score loses when that token is left out.

        A long message is taken in runs of neighbouring tokens, which share their weight.
        """
        tokens = message.tokens
        if len(tokens) < 2:
            return [1.0] * len(tokens)
        runs = np.array_split(np.arange(len(tokens)), min(len(tokens), _WEIGHED_RUNS))
        variants = [tokens, *(tokens[: run[0]] + tokens[run[-1] + 1 :] for run in runs)]
        sentences = [self._reader.read(self._reader.rules.scan(variant)) for variant in variants]
        place = self.labels.index(label)
        scores = np.array([self._outputs.fold(p.logits)[place] for p in self._network.many(sentences)])
        losses = np.maximum(scores[0] - scores[1:], 0).astype(float)
        shares = losses / (losses.sum() or 1)
        return [float(share) / len(run) for share, run in zip(shares, runs, strict=True) for _ in run]

    def _doubted(self, sentence: Sentence, guess: Prediction) -> Prediction:
        """A request for something else than the best intent does is unfamiliar, unless a rule speaks up."""
        if not sentence.tags and guess.familiarity > _OTHER_REQUEST:
            intent = self.labels[self._outputs.fold(guess.logits).argmax()]
            if self.profiles.asks_other(sentence.words, intent):
                return replace(guess, familiarity=_OTHER_REQUEST)
        return guess

    def _correct(self, message: Message, sentence: Sentence, prediction: Prediction) -> Prediction:
        prediction.sentence = sentence
        if self._reader.is_garbled(sentence):
            prediction = replace(prediction, familiarity=0.0)
        prediction = self._exact_match.correct(_words(message), prediction)
        if self._outputs.merged:
            prediction = replace(prediction, logits=self._outputs.fold(prediction.logits))
        return prediction


def _read(reader: Reader, message: Message) -> Sentence:
    rules, scan = reader.rules, message.scan
    if scan is None or message.digest != rules.digest:
        scan = rules.scan(tokenize(message.text, rules.language), message.text)
    return reader.read(scan)


def _first_states(network: OnnxNetwork | None, reader: Reader, message: Message) -> WordStates | None:
    """The first stage's, whether or not it is sure of the intent."""
    if network is None or len(message.tokens) > FIRST_STAGE_WORDS:
        return None
    return _word_states(network, reader, [message])[0]


def _word_states(network: OnnxNetwork, reader: Reader, messages: Sequence[Message]) -> list[WordStates]:
    chunks = ([_read(reader, message) for message in chunk] for chunk in _chunks(messages))
    return [states for sentences in chunks for states in network.word_states(sentences)]


def _chunks(messages: Sequence[Message]) -> Iterator[Sequence[Message]]:
    return (messages[start : start + _CHUNK] for start in range(0, len(messages), _CHUNK))


def _words(message: Message) -> list[str]:
    return [token.word for token in message.tokens[:MAX_WORDS]]
