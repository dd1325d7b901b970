"""Days that are counted from today or from another day: `in 3 days`, `the Friday after Easter`."""

from datetime import datetime, timedelta

from rulefuse.values.grammar.base import rule
from rulefuse.values.grammar.dates import each, from_today
from rulefuse.values.meanings import (
    DAY,
    SECONDS,
    Day,
    Duration,
    midnight,
    start_of,
)


@rule("offset", "in duration from_now?", "duration from_now !of", "in? duration from|after now")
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
    moved = _moved(date or from_today(0), *offset)
    return moved if date or not moved else moved._replace(offset=offset[0])


@rule("date", "offset relative_day")
def _offset_today(offset: tuple[Duration, int], relative_day: int) -> Day | None:
    """`3 years ago today`."""
    return None if relative_day else _offset(None, offset)


@rule("date", "in? duration after|from date", "in? duration before date")
def _counted_from(duration: Duration, date: Day, before: str | None) -> Day | None:
    return _moved(date, duration, -1 if before else 1)


@rule("date", "offset comma|on|the? weekday")
def _weekday_in(offset: tuple[Duration, int], weekday: int) -> Day | None:
    """`in two weeks on Friday`."""
    return _weekday_from(offset[0], from_today(0), weekday, "ago" if offset[1] < 0 else None)


@rule("date", "weekday of offset")
def _weekday_of_week(offset: tuple[Duration, int], weekday: int) -> Day | None:
    """`lundi d'il y a deux semaines`."""
    return _weekday_in(offset, weekday) if offset[0].unit == "week" else None


@rule("date", "in? duration after|from|before date on|the weekday", "weekday duration after|from|before date")
def _weekday_from(duration: Duration, date: Day, weekday: int, before: str | None) -> Day | None:
    moved = _counted_from(duration, date, before) if duration.unit in ("week", "month") else None
    if not moved:
        return None

    def read(now: datetime) -> list[datetime]:
        """That of the week, and else the one on the other side of the day."""
        days = [(day, start_of(day, "week") + timedelta(weekday)) for day in moved.read(now)[:1]]
        return [near + timedelta(7 * step) for day, near in days for step in (0, (near < day) - (near > day))]

    return Day(read)


@rule("date", "unit from date:plain_date")
def _week_from(unit: str, date: Day) -> Day | None:
    return _moved(date, Duration.of(1, unit), 1) if unit == "week" else None


@rule(
    "date",
    "date:plain_date weeks_on",
    "date:plain_date weeks_on:bare_week !part !until",
    "~from date:plain_date weeks_on:weeks_hence !of !or !shift",
    tentative=True,
)
def _weeks_on(date: Day, weeks_on: int) -> Day:
    """`lundi en huit` is a week after the coming Monday or, said on a Monday, after today."""

    def read(now: datetime) -> list[datetime]:
        days = sorted(date.read(now), key=lambda day: day != midnight(now))
        return [day + timedelta(weeks=weeks_on) for day in days]

    return Day(read)


@rule("date", "~the unit after|before date")
def _day_beside(unit: str, date: Day, before: str | None) -> Day | None:
    return _counted_from(Duration.of(1, unit), date, before) if unit == "day" else None


@rule("date", "day_beside of date")
def _eve_or_morrow(day_beside: int, date: Day) -> Day:
    return each(date, lambda day: day + timedelta(day_beside))


@rule("date", "weekday after|before date")
def _weekday_beside(weekday: int, date: Day, before: str | None) -> Day:
    sign = -1 if before else 1
    return each(date, lambda day: day + timedelta(sign * ((sign * (weekday - day.weekday()) - 1) % 7 + 1)))
