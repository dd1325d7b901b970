"""From a span of a message to the `resolved` of an entity."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from operator import itemgetter
from typing import Any
from zoneinfo import ZoneInfo

from rulefuse.values.addresses import usual_form
from rulefuse.values.digits import MOST_DIGITS
from rulefuse.values.find import Value, find_values, might_be_value, parse_whole
from rulefuse.values.lexicon import lexicon_of
from rulefuse.values.meanings import (
    DAY,
    SECONDS,
    UNREADABLE,
    Clock,
    Day,
    Duration,
    Exact,
    Moment,
    Money,
    Number,
    Period,
)

Resolved = dict[str, Any]

_LIKELIEST = (
    "email",
    "url",
    "number",
    "ordinal",
    "money",
    "percent",
    "datetime",
    "date",
    "time",
    "duration",
    "phone",
)
"""Among kinds that the same words support, where nothing says which is wanted."""
_CATEGORIES = {
    "number": ("number", "lone_number", "one"),
    "ordinal": ("ordinal", "number"),
    "percent": ("percent", "number"),
    "money": ("money", "number"),
    "date": ("date", "bare_date"),
    "time": ("time", "bare_clock", "datetime"),
    "datetime": (
        "datetime",
        "period",
        "range",
        "date",
        "time",
        "bare_period",
        "bare_range",
        "bare_clock",
        "bare_date",
    ),
    "duration": ("duration",),
}
"""What a span may be parsed as, for a kind that is wanted."""
_UNPROMPTED = {
    "number": ("number", "lone_number"),
    "datetime": ("datetime", "period", "range", "date", "time"),
    **{kind: (kind,) for kind in ("ordinal", "money", "percent", "duration")},
}
_LONGEST = 200
"""In characters: no value is longer."""
_TEMPORAL = {"date", "time", "datetime"}
_START = itemgetter(1)


def local_time(now: datetime | None, timezone: str) -> datetime:
    """What relative values count from. The offset of `now` is the user's; but `Z` only names the instant."""
    zone = ZoneInfo(timezone)
    if now is None:
        return datetime.now(zone).replace(microsecond=0)
    local = now.astimezone(zone)
    # Where they agree, the zone also knows when summer time starts.
    return (local if now.utcoffset() in (local.utcoffset(), timedelta()) else now).replace(microsecond=0)


def resolve(
    text: str, start: int, end: int, language: str, now: datetime, kinds: Collection[str] = ()
) -> Resolved | None:
    """None if the span is no value, an impossible one or a piece of one. `now` comes from `local_time`.

    `kinds` are those that the span is expected to be. They come first, and let a bare `5` be a time.
    """
    for kind, meaning in _meanings(text, start, end, language, kinds):
        if meaning is UNREADABLE or _is_piece(text, start, end, language, kind):
            return None
        try:
            return _resolved(kind, meaning, language, now)
        except (OverflowError, ValueError):  # beyond the calendar: in 99999 years
            return None
    return None


def meaning_at(text: str, start: int, end: int, language: str, kinds: Collection[str]) -> Any:
    """What `resolve` works from, for a caller that needs to know how a value was put."""
    return next((meaning for _, meaning in _meanings(text, start, end, language, kinds)), None)


def whole_number(text: str, start: int, end: int, language: str) -> tuple[int, int]:
    """The span of the number that this one is a piece of, or else its own. A ratio's terms are numbers."""
    for value in _overlapping(text, start, end, language):
        holds = value.kind == "number" and value.start <= start and end <= value.end
        if holds and value.meaning is not UNREADABLE and not _is_ratio(value.meaning):
            return value.start, value.end
    return start, end


def _overlapping(text: str, start: int, end: int, language: str) -> list[Value]:
    found = find_values(text, language)
    near = found[bisect_left(found, start - _LONGEST, key=_START) : bisect_left(found, end, key=_START)]
    return [value for value in near if value.end > start]


def _is_piece(text: str, start: int, end: int, language: str, kind: str) -> bool:
    """A tagger or a word list may mark `500 euros` in `12 500 euros`, or `Friday` in `next Friday`."""
    kin = [
        v for v in _overlapping(text, start, end, language) if v.kind == kind or {v.kind, kind} <= _TEMPORAL
    ]
    if whole := [v for v in kin if v.start >= start and v.end == end]:
        return all(v.meaning is UNREADABLE for v in whole)
    # A rule may take a number apart, as `@number million` and `@number over @number` do.
    apart = kind == "number" and not any(map(str.isalpha, text[start:end]))
    return any(
        v.start <= start and end <= v.end and (v.meaning is UNREADABLE or not (apart or _is_ratio(v.meaning)))
        for v in kin
    )


def _is_ratio(meaning: Any) -> bool:
    return isinstance(meaning, Number) and 0 < meaning.value < 1


def in_digits(words: str, resolved: Resolved | None) -> str:
    """An entity's value: its words, or the digits of a number that they spell out."""
    if resolved and resolved["type"] == "number" and any(map(str.isalpha, words)):
        return format(Decimal(str(resolved["value"])), "f")
    return words


def _meanings(
    text: str, start: int, end: int, language: str, kinds: Collection[str]
) -> Iterator[tuple[str, Any]]:
    """The likeliest first: as wanted in the message, as wanted alone, then as anything."""
    words = text[start:end]
    if not might_be_value(words, language):
        return
    found = find_values(text, language)
    starting = found[bisect_left(found, start, key=_START) : bisect_right(found, start, key=_START)]
    same = [value for value in starting if value.end == end]
    if len(same) > 1:
        is_code = words[0] in "+0"
        same.sort(key=lambda v: (not (is_code and v.kind == "phone"), -v.width, _LIKELIEST.index(v.kind)))
    yield from ((value.kind, value.meaning) for value in same if value.kind in kinds)
    if not kinds:
        yield from ((value.kind, value.meaning) for value in same)
    if len(words) > _LONGEST:
        return
    alone = parse_whole(words, language) or parse_whole(words.rstrip(".,!?"), language)
    for kind in kinds:
        yield from ((kind, alone[category]) for category in _CATEGORIES.get(kind, ()) if category in alone)
    if "phone" in kinds and words.isdecimal():
        yield "phone", words
    yield from ((value.kind, value.meaning) for value in same)
    for kind in _LIKELIEST:
        yield from ((kind, alone[category]) for category in _UNPROMPTED.get(kind, ()) if category in alone)


def _resolved(kind: str, meaning: Any, language: str, now: datetime) -> Resolved | None:
    match meaning:
        case str():
            return {"type": kind, "value": usual_form(kind, meaning, lexicon_of(language).region.country)}
        case Money(value, currency):
            return {"type": "money", "value": _plain(value), "currency": currency or None}
        case Duration():
            return {"type": "duration", "value": _plain(meaning.total), "unit": meaning.unit}
        case Day():
            return _readings("date", [day.date().isoformat() for day in meaning.read(now)])
        case Clock():
            return _readings("time", [_time(moment) for moment in meaning.read(now)])
        case Moment():
            moments = meaning.read(now)
            if kind == "time" and all(0 <= moment.timestamp() - now.timestamp() < DAY for moment in moments):
                return _readings("time", [_time(moment) for moment in moments])
            return _readings("datetime", [moment.isoformat() for moment in moments])
        case Period():
            return _period(meaning, now)
    value = meaning.value if isinstance(meaning, Number) else meaning
    return {"type": kind, "value": _plain(value)} | ({"currency": None} if kind == "money" else {})


def _plain(value: Exact) -> int | float:
    if abs(value) >= 10**MOST_DIGITS:
        raise OverflowError
    return int(value) if value == int(value) else float(value)


def _time(moment: datetime) -> str:
    return moment.time().isoformat("seconds" if moment.second else "minutes")


def _readings(kind: str, values: list[str]) -> Resolved | None:
    if not values:
        return None
    first, *others = dict.fromkeys(values)
    return {"type": kind, "value": first} | ({"alternatives": others} if others else {})


def _period(period: Period, now: datetime) -> Resolved | None:
    def write(moment: datetime) -> str:
        return (moment if SECONDS[period.grain] < DAY else moment.date()).isoformat()

    readings = dict.fromkeys(period.read(now))
    spans = [{"from": write(start), "to": write(end)} for start, end in readings if start < end]
    if not spans:
        return None
    return {"type": "period", **spans[0], "grain": period.grain} | (
        {"alternatives": spans[1:]} if spans[1:] else {}
    )
