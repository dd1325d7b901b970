import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from rulefuse.data.answer import Answer, Entity
from rulefuse.data.settings import ProjectSettings
from rulefuse.formats.vendors.duckling import additional_info, value_of
from rulefuse.formats.vendors.rasa_wire import answer_reply
from rulefuse.values import find_values, resolve

NOW = datetime(2022, 3, 16, 18, 30, tzinfo=ZoneInfo("Europe/Berlin"))


def info(text, language="en"):
    _, start, end, *_ = max(find_values(text, language), key=lambda v: (v.end - v.start, v.kind != "number"))
    entity = Entity("any", "", start, end, resolved=resolve(text, start, end, language, NOW))
    return additional_info(entity, text, language, lambda: NOW)[0]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "tomorrow from 9 to 11am", "03-17T09:00 03-17T12:00 hour"),
        ("en", "tomorrow 9:30 - 11:00", "03-17T09:30 03-17T11:01 minute"),
        ("en", "before 8pm", "- 03-16T20:00 hour"),
        ("en", "until the 20th", "- 03-20T00:00 day"),
        ("en", "tomorrow after 5pm", "03-17T17:00 - hour"),
        ("en", "since last week", "03-07T00:00 - week"),
        ("en", "by Friday", "03-16T18:30 03-18T00:00 second"),
        ("en", "within 2 hours", "03-16T18:30 03-16T20:30 second"),
        ("en", "tomorrow morning", "03-17T00:00 03-17T12:00 hour"),
        ("en", "tomorrow afternoon", "03-17T12:00 03-17T19:00 hour"),
        ("en", "this weekend", "03-18T18:00 03-21T00:00 hour"),
        ("en", "last 2 weeks", "02-28T00:00 03-14T00:00 week"),
        ("en", "next 3 hours", "03-16T19:00 03-16T22:00 hour"),
        ("en", "in 2 hours", "03-16T20:30 minute"),
        ("en", "in 3 days", "03-19T18:00 hour"),
        ("en", "2 weeks ago", "03-02T00:00 day"),
        ("en", "at 8:00pm", "03-16T20:00 minute"),
        ("en", "now", "03-16T18:30 second"),
        ("de", "ab dem 20. März", "03-20T00:00 - day"),
        ("es", "antes de las 20:00", "- 03-16T20:00 minute"),
    ],
)
def test_times_have_ducklings_ends_and_grains(language, text, expected):
    found = info(text, language)
    edges = [found] if found["type"] == "value" else [found.get("from"), found.get("to")]
    [grain] = {edge["grain"] for edge in edges if edge}
    assert " ".join([*(edge["value"][5:16] if edge else "-" for edge in edges), grain]) == expected


def test_an_open_end_is_null_and_its_word_is_part_of_the_entity():
    entity = Entity("time", "2030-01-05", 11, 21, resolved={"type": "date", "value": "2030-01-05"})
    answer = Answer("pay before 2030-01-05", None, 0, "fallback", "no_model", [], [], [entity])
    [found] = json.loads(answer_reply(answer, ProjectSettings(), {}))["entities"]
    assert found["value"] == {"to": "2030-01-05T00:00:00.000+00:00", "from": None}
    assert (found["start"], found["text"]) == (4, "before 2030-01-05")


@pytest.mark.parametrize(
    ("words", "value", "rest"),
    [
        ("fifty dollars", 50, {"unit": "$"}),
        ("50 USD", 50, {"unit": "USD"}),
        ("40€", 40, {"unit": "EUR"}),
        ("tomorrow", "2022-03-17T00:00:00.000+01:00", {"grain": "day"}),
        ("April 2", "2022-04-02T00:00:00.000+02:00", {"grain": "day"}),
        ("5pm", "2022-03-17T17:00:00.000+01:00", {"grain": "hour"}),
        ("last month", "2022-02-01T00:00:00.000+01:00", {"type": "value", "grain": "month"}),
        (
            "from May 1 to 7",
            {"from": "2022-05-01T00:00:00.000+02:00", "to": "2022-05-08T00:00:00.000+02:00"},
            {"type": "interval"},
        ),
        ("2 hours", 2, {"unit": "hour", "hour": 2, "normalized": {"value": 7200, "unit": "second"}}),
        ("an hour and a half", 90, {"unit": "minute"}),
    ],
)
def test_values_have_ducklings_shapes(words, value, rest):
    found = info(words)
    assert value_of(found) == value and found.items() >= rest.items()


def test_only_a_dimensions_name_changes_the_value_and_roles_are_passed_on():
    money = {"type": "money", "value": 5, "currency": "USD"}
    entities = [
        Entity("amount-of-money", "$5", 0, 2, resolved=money),
        Entity("price", "$5", 0, 2, "model", 0.9, role="most", group="1", resolved=money),
    ]
    answer = Answer("$5", None, 0, "fallback", "no_model", [], [], entities)
    theirs, ours = json.loads(answer_reply(answer, ProjectSettings(), {}))["entities"]
    assert (theirs["value"], theirs["text"], theirs["extractor"]) == (5, "$5", "DucklingEntityExtractor")
    assert (ours["value"], ours["role"], ours["group"], ours["confidence_role"]) == ("$5", "most", "1", 0.9)
    assert theirs["additional_info"] == ours["additional_info"] == {"type": "value", "value": 5, "unit": "$"}
