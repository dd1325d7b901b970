"""Inflected forms: finds known phrases whatever case their words are in, as `Москва` in `в Москве`.

Two words are forms of each other if they share a stem: the word itself, or the word without one ending.
Known words are indexed by stem, so a word costs one look-up for each length of ending.
"""

import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from rulefuse.text.accents import plain_spellings
from rulefuse.text.languages import code_of

# In letters, of which a Korean syllable has several. Shorter stems are shared by words that are not related.
_SHORTEST_STEM = 3


@dataclass(frozen=True)
class Endings:
    known: frozenset[str] | None
    """None if any few letters are one."""
    longest: int
    replace: bool
    """Does a known word lose its own ending to take another?"""

    def stems(self, word: str) -> Iterator[str]:
        """The longest first."""
        yield word
        for size in range(1, 1 + self.longest):
            ends = self.known is None or word[-size:] in self.known
            if ends and len(unicodedata.normalize("NFD", word[:-size])) >= _SHORTEST_STEM:
                yield word[:-size]


NO_ENDINGS = Endings(frozenset(), 0, replace=False)
_ANY_ENDING = Endings(None, 3, replace=True)


def case_endings(language: str) -> Endings | None:
    return _endings("added", language) or _endings("changed", language)


def all_endings(language: str) -> Endings:
    """For a closed set: also gender and number, or any few letters in a language that we do not know."""
    return _endings("agreeing", language) or case_endings(language) or _ANY_ENDING


@cache
def _endings(table: str, language: str) -> Endings | None:
    tables = tomllib.loads(files(__package__).joinpath("endings.toml").read_text(encoding="utf-8"))
    written = tables[table].get(code_of(language), "").split()
    known = frozenset(spelling for ending in written for spelling in _spellings(ending))
    return Endings(known, max(map(len, known)), replace=table != "added") if known else None


def _spellings(word: str) -> set[str]:
    return {word} if word.isascii() else {word, *plain_spellings(word)}


class Forms:
    def __init__(self, phrases: Iterable[str], endings: Endings) -> None:
        """Each phrase is normalised words with a space between."""
        self._endings = endings
        self._phrases = frozenset(phrases)
        self._openings = {p[:i] for p in self._phrases for i, sign in enumerate(p) if sign == " "}
        self._by_stem: dict[str, list[str]] = {}
        for word in sorted({word for phrase in self._phrases for word in phrase.split()}, key=_shortest):
            for spelling in _spellings(word):
                for stem in endings.stems(spelling) if endings.replace else [spelling]:
                    self._by_stem.setdefault(stem, []).append(word)

    def __len__(self) -> int:
        return len(self._by_stem) + len(self._openings)

    def of(self, word: str) -> list[str]:
        """The known words that this is a form of, the nearest first."""
        # Most Russian writers leave the dots off, so a list may well lack them.
        stems = self._endings.stems(word.replace("ё", "е"))
        found = dict.fromkeys(known for stem in stems for known in self._by_stem.get(stem, ()))
        return sorted(found, key=word.__ne__) if len(found) > 1 else list(found)

    def at(self, words: Sequence[str], first: int) -> Iterator[tuple[int, str]]:
        """For each run of words from `first` that is a form of a known phrase: its end, and that phrase."""
        begun = [""]
        for last in range(first, len(words)):
            known = self.of(words[last])
            read = [opening + word for opening in begun for word in known]
            if phrase := next(filter(self._phrases.__contains__, read), None):
                yield last + 1, phrase
            if not (begun := [f"{opening} " for opening in read if opening in self._openings]):
                return


def _shortest(word: str) -> tuple[int, str]:
    return len(word), word
