"""From a message's words to a network's input. Training and serving both go through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rulefuse.inference.model.arrays import Floats
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.model.spelling import accenter, correctable, speller
from rulefuse.patterns import RuleSet, Scan
from rulefuse.text import Token, tokenize

MAX_WORDS = 128
"""A network reads this far into a message. The rules read all of it."""

_MAX_WORD_CHARS = 64
_CACHED_WORDS = 2048

Unit = Literal["words", "pieces"]

Tag = tuple[int, int, int]
"""A rule's index and the span that it matched, last excluded: the paper's word tags, sparse."""


@dataclass(slots=True)
class Message:
    """The tokens and scan are those of the live rules, and are reused if `digest` is the bundle's too."""

    text: str
    tokens: list[Token]
    scan: Scan | None = None
    digest: str | None = None


@dataclass(slots=True)
class Sentence:
    words: Sequence[str]
    tags: Sequence[Tag] = ()
    states: Sequence[int] = ()


@dataclass(slots=True)
class Prediction:
    """A probability for each of the model's labels and, last, for "none". The tagger reads `states`."""

    probabilities: Floats
    sentence: Sentence
    states: Floats | None = None
    estimated: bool = False


class Reader:
    def __init__(self, rules: RuleSet, lexicon: Lexicon, vocabulary: Sequence[str], states: bool) -> None:
        self.rules = rules
        self.lexicon = lexicon
        self.vocabulary = vocabulary
        self._states = states

        def is_word(word: str) -> bool:
            """A word that is a single piece is seldom a typo."""
            return lexicon.count_pieces(word) == 1

        spell = speller(list(filter(correctable, vocabulary)), is_word)
        accent = accenter(vocabulary, is_word)
        self.correct = lru_cache(_CACHED_WORDS)(lambda word: spell(accent(word)))

    def read(self, scan: Scan) -> Sentence:
        correct = self.correct
        words = [correct(token.word[:_MAX_WORD_CHARS]) for token in scan.tokens[:MAX_WORDS]]
        tags = [
            (match.index, match.first, min(match.last, MAX_WORDS))
            for match in scan.matches
            if match.rule.mode in ("decide", "hint") and match.first < MAX_WORDS
        ]
        # An empty message is never classified, but a network must not be sent a length of 0.
        return Sentence(words or ["."], tags, scan.states().tolist() if self._states else ())

    def sentence(self, message: Message) -> Sentence:
        scan = message.scan
        if scan is None or message.digest != self.rules.digest:
            scan = self.rules.scan(tokenize(message.text, self.rules.language), message.text)
        return self.read(scan)


def embed(lexicon: Lexicon, unit: Unit, sentence: Sentence) -> tuple[Floats, Sequence[Tag]]:
    """A fresh array with a vector for each position, and the tags as spans of those positions."""
    if unit == "words":
        return lexicon.word_vectors(sentence.words), sentence.tags
    vectors, spans = lexicon.piece_vectors(sentence.words, [tag[1:] for tag in sentence.tags])
    return vectors, [(tag[0], *span) for tag, span in zip(sentence.tags, spans, strict=True)]
