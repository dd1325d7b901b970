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
    f"day:ordinal comma month year {_NO_AMOUNT}",
    "year comma|dash|slash? month dash|slash? day",
)
def _named_month(day: int, month: int, year: int | None) -> Day:
    return calendar_day(day, month, year)


@rule("date", f"day of month of year:digits {_NO_AMOUNT}")
def _in_far_year(day: int, month: int, year: Number) -> Day | None:
    return calendar_day(day, month, int(year.value)) if 1000 <= year.value < 2400 and year.digits else None


@rule("dotted", "digits ordinal_dot")
def _dotted_ordinal(digits: Number) -> int | None:
    return _cardinal_day(digits)


@rule("month_number", "digits")
def _month_number(digits: Number) -> int | None:
    return _cardinal_day(digits)


@rule(
    "date",
    "day:ordinal|dotted slash? month:month_nth|dotted year?",
    "day of_month month:month_number of year",
)
@rule("date", "~day_lead day of_month month:month_number", tentative=True)
def _numbered_month(day: int, month: int, year: int | None) -> Day | None:
    """`am sechsten neunten`, `el 17 del 11`."""
    return calendar_day(day, month, year) if day <= 31 and month <= 12 else None


@rule("date", "digits ordinal_suffix? month_after_digits year?")
def _month_or_number(digits: Number, month_after_digits: int, year: int | None) -> Day | None:
    """French `5 sept` is a date, and `vingt sept` a number."""
    day = _cardinal_day(digits)
    return calendar_day(day, month_after_digits, year) if day else None


@rule(
    "date",
    "day dash|slash? month dash|slash year:digits",
    "month slash day slash year:digits",
    "day of? month year:short_year",
)
def _short_year(day: int, month: int, year: Number) -> Day | None:
    return in_short_year(day, month, int(year.value)) if len(year.digits) == 2 else None


@rule("date", "day of? month year:digits", "month day comma year:digits", tentative=True)
def _short_year_apart(day: int, month: int, year: Number) -> Day | None:
    """`5 May 85`; but in `5 May 10` the last may be an hour."""
    return _short_year(day, month, year) if year.value >= 24 else None


rule("date", "day of? month of_month year:digits", tentative=True)(_short_year)


@rule("date", "date comma|of? year", tentative=True)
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
def from_today(relative_day: int) -> Day:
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

    return Day(read, recurs=not year, yearly=True)


same("date", "it:feast")


@rule("date", "shift date", "date shift:shift_after !unit !weekday !month")
def _shifted_date(shift: str, date: Day) -> Day | None:
    """`last Christmas`, `el pasado 3 de marzo`."""
    if not (date.recurs and (date.month or date.yearly)) or abs(STEPS[shift]) > 1:
        return None
    if shift == "this":
        return date._replace(read=lambda now: sorted(date.read(now), key=lambda day: day.year != now.year))
    return _past(date)._replace(recurs=False) if STEPS[shift] < 0 else date


def workdays_after(now: datetime, days: int) -> datetime:
    """Saturdays and Sundays are skipped; public holidays are not known."""
    weeks, rest = divmod(min(now.weekday(), 4 if days > 0 else 5) + days, 5)
    return start_of(now, "week") + timedelta(7 * weeks + rest)


@rule("date", "in count workday", "count workday from_now", "shift workday", "workday shift:shift_after")
def _workdays(count: Number | None, shift: str | None) -> Day | None:
    days = count.value if count else int(shift in ("next", "coming"))
    return Day(lambda now: [workdays_after(now, days)]) if isinstance(days, int) and days > 0 else None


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


@rule("date", "shift? weekday comma? date", "date open weekday close")
def _weekday_and_date(weekday: int, date: Day) -> Day | None:
    """The weekday picks among the readings. If it fits none, it is the likelier typo."""

    def read(now: datetime) -> list[datetime]:
        days = date.read(now)
        # A day of the month falls on each weekday within about a year.
        steps = range(1, 15) if date.recurs and not date.month else ()
        later = [day for step in steps for day in date.read(add_months(now, step))[:1]]
        fitting = [day for day in days if day.weekday() == weekday]
        return fitting or [day for day in later if day.weekday() == weekday][:1] or days

    # One weekday only: each would read the next many times over.
    return date._replace(read=read, has_weekday=True) if date.day and not date.has_weekday else None


@rule("date", "shift? weekday date:bare_date", "date weekday !numeral", tentative=True)
def _weekday_and_full_date(weekday: int, date: Day) -> Day | None:
    """`Friday 7.6` and `May 3rd Monday`."""
    return _weekday_and_date(weekday, date) if date.month else None


@rule("weekday_and_day", "shift? weekday day")
@rule("date_in_context", "weekday day ~at")
@rule("date", "weekday comma? day:dotted")
@rule("date", f"weekday:weekday_before_day day !dash !to {_NO_AMOUNT}", tentative=True)
def _weekday_and_sure_day(weekday: int, day: int) -> Day | None:
    return _weekday_and_date(weekday, calendar_day(day)) if day <= 31 else None


@rule("date", f"weekday:weekday_before_hour day !dash !to {_NO_AMOUNT}", tentative=True)
def _weekday_and_day(weekday: int, day: int) -> Day:
    """In `Monday 10`, a number that fits no Monday nearby is an hour or a count."""
    date = calendar_day(day)
    named = _weekday_and_date(weekday, date) or date

    def read(now: datetime) -> list[datetime]:
        fits = day > 12 or any(near.weekday() == weekday for near in date.read(now))
        return (named if fits else on_weekday(weekday)).read(now)

    return named._replace(read=read)


@rule("date", f"shift weekday day !dash !to {_NO_AMOUNT}", tentative=True)
def _shifted_weekday_and_day(weekday: int, day: int) -> Day | None:
    return _weekday_and_sure_day(weekday, day) if day > 12 else None


@rule("weekday", "ordinal weekday_mark")
@rule("plain_weekday", "ordinal weekday_mark")
def _numbered_weekday(ordinal: int) -> int | None:
    """`6ª feira`."""
    return ordinal - 2 if 2 <= ordinal <= 6 else None


@rule("date", "weekday of|comma? period", "period comma|on|dash|the? weekday")
@rule("date_in_context", "weekday ~part|time ~of|comma? ~period")
def weekday_of_week(weekday: int, period: Period) -> Day | None:
    if period.grain != "week":
        return None
    return Day(
        lambda now: [start + timedelta((weekday - start.weekday()) % 7) for start, _ in period.read(now)]
    )


@rule("date_in_context", "weekday ~or|and ~other:weekday ~of? ~period")
@rule("date_in_context", "~period ~on|the? ~other:weekday ~or|and weekday")
def _in_the_same_week(weekday: int, period: Period) -> Day | None:
    """`Monday or Thursday next week`; or else the coming Monday."""
    date = weekday_of_week(weekday, period)
    return date and Day(lambda now: date.read(now) + on_weekday(weekday).read(now)[:1])


@rule("date", "day of the? unit")
def _day_of_any_month(day: int, unit: str) -> Day | None:
    return _day_alone(day) if unit == "month" else None


@rule("date", "day of period", "day:ordinal period", "period on day", "period possessive day:ordinal")
@rule("date", "~day_lead day in? period")
def day_of_month(day: int, period: Period) -> Day | None:
    if period.grain != "month" or period.named:
        return None
    return Day(
        lambda now: existing(now, ((start.year, start.month, day) for start, _ in period.read(now))),
        day,
        in_period=True,
    )


@rule("date", "date comma|of? period", "period comma|on? date")
def _date_of_year(date: Day, period: Period) -> Day | None:
    if period.grain != "year" or not (date.recurs and (date.month or date.yearly)):
        return None

    def read(now: datetime) -> list[datetime]:
        return [day for start, end in period.read(now) for day in date.read(start) if start <= day < end]

    return Day(read, date.day, date.month, 1)


same("of_period", "of|in it:period|bare_period|whole_unit")


@rule("of_period", "period")
def _without_of(period: Period) -> Period | None:
    """`the first Monday next month`; and `deste mês` holds its own `of`."""
    return None if period.named else period


@rule("date", "ordinal|final weekday period:of_period")
def nth_weekday(ordinal: int | None, weekday: int, period: Period) -> Day | None:
    def read(now: datetime) -> list[datetime]:
        found = []
        for start, end in period.read(now):
            first = start + timedelta((weekday - start.weekday()) % 7)
            days = [first + timedelta(offset) for offset in range(0, (end - first).days, 7)]
            found += days[ordinal - 1 : ordinal] if ordinal else days[-1:]
        return found

    return Day(read) if period.grain in ("month", "quarter", "year") else None


@rule("date", "final unit period:of_period")
def _last_day_of(unit: str, period: Period) -> Day | None:
    return _edge_of("end", period) if unit == "day" else None


same("edge_word", "it:edge !in")  # not `start in May`


@rule("date", "edge:edge_word of? period:period|whole_unit|bare_period")
def _edge_of(edge: str, period: Period) -> Day | None:
    if SECONDS[period.grain] < DAY:
        return None
    return Day(
        lambda now: [start if edge == "start" else end - timedelta(1) for start, end in period.read(now)]
    )


@rule("plain_date", "relative_day", "weekday")
def _plain_date(relative_day: int | None, weekday: int) -> Day:
    return on_weekday(weekday) if relative_day is None else from_today(relative_day)


@rule("date_in_context", "~since date")
def _past(date: Day) -> Day:
    def read(now: datetime) -> list[datetime]:
        days = date.read(now)
        return [day for day in days if day <= now] or days

    return date._replace(read=read)
