"""Phrases that are plainly one number or date, whether or not we can read them.

Unless a value covers such a phrase, those inside it have no meaning: a part of a value is worse than none.
"""

from rulefuse.values.grammar.base import block, rule
from rulefuse.values.meanings import DAY, SECONDS, Day, Number, Period

_PERIOD = "period|bare_period"

block(
    "number_fragment",
    "number and|decimal_with fraction|quarters",
    "number decimal_with decimal",
    "number scale|hundred",
    "number point number",
    "numeral times? numeral? power plus|dash? dash? numeral",  # 1.3x10^6
    "numeral exponent plus|dash? numeral",  # 12e-1
)


@rule("number_fragment", "number and|dash? number? and|dash? number? denominator")
def _fraction(denominator: int) -> bool | None:
    """The plurals of `first`, `second` and `fourth` are also other words."""
    return denominator not in (1, 2, 4) or None


@rule("number_fragment", "spelt_count decimal_with? second:spelt_count", tentative=True)
def _run_together(decimal_with: str | None, second: Number) -> bool | None:
    """`two fifty` and `siete con cinco`; but `four two` are digits."""
    return bool(decimal_with) or second.value >= 10 or None


block("number_fragment", "point below_100", tentative=True)


@rule("number_fragment", "count:below_100 halves")
def _odd_halves(count: int) -> bool | None:
    """`drei halbe Hähnchen` may be three of them, or one and a half."""
    return count % 2 == 1 or None


@rule(
    "number_fragment",
    "low:digits|spelt_count ~to|or|dash ~round",
    "~between low:digits|spelt_count ~and ~round",
)
def _shared_scale(low: Number, round: Number) -> bool | None:
    """The 2 of `2 or 3 million`."""
    return (round.scale >= 1000 and low.value < round.value / round.scale <= 10 * low.value) or None


@rule("money_fragment", "below_100 cents:below_100 currency")
@rule("money_fragment", "digits currency cents:below_100", tentative=True)
def _unclear_cents(cents: int) -> bool | None:
    """`twelve fifty dollars` may be 12.50 or 1,250.

    `12 Euro fünfzig` is one amount, and `100 reais dez pra cada` two.
    """
    return cents >= 10 or None


@rule("money_fragment", "count scale digits currency")
def _sum_in_pieces(scale: int, digits: Number) -> bool | None:
    """`1 million 200 dollars`."""
    return scale >= max(1000, digits.value) or None


# `veinte euros con cinco` may be 20.05 or 20.50.
block("money_fragment", "count currency decimal_with below_100", tentative=True)

block(
    "date_fragment",
    "ordinal weekday",
    "weekday to|dash weekday comma? hours|bare_hours|dashed_hours",
    f"ordinal|final number? unit|calendar_unit|weekend|workday of {_PERIOD}",
    f"penultimate unit|weekend|workday|weekday of|in {_PERIOD}",
    "offset in month !numeral",
    f"~the unit|weekend after|before date|{_PERIOD}",
    f"unread_period of|in? {_PERIOD}",  # summer 2019
    "from|between day to|and day period",
    "weekend year",
    "year weekend",
    f"duration after|before {_PERIOD}",
    f"in duration since date|{_PERIOD}",
    "year slash|dash numeral slash|dash? month !numeral",
    "numeral slash|dash year slash|dash? month",
    "numeral slash month !numeral",
    "numeral slash month slash numeral",
    "month slash numeral slash numeral",
)


@rule(
    "date_fragment",
    f"weekday|weekend|month|datetime|range of period:{_PERIOD}",
    f"first:period of period:{_PERIOD}",
)
def _part_of_period(period: Period) -> bool | None:
    return SECONDS[period.grain] > DAY or None


@rule("date_fragment", "date in|the? period")
def _day_in_period(date: Day, period: Period) -> bool | None:
    """`a Friday in May`."""
    return (date.recurs and not date.month and SECONDS[period.grain] > DAY) or None


@rule("date_fragment", "date digits", "date comma digits", tentative=True)
def _far_year(date: Day, digits: Number) -> bool | None:
    """`4 July 1776`, where the number might also be an amount or a time."""
    return (bool(date.recurs and date.month) and 1000 <= digits.value < 2400) or None
