"""From tokens back to text as it is written, which is what an encoder was trained on."""

import unicodedata
from collections.abc import Sequence

from rulefuse.text.tokenizer import is_unspaced

# Normalising splits these Thai and Lao vowels into a mark, which ends one token, and the letter of the next.
_SPLIT_VOWELS = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}


def written(word: str) -> str:
    """Gives Greek its final sigma back. An emoji goes by its name: to most encoders all are one unknown."""
    if word.isascii():
        return word
    if word[0] > "\u2300" and unicodedata.category(word[0]) == "So":
        return unicodedata.name(word[0], word).lower()
    return word[:-1] + "ς" if len(word) > 1 and word[-1] == "σ" else word


def write_out(words: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The text, and where each word stands in it."""
    text, before = "", ""
    places = []
    for word in words:
        if before and ((word.isascii() and before.isascii()) or not _touch(before, word)):
            text += " "
        start = len(text)
        if vowel := _SPLIT_VOWELS.get(text[-1:] + word[0]):
            text, start = text[:-1] + vowel + word[1:], start - 1
        else:
            text += written(word)
        places.append((start, len(text)))
        before = word
    return text, places


def _touch(before: str, word: str) -> bool:
    """Thai and its neighbours put spaces around numbers and foreign words; Chinese and Japanese do not."""
    firsts = before[0], word[0]
    unspaced = [first for first in firsts if is_unspaced(first)]
    if len(unspaced) != 1:
        return bool(unspaced)
    return unicodedata.east_asian_width(unspaced[0]) == "W" and all(map(str.isalnum, firsts))
