"""Cuts a long message into runs of words for the tagger, which has learnt from single sentences."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rulefuse.text import Token

# An encoder reads 128 pieces, and a word may be two or three.
MOST_WORDS = 48
# A shorter sentence stays with the next: its stop may be that of "Mr." or "St.".
_LEAST_WORDS = 4
# Where a sentence itself is cut, each side also reads this far into the other.
_MARGIN = 8
_SENTENCE_END = re.compile(r"[.!?]\W*\s|[\n。！？؟]")


class Window(NamedTuple):
    read: slice
    kept: slice
    """Within those that are read, the words whose tags count. Each word is kept in one window."""


def windows(text: str, tokens: Sequence[Token]) -> Iterator[Window]:
    first = 0
    for last in range(1, len(tokens) + 1):
        if last == len(tokens) or (
            last - first >= _LEAST_WORDS and _ends_sentence(text, *tokens[last - 1 : last + 1])
        ):
            step = last - first if last - first <= MOST_WORDS else MOST_WORDS - 2 * _MARGIN
            for start in range(first, last, step):
                left, end = max(start - _MARGIN, first), min(start + step, last)
                yield Window(slice(left, min(end + _MARGIN, last)), slice(start - left, end - left))
            first = last


def _ends_sentence(text: str, word: Token, following: Token) -> bool:
    gap = text[word.end : following.start][:8]
    abbreviated = gap.startswith(". ") and len(word.word) <= 3 and text[word.start].isupper()
    return not abbreviated and _SENTENCE_END.search(gap) is not None
