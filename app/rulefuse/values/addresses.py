"""E-mail addresses, URLs and telephone numbers."""

import re
from collections.abc import Iterator, Sequence

from rulefuse.text import tokenize

_PHONE = re.compile(
    r"(?<![\w+.,/:-])(?:\+ ?|\(\+?(?=\d{1,5}\)))?"
    r"\d(?:(?:[ .\-/\u00a0]| ?\(|\) ?-?)?\d){6,16}(?![\w]|[.,:/-]\d)"
).finditer
_MIGHT_BE_PHONE = re.compile(r"\d(?:\D{0,3}\d){6}").search
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+|\d+\.\d+|(?:19|20)\d\d ?[-/ ] ?(?:19|20)\d\d").fullmatch
_LIKE_A_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}").fullmatch
_IP_ADDRESS = re.compile(r"(?:\d{1,3}\.){3}\d{1,3}").fullmatch
# With no scheme or www, only these endings tell an address from two words that lack a space: `ok.it works`.
_DOMAIN = re.compile(
    r"(?<![\w@.-])(?:[a-z0-9][a-z0-9-]{0,62}\.){1,5}(?:com|org|net|edu|gov|io|co\.uk|uk|eu|fr|br|ch|nl)"
    r"(?:\.[a-z]{2})?(?![\w@-])(?:/[^\s<>\"]*[\w/])?",
    re.IGNORECASE,
).finditer
_MIGHT_BE_ADDRESS = re.compile(r"@|://|\.[A-Za-z]{2}|[Ww]\.\w").search
_SCHEME = re.compile(r"[a-z]{2,16}://", re.IGNORECASE).match
PHONE_DIGITS = range(7, 16)
"""E.164 allows 15."""
_UNBROKEN_DIGITS = range(9, 13)
"""With no sign or separator, a shorter run is more often an amount or an order, and a longer one a card."""


def find_addresses(text: str, language: str) -> list[tuple[str, int, int]]:
    """The kind, start and end of each e-mail address and URL."""
    if not _MIGHT_BE_ADDRESS(text):
        return []
    found = []
    for word, start, end in tokenize(text, language):
        if "://" in word or word.startswith("www."):
            found.append(("url", start, end))
        elif "@" in word[1:]:
            found.append(("email", start, end))
    taken = {index for _, start, end in found for index in range(start, end)}
    return found + [("url", *match.span()) for match in _DOMAIN(text) if match.start() not in taken]


def find_phones(text: str, others: Sequence[tuple[str, int, int, object, int]]) -> Iterator[tuple[int, int]]:
    """By shape alone. Of the `others` found, dates, times and amounts are no numbers to call."""
    if not _MIGHT_BE_PHONE(text):
        return
    taken = {
        at
        for kind, start, end, _, _ in others
        if kind in ("date", "time", "datetime", "money")
        for at in range(start, end)
    }
    for match in _PHONE(text):
        written = match[0]
        digits = sum(map(str.isdecimal, written))
        if written[0] in "+(0":
            plausible = digits in PHONE_DIGITS and not taken.issuperset(range(*match.span()))
        elif written.isdecimal():
            plausible = digits in _UNBROKEN_DIGITS and match.start() not in taken
        else:
            plausible = digits in PHONE_DIGITS and not _THOUSANDS(written) and not _IP_ADDRESS(written)
            plausible = plausible and match.start() not in taken and match.end() - 1 not in taken
        if plausible and not _LIKE_A_DATE(written):
            yield match.span()


def usual_form(kind: str, written: str, country: str | None) -> str:
    if kind == "email":
        name, _, domain = written.rpartition("@")
        return f"{name}@{domain.lower()}"
    if kind == "url":
        scheme, _, rest = (written if _SCHEME(written) else f"https://{written}").partition("://")
        host = re.split("[/?#]", rest)[0].rpartition("@")[2]
        return f"{scheme.lower()}://{rest.replace(host, host.lower(), 1)}"
    return _phone(written, country)


def _phone(written: str, country: str | None) -> str:
    """E.164 where the number is one of that country or names its own; else its digits, with no guess."""
    import phonenumbers  # Its tables take 30 ms to load.

    try:
        number = phonenumbers.parse(written, country)
    except phonenumbers.NumberParseException:
        number = None
    if number and ("+" in written or phonenumbers.is_valid_number(number)):
        return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return ("+" if "+" in written else "") + phonenumbers.normalize_digits_only(written)
