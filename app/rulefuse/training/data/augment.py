"""Augmented copies of sentences, as people type them, and sentences that mean nothing."""

import random
from collections.abc import Sequence

import numpy as np

from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.training.data.items import Item, Words

TYPO_SHARE = 0.15
TERSE_SHARE = 0.15
DROP_SHARE = 0.15
PAD_SHARE = 0.3

_SHORT = 5
_NUMBER_SHARE = 0.3
_ODD_WORDS = 2_000


class Augmenter:
    """Works in any language: letters come from the project, and a short vector marks a light word."""

    def __init__(self, lexicon: Lexicon, words: Sequence[str], rng: random.Random) -> None:
        self._lexicon = lexicon
        self._rng = rng
        self._letters = [letter for word in words for letter in word if letter.isalpha()] or ["x"]
        alphabet, known = set(self._letters), set(words)
        pieces = map(lexicon.piece, rng.sample(range(len(lexicon)), min(len(lexicon), 4 * _ODD_WORDS)))
        odd = [p for p in pieces if p.isalpha() and p not in known and not alphabet.isdisjoint(p)]
        self._odd = odd[:_ODD_WORDS] or [self._mash()]

    def augment(self, item: Item) -> Item:
        """Often the sentence itself; else a copy with a slip, without its lightest words, or without one.

        Marked words are never dropped.
        """
        rng, count, dropped = self._rng, len(item.words), list[int]()
        if count > 2 and rng.random() < TERSE_SHARE:
            dropped = self._by_weight(item.words)[: rng.randint(1, count * 2 // 3)]
        elif count > 4 and rng.random() < DROP_SHARE:
            dropped = [rng.randrange(count)]
        if dropped:
            for i in sorted(set(dropped).intersection(item.unmarked()), reverse=True):
                item = item.spliced(i, i + 1, ())
        if rng.random() < TYPO_SHARE:
            i = rng.randrange(len(item.words))
            item = item.spliced(i, i + 1, (self.typo(item.words[i]),))
        return item

    def pad(self, item: Item, everyday: Sequence[Words]) -> Item:
        """Authors write keywords where users write sentences, so a short example often gains stray words."""
        rng = self._rng
        if len(item.words) > _SHORT or not everyday or rng.random() >= PAD_SHARE:
            return item
        for _ in range(rng.randint(1, 2)):
            source = rng.choice(everyday)
            start = rng.randrange(len(source))
            number = str(rng.randint(1, 10 ** rng.randint(1, 6)))
            words = (number,) if rng.random() < _NUMBER_SHARE else source[start : start + rng.randint(1, 3)]
            end = rng.choice([0, len(item.words)])
            item = item.spliced(end, end, words)
        return item

    def hollow(self, words: Sequence[str]) -> list[str]:
        """The sentence's frame around unrelated words: off topic, in the project's own language and style."""
        heavy = self._by_weight(words)[len(words) // 3 :]
        return [self._rng.choice(self._odd) if i in heavy else word for i, word in enumerate(words)]

    def nonsense(self) -> list[str]:
        rng = self._rng
        if rng.random() < 0.3:
            return [self._mash() for _ in range(rng.randint(1, 3))]
        return rng.choices(self._odd, k=rng.randint(1, 5))

    def odd_word(self) -> str:
        return self._rng.choice(self._odd)

    def _mash(self) -> str:
        return "".join(self._rng.choices(sorted(set(self._letters[:2000])), k=self._rng.randint(4, 9)))

    def _by_weight(self, words: Sequence[str]) -> list[int]:
        order: list[int] = np.linalg.norm(self._lexicon.word_vectors(words), axis=1).argsort().tolist()
        return order

    def typo(self, word: str) -> str:
        if len(word) < 3 or not word.isalpha():
            return word
        i, letter = self._rng.randrange(1, len(word)), self._rng.choice(self._letters)
        head, tail = word[:i], word[i:]
        swapped = head[:-1] + tail[0] + head[-1] + tail[1:]
        return self._rng.choice([head + tail[1:], head + letter + tail, head + letter + tail[1:], swapped])
