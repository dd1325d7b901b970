"""A kind of built-in value, which tags a message as a word list does."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from rulefuse.patterns.matching.wordlist import OUTSIDE, WHOLE, Found, Message, Tagging, mark
from rulefuse.text import tokenize
from rulefuse.values import IN_DIGITS, find_values, samples_of

_IN_DIGITS = re.compile(IN_DIGITS).fullmatch
_HAS_DIGIT = re.compile(r"\d").search
_START, _END = itemgetter(1), itemgetter(2)


def kinds_in(text: str, language: str) -> set[str]:
    kinds = {value[0] for value in find_values(text, language)}
    return kinds | {"number"} if _HAS_DIGIT(text) else kinds


@dataclass(frozen=True)
class BuiltIn:
    kind: str
    language: str
    apart: bool = False
    """A number of several words, such as `2 million`, gives way to the words in digits that it holds."""

    @cached_property
    def phrases(self) -> list[str]:
        """A few values of the kind, for sampling and analysis."""
        written = samples_of(self.kind, self.language)
        return [" ".join(token.word for token in tokenize(text, self.language)) for text in written]

    def tag(self, message: Message) -> Tagging:
        words, tokens, text = message
        tags, found = [OUTSIDE] * len(words), {}
        for kind, start, end, _, _ in find_values(text, self.language):
            if kind == self.kind:
                first, last = bisect_right(tokens, start, key=_END), bisect_left(tokens, end, key=_START)
                if self.apart and last - first > 1 and _HAS_DIGIT(text, start, end):
                    continue
                if first < last and not tags[first]:
                    mark(tags, first, last)
                    found[first, last] = tuple.__new__(Found, (start, end, None))
        if self.kind == "number":
            # The parts of a date, a version or a long code are numbers too, even with no value.
            for index, (word, start, end) in enumerate(tokens):
                if not tags[index] and word[0].isdecimal() and _IN_DIGITS(word):
                    tags[index] = WHOLE
                    found[index, index + 1] = Found(start, end, None)
        return Tagging(tags, found)
