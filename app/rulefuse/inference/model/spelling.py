"""Reads a word that neither the project nor the encoder knows as the project's word one typo away.

A typo breaks a word into subword pieces that mean something else, and no amount of training on a few
examples covers them all. Two words are one typo apart if dropping at most a letter from each makes them
equal, so a look-up costs one dictionary probe a letter.
"""

from collections.abc import Callable, Sequence
from functools import partial

from rulefuse.text.accents import plain_spellings, unaccented

SHORTEST, LONGEST = 4, 24


def correctable(word: str) -> bool:
    return SHORTEST <= len(word) <= LONGEST and word.isalpha()


def speller(vocabulary: Sequence[str], is_word: Callable[[str], bool]) -> Callable[[str], str]:
    """`vocabulary` has the commonest word first, and that one wins a tie."""
    ranks = {
        variant: rank for rank in reversed(range(len(vocabulary))) for variant in _variants(vocabulary[rank])
    }
    ranks.update((word, rank) for rank, word in enumerate(vocabulary))
    return partial(_correct, vocabulary, ranks, is_word)


def accenter(vocabulary: Sequence[str], is_word: Callable[[str], bool]) -> Callable[[str], str]:
    """Gives a word the accents that the project writes it with, commonest spelling first."""
    spellings = {plain: word for word in reversed(vocabulary) for plain in plain_spellings(word)}
    spellings.update(zip(vocabulary, vocabulary, strict=True))
    return partial(_accent, spellings, is_word)


def _accent(spellings: dict[str, str], is_word: Callable[[str], bool], word: str) -> str:
    if word.isascii() or word in spellings:
        return spellings.get(word, word)
    # Some accents but not all, or more than the project writes. Other accents may make another word.
    known = spellings.get(unaccented(word), word)
    return word if known == word or is_word(word) else known


def _correct(
    vocabulary: Sequence[str], ranks: dict[str, int], is_word: Callable[[str], bool], word: str
) -> str:
    if not correctable(word) or (word in ranks and vocabulary[ranks[word]] == word):
        return word
    near = [
        rank
        for variant in (word, *_variants(word))
        if (rank := ranks.get(variant)) is not None and _one_typo(word, vocabulary[rank])
    ]
    return vocabulary[min(near)] if near and not is_word(word) else word


def _variants(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(len(word))]


def _one_typo(typed: str, meant: str) -> bool:
    """For words that share a variant: is a letter added, lost or changed, or are two neighbours swapped?"""
    if len(typed) != len(meant):
        return True
    wrong = [i for i, (a, b) in enumerate(zip(typed, meant, strict=True)) if a != b]
    return len(wrong) == 1 or (
        len(wrong) == 2 and wrong[1] - wrong[0] == 1 and sorted(typed) == sorted(meant)
    )
