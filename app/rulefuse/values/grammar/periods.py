"""Weeks, months, years, weekends and parts of a day."""

from datetime import datetime, timedelta

from rulefuse.values.digits import in_short_year
from rulefuse.values.grammar.base import rule, same
from rulefuse.values.grammar.dates import STEPS, workdays_after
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
    "dawn": (0, 6),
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
def shifted_unit(shift: str, unit: str) -> Period | None:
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
    return shifted_unit("this", unit)


@rule("period", "shift duration", "duration shift:shift_after")
def _rolling(shift: str, duration: Duration) -> Period | None:
    """Whole days lie before or after today."""
    sign, timed = STEPS[shift], SECONDS[duration.unit] < DAY

    def read(now: datetime) -> list[Span]:
        near = now if timed else midnight(now) + timedelta(sign > 0)
        far = duration.after(near, sign)
        return [(min(near, far), max(near, far))]

    grain, form = duration.unit if timed else "day", "next" if sign > 0 else "last"
    return Period(read, grain, form=form, length=duration) if abs(sign) == 1 else None


@rule("period", "shift count workday", "count workday shift:shift_after", "count shift:plural_shift workday")
def _workdays(shift: str, count: Number) -> Period | None:
    sign, days = STEPS[shift], count.value
    if abs(sign) != 1 or not isinstance(days, int) or days < 2:
        return None

    def read(now: datetime) -> list[Span]:
        first, last = sorted(workdays_after(now, sign * step) for step in (1, int(days)))
        return [(first, last + timedelta(1))]

    return Period(read, "day")


@rule("period", "shift count unit:plural_calendar_unit", "count shift:plural_shift unit:plural_calendar_unit")
def _calendar_units(shift: str, count: Number, unit: str) -> Period | None:
    sign, one = STEPS[shift], Duration.of(1, unit)
    if abs(sign) != 1 or not isinstance(count.value, int):
        return None

    def read(now: datetime) -> list[Span]:
        near = one.after(start_of(now, unit), sign > 0)
        far = one.after(near, sign * int(count.value))
        return [(min(near, far), max(near, far))]

    return Period(read, unit)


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
        return Period(lambda now: [(now, duration.after(now))], duration.unit, form="within", length=duration)
    return Period(
        lambda now: [(midnight(now), duration.after(midnight(now)) + timedelta(1))],
        "day",
        form="within",
        length=duration,
    )


@rule("period", "less_than|within duration from|after|before date", "less_than duration before:ago")
@rule("period", "less_than|within duration from_now", "in less_than duration")
def _less_than(duration: Duration, date: Day | None, before: str | None) -> Period | None:
    def read(now: datetime) -> list[Span]:
        days = date.read(now) if date else [midnight(now)]
        ends = (sorted((day, duration.after(day, -1 if before else 1))) for day in days)
        return [(first, last + timedelta(1)) for first, last in ends]

    if SECONDS[duration.unit] < DAY:
        return None if date or before else _within(duration)
    return Period(read, "day")


def _months(month: int, count: int, year: int | None, grain: str) -> Period:
    def read(now: datetime) -> list[Span]:
        years = [year] if year else range(now.year - 1, now.year + 2)
        spans = [(start, add_months(start, count)) for start in existing(now, ((y, month, 1) for y in years))]
        return next_and_last(spans, lambda span: span[1] <= now)

    return Period(read, grain, named=True)


@rule("period", "month:plain_month", "month comma|of|dash|slash|in? year !currency", "~month_of month")
@rule("period", "year dash|slash? month:plain_month !numeral")
@rule("bare_period", "month")
def month_period(month: int, year: int | None) -> Period:
    return _months(month, 1, year, "month")


@rule("period", "month year:short_year")
def _month_in_short_year(month: int, year: Number) -> Period:
    first = in_short_year(1, month, int(year.value))
    return Period(lambda now: [(day, add_months(day, 1)) for day in first.read(now)], "month", named=True)


@rule("period", "month of year:digits", tentative=True)
def _month_of_short_year(month: int, year: Number) -> Period | None:
    return _month_in_short_year(month, year) if len(year.digits) == 2 and year.value > 31 else None


@rule("period", "month_and_year")
def _month_in_digits(month_and_year: tuple[int, int]) -> Period:
    return month_period(*month_and_year)


@rule("period", "year dash month:month_number !dash", "month:month_number dash year !dash", tentative=True)
def _dashed_month(month: int, year: int) -> Period | None:
    return month_period(month, year) if month <= 12 else None


@rule("period", "shift month_of? month", "month shift:shift_after")
def _shifted_month(shift: str, month: int) -> Period | None:
    def read(now: datetime) -> list[Span]:
        step = STEPS[shift]
        years = (month <= now.month) if step > 0 else -(month >= now.month) if step < 0 else 0
        return month_period(month, now.year + years).read(now)

    return Period(read, "month") if abs(STEPS[shift]) <= 1 else None


@rule("period", "month of|comma? period", "period in|possessive? month")
def _month_of_year(month: int, period: Period) -> Period | None:
    if period.grain != "year" or period.named:
        return None
    return Period(lambda now: month_period(month, period.read(now)[0][0].year).read(now), "month")


@rule("bare_period", "year !currency !unit !percent_sign")
def year_period(year: int) -> Period:
    return _months(1, 12, year, "year")


@rule("period", "first:year decade_mark", "decade of? first:year|short_decade")
def _decade(first: int) -> Period | None:
    return _months(1, 120, first, "year") if first % 10 == 0 else None


@rule("short_decade", "number")
def _short_decade(number: Number) -> int | None:
    return 1900 + int(number.value) if number.value in range(30, 100, 10) else None


@rule("period", "shift decade", "decade shift:shift_after")
def _shifted_decade(shift: str) -> Period:
    return Period(
        lambda now: _months(1, 120, now.year // 10 * 10 + 10 * STEPS[shift], "year").read(now), "year"
    )


@rule("period", "unit of? year")
def _the_year(unit: str, year: int) -> Period | None:
    return year_period(year) if unit == "year" else None


@rule("period", "ordinal calendar_unit", "ordinal calendar_unit of|in|dash|comma? year")
def _quarter(ordinal: int, year: int | None) -> Period | None:
    return _months(3 * ordinal - 2, 3, year, "quarter") if 1 <= ordinal <= 4 else None


@rule("period", "quarter_mark digits of|dash? year?", "year dash? quarter_mark digits")
def _quarter_in_digits(digits: Number, year: int | None) -> Period | None:
    return _quarter(int(digits.value), year) if digits.digits else None


@rule(
    "period",
    "ordinal half_year",
    "ordinal half_year of|in? year",
    "half_mark digits of|dash? year",
    "year dash? half_mark digits",
)
def _half_year(ordinal: int | None, digits: Number | None, year: int | None) -> Period | None:
    half = digits.value if digits else ordinal
    return _months(1 if half == 1 else 7, 6, year, "month") if half in (1, 2) else None


@rule("period", "weekend of date", "date:feast weekend")
def weekend_of(date: Day) -> Period:
    """The nearest."""

    def read(now: datetime) -> list[Span]:
        saturdays = (start_of(day - timedelta(2), "week") + timedelta(5) for day in date.read(now))
        return [(saturday, saturday + timedelta(2)) for saturday in saturdays]

    return Period(read, "day", form="weekend")


@rule("period", "shift? weekend", "weekend shift:shift_after")
def _weekend(shift: str | None) -> Period:
    def read(now: datetime) -> list[Span]:
        steps = 0 if shift == "coming" and now.weekday() < 5 else STEPS[shift or "this"]
        saturday = start_of(now, "week") + timedelta(5 + 7 * steps)
        return [(saturday, saturday + timedelta(2))]

    return Period(read, "day", form="weekend")


@rule("period", "unit of|starting date", "~the unit from date", "week_start date")
@rule("period", "~the unit of date:bare_date", tentative=True)
def week_of(unit: str | None, date: Day) -> Period | None:
    def read(now: datetime) -> list[Span]:
        return [(monday := start_of(day, "week"), monday + timedelta(7)) for day in date.read(now)]

    return Period(read, "week") if unit in ("week", None) else None


@rule("period", "year_to_date")
def _year_to_date() -> Period:
    return Period(lambda now: [(start_of(now, "year"), midnight(now) + timedelta(1))], "day")


@rule("period", "duration starting date", "~lasting duration comma? from date")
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
    return Period(
        lambda now: [_hours(day, day_part.part) for day in day_part.date.read(now)],
        "hour",
        form=day_part.part,
    )


@rule("period", "~part_lead part", "part:part_adverb")
@rule("bare_period", "part")
def _part(part: str) -> Period:
    def read(now: datetime) -> list[Span]:
        today = _hours(midnight(now), part)
        return [today if now < today[1] else _hours(midnight(now) + timedelta(1), part)]

    return Period(read, "hour", form=part)
