"""Words as they are typed on a keyboard that lacks their accents."""

import unicodedata

# The accents of Latin, Greek and Cyrillic, and the optional marks of Hebrew and Arabic. Other scripts' marks
# are vowels, which nobody leaves out.
_MARKS = [*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x660), 0x670]
_PLAIN = dict.fromkeys(_MARKS) | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "œ": "oe", "æ": "ae"})
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def unaccented(word: str) -> str:
    if word.isascii():
        return word
    # й has a key of its own: whoever types е for ё still types it.
    apart = unicodedata.normalize("NFD", word).replace("и\u0306", "й")
    return unicodedata.normalize("NFC", apart.translate(_PLAIN)) or word


def plain_spellings(word: str) -> tuple[str, str]:
    """Without accents, and the same with umlauts written out as Germans do."""
    return unaccented(word), unaccented(word.translate(_UMLAUTS))
