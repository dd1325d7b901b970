"""Affixes: what may be joined to an entity without being part of it, as in `Nora's` and `l'huile`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rulefuse.data.example import Example
from rulefuse.text import Token, tokenize
from rulefuse.text.tokenizer import fold
from rulefuse.values import IN_DIGITS

_ELIDING = ("fr", "it", "ca", "oc")
_APOSTROPHE_BEFORE_ENDINGS = ("tr", "az")
_UNIT = re.compile(rf"{IN_DIGITS}([^\W\d]+)").fullmatch
_SHORTEST_STEM = 2
_MOST_AFFIXES = 100

PrefixesAndEndings = tuple[tuple[str, ...], tuple[str, ...]]
"""Prefixes and endings, longest first."""
_NO_AFFIXES: PrefixesAndEndings = ((), ())


@dataclass(frozen=True)
class Affixes:
    language: str
    by_name: Mapping[str, PrefixesAndEndings] = field(default_factory=dict)
    """Those that examples annotate, by the name of an entity or a word list."""
    before_units: tuple[str, ...] = ()
    """The entities that examples annotate as the number of a word such as `250g`."""

    @cached_property
    def _base(self) -> str:
        return re.split("[-_]", self.language.lower())[0]

    def cuts(self, word: str, name: str) -> list[tuple[int, int]]:
        """Each way to cut the word, as the characters taken from its front and its back. The least first."""
        prefixes, endings = self.by_name.get(name, _NO_AFFIXES)
        if "'" not in word and not word.startswith(prefixes) and not word.endswith(endings):
            return []
        fronts = {0, *(len(prefix) for prefix in prefixes if word.startswith(prefix))}
        backs = {0, *(len(ending) for ending in endings if word.endswith(ending))}
        if "'" in word:
            before, after = word.partition("'")[0], word.rpartition("'")[2]
            if before in ("l", "d") or self._base in _ELIDING:
                fronts.add(len(before) + 1)
            if after == "s" or self._base in _APOSTROPHE_BEFORE_ENDINGS:
                backs.add(len(after) + 1)
        ways = [(f, b) for f in fronts for b in backs if 0 < f + b <= len(word) - _SHORTEST_STEM]
        return sorted(ways, key=lambda way: (sum(way), way))

    def trim(self, text: str, start: int, end: int, name: str = "") -> tuple[int, int]:
        """A span of whole words, tagged as the entity `name`, without what is joined to its ends."""
        tokens = [Token(w, start + a, start + b) for w, a, b in tokenize(text[start:end], self.language)]
        if not tokens:
            return start, end
        first, last = tokens[0], tokens[-1]
        front = max((front for front, back in self.cuts(first.word, name) if not back), default=0)
        back = max((back for front, back in self.cuts(last.word, name) if not front), default=0)
        if (unit := _UNIT(last.word)) and name in self.before_units:
            back = len(unit[1])
        # Where articles do not elide, d'Artagnan and L'Oréal are names.
        if front and first.word[front - 1] == "'" and self._base not in _ELIDING:
            front = 0
        inner = self.inside(text, first, front, last, back)
        return (
            (inner[0] if front else start, inner[1] if back else end) if inner[0] < inner[1] else (start, end)
        )

    def inside(self, text: str, first: Token, front: int, last: Token, back: int) -> tuple[int, int]:
        """Where the words lie in the text once they are cut. Folding may have changed their lengths."""
        start, end = first.start, last.end
        while front and start < first.end and len(fold(text[first.start : start], self.language)) < front:
            start += 1
        while back and end > last.start and len(fold(text[end : last.end], self.language)) < back:
            end -= 1
        return start, end


def learn_affixes(examples: Iterable[Example], lists: Mapping[str, Iterable[str]], language: str) -> Affixes:
    """From annotations that start or end inside a word. `lists` has each list's phrases.

    An entity's affixes also go to the lists that hold a phrase annotated with them.
    """
    found: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    owners: dict[str, set[str]] = defaultdict(set)
    before_units = set()
    for example in examples:
        text = example.text
        tokens = tokenize(text, language) if example.entities else []
        for annotation in example.entities:
            prefix = next(
                (text[t.start : annotation.start] for t in tokens if t.start < annotation.start < t.end), ""
            )
            ending = next(
                (text[annotation.end : t.end] for t in tokens if t.start < annotation.end < t.end), ""
            )
            if ending and text[annotation.end - 1].isdecimal():
                before_units.add(annotation.name)
            elif prefix or ending:
                for known, affix in zip(found[annotation.name], (prefix, ending), strict=True):
                    known.update([fold(affix, language)] if affix else [])
                phrase = " ".join(
                    token.word for token in tokenize(text[annotation.start : annotation.end], language)
                )
                owners[phrase].add(annotation.name)
    for name, phrases in lists.items() if owners else ():
        for entity in {entity for phrase in phrases for entity in owners.get(phrase, ())}:
            for known, more in zip(found[name], found[entity], strict=True):
                known |= more
    by_name = {name: (_longest_first(a), _longest_first(b)) for name, (a, b) in sorted(found.items())}
    return Affixes(language, by_name, tuple(sorted(before_units)))


def _longest_first(affixes: set[str]) -> tuple[str, ...]:
    return tuple(sorted(affixes, key=lambda affix: (-len(affix), affix))[:_MOST_AFFIXES])
