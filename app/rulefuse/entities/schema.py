"""What a tagger was taught: the part of a model bundle that says what its inputs and outputs mean."""

import re
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from rulefuse.entities.tags import Slot
from rulefuse.patterns.matching.forms import NO_ENDINGS, Forms, all_endings, case_endings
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

    closed: tuple[str, ...] = ()
    """The entities whose annotations repeat a few values. No other words are one of them."""
    proper: tuple[str, ...] = ()
    """Those of them whose values are proper names, of which there are always more."""
    negatable: tuple[str, ...] = ()
    """The entities that no example annotates after a negation: there, a value is not meant."""
    spellings: dict[str, str] = {}
    """How a key of `values` was written, where that differs."""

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


class KnownValues:
    """Finds the values that examples annotate, in any form."""

    def __init__(self, schema: Schema, language: str) -> None:
        self._values, self._spellings = schema.values, schema.spellings
        self._any = Forms(schema.values, case_endings(language) or NO_ENDINGS)
        self._closed = {
            name: Forms((p for p, names in schema.values.items() if name in names), all_endings(language))
            for name in schema.closed
        }

    def seen(self, words: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """Each name, and its span of words."""
        for first in range(len(words)):
            for last, phrase in self._any.at(words, first):
                yield from ((name, first, last) for name in self._values[phrase])

    def value(self, name: str, words: Sequence[str]) -> str | None:
        """That of the entity's annotation that these words are a form of."""
        phrase = dict(self._closed.get(name, self._any).at(words, 0)).get(len(words), "")
        if name not in self._values.get(phrase, ()):
            return None
        return self._values[phrase][name] or self._spellings.get(phrase, phrase)


def phrase_of(text: str, language: str) -> str:
    return " ".join(token.word for token in tokenize(text, language))


def closing(text: str, end: int) -> str:
    """The letters that end a word at `end`, and the sign after them: `pm.` in `at 7pm.`"""
    start = end
    while start and text[start - 1].isalpha():
        start -= 1
    return text[start : end + 1].lower()
