"""Resolved values in the shapes of Duckling, which Rasa's actions read from `additional_info`."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Any

from rulefuse.data.answer import Entity
from rulefuse.values import Resolved
from rulefuse.values.bounds import open_end
from rulefuse.values.meanings import SECONDS, Day, Duration, Moment, Period, start_of
from rulefuse.values.resolve import meaning_at

Shape = dict[str, Any]

# Duckling's dimensions, and the types of value that each holds.
DIMENSIONS = {
    "amount-of-money": ("money", "number"),
    "time": ("date", "time", "datetime", "period"),
    "number": ("number",),
    "ordinal": ("ordinal",),
    "duration": ("duration",),
    "email": ("email",),
    "url": ("url",),
    "phone-number": ("phone",),
}
_SIGNS = {"GBP": "£"} | dict.fromkeys(("USD", "CAD", "AUD", "NZD", "SGD"), "$")
# Duckling counts an offset from now, rounded down to the next finer grain.
_FINER = {"minute": "second", "hour": "minute", "day": "hour", "week": "day", "month": "day", "year": "month"}
# Its parts of a day, in hours, where they are not ours. It starts the morning by language.
_MORNING = {"en": 0, "de": 3}
_PARTS = {"afternoon": (12, 19), "midday": (12, 14)}
_NAMES_MINUTES = re.compile(r"\d[:h]\d\d").search


def additional_info(
    entity: Entity, text: str, language: str, clock: Callable[[], datetime]
) -> tuple[Shape, int]:
    """With where Duckling's entity would start: it takes in a word such as `before`."""
    resolved, words = entity.resolved or {}, text[entity.start : entity.end]
    kind = resolved["type"]
    if kind not in DIMENSIONS["time"]:
        return _amount(entity.name, words, resolved), entity.start
    now = clock()
    meaning = meaning_at(text, entity.start, entity.end, language, ["datetime"])
    others = resolved.get("alternatives", ())
    if kind == "period":
        period = meaning if isinstance(meaning, Period) else Period(lambda _: [], "")
        grain = "minute" if period.form == "hours" and _NAMES_MINUTES(words) else resolved["grain"]
        spans = [(_moment(span["from"], now), _moment(span["to"], now)) for span in (resolved, *others)]
        readings = [_period(*_span(*span, grain, period, language, now)) for span in spans]
    else:
        readings = [_instant(kind, value, words, meaning, now) for value in (resolved["value"], *others)]
    # `from` leads up to a range between two times, and leaves no end open.
    is_range = kind == "period" and (period.form in ("hours", "") and "from" in readings[0])
    side, start = (not is_range and open_end(text, entity.start, entity.end, language)) or ("", entity.start)
    if side:
        readings = [_open(reading, side, now) for reading in readings]
    return {**readings[0], "values": readings}, start


def value_of(info: Shape) -> object:
    """The entity's own value, as Rasa takes it from Duckling's."""
    if info["type"] == "interval":
        return {edge: info.get(edge, {}).get("value") for edge in ("to", "from")}
    return info["value"]


def _amount(name: str, words: str, resolved: Resolved) -> Shape:
    kind = resolved["type"]
    info = {"type": "value", "value": resolved["value"]}
    if kind == "money" or name == "amount-of-money":
        code = resolved.get("currency") or "unknown"
        info["unit"] = code if code in words.upper() else _SIGNS.get(code, code)
    elif kind == "duration":
        unit = resolved["unit"] if resolved["value"] % SECONDS[resolved["unit"]] == 0 else None
        unit = unit or ("minute" if resolved["value"] % 60 == 0 else "second")
        count = resolved["value"] if unit == "second" else resolved["value"] // SECONDS[unit]
        info |= {"value": count, "unit": unit, unit: count}
        info["normalized"] = {"value": resolved["value"], "unit": "second"}
    return info


def _instant(kind: str, value: str, words: str, meaning: object, now: datetime) -> Shape:
    if isinstance(meaning, Day | Moment) and meaning.offset:
        grain = _FINER.get(meaning.offset.unit, "second")
        if isinstance(meaning, Day):
            moment = _moment(value, now).replace(hour=now.hour)
        else:
            moment = meaning.read(now)[0].replace(second=now.second)
        return _value(_floor(moment, grain), grain)
    if kind == "time":
        moment = datetime.combine(now.date(), time.fromisoformat(value), now.tzinfo)
        moment += timedelta(days=moment < now.replace(second=0))
    else:
        moment = _moment(value, now)
    if kind == "date":
        return _value(moment, "day")
    if moment.second or (isinstance(meaning, Moment) and meaning.read(now) == [now]):
        return _value(moment, "second")
    return _value(moment, "minute" if moment.minute or _NAMES_MINUTES(words) else "hour")


def _span(
    start: datetime, end: datetime, grain: str, period: Period, language: str, now: datetime
) -> tuple[datetime, datetime, str]:
    """Duckling's ends and grain, for a period that it reads otherwise."""
    if period.form == "hours":
        return start, Duration.of(1, grain).after(end), grain
    if period.form == "weekend":
        return start - timedelta(hours=6), end, "hour"
    if hours := (_PARTS | {"morning": (_MORNING.get(language[:2], 4), 12)}).get(period.form):
        return start.replace(hour=hours[0]), start.replace(hour=hours[1]), grain
    if length := period.length:
        if period.form == "within":
            return now, _floor(length.after(now), _FINER.get(length.unit, "second")), "second"
        # Whole units of the calendar, before or after the present one.
        ahead = period.form == "next"
        near = Duration.of(int(ahead), length.unit).after(_floor(now, length.unit))
        return (
            (near, length.after(near), length.unit) if ahead else (length.after(near, -1), near, length.unit)
        )
    return start, end, grain


def _period(start: datetime, end: datetime, grain: str) -> Shape:
    """Duckling gives one whole hour, week, month or year as a value with that grain."""
    if _floor(start, grain) == start and Duration.of(1, grain).after(start) == end:
        return _value(start, grain)
    return {"type": "interval", "from": _edge(start, grain), "to": _edge(end, grain)}


def _open(reading: Shape, side: str, now: datetime) -> Shape:
    """The bound is where the named time starts, also after `after`."""
    bound = reading.get("from") or {"value": reading["value"], "grain": reading["grain"]}
    if side == "by":
        return {"type": "interval", "from": _edge(now, "second"), "to": bound | {"grain": "second"}}
    return {"type": "interval", "to" if side == "before" else "from": bound}


def _floor(moment: datetime, grain: str) -> datetime:
    if SECONDS[grain] >= SECONDS["day"]:
        return start_of(moment, grain)
    return moment - timedelta(seconds=(60 * moment.minute + moment.second) % SECONDS[grain])


def _value(moment: datetime, grain: str) -> Shape:
    return {"type": "value", **_edge(moment, grain)}


def _moment(value: str, now: datetime) -> datetime:
    if "T" in value:
        return datetime.fromisoformat(value)
    return datetime.combine(date.fromisoformat(value), time(), now.tzinfo)


def _edge(moment: datetime, grain: str) -> Shape:
    return {"value": moment.isoformat(timespec="milliseconds"), "grain": grain}
