"""What phrases mean before `now` is known. A date or period is a function from `now` to its readings."""

from calendar import monthrange
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import NamedTuple, TypeVar

Exact = int | Decimal
Span = tuple[datetime, datetime]
T = TypeVar("T")

DAY = 86_400
SECONDS = {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": DAY,
    "week": 7 * DAY,
    "month": 30 * DAY,
    "quarter": 90 * DAY,
    "year": 365 * DAY,
}
MONTHS = {"month": 1, "quarter": 3, "year": 12}

BLOCKED = object()
"""These words look like a value of the category, but their context shows that they are none."""
UNREADABLE = object()
"""These words are a piece of a longer number or date, which is not understood."""


class Number(NamedTuple):
    value: Exact
    digits: str = ""
    """As written, if it is a whole number in digits alone."""
    scale: int = 1
    """The last multiplier in it: smaller numbers may follow `two thousand`."""


class Money(NamedTuple):
    value: Exact
    currency: str | None


class Duration(NamedTuple):
    """Months and days count on the calendar, and seconds on the clock, whatever summer time does."""

    months: int
    days: int
    seconds: Exact
    unit: str
    """The finest that was named."""

    @classmethod
    def of(cls, count: Exact, unit: str) -> "Duration":
        if SECONDS[unit] < DAY:
            return cls(0, 0, count * SECONDS[unit], unit)
        months, rest = divmod(count * MONTHS[unit], 1) if unit in MONTHS else (0, count)
        days, seconds = divmod(rest * SECONDS["month" if unit in MONTHS else unit], DAY)
        return cls(int(months), int(days), seconds, unit)

    @property
    def total(self) -> Exact:
        years, months = divmod(self.months, 12)
        return years * SECONDS["year"] + months * SECONDS["month"] + self.days * DAY + self.seconds

    def after(self, moment: datetime, sign: int = 1) -> datetime:
        if self.months or self.days:  # This forgets which of an hour's two turns it is, when clocks go back.
            moment = add_months(moment, sign * self.months) + timedelta(sign * self.days)
        return (moment.astimezone(UTC) + timedelta(seconds=sign * float(self.seconds))).astimezone(
            moment.tzinfo
        )


class Day(NamedTuple):
    """`read` gives midnights, the likeliest first. The other fields are those that the words name."""

    read: Callable[[datetime], list[datetime]]
    day: int | None = None
    month: int | None = None
    year: int | None = None
    recurs: bool = False
    """It comes round again, as `Friday` does and `tomorrow` does not."""
    bare: bool = False
    """A number that only its context could make a day."""
    has_weekday: bool = False
    yearly: bool = False
    """A movable feast."""
    in_period: bool = False
    """Its month is counted from now: `the 5th of next month`."""
    offset: Duration | None = None
    """How far from today the words put it."""


class Clock(NamedTuple):
    hours: tuple[int, ...]
    """Each hour that it can mean, the written one first. 24 is the midnight that ends the day."""
    minutes: int = 0
    """Negative before the hour."""
    seconds: int = 0
    zone: tzinfo | None = None
    as_written: bool = False
    """Its form belongs to the 24-hour clock, so the first of `hours` is the likeliest at any time of day."""

    def on(self, day: datetime) -> list[datetime]:
        """The likeliest first: `tomorrow at 5` is in the afternoon, and `at 8` in the morning."""
        return [self._at(hour, day) for hour in sorted(self.hours, key=self._is_at_night)]

    def read(self, now: datetime) -> list[datetime]:
        floor, today = now.replace(second=0), midnight(now)
        # Another zone's day, or the midnight that ends one, may have begun yesterday.
        days = range(-1 if self.zone or 24 in self.hours else 0, 3)
        coming = {
            next(at for day in days if (at := self._at(hour, today + timedelta(day))) >= floor): hour
            for hour in self.hours
        }
        if self.as_written:
            return list(coming)
        # Only someone who is up at night is likely to mean the night.
        by_day = 6 <= now.hour < 22
        return sorted(coming, key=lambda at: (by_day and self._is_at_night(coming[at]), at))

    def _is_at_night(self, hour: int) -> bool:
        return not self.as_written and not 7 <= hour < 24

    def _at(self, hour: int, day: datetime) -> datetime:
        start = day.replace(tzinfo=self.zone) if self.zone else day
        moment = start + timedelta(0, 3600 * hour + 60 * self.minutes + self.seconds)
        # By way of UTC, a time that summer time skips becomes one that exists.
        return moment.astimezone(UTC).astimezone(day.tzinfo)


class Moment(NamedTuple):
    read: Callable[[datetime], list[datetime]]
    offset: Duration | None = None


class Period(NamedTuple):
    read: Callable[[datetime], list[Span]]
    grain: str
    named: bool = False
    """By a month's name or a year's number, rather than counted from now."""
    form: str = ""
    """`hours` between two times, `weekend`, a part of the day, `within`, or `last` or `next` for a length."""
    length: Duration | None = None


def midnight(moment: datetime) -> datetime:
    return datetime(moment.year, moment.month, moment.day, 0, 0, 0, 0, moment.tzinfo)


def add_months(moment: datetime, months: int) -> datetime:
    """The last day of a month stands in for one that it lacks."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))


def start_of(now: datetime, unit: str) -> datetime:
    """Weeks start on Monday, as in ISO 8601."""
    if unit in MONTHS:
        return midnight(now).replace(month=now.month - (now.month - 1) % MONTHS[unit], day=1)
    return midnight(now) - timedelta(now.weekday() if unit == "week" else 0)


def existing(now: datetime, dates: Iterable[tuple[int, int, int]]) -> list[datetime]:
    """The midnights of those years, months and days that the calendar has."""
    found = []
    for year, month, day in dates:
        try:
            found.append(datetime(year, month, day, 0, 0, 0, 0, now.tzinfo))
        except ValueError:
            continue
    return found


def next_and_last(readings: Iterable[T], is_past: Callable[[T], bool]) -> list[T]:
    """Of readings in order of time, the next to come and then the latest past one."""
    past: list[T] = []
    for reading in readings:
        if not is_past(reading):
            return [reading, *past]
        past = [reading]
    return past


def calendar_day(day: int, month: int | None = None, year: int | None = None) -> Day:
    def read(now: datetime) -> list[datetime]:
        if month is None:
            months = (divmod(now.year * 12 + now.month - 1 + offset, 12) for offset in range(-2, 3))
            found = existing(now, ((y, m + 1, day) for y, m in months))
        else:
            reach = 8 if (month, day) == (2, 29) else 1
            years = [year] if year else range(now.year - reach, now.year + reach + 1)
            found = existing(now, ((y, month, day) for y in years))
        today = midnight(now)
        return next_and_last(found, lambda reading: reading < today)

    return Day(read, day, month, year, recurs=not year)


def clock(hour: int, minutes: int = 0, seconds: int = 0, padded: bool = False) -> Clock | None:
    """`padded` hours, such as 05, belong to the 24-hour clock."""
    if not (0 <= minutes < 60 and 0 <= seconds < 60 and (0 <= hour < 24 or (hour, minutes) == (24, 0))):
        return None
    return Clock((hour,) if padded or not 1 <= hour <= 12 else (hour, hour + 12), minutes, seconds)


def written(time: Clock) -> Clock:
    """On a 24-hour clock `9:30` is the morning; but few mean the night by `3:30`."""
    return time._replace(as_written=time.hours[0] >= 6)
