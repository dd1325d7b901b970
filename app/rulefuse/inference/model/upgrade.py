"""Opens bundles of formats 1 and 2 as the parts of today's. No other file knows those formats.

Their graphs end in logits and an in-scope probability, and serving has nothing to edit a graph with. So the
encoder passes those on behind its embedding, and the head's weights only pick them out. The distilled first
stage is dropped, but for its tagger.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from rulefuse.data.artifacts import Files
from rulefuse.data.settings import threshold_from_format_2
from rulefuse.inference.model.arrays import Floats, from_npy, softmax, unit
from rulefuse.inference.model.bundle import EXACT_MATCH, TAGGER, TAGGER_GRAPH, Manifest
from rulefuse.inference.model.components import Components
from rulefuse.inference.model.encoder import EMBEDDING, WORD_STATES, Encoder
from rulefuse.inference.model.exact_match import IDLE
from rulefuse.inference.model.features import Sentence
from rulefuse.inference.model.head import Head
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.model.tagger import TaggerGraphs
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.text.tokenizer import is_unspaced
from rulefuse.text.writing import written

# Those formats answered at a threshold t if the in-scope probability reached t, the best intent's share this
# times t, and its lead this times t.
_LEAST_SHARE, _LEAST_LEAD = 0.4, 0.1
# Up to this threshold the same messages are refused as then. Above it, confidences stay as they were.
_SAME_UP_TO = 0.75


def open_older(files: Files, manifest: Manifest, runtime: Runtime) -> Components:
    lexicon = (Lexicon if "lexicon/as_written" in files else _Format1Lexicon).shared(files)
    encoder = _ScoringEncoder(files, manifest.unit, lexicon, runtime)
    width, count = lexicon.width, len(manifest.labels)
    picks = np.eye(width + count + 1, count + 1, -width, np.float32)
    nothing = np.zeros(0, np.int64)
    head = Head(
        width,
        weights=picks[:, :-1].copy(),
        biases=np.zeros(count, np.float32),
        centres=np.tile(picks[:, -1], (count, 1)),
        scope=np.array([1, 0, 0, 0], np.float32),
        examples=np.zeros((0, len(picks)), np.float32),
        labels=nothing,
        keys=nothing,
    )
    table = from_npy(files[EXACT_MATCH])
    # A lower label stood for an example of several intents, without saying which.
    return Components(encoder, head, None, table[:, table[1] >= IDLE], _taggers(files, encoder))


def _taggers(files: Files, encoder: Encoder) -> TaggerGraphs | None:
    if TAGGER not in files:
        return None
    light = {f.replace("first_stage/", "network/"): files[f] for f in files if f.startswith("first_stage/")}
    if encoder.unit == "words":
        return TaggerGraphs(files[TAGGER_GRAPH], partial(_states, encoder), None)
    if not light:
        return TaggerGraphs(None, None, files[TAGGER_GRAPH])
    first = Encoder(light, "words", encoder.lexicon, Runtime())
    return TaggerGraphs(light[TAGGER_GRAPH], partial(_states, first), files[TAGGER_GRAPH])


def _states(encoder: Encoder, sentence: Sentence) -> Floats:
    return encoder.word_states([sentence])[0]


class _ScoringEncoder(Encoder):
    def _encode(self, sentences: Sequence[Sentence]) -> tuple[Floats, Sequence[Floats | None]]:
        found = dict(zip(self.outputs, zip(*self._each(self.outputs, sentences), strict=True), strict=True))
        # A graph of format 1 gives no embedding.
        embeddings = np.array(found[EMBEDDING]) if EMBEDDING in found else unit(self.summed(sentences))
        scores = list(map(_scores, found["logits"], found["familiarity"]))
        return np.hstack([embeddings, scores], dtype=np.float32), found.get(WORD_STATES, [None] * len(scores))


def _scores(logits: Floats, in_scope: float) -> Floats:
    """Logits and log odds whose confidence reaches a migrated threshold where the old one was passed."""
    shares = softmax(logits.astype(float))
    second, best = np.sort([0, *shares])[-2:]
    passed = min(in_scope, best / _LEAST_SHARE, (best - second) / _LEAST_LEAD)
    confidence = threshold_from_format_2(min(passed, _SAME_UP_TO))
    if passed >= _SAME_UP_TO:
        confidence = max(confidence, best * in_scope)
    confidence = min(max(confidence, 1e-6), 1 - 1e-6)
    # The other intents give way where the best has grown.
    probabilities = shares * min(confidence / best, (1 - confidence) * (1 - 1e-6) / max(1 - best, 1e-12))
    probabilities[shares.argmax()] = confidence
    total = probabilities.sum()
    scores: Floats = np.log([*probabilities.clip(1e-30), total / (1 - total)])
    return scores


class _Format1Lexicon(Lexicon):
    """Goes on writing text the way that its networks learnt it."""

    @staticmethod
    def in_sentence(word: str) -> str:
        return word if word[-1] == "σ" else written(word)

    @staticmethod
    def write_out(words: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
        text = ""
        places = []
        for word in map(_Format1Lexicon.in_sentence, words):
            if text and not (is_unspaced(word[0]) and is_unspaced(text[-1])):
                text += " "
            places.append((len(text), len(text) + len(word)))
            text += word
        return text, places
