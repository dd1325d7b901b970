"""Cuts text into normalised words that remember where they stood. Time is linear in the text."""

import re
import unicodedata
from typing import NamedTuple

import regex

TOKENIZER_VERSION = 1


class Token(NamedTuple):
    word: str
    start: int
    end: int


UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}\p{Yi}ー〆]--\p{Nd}--\p{M}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}--\p{{Extended_Pictographic}}]"
_JOINERS = "\u00ad\u200c\u200d\u2060"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}]*+"
_PLAIN = rf"{_RUN}(?:(?:['{_JOINERS}]|(?<=\d)[.,:](?=\d)){_RUN})*+"
_EMOJI = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|[#*]\ufe0f?\u20e3)\X"
# A minus sign before digits stands free too: dropping it would turn -5 into 5.
_MINUS = r"(?<!\S)-(?!\S)|(?<![^\s(\[=:])-(?=\d)"
_WORD = rf"{_PLAIN}|{UNSPACED}\p{{M}}*|{_EMOJI}|[\p{{S}}#*%&@/]|{_MINUS}"
# The bounds keep a long run of dotted words from being read again at each of them.
_LABEL = rf"{_LETTER}[{_LETTER}\p{{M}}\-]{{0,62}}+(?<!-)"
_EMAIL = rf"{_LETTER}[{_LETTER}\p{{M}}._%+'\-]{{0,63}}+@{_LABEL}(?:\.{_LABEL})+"
_URL_PART = rf"[{_LETTER}\p{{M}}/#=&%+~_@$*\-]"
_URL = rf"(?i:[a-z]{{2,16}}://|www\.)(?:[.,:;!?']*+(?:{_URL_PART}|\({_URL_PART}{{0,200}}+\)))++"

_words = regex.compile(_WORD, regex.V1).finditer
_words_and_addresses = regex.compile(f"{_URL}|{_EMAIL}|{_WORD}", regex.V1).finditer
# What _WORD comes to on lower-case ASCII, at a third of its cost.
_ASCII_WORD = re.compile(
    rf"[a-z0-9]+(?:(?:'|(?<=\d)[.,:](?=\d))[a-z0-9]+)*|[$+<=>^|~#*%&@/]|{_MINUS}".replace(
        r"\s", r"\t-\r "
    ).replace(r"\S", r"[^\t-\r ]")
)
_ascii_words = _ASCII_WORD.finditer
_clusters = regex.compile(r"\X").finditer
_is_unspaced = regex.compile(UNSPACED, regex.V1).match

_SAME = str.maketrans(dict.fromkeys("’‘ʼ´`＇｀′׳", "'") | {"−": "-", "⁄": "/", "٫": ".", "٬": ","})
# NFKC would run these into the word before them: Acme™ into acmetm, and 1½ into 11/2.
_APART = frozenset("™℠¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞")
_DOTLESS = str.maketrans({"I": "ı", "İ": "i"})
# Joiners, Arabic's tatweel, emoji selectors and skin tones change how a word looks, not which word it is.
_UNSEEN = dict.fromkeys([*map(ord, _JOINERS), 0x640, 0xFE0E, 0xFE0F, *range(0x1F3FB, 0x1F400)])


def tokenize(text: str, language: str = "en") -> list[Token]:
    """The words of `text`; offsets are code points into it, end excluded."""
    addresses = "@" in text or "://" in text or "ww." in text.lower()
    if text.isascii() and not addresses and "`" not in text and not _has_dotless_i(language):
        new = tuple.__new__  # half the cost of Token(...), on the path of every request
        return [new(Token, (m[0], m.start(), m.end())) for m in _ascii_words(text.lower())]
    text = text.translate(_SAME)
    if unicodedata.is_normalized("NFKC", text):
        find = _words_and_addresses if addresses else _words
        return [Token(fold(m[0], language), m.start(), m.end()) for m in find(text)]
    pieces: list[str] = []
    origins: list[tuple[int, int]] = []
    for cluster in _clusters(text):
        piece = unicodedata.normalize("NFKC", cluster[0]).translate(_SAME)
        pieces.append(f" {piece} " if cluster[0][0] in _APART else piece)
        origins += [cluster.span()] * len(pieces[-1])
    return [
        Token(fold(m[0], language), origins[m.start()][0], origins[m.end() - 1][1])
        for m in _words_and_addresses("".join(pieces))
    ]


def words(text: str, language: str = "en") -> list[str]:
    """The words of `tokenize` without their places, for a pass over many texts."""
    lower = text.lower()
    is_plain = text.isascii() and not ("@" in text or "://" in text or "ww." in lower or "`" in text)
    if is_plain and not _has_dotless_i(language):
        return _ASCII_WORD.findall(lower)
    return [token.word for token in tokenize(text, language)]


def fold(text: str, language: str) -> str:
    """`text` as it stands in a token: no case, one Unicode form, one apostrophe."""
    if text.isascii() and "I" not in text:
        return text.lower()
    text = unicodedata.normalize("NFKC", text.translate(_SAME))
    if _has_dotless_i(language):
        text = text.translate(_DOTLESS)
    folded = text.casefold().replace("i\u0307", "i").translate(_UNSEEN)
    return unicodedata.normalize("NFKC", folded) or text


def is_unseen(character: str) -> bool:
    """Is it left out of the word that it stands in?"""
    return ord(character) in _UNSEEN


def is_unspaced(character: str) -> bool:
    """Is it of a script written without spaces, where each character is a word?"""
    return _is_unspaced(character) is not None


def _has_dotless_i(language: str) -> bool:
    return language[:3].lower() in {"tr", "tr-", "tr_", "tur", "az", "az-", "az_", "aze"}
