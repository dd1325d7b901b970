"""From one date or time to another. Each end lends the other what it lacks: `from 5 to 7 pm`.

A `range` is a period that is part of nothing else, or a row of dates would make ranges of ranges.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from rulefuse.values.grammar.base import rule
from rulefuse.values.grammar.dates import day_of_month, on_weekday, weekday_of_week
from rulefuse.values.grammar.periods import PARTS, month_period
from rulefuse.values.grammar.times import NOW, DayPart, in_part, on_date
from rulefuse.values.meanings import (
    DAY,
    SECONDS,
    Clock,
    Day,
    Duration,
    Moment,
    Period,
    Span,
    add_months,
    calendar_day,
    existing,
    midnight,
)

Hours = tuple[Clock, Clock]

# `from March 20 to March 18` and `5pm to 3pm` move a booking: as ranges, they go nearly full circle.
_MOST_MONTHS, _MOST_HOURS = 9, 18


def _between(start: str, end: str, hide: str = "") -> tuple[str, ...]:
    """The patterns of a range. With `hide`, all but that end is context."""
    to = "to|dash|hours_to" if "time" in end or "clock" in end else "to|dash"
    frames = (f"from start {to} end", f"between start and|{to} end", f"start {to} end")
    parts = {"start": f"start:{start}", "end": f"end:{end}"}
    return tuple(
        " ".join(("~" if hide and word != hide else "") + parts.get(word, word) for word in frame.split())
        for frame in frames
    )


def _spans(
    starts: list[datetime], end_after: Callable[[datetime], datetime | None], now: datetime
) -> list[Span]:
    """One that is under way comes before next year's, but not before next week's."""
    spans = [(start, end) for start in starts if (end := end_after(start)) and start < end]
    if spans and spans[0][0] - now > timedelta(31):
        spans.sort(key=lambda span: not span[0] <= now < span[1])
    return spans


def _first_from(end: Day, start: datetime, now: datetime) -> datetime | None:
    """A day that only its name or number gives is counted from the start: `Friday to Monday`."""
    days = end.read(start) if end.recurs else end.read(now)
    return next((day for day in days if day >= start), None)


def _last_until(start: Day, end: datetime) -> datetime | None:
    if start.day and not start.month:
        months = (end, add_months(end, -1))
        days = existing(end, ((month.year, month.month, start.day) for month in months))
    else:
        days = start.read(end)
    return max((day for day in days if day <= end), default=None)


@rule("no_date", "~start:date to ~end:date")
def _moved_back(start: Day, end: Day) -> bool | None:
    if not (start.recurs and end.recurs and start.month and end.month and start.day and end.day):
        return None
    months = (end.month - start.month - (end.day < start.day)) % 12
    return (months >= _MOST_MONTHS and (end.month, end.day) < (start.month, start.day)) or None


_DATES = [*_between("date", "date"), *_between("bare_date", "date")]


@rule("range", *_DATES)
@rule("range", *_between("date", "bare_date"), tentative=True)
def _days(start: Day, end: Day) -> Period | None:
    """The last day is included, so the period ends at the midnight after it."""
    if _moved_back(start, end):
        return None
    in_month = end.month or end.in_period
    from_the_end = start.recurs and bool(
        (in_month and not start.month and start.day) or (end.year and not start.year)
    )

    def read(now: datetime) -> list[Span]:
        if from_the_end:
            return [
                (first, last + timedelta(1)) for last in end.read(now) if (first := _last_until(start, last))
            ]
        return _spans(
            start.read(now), lambda first: (last := _first_from(end, first, now)) and last + timedelta(1), now
        )

    # A bare number is a day only beside a date with one: not in `move 5 to tomorrow`.
    return None if (start.bare and not in_month) or (end.bare and not start.day) else Period(read, "day")


@rule(
    "range",
    *(f"{frame} in? period" for frame in _between("day", "day")[:2]),
    "start:day dash end:day in? period",
)
def _days_of_month(start: int, end: int, period: Period) -> Period | None:
    """`from 4 to 22 next month`."""
    last = day_of_month(end, period)
    return _days(calendar_day(start), last) if last and start < end else None


@rule("range", *(f"{frame} the|in month year?" for frame in _between("day", "day")[:2]))
def _days_in_month(start: int, end: int, month: int, year: int | None) -> Period | None:
    return _days(calendar_day(start), calendar_day(end, month, year)) if start < end else None


@rule("range", *(f"{frame} comma|of? year" for frame in _between("date", "day")))
def _days_in_year(start: Day, end: int, year: int) -> Period | None:
    """`January 4 to 22, 2017`."""
    in_order = start.recurs and start.month and start.day and start.day < end
    return _days(start, calendar_day(end, start.month, year)) if in_order else None


@rule("range", *(f"period comma? {frame}" for frame in _between("weekday", "weekday")))
def _weekdays_of_week(period: Period, start: int, end: int) -> Period | None:
    first, last = weekday_of_week(start, period), weekday_of_week(end, period)
    return _days(first, last) if first and last and start < end else None


@rule("range", *_between("weekday", "weekday"))
def _weekdays(start: int, end: int) -> Period | None:
    return _days(on_weekday(start), on_weekday(end))


@rule("date_in_context", *_between("date|bare_date", "date", "start"))
def _first_day(start: Day, end: Day) -> Day | None:
    if _moved_back(start, end):
        return start
    period = _days(start, end)
    return period and Day(lambda now: [first for first, _ in period.read(now)] + start.read(now))


@rule("date_in_context", *_between("date", "date", "end"))
@rule("date_in_context", *_between("date", "bare_date", "end"), tentative=True)
def _last_day(start: Day, end: Day) -> Day | None:
    period = _days(start, end)
    return period and Day(lambda now: [after - timedelta(1) for _, after in period.read(now)] + end.read(now))


@rule("date_in_context", "day:date ~and|or ~other:date", "~other:date ~and|or day:date")
def _in_the_same_month(day: Day, other: Day) -> Day | None:
    """`the 5th or 6th of June`."""
    if not day.day or day.month or day.has_weekday or day.in_period or not other.month:
        return None
    number = day.day
    return Day(lambda now: existing(now, ((near.year, near.month, number) for near in other.read(now))))


@rule("range", *_between("period|bare_period", "period|bare_period"))
def _periods(start: Period, end: Period) -> Period | None:
    def read(now: datetime) -> list[Span]:
        ends = end.read(now)
        if start.named and end.named and len(ends) == 1:
            firsts = [first for first, _ in start.read(ends[0][0]) if first <= ends[0][0]]
            return [(max(firsts), ends[0][1])] if firsts else []
        firsts = [first for first, _ in start.read(now)]
        return _spans(firsts, lambda first: end.read(first if end.named else now)[0][1], now)

    grain = min(start.grain, end.grain, key=SECONDS.__getitem__)
    alike = start.grain == end.grain or (start.named and end.named)
    return Period(read, grain) if alike and SECONDS[grain] >= DAY else None


@rule(
    "range", *_between("period|bare_period", "date|now")[:2], *_between("date|now", "period|bare_period")[:2]
)
@rule("range", "start:period|bare_period to end:date|now", "start:date|now to end:period")
@rule("range", *_between("now", "date"), *_between("date", "now"))
def _mixed(start: Period | Day | str, end: Period | Day | str) -> Period | None:
    """Of each end, the reading nearest to the other: `from January to today`."""

    def spans(side: Period | Day | str, now: datetime) -> list[Span]:
        if isinstance(side, Period):
            return side.read(now)
        return [
            (day, day + timedelta(1))
            for day in (side.read(now) if isinstance(side, Day) else [midnight(now)])
        ]

    def read(now: datetime) -> list[Span]:
        ends = spans(end, now)
        # In `from November to 5 February 2017`, the start is counted from the end.
        dated = isinstance(end, Day) and end.year and isinstance(start, Period) and start.named
        starts = spans(start, ends[0][0] if dated and ends else now)
        pairs = [(first, last) for first, _ in starts for _, last in ends if first < last]
        # In months, so that the likelier year wins a near tie.
        return sorted(pairs, key=lambda pair: (pair[1] - pair[0]).days // 30)[:1]

    timed = any(isinstance(side, Period) and SECONDS[side.grain] < DAY for side in (start, end))
    return None if timed else Period(read, "day")


@rule("range", "month dash end:date")
def _from_month(month: int, end: Day) -> Period | None:
    return _mixed(month_period(month, None), end) if end.month else None


_FRAMED = (*_between("time|bare_clock", "time")[:2], *_between("time", "bare_clock")[:2])


@rule("hours", *_FRAMED, _between("time", "time")[2], "start:bare_clock dash end:time")
def _hours(start: Clock | Moment, end: Clock | Moment) -> Hours | None:
    """Each end settled, as the shortest stretch that the other allows."""
    if not (isinstance(start, Clock) and isinstance(end, Clock)):
        return None
    # Of two unsettled ends, the start lies in waking hours: `from 9 to 5`, `from 2 to 4`.
    starts = start.hours if len(end.hours) == 1 else [min(start.hours, key=lambda hour: not 7 <= hour < 19)]

    def minutes(pair: tuple[int, int]) -> int:
        return (60 * (pair[1] - pair[0]) + end.minutes - start.minutes - 1) % 1440

    first, last = min(((a, b) for a in starts for b in end.hours), key=minutes)
    if minutes((first, last)) > 60 * _MOST_HOURS:
        return None
    zone = start.zone or end.zone
    return start._replace(hours=(first,), zone=zone), end._replace(hours=(last,), zone=end.zone or zone)


@rule("hours", "start:bare_clock to|hours_to end:time")
def _unframed_hours(start: Clock, end: Clock | Moment) -> Hours | None:
    """`10 to 5 pm` is ten minutes to five, and `10 to 11 am` an hour."""
    hours = _hours(start, end)
    if hours and not start.minutes and start.hours[0] in (5, 10, *range(13, 25)):
        return hours if 0 < hours[1].hours[0] - hours[0].hours[0] <= 2 and start.hours[0] <= 10 else None
    return hours


@rule("time_in_context", "start:bare_clock ~to ~end:time")
def _first_unframed(start: Clock, end: Clock | Moment) -> Clock | None:
    """Only where it could be taken for minutes: in `change 2 to 4pm`, the 2 may be anything."""
    hours = _unframed_hours(start, end) if start.hours[0] in (5, 10) else None
    return hours and hours[0]


rule("bare_hours", *_between("bare_clock", "bare_clock")[:2])(_hours)
rule("dashed_hours", "start:bare_clock dash end:bare_clock")(_hours)


@rule("bare_range", "hours:bare_hours")
@rule("range", "hours", "date comma? hours", "hours:hours|bare_hours comma|of? date")
@rule("range", "date:date|plain_date comma? hours:bare_hours|dashed_hours", tentative=True)
def _hours_of_day(hours: Hours, date: Day | None) -> Period:
    def on(day: datetime) -> Span:
        start, end = hours[0].on(day)[0], hours[1].on(day)[0]
        return start, end if end > start else hours[1].on(day + timedelta(1))[0]

    def read(now: datetime) -> list[Span]:
        if date:
            return [on(day) for day in date.read(now)]
        today = on(midnight(now))
        return [today if now < today[1] else on(midnight(now) + timedelta(1))]

    return Period(read, "minute" if hours[0].minutes or hours[1].minutes else "hour", form="hours")


@rule("hours", "~part_lead part comma? hours:hours|bare_hours", "part:part_adverb hours:hours|bare_hours")
def _hours_in_part(part: str, hours: Hours) -> Hours | None:
    if PARTS[part][0] < hours[1].hours[0] <= PARTS[part][1] and hours[0].hours < hours[1].hours:
        return hours  # from 8am to 3 in the afternoon
    start, end = (time._replace(hours=(time.hours[0] % 12 or 12,)) for time in hours)
    settled = in_part(start, part)
    return settled and _hours(settled, end._replace(hours=(end.hours[0], end.hours[0] + 12)))


@rule(
    "range",
    "day_part comma? hours:hours|bare_hours|dashed_hours",
    "hours:hours|bare_hours comma|of? day_part",
)
def _hours_of_part(day_part: DayPart, hours: Hours) -> Period | None:
    settled = _hours_in_part(day_part.part, hours)
    return settled and _hours_of_day(settled, day_part.date)


_HIDDEN = ("time|bare_clock", "time"), ("time", "bare_clock")


@rule("time_in_context", *(p for ends in _HIDDEN for p in _between(*ends, "start")[:2]))
@rule("time_in_context", "start:bare_clock ~dash ~end:time")
def _first_hour(start: Clock | Moment, end: Clock | Moment) -> Clock | None:
    hours = _hours(start, end)
    return hours and hours[0]


@rule("time_in_context", *(p for ends in _HIDDEN for p in _between(*ends, "end")[:2]))
def _last_hour(start: Clock | Moment, end: Clock | Moment) -> Clock | None:
    hours = _hours(start, end)
    return hours and hours[1]


@rule(
    "range",
    "from start:time|datetime comma? lasting duration",
    "~lasting duration comma? from|starting start:time|datetime",
)
@rule("range", "~lasting duration from start:bare_clock", tentative=True)
@rule("range", "start:datetime_from lasting duration")
def _hours_from(start: Moment | Clock, duration: Duration) -> Period | None:
    def read(now: datetime) -> list[Span]:
        return [(first, duration.after(first)) for first in start.read(now)]

    # `an alarm for 9 minutes from now` names one moment.
    return Period(read, "minute") if duration.total < DAY and start is not NOW else None


@rule("range", "date lasting duration from time")
def _hours_on_date(date: Day, duration: Duration, time: Clock | Moment) -> Period | None:
    start = on_date(date, time)
    return start and _hours_from(start, duration)


@rule("range", *_between("day_part", "day_part")[:2], "start:day_part to end:day_part")
def _parts_of_days(start: DayPart, end: DayPart) -> Period:
    def read(now: datetime) -> list[Span]:
        return [
            (first + timedelta(hours=PARTS[start.part][0]), last + timedelta(hours=PARTS[end.part][1]))
            for first in start.date.read(now)
            if (last := _first_from(end.date, first, now))
        ]

    return Period(read, "hour")


rule("datetime_from", "date from time")(on_date)
rule("day_and_time", "date comma? time")(on_date)


@rule("range", *_between("datetime", "datetime|time"), *_between("time", "day_and_time")[:2])
def _moments(start: Moment | Clock, end: Moment | Clock) -> Period:
    def read(now: datetime) -> list[Span]:
        def end_after(first: datetime) -> datetime | None:
            ends = end.read(first if isinstance(end, Clock) else now)
            return min((moment for moment in ends if moment > first), default=None)

        return _spans(start.read(now), end_after, now)

    return Period(read, "minute", form="hours")
