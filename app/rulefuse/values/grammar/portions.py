"""Parts of a longer period: `the last week of July`, `the first ten days of May`, `mid-2019`."""

from datetime import datetime, timedelta

from rulefuse.values.grammar.base import rule
from rulefuse.values.grammar.dates import nth_weekday
from rulefuse.values.grammar.periods import shifted_unit, week_of, weekend_of, year_period
from rulefuse.values.meanings import (
    DAY,
    MONTHS,
    SECONDS,
    Duration,
    Number,
    Period,
    Span,
    midnight,
)


@rule("period", "part:period of|comma? period", "period possessive part:period")
def _part_of_year(part: Period, period: Period) -> Period | None:
    """`Q1 next year`."""
    if not part.named or part.grain == "year" or period.grain != "year" or period.named:
        return None

    def read(now: datetime) -> list[Span]:
        return [
            span for start, end in period.read(now) for span in part.read(start) if start <= span[0] < end
        ]

    return Period(read, part.grain)


@rule("period", "ordinal|final unit:unit|calendar_unit|half|half_year|half_of period:of_period")
def _nth_unit(ordinal: int | None, unit: str, period: Period) -> Period | None:
    """`the third month of 2021`, `the second half of May`. With no ordinal, the last."""
    if unit in ("half", "half_year", "half_of") and ordinal in (None, 1, 2):
        unit, count = {"year": ("month", 6), "month": ("day", 15)}.get(period.grain, ("", 0))
    else:
        unit, count = unit if unit in MONTHS else "", 1
    if not unit or SECONDS[unit] >= SECONDS[period.grain]:
        return None
    length, is_half = Duration.of(count, unit), count > 1

    def read(now: datetime) -> list[Span]:
        spans = []
        for start, end in period.read(now):
            if is_half:
                spans.append((start, length.after(start)) if ordinal == 1 else (length.after(start), end))
            elif (first := length.after(start, ordinal - 1) if ordinal else length.after(end, -1)) < end:
                spans.append((first, length.after(first)))
        return spans

    return Period(read, unit)


@rule("period", "ordinal|final duration period:of_period")
@rule("period", "count ordinal|final unit period:of_period")
def _first_or_last(
    ordinal: int | None, duration: Duration | None, count: Number | None, unit: str | None, period: Period
) -> Period | None:
    """`the first ten days of May`, `les trois derniers mois de 2021`."""
    length = Duration.of(count.value, unit) if count and unit else duration
    if not length or ordinal not in (None, 1) or not DAY <= length.total < SECONDS[period.grain]:
        return None

    def read(now: datetime) -> list[Span]:
        spans = period.read(now)
        return [
            (start, length.after(start)) if ordinal else (length.after(end, -1), end) for start, end in spans
        ]

    return Period(read, "day")


@rule("period", "ordinal|final weekend period:of_period")
def _nth_weekend(ordinal: int | None, period: Period) -> Period | None:
    saturdays = nth_weekday(ordinal, 5, period)
    return saturdays and weekend_of(saturdays)


@rule("period", "ordinal|final unit period:of_period")
def _nth_week(ordinal: int | None, unit: str, period: Period) -> Period | None:
    """A week belongs to the month or year that holds its Thursday, as in ISO 8601."""
    thursdays = nth_weekday(ordinal, 3, period) if unit == "week" else None
    return thursdays and week_of(unit, thursdays)


@rule("period", "week_mark digits of? year?")
@rule("period", "~in|for|during|the unit digits of? year?", "unit digits of year", tentative=True)
def _numbered_week(unit: str | None, digits: Number, year: int | None) -> Period | None:
    fits = digits.digits and 1 <= digits.value <= 53
    within = year_period(year) if year else shifted_unit("this", "year")
    return _nth_week(int(digits.value), unit or "week", within) if fits and within else None


@rule("period", "unit digits of|in? period", "ordinal unit period:bare_period")
def _week_of_year(unit: str, digits: Number | None, ordinal: int | None, period: Period) -> Period | None:
    """`week 27 of last year`."""
    number = int(digits.value) if digits and digits.digits else ordinal
    return _nth_week(number, unit, period) if number and period.grain == "year" else None


@rule("period", "third dash|of? period:period|bare_period|whole_unit")
def _third_of(third: int, period: Period) -> Period | None:
    def read(now: datetime) -> list[Span]:
        cuts = [(start, (end - start).days / 3) for start, end in period.read(now)]
        return [
            (start + timedelta(round(third * days)), start + timedelta(round((third + 1) * days)))
            for start, days in cuts
        ]

    return Period(read, "day") if SECONDS[period.grain] > DAY else None


@rule("period", "rest_of of|in? period:period|whole_unit")
def _rest_of(period: Period) -> Period | None:
    def read(now: datetime) -> list[Span]:
        return [(max(start, midnight(now)), end) for start, end in period.read(now)]

    return Period(read, "day") if SECONDS[period.grain] > DAY else None


@rule("period", "earlier of|in? period:period|whole_unit")
def _so_far(period: Period) -> Period | None:
    def read(now: datetime) -> list[Span]:
        return [(start, min(end, midnight(now) + timedelta(1))) for start, end in period.read(now)]

    return Period(read, "day") if SECONDS[period.grain] > DAY else None
