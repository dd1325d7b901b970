"""Times of day, alone or on a date.

A `bare_clock` could be any number (`5`, `5.30`), and a `clock` is plainly a time (`5:30`, `half past 5`). A
`time` is one that its form or context makes a time.
"""

from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import NamedTuple
from zoneinfo import ZoneInfo

from rulefuse.values.grammar.base import rule, same
from rulefuse.values.grammar.dates import weekday_of_week
from rulefuse.values.meanings import (
    DAY,
    SECONDS,
    Clock,
    Day,
    Duration,
    Moment,
    Number,
    Period,
    calendar_day,
    clock,
    midnight,
    written,
)

_ANY_CLOCK = "time:clock|bare_clock"


class DayPart(NamedTuple):
    date: Day
    part: str


same("time", "it:clock", "~at|toward|the it:time")
same("time", "~at|clock_the|until|since it:bare_clock", "~from it:bare_clock ~onwards", tentative=True)
same("time", "it:bare_clock roughly")
same("led_time", "~at|toward it:time")
same("led_time", "~at it:bare_clock", tentative=True)
same("clock", "it:clock roughly")
same("bare_clock", "~at|clock_the it:bare_clock")


@rule("hour", "number")
def _hour(number: Number) -> Clock | None:
    if not isinstance(number.value, int) or len(number.digits) > 2:
        return None
    return clock(number.value, padded=number.digits[:1] == "0")


@rule("hour", "one")
def _hour_one() -> Clock | None:
    return clock(1)


same("bare_clock", "it:hour")


@rule("minutes", "number")
def _minutes(number: Number) -> int | None:
    fits = isinstance(number.value, int) and (len(number.digits) == 2 or number.value >= 10)
    return int(number.value) if fits and 0 <= number.value < 60 else None


same("minutes", "oh it:small")


@rule("bare_clock", "hour minutes")
def _hour_and_minutes(hour: Clock, minutes: int) -> Clock | None:
    return hour._replace(minutes=minutes) if hour.hours != (24,) else None


@rule("clock", "hour minutes !scale !hundred", tentative=True)
def _round_minutes(hour: Clock, minutes: int) -> Clock | None:
    return _hour_and_minutes(hour, minutes) if minutes % 5 == 0 else None


@rule("military", "digits")
def _military(digits: Number) -> Clock | None:
    if len(digits.digits) not in (3, 4):
        return None
    return clock(*divmod(int(digits.value), 100), padded=digits.digits[0] == "0")


@rule("time", "~at time:military", tentative=True)
def _padded(time: Clock) -> Clock | None:
    """`at 0800`; but `at 1500` is as often a price."""
    return time if len(time.hours) == 1 and time.hours[0] < 10 else None


@rule("bare_clock", "time:hour|military unit")
@rule("clock", "time:clock unit")
def _in_hours(time: Clock, unit: str) -> Clock | None:
    return written(time) if unit == "hour" else None


same("clock", "it:clock|bare_clock oclock")
same("of_unit", "of it:unit")


@rule(
    "clock",
    "time:clock|bare_clock|military hour_mark",
    "time:hour hour_mark and? minutes minute_mark? !currency !percent_sign !month !people",
    "time:hour hour_mark minutes:bare_quarters !unit !of_unit",
)
def _marked(time: Clock, minutes: int | None) -> Clock | None:
    return written(time._replace(minutes=minutes or time.minutes))


@rule("time", "~at hour minutes minute_mark")
def _with_minutes_named(hour: Clock, minutes: int) -> Clock | None:
    return _hour_and_minutes(hour, minutes)


@rule("clock", "noon")
def _noon(noon: int) -> Clock:
    return Clock((noon,))


@rule("clock", "hour noon")
def _twelve_noon(hour: Clock, noon: int) -> Clock | None:
    return Clock((noon,)) if hour.hours[0] == 12 else None


@rule("quarter_hours", "quarters !room_kind")
def _quarter_hours(quarters: Decimal) -> int:
    return int(60 * quarters)


@rule("step", "article|one? one_quarter")
def _quarter() -> int:
    """In the plural, `dos cuartos para las 5` are rooms."""
    return 15


@rule("step", "number minute_mark")
@rule("bare_step", "number")
def _step(number: Number) -> int | None:
    return number.value if isinstance(number.value, int) and 0 < number.value < 60 else None


def _moved(time: Clock, minutes: int) -> Clock | None:
    if time.minutes not in (0, -30):
        return None
    return time._replace(minutes=time.minutes + minutes)


@rule("clock", f"step:step|bare_step past at? {_ANY_CLOCK}", "step after at? time:clock")
@rule("clock", f"step:step|bare_step after at? {_ANY_CLOCK}", tentative=True)
@rule("clock", "time:clock clock_and step:step|bare_step|quarter_hours")
@rule("bare_clock", "time:bare_clock clock_and step:step|bare_step|quarter_hours")
def _past(step: int, time: Clock) -> Clock | None:
    return _moved(time, step)


@rule("clock", f"half past {_ANY_CLOCK}", "time:clock and_a_half")
@rule("clock", "half_past time:hour", tentative=True)
@rule("bare_clock", "time:bare_clock and_a_half")
def _half_past(time: Clock) -> Clock | None:
    return _moved(time, 30)


@rule("clock", f"step clock_to at|the? {_ANY_CLOCK}", "time:clock less the? step:step|bare_step")
@rule("bare_clock", "time:bare_clock less the? step:step|bare_step")
def _to(step: int, time: Clock) -> Clock | None:
    return _moved(time, -step)


@rule("time", "duration after|before time")
def _counted_from(duration: Duration, time: Clock | Moment, before: str | None) -> Clock | None:
    minutes, seconds = divmod(duration.total, 60)
    if not isinstance(time, Clock) or seconds or not 0 < minutes <= 6 * 60:
        return None
    hours, rest = divmod(time.minutes + int(-minutes if before else minutes), 60)
    moved = tuple(hour + hours for hour in time.hours)
    return time._replace(hours=moved, minutes=rest) if 0 <= min(moved) <= max(moved) < 24 else None


same("time_in_context", "~lasting ~duration ~after|before it:time")


@rule("time", "time less the? step")
def _less(time: Clock | Moment, step: int) -> Clock | None:
    return _moved(time, -step) if isinstance(time, Clock) else None


@rule("clock", f"step:bare_step clock_to at|the? {_ANY_CLOCK}", tentative=True)
def _bare_to(step: int, time: Clock) -> Clock | None:
    """`9 to 5` is a range of hours, and `30 to 40` one of numbers."""
    return _moved(time, -step) if step in (5, 10) or 12 < step < 30 else None


@rule("clock", "short_of time:hour")
def _short_of(short_of: int, time: Clock) -> Clock | None:
    return _moved(time, -short_of)


def in_part(time: Clock, part: str) -> Clock | None:
    """The reading that falls in a half or a part of the day; None for `15 am`."""
    hour, part = time.hours[0], "am" if part == "dawn" else part
    if hour > 12:
        return None if part in ("am", "morning") else time
    if part == "morning" and hour == 12:
        return time._replace(hours=(12,)) if time.minutes < 0 else time
    if part in ("am", "morning"):
        hour %= 12
    elif part in ("evening", "night") and hour in (0, 12):
        hour = 24
    elif part == "midday":
        hour += 12 if hour < 6 else 0
    elif part != "night" or hour > 5:
        hour = hour % 12 + 12
    # Ten to midnight lies before the midnight that ends the day.
    return time._replace(hours=(24 if hour == 0 and time.minutes < 0 else hour,))


@rule(
    "time",
    "time:clock|bare_clock|military part:meridiem",
    f"{_ANY_CLOCK} part_lead part",
    "time:clock part:part|short_meridiem",
)
@rule("time", "~at|until time:bare_clock part:short_meridiem", tentative=True)
@rule("time_in_context", "~part ~comma? ~at|toward? time:clock")
@rule("time_in_context", "~part ~at time:bare_clock")
@rule("datetime", "~part_lead part time")
@rule("time", f"{_ANY_CLOCK} part:part_adverb", "part:part_adverb time:time")
def _in_part(time: Clock, part: str) -> Clock | None:
    return in_part(time, part) if isinstance(time, Clock) else None


@rule("time", "time:bare_clock part", tentative=True)
def _bare_part(time: Clock, part: str) -> Clock | None:
    """`1 night` is a stay."""
    return in_part(time, part) if time.hours[0] != 1 or time.minutes else None


@rule("time", "about_noon time:clock|bare_clock", tentative=True)
def _about_noon(time: Clock) -> Clock | None:
    """`Mittag um 1`."""
    near = in_part(time, "midday")
    return near if near and 11 <= near.hours[0] <= 14 else None


@rule("time", "time part_lead? part")
def _said_twice(time: Clock | Moment, part: str) -> Clock | None:
    """`5 pm in the afternoon`."""
    if not isinstance(time, Clock) or len(time.hours) > 1:
        return None
    return time if in_part(time, part) == time else None


@rule("zone", "utc plus|dash time:clock|hour|military", "utc")
def _utc_offset(dash: str | None, time: Clock | None) -> timedelta | None:
    offset = timedelta(hours=time.hours[0], minutes=time.minutes) if time else timedelta()
    return (-offset if dash else offset) if offset <= timedelta(hours=14) else None


@rule("time", "time zone")
@rule("time", "time:bare_clock zone", tentative=True)
def _zoned(time: Clock | Moment, zone: str | timedelta) -> Clock | None:
    if not isinstance(time, Clock) or time.zone:
        return None
    return time._replace(zone=ZoneInfo(zone) if isinstance(zone, str) else timezone(zone))


@rule("time", "offset")
def _offset(offset: tuple[Duration, int]) -> Moment | None:
    duration, sign = offset
    if SECONDS[duration.unit] >= DAY:
        return None
    # Nobody who says `in 2 hours` means the seconds of the present minute.
    return Moment(
        lambda now: [duration.after(now if duration.unit == "second" else now.replace(second=0), sign)],
        duration,
    )


NOW = Moment(lambda now: [now])
rule("datetime", "now")(lambda: NOW)


@rule(
    "datetime",
    "end_of_day",
    "end_of_day of? date",
    "date end_of_day",
    "edge of date:plain_date",
    "edge of the date:plain_date",
)
def _end_of_day(date: Day | None, edge: str | None) -> Moment | None:
    day = date or Day(lambda now: [midnight(now)])
    return None if edge == "start" else on_date(day, Clock((23,), 59, 59))


@rule("day_part", "date:date|plain_date part_lead? part:part|part_adverb", "~part_lead|the? part of date")
def _day_part(date: Day, part: str) -> DayPart:
    return DayPart(date, part)


@rule("near_part", "this part", "tonight", "last_night")
def _near_part(part: str | None, last_night: str | None) -> DayPart:
    return DayPart(Day(lambda now: [midnight(now) - timedelta(1 if last_night else 0)]), part or "night")


@rule("near_part", "shift part", "part shift:shift_after !unit !weekday")
def _shifted_part(shift: str, part: str) -> DayPart | None:
    """`next evening` is tomorrow's, but `la próxima noche` the one to come."""
    days = {"next": 1, "last": -1}.get(shift)
    return DayPart(Day(lambda now: [midnight(now) + timedelta(days)]), part) if days else None


same("day_part", "it:near_part")


@rule("date", "near_part")
def _date_of(near_part: DayPart) -> Day:
    return near_part.date


@rule(
    "datetime",
    "date:date|plain_date comma|dash|for|until|after|before|from? time",
    "time comma|of|or_so? date",
)
@rule("datetime", "date:weekday_and_day time:led_time")
def on_date(date: Day, time: Clock | Moment) -> Moment | None:
    if not isinstance(time, Clock):
        return None

    def read(now: datetime) -> list[datetime]:
        found = []
        for day in date.read(now):
            moments = time.on(day)
            # Today, a reading that has passed comes last.
            found += (
                moments
                if time.as_written or day > now or moments[-1] < now
                else sorted(moments, key=now.__gt__)
            )
        return found

    return Moment(read)


@rule("datetime", "date time year", tentative=True)
def _with_year_last(date: Day, time: Clock | Moment, year: int) -> Moment | None:
    """As in a log: `Oct 26 15:50:06 2016`."""
    dated = date.recurs and date.day and date.month and calendar_day(date.day, date.month, year)
    return on_date(dated, time) if dated else None


@rule("day_part", "weekday part_lead? part of|comma? period", "period comma|the? weekday part_lead? part")
def _part_in_week(weekday: int, part: str, period: Period) -> DayPart | None:
    date = weekday_of_week(weekday, period)
    return date and DayPart(date, part)


@rule("datetime", "weekday time of|comma? period")
def _time_in_week(weekday: int, time: Clock | Moment, period: Period) -> Moment | None:
    date = weekday_of_week(weekday, period)
    return date and on_date(date, time)


@rule("datetime", "day_part comma? time:time|clock", "time:time|bare_clock comma|of? day_part")
@rule("datetime", "day_part time:bare_clock", tentative=True)
def _in_day_part(day_part: DayPart, time: Clock | Moment) -> Moment | None:
    if not isinstance(time, Clock):
        return None
    settled = in_part(time, day_part.part) if len(time.hours) > 1 else time
    if settled and day_part.part == "night" and settled.hours[0] <= 5:
        # Just after midnight, `tonight at 1` is in the night that began yesterday.
        small = timedelta(hours=settled.hours[0], minutes=settled.minutes)
        night = Day(lambda now: day_part.date.read(now - small))
        return on_date(night, settled._replace(hours=(settled.hours[0] + 24,)))
    return settled and on_date(day_part.date, settled)


@rule("time_in_context", "~day_part ~comma? time", "time:time|bare_clock ~comma? ~day_part")
def _time_of_day_part(day_part: DayPart, time: Clock | Moment) -> Clock | None:
    return in_part(time, day_part.part) if isinstance(time, Clock) and len(time.hours) > 1 else None
