"""What an atom in digits can be: a number, a time or a date, in a region's formats."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

from rulefuse.values.meanings import Day, Moment, Number, calendar_day, clock, written
from rulefuse.values.region import Region

IN_DIGITS = r"\d+(?:[.,]\d+)*"
"""A token that is a number, whether or not its marks make sense."""
MOST_DIGITS = 18
"""What a 64-bit integer holds. A longer run is a code, with no value."""

_PARTS = re.compile(r"(\D)").split
_IS_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[t ]").match
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}").fullmatch
_IS_GROUP = re.compile(r"\d{3}(?:[.,]\d\d?)?").fullmatch
_IS_TWO_GROUPS = re.compile(r"\d{3} 000").fullmatch
# Larger ones, such as 3/10 or 5/12, are more often dates.
_DENOMINATORS = (2, 3, 4, 8)
_YEARS = range(1600, 2400)


def read_digits(atom: str, region: Region) -> Iterator[tuple[str, Any]]:
    """Categories and meanings; a meaning of None counts for nothing."""
    atom = atom.replace(" /", "/").replace("/ ", "/")
    yield "numeral", True
    if not atom.isascii():
        atom = "".join(str(unicodedata.decimal(character, character)) for character in atom)
    if _IS_GROUP(atom):
        yield "thousands_group", Decimal(atom.replace(",", "."))
    elif _IS_TWO_GROUPS(atom):
        yield "whole_thousands", Decimal(atom[:3])
    if atom.isdigit():
        yield "digits", Number(int(atom), atom) if len(atom) <= MOST_DIGITS else None
        return
    if _IS_MOMENT(atom):
        yield "datetime", _iso_moment(atom)
        return
    if len(atom) > 2 * MOST_DIGITS or not atom[-1].isdigit():
        return
    pieces = _PARTS(atom)
    parts, marks = pieces[::2], set(pieces[1::2])
    if not all(parts[1:]) or not (parts[0] or marks == {"."}):
        return
    if marks == {":"}:
        yield from _time("clock", parts, region)
        return
    if marks <= set(".,' "):
        yield "digits", _number(atom, region)
    if marks == {"."} and len(parts) == 2:
        yield from _time("bare_clock", parts, region)
        yield "bare_date", _date(parts, region.month_first)
    elif marks == {"⁄"} and len(parts) == 2 and int(parts[1]):
        # What ½ folds to: never a date.
        yield "fraction", Decimal(parts[0]) / int(parts[1])
    elif marks == {"/"} and len(parts) == 2:
        yield from _slashed(parts, region)
    elif marks in ({"."}, {"/"}, {"-"}) and len(parts) == 3 and len(parts[0] + parts[2]) > 2:
        yield "date", _date(parts, region.month_first_with_year)


def _number(atom: str, region: Region) -> Number | None:
    """The region decides only where both readings are well formed, as in 1,200."""
    if region.language == "es":
        atom = re.sub(r"'(?=\d{3}([.,])\d{3})", r"\1", re.sub(r"'(?=\d\d?$)", ",", atom))
    plain = re.sub("[' ]", "", atom)
    swapped = plain.translate({44: 46, 46: 44})
    for form in (swapped, plain) if region.decimal_comma else (plain, swapped):
        whole, point, fraction = form.partition(".")
        if (whole.isdigit() or not whole or _GROUPED(whole)) and (fraction.isdigit() or not point):
            value = Decimal(form.replace(",", ""))
            return Number(value if point else int(value)) if value < 10**MOST_DIGITS else None
    return None


def _time(category: str, parts: list[str], region: Region) -> Iterator[tuple[str, Any]]:
    if len(parts) <= 3 and 0 < len(parts[0]) <= 2 and all(len(part) == 2 for part in parts[1:]):
        hour, minutes, seconds = map(int, [*parts, "0"][:3])
        if time := clock(hour, minutes, seconds, padded=parts[0][0] == "0"):
            yield category, time if region.language == "en" else written(time)


def _slashed(parts: list[str], region: Region) -> Iterator[tuple[str, Any]]:
    above, below = map(int, parts)
    if 4 in map(len, parts):
        month, year = sorted((above, below))
        yield "month_and_year", (month, year) if 1 <= month <= 12 and 1900 <= year <= 2100 else None
        return
    if below in _DENOMINATORS and 0 < above < below and len("".join(parts)) == 2:
        yield "fraction", Decimal(above) / below
    elif 0 < above < below and (below < 10 or below in (16, 32)) and parts[0][0] != "0" != parts[1][0]:
        yield "ratio", Decimal(above) / below
    yield "date", _date(parts, region.month_first)


def _date(parts: list[str], month_first: bool) -> Day | None:
    if len(parts) == 3 and len(parts[0]) == 4:
        year, month, day = map(int, parts)
        return _in_long_year(day, month, year) if 1 <= month <= 12 and 1 <= day <= 31 else None
    if not all(0 < len(part) <= 2 for part in parts[:2]) or (parts[2:] and len(parts[2]) not in (2, 4)):
        return None
    month, day = map(int, parts[:2] if month_first else parts[1::-1])
    if month > 12:
        month, day = day, month
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    if not parts[2:]:
        return calendar_day(day, month)
    return (in_short_year if len(parts[2]) == 2 else _in_long_year)(day, month, int(parts[2]))


def _in_long_year(day: int, month: int, year: int) -> Day:
    """A year far from ours is a typo or of another calendar, as Persian 1401 and Thai 2565 are."""
    return calendar_day(day, month, year if year in _YEARS else -1)


def in_short_year(day: int, month: int, year: int) -> Day:
    """A year of two digits lies at most 20 years ahead, which suits dates of both birth and expiry."""

    def read(now: datetime) -> list[datetime]:
        latest = now.year + 20
        return calendar_day(day, month, latest - (latest - year) % 100).read(now)

    return Day(read, day, month, year)


def _iso_moment(atom: str) -> Moment | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(atom.upper()).replace(microsecond=0)
        return Moment(lambda now: [moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)])
    return None
