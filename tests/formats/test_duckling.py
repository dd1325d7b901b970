import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from rulefuse.data.answer import Answer, Entity
from rulefuse.data.settings import ProjectSettings
from rulefuse.formats.vendors.duckling import additional_info, value_of
from rulefuse.formats.vendors.rasa_wire import answer_reply
from rulefuse.values import resolve

NOW = datetime(2022, 3, 16, 18, 30, tzinfo=ZoneInfo("Europe/Berlin"))


def info(words):
    return additional_info("any", words, resolve(words, 0, len(words), "en", NOW), lambda: NOW)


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
