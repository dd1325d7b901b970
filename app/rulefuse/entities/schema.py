"""What a tagger was taught: the part of a model bundle that says what its inputs and outputs mean."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from pydantic import BaseModel

from rulefuse.entities.tags import Slot
from rulefuse.text import tokenize

_ABBREVIATION = re.compile(r"(?<![^\W\d])(?:[^\W\d]\.)+[^\W\d]$")
_OPENERS = {")": "(", "]": "[", "”": "“", "»": "«"}


class Schema(BaseModel, frozen=True):
    slots: tuple[Slot, ...]
    names: tuple[str, ...]
    """The slots' names, and those that rules capture: each is a feature."""
    marked: tuple[str, ...]
    """The names that examples annotate. The rest were learnt from rules alone."""
    by_label: tuple[tuple[int, ...], ...]
    """For each of the model's labels, the slots that it was seen with."""
    values: dict[str, dict[str, str | None]]
    """For each annotation's words, with spaces between: its names, and the value if it gave one."""
    kinds: dict[str, tuple[str, ...]]
    """The built-in values that an entity usually is, the commonest first."""
    whole: tuple[str, ...]
    """The entities whose annotations keep what others lose at their edges, as `McDonald's` does."""
    closings: dict[str, dict[str, bool]]
    """By entity and `closing`: do its annotations take that sign in?"""

    @cached_property
    def _lengths(self) -> dict[str, set[int]]:
        lengths: dict[str, set[int]] = {}
        for phrase in self.values:
            lengths.setdefault(phrase.partition(" ")[0], set()).add(phrase.count(" ") + 1)
        return lengths

    def closes(self, name: str, text: str, start: int, end: int) -> bool:
        """Is the sign after the words part of them? `p.m.` needs its stop, and `Hello (live)` its bracket."""
        sign, words = text[end : end + 1], text[start:end]
        if sign in ("", " "):
            return False
        if (annotated := self.closings.get(name, {}).get(closing(text, end))) is not None:
            return annotated
        if sign == ".":
            return bool(_ABBREVIATION.search(words))
        return sign in _OPENERS and words.count(_OPENERS[sign]) > words.count(sign)

    def seen(self, words: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """Each name and span of words that an example annotates."""
        lengths = self._lengths
        for first, word in enumerate(words):
            for length in lengths.get(word, ()):
                if (last := first + length) <= len(words):
                    for name in self.values.get(" ".join(words[first:last]), ()):
                        yield name, first, last


def phrase_of(text: str, language: str) -> str:
    return " ".join(token.word for token in tokenize(text, language))


def closing(text: str, end: int) -> str:
    """The letters that end a word at `end`, and the sign after them: `pm.` in `at 7pm.`"""
    start = end
    while start and text[start - 1].isalpha():
        start -= 1
    return text[start : end + 1].lower()
