"""Days of the calendar."""

from collections.abc import Callable
from datetime import datetime, timedelta

from dateutil.easter import easter as easter_sunday

from rulefuse.values.digits import in_short_year
from rulefuse.values.grammar.base import rule, same
from rulefuse.values.meanings import (
    DAY,
    SECONDS,
    Day,
    Duration,
    Number,
    Period,
    add_months,
    calendar_day,
    existing,
    midnight,
    next_and_last,
    start_of,
)

STEPS = {"before_last": -2, "last": -1, "past": -1, "this": 0, "coming": 1, "next": 1, "after_next": 2}
_NO_AMOUNT = "!currency !meridiem !unit !percent_sign !oclock !scale"

same("date", "~the|on it:date")
same("bare_date", "~the|on it:bare_date")
same("short_weekday", "it:plain_date ~time|part")
same("date_in_context", "~lasting ~duration ~from it:date")


def each(base: Day, move: Callable[[datetime], datetime]) -> Day:
    return Day(lambda now: [move(day) for day in base.read(now)])


@rule("day", "number", "number:digits ordinal_dot")
def _cardinal_day(number: Number) -> int | None:
    # Up to 39, so that `32 May` is an impossible date rather than the month of May.
    whole = isinstance(number.value, int) and len(number.digits) <= 2
    return int(number.value) if whole and 1 <= number.value <= 39 else None


@rule("day", "ordinal")
def _ordinal_day(ordinal: int) -> int | None:
    return ordinal if 1 <= ordinal <= 39 else None


same("day", "~the it:day")


@rule("day", "ordinal unit")
def _nth_day(ordinal: int, unit: str) -> int | None:
    return _ordinal_day(ordinal) if unit == "day" else None


@rule("year", "number")
def _year(number: Number) -> int | None:
    return number.value if isinstance(number.value, int) and 1900 <= number.value <= 2100 else None


@rule("year", "century:below_100 rest:below_100", "century:below_100 oh rest:small")
def _year_in_halves(century: int, rest: int) -> int | None:
    return 100 * century + rest if century in (19, 20) and rest >= (10 if century == 20 else 1) else None


@rule(
    "date",
    "day of|dash|slash? month !ordinal",
    f"day of|dash|slash? month comma|of|dash|slash? year {_NO_AMOUNT}",
    f"month dash|slash? day {_NO_AMOUNT}",
    f"month dash|slash? day comma|of|dash|slash? year {_NO_AMOUNT}",
    "year comma|dash|slash? month dash|slash? day",
)
def _named_month(day: int, month: int, year: int | None) -> Day:
    return calendar_day(day, month, year)


@rule("date", "digits ordinal_suffix? month_after_digits year?")
def _month_or_number(digits: Number, month_after_digits: int, year: int | None) -> Day | None:
    """French `5 sept` is a date, and `vingt sept` a number."""
    day = _cardinal_day(digits)
    return calendar_day(day, month_after_digits, year) if day else None


@rule("date", "day dash|slash? month dash|slash year:digits", "day of? month year:short_year")
def _short_year(day: int, month: int, year: Number) -> Day | None:
    return in_short_year(day, month, int(year.value)) if len(year.digits) == 2 else None


@rule("date", "day of? month year:digits", "month day comma year:digits", tentative=True)
def _short_year_apart(day: int, month: int, year: Number) -> Day | None:
    """`5 May 85`; but in `5 May 10` the last may be an hour."""
    return _short_year(day, month, year) if year.value >= 24 else None


@rule("date", "date comma year", tentative=True)
def _with_year(date: Day, year: int) -> Day | None:
    return calendar_day(date.day, date.month, year) if date.day and date.month and date.recurs else None


@rule("marked_year", "year year_mark")
def _marked_year(year: int) -> int:
    return year


@rule("date", "year:marked_year? month:digits month_mark day day_mark")
def _marked(year: int | None, month: Number, day: int) -> Day | None:
    """`2024年3月20日`."""
    return calendar_day(day, int(month.value), year) if month.digits and 1 <= month.value <= 12 else None


@rule("date", "date:bare_date ordinal_dot")
@rule("date", "~on date:bare_date", tentative=True)
def _dotted(date: Day) -> Day | None:
    return date if date.month else None


@rule("date", "~on|since|until|from|for ~the? day:ordinal", tentative=True)
def _day_alone(day: int) -> Day | None:
    return calendar_day(day) if 1 <= day <= 31 else None


@rule("date", "~the ordinal", tentative=True)
def _the_nth(ordinal: int) -> Day | None:
    """With no preposition, `the second` picks from a list."""
    return _day_alone(ordinal) if ordinal > 3 else None


@rule("bare_date", "day")
def _bare_day(day: int) -> Day | None:
    return calendar_day(day)._replace(bare=True) if day <= 31 else None


@rule("date", "number:digits ordinal_suffix", "~on|the number:digits ordinal_dot", tentative=True)
@rule("date", "~day_lead number", tentative=True)
def _numbered_day(number: Number) -> Day | None:
    return _day_alone(_cardinal_day(number) or 0)


@rule("date", "relative_day")
def _relative(relative_day: int) -> Day:
    return Day(lambda now: [midnight(now) + timedelta(relative_day)])


@rule("feast", "holiday of? year?")
def _holiday(holiday: str, year: int | None) -> Day:
    month, day = map(int, holiday.split("/"))
    return calendar_day(day, month, year)


@rule("feast", "easter of? year?")
def _movable_feast(easter: int, year: int | None) -> Day:
    def read(now: datetime) -> list[datetime]:
        sundays = map(easter_sunday, [year] if year else range(now.year - 1, now.year + 2))
        days = [day + timedelta(easter) for day in existing(now, (s.timetuple()[:3] for s in sundays))]
        return next_and_last(days, lambda day: day < midnight(now))

    return Day(read, recurs=not year)


same("date", "it:feast")


@rule("date", "shift feast", "feast shift:shift_after")
def _shifted_feast(shift: str, feast: Day) -> Day | None:
    if not feast.recurs or abs(STEPS[shift]) > 1:
        return None
    return _past(feast)._replace(recurs=False) if STEPS[shift] < 0 else feast


@rule("date", "in count workday", "count workday from_now", "shift workday")
def _workdays(count: Number | None, shift: str | None) -> Day | None:
    """Saturdays and Sundays are skipped; public holidays are not known."""
    days = count.value if count else int(shift in ("next", "coming"))

    def read(now: datetime) -> list[datetime]:
        weekday = min(now.weekday(), 4)
        weeks, rest = divmod(weekday + int(days), 5)
        return [start_of(now, "week") + timedelta(7 * weeks + rest)]

    return Day(read) if isinstance(days, int) and days > 0 else None


@rule("date", "weekday:plain_weekday")
@rule("date", "~on|since|until weekday", tentative=True)
@rule("bare_date", "weekday")
def on_weekday(weekday: int) -> Day:
    """Said on a Friday, `Friday` is a week away."""

    def read(now: datetime) -> list[datetime]:
        coming = midnight(now) + timedelta((weekday - now.weekday() - 1) % 7 + 1)
        return [coming, coming - timedelta(7)]

    return Day(read, recurs=True)


@rule("date", "shift weekday", "weekday shift:shift_after", "shift:this shift_again:shift weekday")
def _shifted_weekday(shift: str, shift_again: str | None, weekday: int) -> Day:
    shift = shift_again or shift

    def read(now: datetime) -> list[datetime]:
        this_week = start_of(now, "week") + timedelta(weekday)
        coming, latest = on_weekday(weekday).read(now)
        today, week = midnight(now), timedelta(7)
        past = latest - week if latest == today else latest
        return {
            "before_last": [past - week],
            "last": [past, this_week - week],
            "past": [past],
            "this": [today, coming] if latest == today else [coming, this_week],
            "coming": [coming, this_week + week],
            "next": [this_week + week, coming],
            "after_next": [this_week + 2 * week, coming + week],
        }[shift]

    return Day(read)


@rule("date", "weekday comma? date")
def _weekday_and_date(weekday: int, date: Day) -> Day | None:
    """The weekday picks among the readings. If it fits none, it is the likelier typo."""

    def read(now: datetime) -> list[datetime]:
        days = date.read(now)
        # A day of the month falls on each weekday within about a year.
        later = (
            [] if date.month else [d for step in range(1, 15) for d in date.read(add_months(now, step))[:1]]
        )
        fitting = [day for day in days if day.weekday() == weekday]
        return fitting or [day for day in later if day.weekday() == weekday][:1] or days

    # One weekday only: each would read the next many times over.
    return date._replace(read=read, has_weekday=True) if date.day and not date.has_weekday else None


@rule("date", f"weekday day !dash !to {_NO_AMOUNT}", tentative=True)
def _weekday_and_day(weekday: int, day: int) -> Day:
    """In `Monday 10`, a number that fits no Monday nearby is an hour or a count."""
    date = calendar_day(day)
    named = _weekday_and_date(weekday, date) or date

    def read(now: datetime) -> list[datetime]:
        fits = day > 12 or any(near.weekday() == weekday for near in date.read(now))
        return (named if fits else on_weekday(weekday)).read(now)

    return named._replace(read=read)


@rule("date", "weekday of|comma? period", "period comma|on? weekday")
@rule("date_in_context", "weekday ~part|time ~of|comma? ~period")
def weekday_of_week(weekday: int, period: Period) -> Day | None:
    if period.grain != "week":
        return None
    return Day(
        lambda now: [start + timedelta((weekday - start.weekday()) % 7) for start, _ in period.read(now)]
    )


@rule("date", "day of the? unit")
def _day_of_any_month(day: int, unit: str) -> Day | None:
    return _day_alone(day) if unit == "month" else None


@rule("date", "day of period", "day:ordinal period", "period on day")
def _day_of_month(day: int, period: Period) -> Day | None:
    if period.grain != "month" or period.named:
        return None
    return Day(
        lambda now: existing(now, ((start.year, start.month, day) for start, _ in period.read(now))), day
    )


@rule("date", "date comma|of? period")
def _date_of_year(date: Day, period: Period) -> Day | None:
    day, month = date.day, date.month
    if period.grain != "year" or date.year or not (day and month):
        return None
    return Day(
        lambda now: existing(now, ((start.year, month, day) for start, _ in period.read(now))), day, month, 1
    )


@rule(
    "date", "ordinal weekday of|in period:period|whole_unit", "final weekday of|in period:period|whole_unit"
)
def nth_weekday(ordinal: int | None, weekday: int, period: Period) -> Day | None:
    def read(now: datetime) -> list[datetime]:
        found = []
        for start, end in period.read(now):
            first = start + timedelta((weekday - start.weekday()) % 7)
            days = [first + timedelta(offset) for offset in range(0, (end - first).days, 7)]
            found += days[ordinal - 1 : ordinal] if ordinal else days[-1:]
        return found

    return Day(read) if period.grain in ("month", "quarter", "year") else None


@rule("date", "edge of? period:period|whole_unit|bare_period")
def _edge_of(edge: str, period: Period) -> Day | None:
    if SECONDS[period.grain] < DAY:
        return None
    return Day(
        lambda now: [start if edge == "start" else end - timedelta(1) for start, end in period.read(now)]
    )


@rule("offset", "in duration from_now?", "duration from_now")
def _ahead(duration: Duration) -> tuple[Duration, int]:
    return duration, 1


@rule("offset", "duration ago", "ago_before duration")
def _ago(duration: Duration) -> tuple[Duration, int]:
    return duration, -1


def _moved(date: Day, duration: Duration, sign: int) -> Day | None:
    return (
        None if SECONDS[duration.unit] < DAY else each(date, lambda day: midnight(duration.after(day, sign)))
    )


@rule("date", "offset", "date:plain_date offset")
def _offset(date: Day | None, offset: tuple[Duration, int]) -> Day | None:
    return _moved(date or _relative(0), *offset)


@rule("plain_date", "relative_day", "weekday")
def _plain_date(relative_day: int | None, weekday: int) -> Day:
    return on_weekday(weekday) if relative_day is None else _relative(relative_day)


@rule("date", "in? duration after|from date", "in? duration before date")
def _counted_from(duration: Duration, date: Day, before: str | None) -> Day | None:
    return _moved(date, duration, -1 if before else 1)


@rule("date", "unit from date:plain_date")
def _week_from(unit: str, date: Day) -> Day | None:
    return _moved(date, Duration.of(1, unit), 1) if unit == "week" else None


@rule("date_in_context", "~since date")
def _past(date: Day) -> Day:
    def read(now: datetime) -> list[datetime]:
        days = date.read(now)
        return [day for day in days if day <= now] or days

    return date._replace(read=read)
