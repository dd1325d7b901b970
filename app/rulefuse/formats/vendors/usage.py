"""How a bot's own examples use a phrase: where it is marked as an entity, where not, and beside which words.

The other tools tell "last" the entity from "last" the plain word with a trained tagger. A word list cannot,
so this evidence decides which phrases may count anywhere and which only beside a telling word.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from rulefuse.data.example import Mark
from rulefuse.formats.draft import Draft
from rulefuse.patterns import quote
from rulefuse.text.tokenizer import Token, tokenize

Phrase = tuple[str, ...]

NUMBER: Phrase = ("any number",)
MAX_PHRASE_WORDS = 6
"""A longer phrase is not met by chance."""
MAX_EXAMPLES = 20_000
MAX_CUES = 50

_DIGITS = re.compile(r"\d[\d.,]*")


class Use(NamedTuple):
    """`before` and `after` are the neighbouring words, empty at an edge. `names` are its marks."""

    before: str
    after: str
    names: frozenset[str]


def words(text: str, language: str) -> Phrase:
    return tuple(token.word for token in tokenize(text, language))


def find_uses(draft: Draft, phrases: Collection[Phrase], language: str) -> dict[Phrase, list[Use]]:
    """In an even sample of the examples. A phrase inside a longer marked one is not a use."""
    lengths: dict[str, set[int]] = defaultdict(set)
    for phrase in phrases:
        if 0 < len(phrase) <= MAX_PHRASE_WORDS:
            lengths[phrase[0]].add(len(phrase))
    uses: dict[Phrase, list[Use]] = defaultdict(list)
    for index in range(0, len(draft.examples), len(draft.examples) // MAX_EXAMPLES + 1):
        tokens = tokenize(draft.examples[index].text, language)
        line = tuple(token.word for token in tokens)
        padded = ("", *line, "")
        names, covered = _marked(tokens, draft.examples[index].entities)
        for first, word in enumerate(line):
            found = [
                (line[first : first + n], first + n) for n in lengths.get(word, ()) if first + n <= len(line)
            ]
            for phrase, last in found + [(NUMBER, first + 1)] * bool(_DIGITS.fullmatch(word)):
                marked = frozenset(names.get((first, last), ()))
                if (phrase is NUMBER or phrase in phrases) and (marked or not covered >= {first, last - 1}):
                    uses[phrase].append(Use(padded[first], padded[last + 1], marked))
    return uses


def _marked(tokens: list[Token], marks: Iterable[Mark]) -> tuple[dict[tuple[int, int], set[str]], set[int]]:
    names: dict[tuple[int, int], set[str]] = defaultdict(set)
    covered: set[int] = set()
    for mark in marks:
        first = bisect_right(tokens, mark.start, key=lambda token: token.end)
        last = bisect_left(tokens, mark.end, key=lambda token: token.start)
        names[first, last].add(mark.name)
        covered.update(range(first, last))
    return names, covered


def is_reliable(name: str, uses: Sequence[Use]) -> bool:
    """Authors forget marks, so a plain use counts for much less than a mark with another name."""
    right = sum(name in use.names for use in uses)
    plain = sum(not use.names for use in uses)
    return 3 * (len(uses) - right - plain) <= right and plain <= 2 * right + 4


def in_context(name: str, capture: str, uses: Sequence[Use]) -> Iterator[str]:
    """Patterns that put `capture` beside the words with which these uses are mostly marked as `name`."""
    right: Counter[tuple[str, str]] = Counter()
    total: Counter[tuple[str, str]] = Counter()
    for use in uses:
        total.update(_cues(use))
        right.update(_cues(use) * (name in use.names))
    chosen = Counter(
        max(telling, key=right.__getitem__)
        for use in uses
        if name in use.names and (telling := [cue for cue in _cues(use) if 2 * right[cue] > total[cue]])
    )
    cues = sorted(cue for cue, _ in chosen.most_common(MAX_CUES))
    for side, form in (("alone", "^ {1} $"), ("before", "{0} {1}"), ("after", "{1} {0}")):
        if found := [word for place, word in cues if place == side]:
            yield form.format(_any_of(filter(None, found)), capture)


def _cues(use: Use) -> list[tuple[str, str]]:
    cues = [(side, word) for side, word in (("before", use.before), ("after", use.after)) if word]
    return cues or [("alone", "")]


def _any_of(cues: Iterable[str]) -> str:
    return f"({' | '.join(map(quote, cues))})"
