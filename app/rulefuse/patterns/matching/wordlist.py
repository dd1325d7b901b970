"""A word list: data that tags the words of a message, at a cost that does not depend on its size."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import orjson

from rulefuse.data.example import Entry
from rulefuse.errors import InvalidInput
from rulefuse.patterns import bounds
from rulefuse.patterns.matching.affixes import Affixes
from rulefuse.patterns.matching.envelope import checksum, is_outdated, seal, unseal
from rulefuse.patterns.matching.forms import Forms, case_endings
from rulefuse.patterns.syntax.rule import excerpt
from rulefuse.text import Token, tokenize
from rulefuse.text.accents import plain_spellings

TAGS = OUTSIDE, WHOLE, FIRST, INSIDE, LAST = range(5)
# As a count of letters that were cut: any ending that examples mark comes before a case ending.
_INFLECTED = 1_000


class Message(NamedTuple):
    words: Sequence[str]
    tokens: Sequence[Token]
    text: str


class Found(NamedTuple):
    """An entry in a message. Offsets are code points, and may fall inside a word."""

    start: int
    end: int
    value: str | None
    """None for a built-in value."""


class Tagging(NamedTuple):
    tags: list[int]
    """One for each word of the message."""
    found: dict[tuple[int, int], Found]
    """By first and last word, last excluded."""


def mark(tags: list[int], first: int, last: int) -> None:
    inner = last - first - 2
    tags[first:last] = [WHOLE] if inner < 0 else [FIRST, *[INSIDE] * inner, LAST]


@dataclass(frozen=True, eq=False, repr=False)
class WordList:
    language: str
    phrases: list[str]
    """Each value and synonym as normalised words with a space between."""
    _values: dict[str, str]
    _unaccented: dict[str, str]
    _lengths: dict[str, int]
    """For a first word, bit n is set if a phrase of n words starts with it."""
    _forms: Forms | None
    """In a language with cases."""
    _data: bytes
    nbytes: int

    @classmethod
    def build(cls, entries: Sequence[Entry], language: str) -> "WordList":
        """Where two entries share a phrase, a value beats a synonym, and then the earlier entry wins."""
        owners: dict[str, int] = {}
        forms = [(index, entry.value) for index, entry in enumerate(entries)]
        forms += [(index, synonym) for index, entry in enumerate(entries) for synonym in entry.synonyms]
        wordless = set(range(len(entries)))
        for index, form in forms:
            words = [token.word for token in tokenize(form, language)]
            if len(words) > bounds.ENTRY_WORDS:
                raise InvalidInput(
                    f'The entry "{excerpt(form)}" has {len(words)} words; the limit is {bounds.ENTRY_WORDS}.'
                )
            if words:
                owners.setdefault(" ".join(words), index)
                wordless.discard(index)
        if wordless:
            index = min(wordless)
            raise InvalidInput(
                f'Entry {index + 1}, "{excerpt(entries[index].value)}", holds no word, so no message can '
                "match it. Remove it, or give it a synonym."
            )
        values, synonyms = [entry.value for entry in entries], [entry.synonyms for entry in entries]
        try:
            body = orjson.dumps([language, values, synonyms, list(owners), list(owners.values())])
        except orjson.JSONEncodeError as error:
            raise InvalidInput("An entry holds half a character (a lone surrogate).") from error
        data = seal("entries", zlib.compress(body, 1))
        return cls._index(language, values, list(owners), list(owners.values()), data)

    @classmethod
    def from_bytes(cls, data: bytes) -> "WordList":
        language, values, synonyms, phrases, owners = orjson.loads(zlib.decompress(unseal("entries", data)))
        if is_outdated(data):
            return cls.build(list(map(Entry, values, map(tuple, synonyms))), language)
        return cls._index(language, values, phrases, owners, data)

    @classmethod
    def _index(
        cls, language: str, values: list[str], phrases: list[str], owners: list[int], data: bytes
    ) -> "WordList":
        by_phrase = dict(zip(phrases, map(values.__getitem__, owners), strict=True))
        unaccented: dict[str, str] = {}
        for phrase, value in by_phrase.items():
            for plain in () if phrase.isascii() else plain_spellings(phrase):
                if plain not in by_phrase:
                    unaccented.setdefault(plain, value)
        lengths: dict[str, int] = {}
        for phrase in [*phrases, *unaccented]:
            first = phrase.partition(" ")[0]
            lengths[first] = lengths.get(first, 0) | 2 << phrase.count(" ")
        forms = Forms(phrases, endings) if (endings := case_endings(language)) else None
        count = len(phrases) + len(unaccented) + 2 * len(forms or ())
        nbytes = len(data) + 150 * count + 90 * len(lengths) + 2 * sum(map(len, phrases))
        return cls(language, phrases, by_phrase, unaccented, lengths, forms, data, nbytes)

    def to_bytes(self) -> bytes:
        return self._data

    @property
    def digest(self) -> bytes:
        return checksum(self._data)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        _, values, synonyms, _, _ = orjson.loads(zlib.decompress(unseal("entries", self._data)))
        return tuple(map(Entry, values, map(tuple, synonyms)))


@dataclass(frozen=True, slots=True)
class Lookup:
    """A word list under its name in a rule set. With no `affixes`, only whole and exact words match."""

    name: str
    entries: WordList
    affixes: Affixes | None

    @property
    def phrases(self) -> list[str]:
        return self.entries.phrases

    def starts_entry(self, word: str) -> bool:
        lengths = self.entries._lengths
        cuts = self.affixes.cuts(word, self.name) if self.affixes else ()
        forms = self._forms.of(word) if self._forms else ()
        return any(known in lengths for known in (word, *forms, *(word[f : len(word) - b] for f, b in cuts)))

    @property
    def _forms(self) -> Forms | None:
        return self.entries._forms if self.affixes else None

    def tag(self, message: Message) -> Tagging:
        """Of entries that overlap, the longest wins, then the least changed, then the leftmost."""
        words, tokens, text = message
        affixes, lengths = self.affixes, self.entries._lengths
        cuts = {}
        if affixes and (self.name in affixes.by_name or "'" in "".join(words)):
            cuts = {
                index: ways for index, word in enumerate(words) if (ways := affixes.cuts(word, self.name))
            }
        starts = [first for first, word in enumerate(words) if word in lengths or first in cuts]
        candidates = [candidate for first in starts for candidate in self._from(words, first, cuts)]
        if forms := self._forms:
            candidates += [
                (first - last, _INFLECTED, first, last, 0, 0, self.entries._values[phrase])
                for first in range(len(words))
                for last, phrase in forms.at(words, first)
            ]
        tags, found = [OUTSIDE] * len(words), {}
        for _, _, first, last, front, back, value in sorted(candidates):
            # An entry that won earlier is no shorter, so it would cover one of this one's ends.
            if not tags[first] and not tags[last - 1]:
                mark(tags, first, last)
                start, end = tokens[first][1], tokens[last - 1][2]
                if affixes and front + back:
                    start, end = affixes.inside(text, tokens[first], front, tokens[last - 1], back)
                found[first, last] = Found(start, end, value)
        return Tagging(tags, found)

    def _from(
        self, words: Sequence[str], first: int, cuts: Mapping[int, list[tuple[int, int]]]
    ) -> Iterator[tuple[int, int, int, int, int, int, str]]:
        """The entries that start at a word. Only the first word loses its front, and the last its back."""
        entries, word = self.entries, words[first]
        for front, own_back in [(0, 0), *cuts.get(first, ())]:
            lengths = entries._lengths.get(word[front : len(word) - own_back], 0)
            for length in range(1, min(lengths.bit_length(), 2 if own_back else len(words) - first + 1)):
                if not lengths >> length & 1:
                    continue
                last = first + length
                whole = " ".join(words[first:last])
                more = [back for other, back in cuts.get(last - 1, ()) if not other] if length > 1 else []
                for back in [own_back, *more]:
                    phrase = whole[front : len(whole) - back]
                    value = entries._values.get(phrase)
                    if value is None and self.affixes:
                        value = entries._unaccented.get(phrase)
                    if value is not None:
                        yield -length, front + back, first, last, front, back, value
