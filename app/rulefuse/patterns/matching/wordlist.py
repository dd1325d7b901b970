"""A word list: data that tags the words of a message, at a cost that does not depend on its size."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import orjson

from rulefuse.data.example import Entry
from rulefuse.errors import InvalidInput
from rulefuse.patterns import bounds
from rulefuse.patterns.matching.envelope import checksum, is_outdated, seal, unseal
from rulefuse.patterns.syntax.rule import excerpt
from rulefuse.text import tokenize

TAGS = OUTSIDE, WHOLE, FIRST, INSIDE, LAST = range(5)


class Tagging(NamedTuple):
    tags: list[int]
    """One for each word of the message."""
    values: dict[tuple[int, int], str]
    """By the first and last word of each entry found, last excluded."""


@dataclass(frozen=True, eq=False, repr=False)
class WordList:
    language: str
    phrases: list[str]
    """Each value and synonym as normalised words with a space between."""
    _values: dict[str, str]
    _lengths: dict[str, int]
    """For a first word, bit n is set if a phrase of n words starts with it."""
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
        lengths: dict[str, int] = {}
        for phrase in phrases:
            first = phrase.partition(" ")[0]
            lengths[first] = lengths.get(first, 0) | 2 << phrase.count(" ")
        by_phrase = dict(zip(phrases, map(values.__getitem__, owners), strict=True))
        nbytes = len(data) + 150 * len(phrases) + 90 * len(lengths) + 2 * sum(map(len, phrases))
        return cls(language, phrases, by_phrase, lengths, data, nbytes)

    def to_bytes(self) -> bytes:
        return self._data

    @property
    def digest(self) -> bytes:
        return checksum(self._data)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        _, values, synonyms, _, _ = orjson.loads(zlib.decompress(unseal("entries", self._data)))
        return tuple(map(Entry, values, map(tuple, synonyms)))

    def starts_entry(self, word: str) -> bool:
        return word in self._lengths

    def tag(self, words: Sequence[str]) -> Tagging:
        """Of entries that overlap, the longest wins, and then the leftmost."""
        found = []
        for first, word in enumerate(words):
            lengths = self._lengths.get(word, 0)
            while lengths:
                length = lengths.bit_length() - 1
                lengths ^= 1 << length
                if first + length <= len(words):
                    value = self._values.get(" ".join(words[first : first + length]))
                    if value is not None:
                        found.append((-length, first, first + length, value))
        tags, values = [OUTSIDE] * len(words), {}
        for _, first, last, value in sorted(found):
            # An entry that won earlier is no shorter, so it would cover one of this one's ends.
            if not tags[first] and not tags[last - 1]:
                inner = last - first - 2
                tags[first:last] = [WHOLE] if inner < 0 else [FIRST, *[INSIDE] * inner, LAST]
                values[first, last] = value
        return Tagging(tags, values)
