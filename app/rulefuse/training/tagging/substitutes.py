"""Other words for those of an example, so that a tagger learns where values stand, not just which it saw."""

import random
import re
from collections import Counter, defaultdict
from itertools import pairwise

from rulefuse.entities.captures import captures
from rulefuse.text import tokenize
from rulefuse.training.data.corpus import Corpus, some
from rulefuse.training.tagging.material import Material, parts_of
from rulefuse.training.tagging.neighbours import neighbours

# The chance that a value gives way to another of its entity.
SWAP = 0.6
# For an open entity, the chance that it is then made of odd words, or blended with another.
MASK, BLEND = 0.2, 0.25
# The chance that a word of an open entity's value, or a word around it, gives way to a like one.
LIKE_VALUE, LIKE_CONTEXT = 0.45, 0.12
# A rule names a few short values, where marks would show longer ones too: "blue umbrella", "new york".
LONGER = 0.25
# The chance that a bare answer is made of odd words.
ANSWER_MASK = 0.7
SLIP, DROP = 0.03, 0.15

_LEAST_OPEN, _LEAST_OPEN_UNMARKED = 0.1, 0.6
_ANSWER_WORDS = (1, 1, 1, 2, 2, 2, 3)
_MOST_LISTED = 2_000
_LETTERS = re.compile(r"[^\W\d_]+")


class Substitutes:
    """An entity is as open as its values are varied: a title can be anything, and a unit one of three."""

    def __init__(self, material: Material, corpus: Corpus, rng: random.Random) -> None:
        assert corpus.augmenter is not None
        self._rng, self._augmenter, self._kinds = rng, corpus.augmenter, material.schema.kinds
        examples = material.marked + material.sampled
        self._values: dict[str, list[str]] = defaultdict(list)
        for example in examples:
            for mark in example.entities:
                self._values[mark.name].append(example.text[mark.start : mark.end])
        self._openness = {
            name: max(
                min(2 * len({value.casefold() for value in values}) / len(values), 1),
                _LEAST_OPEN if name in material.schema.marked else _LEAST_OPEN_UNMARKED,
            )
            for name, values in self._values.items()
        }
        # Were a first name made two words long, nothing would show where the last name starts.
        self._paired = {
            mark.name
            for example in examples
            for left, right in pairwise(example.entities)
            if not example.text[left.end : right.start].strip()
            and self._openness[left.name] == self._openness[right.name] == 1
            for mark in (left, right)
        }
        self._listed = _listed(material, corpus, list(self._values), rng)
        self._phrases = {
            v.lower() for name, values in self._values.items() for v in values + self._listed[name]
        }
        self._unmarked = self._values.keys() - material.schema.marked
        self._everyday = sorted({word for words in corpus.background for word in words if len(word) > 3})
        self.with_lists = {name for name, entries in self._listed.items() if entries}
        lexicon = corpus.reader.lexicon
        self._homonyms = [
            word
            for name, values in self._values.items()
            if name not in self._kinds
            for word in dict.fromkeys(values + self._listed[name])
            if word.isalpha() and word.islower() and lexicon.count_pieces(word) == 1
        ]
        self._like = neighbours(_uses(material), corpus.reader.lexicon)

    def known(self, name: str) -> str:
        """A value that a list or a mark holds."""
        listed = self._listed[name]
        return self._rng.choice(listed if listed and self._rng.random() < 0.5 else self._values[name])

    def holds_value(self, phrase: str) -> bool:
        return not self._phrases.isdisjoint([phrase, *phrase.split()])

    def value(self, name: str, text: str) -> str:
        rng, openness = self._rng, self._openness[name]
        if rng.random() < SWAP:
            text = self.known(name)
        if name not in self._kinds:
            if rng.random() < MASK * openness:
                return self._masked(name, text)
            if " " in text.strip() and rng.random() < BLEND * openness:
                # Half of one value and half of another make a new one that still looks the part.
                words, others = text.split(), rng.choice(self._values[name]).split()
                text = " ".join(words[: rng.randint(1, len(words))] + others[rng.randrange(len(others)) :])
            text = self._reworded(text, LIKE_VALUE * openness**0.5)
            if name in self._unmarked and self._everyday and rng.random() < LONGER:
                text = f"{rng.choice(self._everyday)} {text}"
        if rng.random() < SLIP:
            text = _LETTERS.sub(lambda word: self._augmenter.typo(word[0]), text, 1)
        if rng.random() < openness / 2:
            # No digit grows, so a date or a time stays a possible one.
            text = re.sub("[1-9]", lambda digit: str(rng.randint(1, int(digit[0]))), text)
        return text

    def answer(self, name: str, text: str) -> str:
        """What was asked for is the answer, however little it resembles the values seen.

        People type "dave miller", and such plain words in lower case are else only seen in "never mind".
        """
        rng = self._rng
        if name in self._kinds or rng.random() >= ANSWER_MASK:
            return self.value(name, text)
        if rng.random() < 0.5:
            return self._masked(name, self.known(name))
        count = len(text.split()) if name in self._paired else rng.choice(_ANSWER_WORDS)
        words = " ".join(self._augmenter.odd_word() for _ in range(count))
        return words.lower() if rng.random() < 0.7 else words.title()

    def context(self, text: str) -> str:
        rng, words = self._rng, self._reworded(text, LIKE_CONTEXT).split(" ")
        if len(words) > 2 and rng.random() < DROP:
            # The first and last may be glued to a value.
            i = rng.randrange(1, len(words) - 1)
            words[i : i + 1] = rng.choice([[], [self._augmenter.typo(words[i])]])
        return " ".join(words)

    def with_stray_value(self, text: str) -> str:
        """A value that is also a plain word, in mid-sentence: examples seldom show "low on disk space"."""
        words = text.split()
        if len(words) > 3 and self._homonyms:
            place = self._rng.randrange(len(words) - 3)
            words[place : place + self._rng.randint(0, 1)] = [self._rng.choice(self._homonyms)]
        return " ".join(words)

    def _masked(self, name: str, text: str) -> str:
        """Other words in the same shape, so that only the sentence around them can tell what they are."""
        rng, odd_word = self._rng, self._augmenter.odd_word

        def other(word: re.Match[str]) -> str:
            if len(word[0]) <= 3 and " " in text:
                return word[0]
            # Capitals make a name of any words: Whole Foods.
            if self._everyday and rng.random() < (0.3 if word[0].istitle() else 0.05):
                return _cased(rng.choice(self._everyday), word[0])
            odd = odd_word()
            # A name that the encoder has never seen falls into several pieces.
            for _ in range(rng.choice([0, 0, 1, 1, 2])):
                odd = odd[: rng.randint(2, 5)] + odd_word()[-rng.randint(2, 4) :]
            return _cased(odd, word[0])

        if text.isalpha() and name not in self._paired and rng.random() < 0.3:
            return f"{_LETTERS.sub(other, text)} {_LETTERS.sub(other, text)}"
        return _LETTERS.sub(other, text)

    def _reworded(self, text: str, share: float) -> str:
        def other(word: re.Match[str]) -> str:
            like = self._rng.random() < share and self._like.get(word[0].lower())
            return _cased(self._rng.choice(like), word[0]) if like else word[0]

        return _LETTERS.sub(other, text)


def _cased(word: str, like: str) -> str:
    return word.upper() if like.isupper() else word.title() if like[0].isupper() else word.lower()


def _uses(material: Material) -> dict[str, Counter[str | None]]:
    uses: dict[str, Counter[str | None]] = defaultdict(Counter)
    for example in material.marked + material.sampled + material.plain:
        for text, slot in parts_of(example):
            for word in _LETTERS.findall(text.lower()):
                uses[word][slot.name if slot else None] += 1
    return uses


def _listed(material: Material, corpus: Corpus, names: list[str], rng: random.Random) -> dict[str, list[str]]:
    """For each entity, the entries of the list of its name and of those that rules fill it from."""
    rules = corpus.reader.rules
    lists = {name: {name: None} for name in names}
    for example in some(material.marked + material.sampled, _MOST_LISTED, rng):
        for _, capture in captures(rules.scan(tokenize(example.text, rules.language), example.text)):
            if capture.name in lists and capture.listed:
                lists[capture.name][capture.listed] = None
    return {
        name: [
            phrase
            for source in sources
            if source in rules.lists
            for entry in some(rules.lists[source].entries, _MOST_LISTED, rng)
            for phrase in (entry.value, *entry.synonyms)
        ]
        for name, sources in lists.items()
    }
