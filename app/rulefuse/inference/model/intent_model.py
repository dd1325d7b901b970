"""A trained intent model, ready to answer. Its features come from the rules in its own bundle."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import orjson

from rulefuse.data.artifacts import Files
from rulefuse.errors import BadBundle
from rulefuse.inference.model.arrays import Floats
from rulefuse.inference.model.bundle import FORMAT, STATES, VOCABULARY, Manifest, read_rules
from rulefuse.inference.model.cascade import Gate, Scorer, short_only
from rulefuse.inference.model.exact_match import IDLE, ExactMatch
from rulefuse.inference.model.features import MAX_WORDS, Message, Prediction, Reader
from rulefuse.inference.model.labels import Labels
from rulefuse.inference.model.parts import open_parts
from rulefuse.inference.model.tagger import Tagger
from rulefuse.inference.model.upgrade import open_older
from rulefuse.inference.profiles import Profiles
from rulefuse.inference.runtime.engine import Plan, Stage, consult
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.text.tokenizer import tokenize

__all__ = ["IntentModel", "Message", "Prediction"]

_WEIGHED_RUNS = 24
# The spelling index takes about this many times the size of its file.
_VOCABULARY_GROWTH = 80


class IntentModel:
    """Safe to share between threads."""

    def __init__(self, files: Files, manifest: Manifest, runtime: Runtime) -> None:
        parts = (open_parts if manifest.format == FORMAT else open_older)(files, manifest, runtime)
        encoder, rules = parts.encoder, read_rules(files, manifest)
        self.lexicon, self.affixes, self.hint_weight = encoder.lexicon, rules.affixes, manifest.hint_weight
        reader = Reader(rules, self.lexicon, orjson.loads(files[VOCABULARY]), states=STATES in files)
        self.scorer = scorer = Scorer(reader, encoder, parts.head, Labels(manifest.labels))
        self.labels, self._outputs = scorer.outputs.names, manifest.labels
        self._examples = ExactMatch(parts.examples)
        self.profiles = Profiles.load(files, manifest.languages, manifest.labels, rules.language)
        self.tagger = Tagger(files, manifest, parts.taggers, reader, encoder) if parts.taggers else None
        self.gate = parts.estimate.gate(scorer.probabilities) if parts.estimate else Gate(0, 1)
        stages = [Stage(scorer.encode, False)]
        self._stages = self._answering_stages = stages
        if parts.estimate:
            self._stages, self._answering_stages = (
                [Stage(partial(short_only, partial(scorer.estimate, parts.estimate, gate)), True), *stages]
                for gate in (self.gate, self.gate._replace(low=0))
            )
        elif encoder.unit == "words" and runtime.device == "cpu":
            stages.insert(0, Stage(partial(short_only, scorer.encode), True))
        sized = [encoder, parts.head, parts.estimate, self.tagger, rules, *rules.lists.values()]
        # Without the lexicon, which models share.
        self.nbytes = sum(part.nbytes for part in sized if part is not None) + parts.examples.nbytes
        self.nbytes += _VOCABULARY_GROWTH * len(files[VOCABULARY])

    @classmethod
    def load(cls, files: Files, runtime: Runtime) -> Self:
        manifest = Manifest.read(files)
        try:
            return cls(files, manifest, runtime)
        except KeyError as error:
            raise BadBundle(f"The model lacks its file {error.args[0]}. Train again.") from error
        except ValueError as error:
            raise BadBundle("One of the model's files cannot be read. Train again.") from error

    def consult(self, messages: Sequence[Message], threshold: float) -> Plan[list[Prediction]]:
        """The estimate settles no refusal that so low a threshold would make an answer."""
        return consult(self._stages if threshold >= self.gate.low else self._answering_stages, messages)

    def exact(self, message: Message) -> frozenset[str | None]:
        """The intents that have these very words as an example. None is out of scope."""
        labels = self._examples.labels_of(_words(message))
        return frozenset(self._outputs[label] if label >= 0 else None for label in labels)

    def was_taught(self, text: str) -> bool:
        """Was it, word for word, one of the examples?"""
        message = Message(text, tokenize(text, self.scorer.reader.rules.language))
        return self._examples.labels_of(_words(message)) not in ([], [IDLE])

    def is_garbled(self, prediction: Prediction) -> bool:
        return self.scorer.reader.is_garbled(prediction.sentence)

    def embed(self, messages: Sequence[Message]) -> Floats:
        """A unit vector for each message, of which there must be some. Those that mean the same lie close."""
        chunks = map(self.scorer.encoder.encode, self.scorer.read(messages))
        return np.concatenate([embeddings[:, : self.lexicon.width] for embeddings, _ in chunks])

    def weigh(self, message: Message, label: str) -> list[float]:
        """Each token's share of what the label's log odds lose when that token is left out.

        A long message is taken in runs of neighbouring tokens, which share their weight.
        """
        tokens, rules = message.tokens, self.scorer.reader.rules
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


def _words(message: Message) -> list[str]:
    return [token.word for token in message.tokens[:MAX_WORDS]]
