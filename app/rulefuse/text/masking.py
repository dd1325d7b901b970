"""Replaces card, account and phone numbers and e-mail addresses with made-up ones of the same shape.

The made-up characters are drawn from what is left of the message once the real ones are blanked out. So the
result tells nothing about them, not even whether a guess is right, and there is no key to protect. Messages
that differ only in those characters become one.
"""

import re
from collections.abc import Iterator
from hashlib import shake_128
from string import ascii_lowercase

import regex

from rulefuse.text.tokenizer import UNSPACED

_YEAR, _DAY = r"(?:19|20)\d\d", r"[0-3]?\d"
_DATE = rf"{_YEAR}[-/.][01]?\d[-/.]{_DAY} | {_DAY}[-/.]{_DAY}[-/.]{_YEAR} | {_YEAR}\s?[-/–]\s?{_YEAR}"
# Seven digits are the shortest phone number. An order number of that length looks no different.
_PERSONAL = re.compile(
    rf"""
      (?<![\w.%+'-]) (?P<email> [\w.%+'-]+ @ [\w.-]* \w)
    | (?: {_DATE} | [0-2]?\d[.:]\d\d \s?[-–]\s? [0-2]?\d[.:]\d\d ) (?! \d | [-/.]\d | \s\d{{3}} )
    | \b (?P<iban> [a-z]{{2}}\d\d (?: [ -]? [a-z]{{4}} )? (?: [ -]? (?=[a-z]{{0,3}}\d) [a-z\d]{{4}} ){{2,7}}
                   (?: [ -]? \d{{1,3}} )? ) (?!\d)
    | (?P<number> \d (?: [\s().*_/\u2010-\u2015-]{{0,3}} \d ){{6,}} | \d{{4}} (?: ,\d{{4}} ){{3}} )
    | \b (?: cvv2? | cvc | pin | security\scode ) \b
         \D{{0,12}} (?P<code> \d{{3,6}} ) (?! \W{{0,3}}\d{{3}} | \d )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# In a script without spaces, the rest of the sentence touches an address, and is no part of it.
_TOUCHING = regex.compile(rf"{UNSPACED}(?=[a-zA-Z0-9])|(?<=[a-zA-Z0-9]){UNSPACED}", regex.V1)
_MIGHT_BE_PERSONAL = re.compile(r"[@\d]").search


def mask(text: str) -> str:
    """The result is as long as the text, so offsets hold. Masking it again changes nothing."""
    if not _MIGHT_BE_PERSONAL(text) or not (places := list(_personal(text))):
        return text
    characters = list(text)
    for place in places:
        characters[place] = "1" if text[place].isdecimal() else "a"
    draws = shake_128("".join(characters).encode(errors="replace")).digest(len(places))
    for place, draw in zip(places, draws, strict=True):
        # Digits from 4 to 9 make no date, and no leading zero.
        characters[place] = str(4 + draw % 6) if text[place].isdecimal() else ascii_lowercase[draw % 26]
    return "".join(characters)


def _personal(text: str) -> Iterator[int]:
    for match in _PERSONAL.finditer(_TOUCHING.sub("|", text)):
        if (kind := match.lastgroup) is None:
            continue
        start, end = match.span(kind)
        if kind == "email":
            if (dot := text.rfind(".", start, end)) > text.index("@", start):
                end = dot  # The last label, such as `com`, belongs to the shape.
            yield from (place for place in range(start, end) if text[place].isalnum())
        else:
            # So does the zero before an area code.
            start += kind == "number" and text[start] == "0"
            yield from (place for place in range(start, end) if text[place].isdecimal())
