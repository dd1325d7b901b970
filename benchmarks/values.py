"""How often built-in values come out right, and what they cost: python -m benchmarks.values DATA

Each message goes through one entity rule for each kind, with no model. The grammar was developed on the even
lines of each file; the odd lines are reported, unless --half says otherwise. Times are CPU time.

`any` counts a label as right if some reading of an entity that overlaps it has its value, and `first` only if
the entity's `value` has. NLU++ labels guess at what the words leave open, so there `any` ignores the year
and the half of the day, and `first` the half of the day where we give both.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

from rulefuse.data.query import Query
from rulefuse.data.settings import ProjectSettings
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import Source, compile_rules
from rulefuse.values import KINDS, find_values
from rulefuse.values.find import forget
from rulefuse.values.meanings import MONTHS, add_months

OUTCOMES = ("right", "first", "wrong", "convention")
NLUPP_NOW = datetime(2022, 3, 15, 9, tzinfo=UTC)


def classifier(language, kinds=KINDS):
    rules = "".join(f"entity: (?<{kind}> @{kind})\n" for kind in kinds) + "[greet]\nhello\n"
    settings = ProjectSettings(language=language)
    return Classifier(compile_rules(Source(rules), {}, language), None, frozenset(), settings)


def readings(entities, names, start, end):
    """Of the entities that overlap a span: each reading, and whether it is the first."""
    for entity in entities:
        if entity.name in names and entity.resolved and entity.start < end and start < entity.end:
            yield entity.resolved, True
            for other in entity.resolved.get("alternatives", ()):
                yield entity.resolved | (other if isinstance(other, dict) else {"value": other}), False


class Tally:
    def __init__(self, show):
        self.counts, self.show = defaultdict(Counter), show

    def add(self, kind, any_right, first_right, *detail):
        self.counts[kind].update(labels=1, any=any_right, first=first_right)
        if self.show and not any_right:
            print("   ", kind, *detail)

    def report(self, title):
        print(title)
        for kind, count in sorted(self.counts.items()):
            shares = (f"{name} {100 * count[name] / count['labels']:5.1f}" for name in ("any", "first"))
            print(f"  {kind:16}{count['labels']:5} labels ", *shares)


def brief(entities, names):
    return [(e.value, *list((e.resolved or {}).values())[1:3]) for e in entities if e.name in names]


def nlupp_label(slot, label, entities):
    """The kind of a label, and whether any reading and the first have its value."""
    value, kind = label["value"], slot.split("_")[0]
    if kind == "amount":
        # `ambiguous` is a number with no currency.
        currency = None if value["currency"] == "ambiguous" else value["currency"]
        found = readings(entities, ("money" if currency else "number",), *label["span"])
        right = any((r["value"], r.get("currency")) == (value["amount"], currency) for r, _ in found)
        return "money", right, right
    if kind == "date":
        wanted = f"{value['year']:04}-{value['month']:02}-{value['day']:02}"
        days = []
        for reading, first in readings(entities, ("date", "datetime"), *label["span"]):
            if reading["type"] == "date":
                days.append((reading["value"], first))
            elif reading["type"] == "period" and slot != "date":
                last = datetime.fromisoformat(reading["to"]) - timedelta(1)
                days.append(((reading["from"] if slot == "date_from" else last.isoformat())[:10], first))
        return kind, any(day[5:] == wanted[5:] for day, _ in days), (wanted, True) in days
    wanted, any_right, first_right = (value["hour"], value["minute"]), False, False
    for reading, first in readings(entities, ("time",), *label["span"]):
        hour, minute = map(int, reading["value"].rpartition("T")[2][:5].split(":"))
        close = (hour % 12, minute) == (wanted[0] % 12, wanted[1])
        any_right |= close
        first_right |= first and close and (hour == wanted[0] or "alternatives" in reading)
    return kind, any_right, first_right


def nlupp(rows, show):
    bot, tally, false = classifier("en-GB"), Tally(show), Counter()
    for row in rows:
        [answer] = bot.classify([row["text"]], Query(now=NLUPP_NOW))
        for slot, label in row["slots"].items():
            if slot.startswith(("date", "time", "amount")) and isinstance(label.get("value"), dict):
                kind, *right = nlupp_label(slot, label, answer.entities)
                detail = row["text"], label["text"], label["value"], brief(answer.entities, (kind,))
                tally.add(kind, *right, *detail)
                if kind != "money" and slot == kind:
                    tally.add(f"slot {slot} alone", *right)
        spans = [label["span"] for label in row["slots"].values()]
        for entity in answer.entities:
            if entity.name in ("date", "time", "money"):
                unlabelled = not any(start < entity.end and entity.start < end for start, end in spans)
                false.update(found=1, unlabelled=unlabelled)
                if show and unlabelled:
                    print("    unlabelled", entity.name, repr(entity.value), "in", row["text"])
    tally.report("NLU++ banking")
    print(f"  {false['unlabelled']} of {false['found']} dates, times and amounts found overlap no label")


def has_value(reading, expected):
    """Recognizers-Text writes times with seconds, and ends a range of days on its last day or after it."""

    def plain(value):
        moment = str(value)[:19].replace("T", " ")
        return moment + ":00" if len(moment) == 5 and ":" in moment else moment

    if "value" in expected:
        if reading["type"] in ("number", "money", "duration"):
            try:
                wanted = float(expected["value"].replace(",", "."))
            except ValueError:
                return False
            return abs(reading["value"] - wanted) <= 1e-9 * abs(wanted)
        return plain(reading.get("value")) == expected["value"]
    if reading["type"] != "period":
        # An open range, such as `before Friday`, counts by its one end.
        return not {"start", "end"} <= expected.keys() and plain(reading["value"]) in expected.values()
    ends = {plain(reading["to"]), str(datetime.fromisoformat(reading["to"]).date() - timedelta(1))}
    if not {"start", "end"} <= expected.keys():
        return not {plain(reading["from"]), *ends}.isdisjoint(expected.values())
    return plain(reading["from"]).endswith(expected["start"]) and any(
        e.endswith(expected["end"]) for e in ends
    )


def convention(reading, expected, words):
    """Where we differ on purpose, as docs/benchmarks.md lists: the name of the difference, or None."""
    kind = reading["type"]
    if kind in ("number", "money", "duration"):
        if kind == "number" and re.search(r"out of|de cada|\d/\d", words):
            return "two numbers"
        if kind == "money" and has_value(reading | {"value": 100 * reading["value"]}, expected):
            return "cents"
        if reading.get("unit") == "year" and expected.get("type") == "duration":
            return (
                "30 days to a month" if abs(reading["value"] / float(expected["value"]) - 1) < 0.02 else None
            )
        return None
    if re.search(r"\b([PECM][SD]?T|CES?T|UTC|GMT)\b", words, re.IGNORECASE) and kind != "date":
        return "time zones"
    start, end = expected.get("start"), expected.get("end")
    first, last = (reading.get(edge, reading.get("value"))[:19].replace("T", " ") for edge in ("from", "to"))
    if kind == "datetime" and first.endswith("00:00:00"):
        day_before = datetime.fromisoformat(first) - timedelta(1)
        return "midnight" if str(day_before) == expected.get("value") else None
    if reading.get("grain") == "hour" and re.search("T(MO|AF|EV|NI|DT)$", expected.get("timex", "")):
        return "parts of a day" if len(day := start or end) == 8 or day[:10] == first[:10] else None
    if re.search("start|mid|end", expected.get("Mod", "")) or re.match("(earli|lat)er|más t", words.lower()):
        if start and end:
            if len(start) == 8:  # a time of day
                return "parts of a day" if reading.get("grain") == "hour" else None
            return "start, middle and end" if start[:10] <= last[:10] and first <= end else None
        # An open range from such a part.
        if kind == "time" or len(bound := start or end or "") < 10:
            return None
        days = abs((datetime.fromisoformat(bound) - datetime.fromisoformat(first)).days)
        return "start, middle and end" if days <= 184 else None
    if reading.get("grain") in MONTHS and first == start:
        shorter = add_months(datetime.fromisoformat(last), -MONTHS[reading["grain"]])
        return "the last month or year" if str(shorter.date()) == end else None
    return "dentro de" if "dentro de" in words.lower() and end and end.startswith(first) else None


def recognizers(name, rows, show):
    """A label is wrong if an entity that overlaps it has a value, and none has the right one."""
    _, language, subject = name.split("_")
    names = ("datetime", "date", "time", "duration") if subject == "datetime" else (subject,)
    bot, count, conventions = classifier(language, names), Counter(), Counter()
    for row in rows:
        now = datetime.fromisoformat(row.get("Context", {}).get("ReferenceDateTime", "2016-11-07"))
        text = row["Input"]
        [answer] = bot.classify([text], Query(now=now.replace(tzinfo=UTC)))
        for result in row["Results"]:
            resolution = result.get("Resolution") or {}
            expected = [
                value
                for value in resolution.get("values", [resolution])
                if value.get("value", value.get("start", value.get("end"))) not in (None, "not resolved")
            ]
            if not expected:
                continue
            start, end = result.get("Start", 0), result.get("End", len(text)) + 1
            pairs = list(product(readings(answer.entities, names, start, end), expected))
            right = [first for (reading, first), value in pairs if has_value(reading, value)]
            count.update(labels=1, right=bool(right), first=any(right))
            if pairs and not right:
                # A time zone may follow the label.
                reasons = (convention(reading, value, text[start : end + 5]) for (reading, _), value in pairs)
                reason = next(filter(None, reasons), None)
                count["convention" if reason else "wrong"] += 1
                conventions[reason] += 1
                if show and not reason:
                    wanted = [v.get("value") or (v.get("start"), v.get("end")) for v in expected][-1]
                    print("   ", repr(result["Text"]), now.date(), wanted, brief(answer.entities, names[:1]))
    shares = (f"{key} {100 * count[key] / count['labels']:5.1f}" for key in OUTCOMES)
    del conventions[None]
    print(f"{name:24}{count['labels']:4} labels ", *shares, dict(conventions) or "")


def cost(texts):
    """The best of a few passes for each handful of messages, none of which is cached when a pass starts."""
    bots = [classifier("en-GB", kinds) for kinds in ((), ("money", "datetime", "number"), KINDS)]
    holding = [text for text in texts if find_values(text, "en-GB")]
    for title, messages in ("all messages", texts), (f"the {len(holding)} that hold a value", holding):
        totals = [0.0] * len(bots)
        for first in range(0, len(messages), 50):
            for place, bot in enumerate(bots):
                totals[place] += min(seconds(bot, messages[first : first + 50]) for _ in range(3))
        added = ((total - totals[0]) / len(messages) * 1e6 for total in totals[1:])
        print("Added to {}: {:.0f} µs with three kinds, {:.0f} µs with all".format(title, *added))


def seconds(bot, messages):
    forget()
    start = time.process_time()
    for text in messages:
        bot.classify([text])
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=["development", "test"], default="test")
    parser.add_argument("--mistakes", action="store_true", help="print each label that was missed")
    arguments = parser.parse_args()
    for path in sorted((arguments.data / "values").glob("*.jsonl")):
        lines = path.read_text(encoding="utf-8").splitlines()[arguments.half == "test" :: 2]
        rows = [json.loads(line) for line in lines]
        if path.stem == "nlupp_banking":
            nlupp(rows, arguments.mistakes)
            cost([row["text"] for row in rows])
        else:
            recognizers(path.stem, rows, arguments.mistakes)


if __name__ == "__main__":
    main()
