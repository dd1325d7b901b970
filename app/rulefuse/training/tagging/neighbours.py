"""Words that the encoder holds to be like those of the examples: other countries for a country."""

from collections import Counter
from collections.abc import Mapping

from rulefuse.inference.model.lexicon import Lexicon

COUNT, LEAST_COSINE = 20, 0.35
_MOST_WORDS = 1_500


def neighbours(uses: Mapping[str, Counter[str | None]], lexicon: Lexicon) -> dict[str, list[str]]:
    """`uses` counts the entities that each word stands in, with None for outside them.

    A word that the examples lack goes only to the words that are used as its nearest one is.
    """
    by_use = sorted(uses, key=lambda word: -uses[word].total())
    words = [word for word in by_use if len(word) > 2 and lexicon.count_pieces(word) == 1][:_MOST_WORDS]
    if not words:
        return {}
    usual = {word: uses[word].most_common(1)[0][0] for word in words}
    near = dict(zip(words, lexicon.nearest(words, COUNT), strict=True))
    owners: dict[int, tuple[float, str]] = {}
    for word, found in near.items():
        for piece, cosine in found:
            owners[piece] = max(owners.get(piece, (0.0, word)), (cosine, word))
    return {
        word: [
            text
            for piece, cosine in found
            if cosine >= LEAST_COSINE and usual[owners[piece][1]] == usual[word]
            if (text := lexicon.piece(piece).lower()).isalpha() and len(text) > 2 and text not in uses
        ]
        for word, found in near.items()
    }
