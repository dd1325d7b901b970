"""Weeks, months, years, weekends and parts of a day."""

from datetime import datetime, timedelta

from rulefuse.values.digits import in_short_year
from rulefuse.values.grammar.base import rule, same
from rulefuse.values.grammar.dates import STEPS, nth_weekday
from rulefuse.values.grammar.times import DayPart
from rulefuse.values.meanings import (
    DAY,
    SECONDS,
    Day,
    Duration,
    Number,
    Period,
    Span,
    add_months,
    existing,
    midnight,
    next_and_last,
    start_of,
)

PARTS = {
    "morning": (6, 12),
    "midday": (11, 14),
    "afternoon": (12, 18),
    "evening": (18, 24),
    "night": (18, 24),
}

same("period", "~the|in|on it:period", "~in it:bare_period")
same("period_in_context", "~during|until|from|before|after it:bare_period")
same("bare_period", "~the it:bare_period")


@rule("period", "shift unit:unit|calendar_unit", "unit:unit|calendar_unit shift:shift_after")
@rule("period", "this shift unit")
def _shifted_unit(shift: str, unit: str) -> Period | None:
    if shift == "past" or unit == "hour":
        return _rolling(shift, Duration.of(1, unit))
    if SECONDS[unit] <= DAY:
        return None

    def read(now: datetime) -> list[Span]:
        start = Duration.of(1, unit).after(start_of(now, unit), STEPS[shift])
        return [(start, Duration.of(1, unit).after(start))]

    return Period(read, unit)


@rule("whole_unit", "the? unit:unit|calendar_unit")
def _current_unit(unit: str) -> Period | None:
    return _shifted_unit("this", unit)


@rule("period", "shift duration", "duration shift:shift_after")
def _rolling(shift: str, duration: Duration) -> Period | None:
    """Whole days lie before or after today."""
    sign, timed = STEPS[shift], SECONDS[duration.unit] < DAY

    def read(now: datetime) -> list[Span]:
        near = now if timed else midnight(now) + timedelta(sign > 0)
        far = duration.after(near, sign)
        return [(min(near, far), max(near, far))]

    return Period(read, duration.unit if timed else "day") if abs(sign) == 1 else None


@rule("period", "count:number shift:plural_shift unit", "count:number shift unit:plural_unit")
def _rolling_inverted(count: Number, shift: str, unit: str) -> Period | None:
    """`les 3 derniers mois`, but not `I spent 3 last month`."""
    return _rolling(shift, Duration.of(count.value, unit)) if count.value > 1 else None


@rule("period_in_context", "~since period:period|bare_period")
def _past(period: Period) -> Period:
    def read(now: datetime) -> list[Span]:
        spans = period.read(now)
        return [span for span in spans if span[0] <= now] or spans

    return period._replace(read=read)


@rule("period", "within duration")
def _within(duration: Duration) -> Period:
    if SECONDS[duration.unit] < DAY:
        return Period(lambda now: [(now, duration.after(now))], duration.unit)
    return Period(lambda now: [(midnight(now), duration.after(midnight(now)) + timedelta(1))], "day")


def _months(month: int, count: int, year: int | None, grain: str) -> Period:
    def read(now: datetime) -> list[Span]:
        years = [year] if year else range(now.year - 1, now.year + 2)
        spans = [(start, add_months(start, count)) for start in existing(now, ((y, month, 1) for y in years))]
        return next_and_last(spans, lambda span: span[1] <= now)

    return Period(read, grain, named=True)


@rule("period", "month:plain_month", "month comma|of|dash|slash|in? year !currency", "~month_of month")
@rule("bare_period", "month")
def month_period(month: int, year: int | None) -> Period:
    return _months(month, 1, year, "month")


@rule("period", "month year:short_year")
def _month_in_short_year(month: int, year: Number) -> Period:
    first = in_short_year(1, month, int(year.value))
    return Period(lambda now: [(day, add_months(day, 1)) for day in first.read(now)], "month", named=True)


@rule("period", "month_and_year")
def _month_in_digits(month_and_year: tuple[int, int]) -> Period:
    return month_period(*month_and_year)


@rule("period", "shift month", "month shift:shift_after")
def _shifted_month(shift: str, month: int) -> Period | None:
    def read(now: datetime) -> list[Span]:
        step = STEPS[shift]
        years = (month <= now.month) if step > 0 else -(month >= now.month) if step < 0 else 0
        return month_period(month, now.year + years).read(now)

    return Period(read, "month") if abs(STEPS[shift]) <= 1 else None


@rule("period", "month of|comma? period", "period in? month")
def _month_of_year(month: int, period: Period) -> Period | None:
    if period.grain != "year" or period.named:
        return None
    return Period(lambda now: month_period(month, period.read(now)[0][0].year).read(now), "month")


@rule("bare_period", "year !currency !unit !percent_sign")
def year_period(year: int) -> Period:
    return _months(1, 12, year, "year")


@rule("period", "unit year")
def _the_year(unit: str, year: int) -> Period | None:
    return year_period(year) if unit == "year" else None


@rule("period", "ordinal calendar_unit of|in? year?")
def _quarter(ordinal: int, year: int | None) -> Period | None:
    return _months(3 * ordinal - 2, 3, year, "quarter") if 1 <= ordinal <= 4 else None


@rule("period", "quarter_mark digits of|dash? year?", "year dash? quarter_mark digits")
def _quarter_in_digits(digits: Number, year: int | None) -> Period | None:
    return _quarter(int(digits.value), year) if digits.digits else None


@rule("period", "shift? weekend", "weekend shift:shift_after")
def _weekend(shift: str | None) -> Period:
    def read(now: datetime) -> list[Span]:
        steps = 0 if shift == "coming" and now.weekday() < 5 else STEPS[shift or "this"]
        saturday = start_of(now, "week") + timedelta(5 + 7 * steps)
        return [(saturday, saturday + timedelta(2))]

    return Period(read, "day")


@rule("period", "unit of|starting date")
def _week_of(unit: str, date: Day) -> Period | None:
    def read(now: datetime) -> list[Span]:
        return [(monday := start_of(day, "week"), monday + timedelta(7)) for day in date.read(now)]

    return Period(read, "week") if unit == "week" else None


@rule("period", "ordinal unit of|in period:period|bare_period", "final unit of|in period:period|bare_period")
def _nth_week(ordinal: int | None, unit: str, period: Period) -> Period | None:
    """A week belongs to the month or year that holds its Thursday, as in ISO 8601."""
    thursdays = nth_weekday(ordinal, 3, period) if unit == "week" else None
    return thursdays and _week_of(unit, thursdays)


@rule("period", "week_mark digits of? year?")
@rule("period", "~in|for|during unit digits of? year?", tentative=True)
def _numbered_week(unit: str | None, digits: Number, year: int | None) -> Period | None:
    fits = digits.digits and 1 <= digits.value <= 53
    within = year_period(year) if year else _shifted_unit("this", "year")
    return _nth_week(int(digits.value), unit or "week", within) if fits and within else None


@rule("period", "third dash|of? period:period|bare_period|whole_unit")
def _third_of(third: int, period: Period) -> Period | None:
    def read(now: datetime) -> list[Span]:
        cuts = [(start, (end - start).days / 3) for start, end in period.read(now)]
        return [
            (start + timedelta(round(third * days)), start + timedelta(round((third + 1) * days)))
            for start, days in cuts
        ]

    return Period(read, "day") if SECONDS[period.grain] > DAY else None


@rule("period", "rest_of period:period|whole_unit")
def _rest_of(period: Period) -> Period | None:
    def read(now: datetime) -> list[Span]:
        return [(max(start, midnight(now)), end) for start, end in period.read(now)]

    return Period(read, "day") if SECONDS[period.grain] > DAY else None


@rule("period", "year_to_date")
def _year_to_date() -> Period:
    return Period(lambda now: [(start_of(now, "year"), midnight(now) + timedelta(1))], "day")


@rule("period", "duration starting date", "~lasting duration from date")
def _lasting(duration: Duration, date: Day) -> Period | None:
    whole_days = SECONDS[duration.unit] >= DAY and not duration.seconds
    return (
        Period(lambda now: [(day, duration.after(day)) for day in date.read(now)], "day")
        if whole_days
        else None
    )


def _hours(day: datetime, part: str) -> Span:
    start, end = PARTS[part]
    return day + timedelta(hours=start), day + timedelta(hours=end)


@rule("period", "day_part")
def _day_part(day_part: DayPart) -> Period:
    return Period(lambda now: [_hours(day, day_part.part) for day in day_part.date.read(now)], "hour")


@rule("period", "~part_lead part", "part:part_adverb")
@rule("bare_period", "part")
def _part(part: str) -> Period:
    def read(now: datetime) -> list[Span]:
        today = _hours(midnight(now), part)
        return [today if now < today[1] else _hours(midnight(now) + timedelta(1), part)]

    return Period(read, "hour")
