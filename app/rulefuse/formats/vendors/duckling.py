"""Resolved values in the shapes of Duckling, which Rasa's actions read from `additional_info`."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Any

from rulefuse.values import Resolved
from rulefuse.values.meanings import SECONDS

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


def additional_info(name: str, words: str, resolved: Resolved, clock: Callable[[], datetime]) -> Shape:
    kind = resolved["type"]
    if kind in DIMENSIONS["time"]:
        now = clock()
        if kind == "period":
            readings = [
                _period(span, resolved["grain"], now)
                for span in (resolved, *resolved.get("alternatives", ()))
            ]
        else:
            readings = [
                _instant(kind, value, now) for value in (resolved["value"], *resolved.get("alternatives", ()))
            ]
        return {**readings[0], "values": readings}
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


def value_of(info: Shape) -> object:
    """The entity's own value, as Rasa takes it from Duckling's."""
    return {edge: info[edge]["value"] for edge in ("to", "from")} if "from" in info else info["value"]


def _instant(kind: str, value: str, now: datetime) -> Shape:
    if kind == "time":
        moment = datetime.combine(now.date(), time.fromisoformat(value), now.tzinfo)
        moment += timedelta(days=moment < now.replace(second=0))
    else:
        moment = _moment(value, now)
    grain = "day" if kind == "date" else "second" if moment.second else "minute" if moment.minute else "hour"
    return {"type": "value", **_edge(moment, grain)}


def _period(span: Resolved, grain: str, now: datetime) -> Shape:
    """Duckling gives one whole week, month or year as a value with that grain."""
    start, end = _moment(span["from"], now), _moment(span["to"], now)
    months = 12 * (end.year - start.year) + end.month - start.month
    whole = {
        "week": start.weekday() == 0 and end.date() - start.date() == timedelta(7),
        "month": start.day == end.day == 1 and months == 1,
        "quarter": start.day == end.day == 1 and months == 3,
        "year": start.day == end.day == start.month == 1 and months == 12,
    }
    if whole.get(grain):
        return {"type": "value", **_edge(start, grain)}
    return {"type": "interval", "from": _edge(start, grain), "to": _edge(end, grain)}


def _moment(value: str, now: datetime) -> datetime:
    if "T" in value:
        return datetime.fromisoformat(value)
    return datetime.combine(date.fromisoformat(value), time(), now.tzinfo)


def _edge(moment: datetime, grain: str) -> Shape:
    return {"value": moment.isoformat(timespec="milliseconds"), "grain": grain}
