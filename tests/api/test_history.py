"""`history` through each interface, on a bot of rules alone."""

import pytest

from rulefuse import Bot, Client, Conversation, limits
from rulefuse.errors import InvalidInput
from rulefuse.formats.contents import Contents
from tests.support.processes import ADMIN_KEY
from tests.support.project import ok

RULES = "[cancel]\ncancel\n[agree]\nyes\n[confirm]\nafter: cancel .?\nyes\n"


@pytest.fixture(scope="module")
def server(servers):
    return servers("sqlite")


@pytest.fixture
def shop(project):
    ok(project.upload(RULES))
    return project


def test_an_item_is_a_name_a_null_or_an_object(shop):
    for history, intent in [
        ([], "agree"),
        (["cancel"], "confirm"),
        ([{"text": "cancel \ufffd", "intent": "cancel"}, None], "confirm"),
        (["cancel", "no such intent", {"intent": None}], "agree"),
    ]:
        assert shop.classify("yes", history=history)["intent"] == intent
    batch = {"texts": ["yes", "cancel", "yes"], "project": shop.name, "history": ["cancel"]}
    answers = ok(shop.http.post("/classify/batch", json=batch))["results"]
    assert [answer["intent"] for answer in answers] == ["confirm", "cancel", "confirm"]


@pytest.mark.parametrize(
    ("history", "says"),
    [
        ("cancel", "`history` must be a list"),
        ([None, 3], "Item 2 of `history` must be an intent's name, null, or an object"),
        ([{"text": "hi"}], "`intent` of item 1 of `history` is missing"),
        ([{"intent": "a", "txt": "hi"}], "`txt` of item 1 of `history` is not a known field"),
        ([None] * (limits.HISTORY_TURNS + 1), "it may have 100 items"),
    ],
)
def test_a_bad_history_is_named(shop, history, says):
    reply = shop.http.post("/classify", json={"text": "yes", "project": shop.name, "history": history})
    assert reply.status_code == 422 and says in reply.json()["detail"]
    with pytest.raises(InvalidInput, match=says):
        Bot(Contents(rules=RULES)).classify("yes", history=history)


def test_a_conversation_keeps_the_history(shop):
    with Client(str(shop.http.base_url), ADMIN_KEY, shop.name) as client:
        for bot in client, Bot(Contents(rules=RULES)):
            talk = Conversation(bot)
            turns = ["yes", "cancel it", "hm", "yes", "yes"]
            assert [talk.classify(t).intent for t in turns] == ["agree", "cancel", None, "confirm", "agree"]
            assert Conversation(bot, talk.history[:3]).classify("yes").intent == "confirm"
            assert bot.classify("yes", history=[bot.classify("cancel")]).intent == "confirm"


def test_a_long_conversation_keeps_its_last_turns():
    talk = Conversation(Bot(Contents(rules=RULES)), [None] * 150)
    talk.add("cancel")
    assert talk.classify("yes").intent == "confirm"
    assert len(talk.history) == limits.HISTORY_TURNS


def test_the_inspector_tries_a_line_on_intents(shop):
    found = ok(shop.post("/rules/inspect", json={"line": 6, "message": "agree cancel null"}))
    accepting = {state["id"] for state in found["automaton"]["states"] if state["accepting"]}
    assert found["words"] == ["agree", "cancel", "null"]
    assert [state in accepting for state in found["automaton"]["path"]] == [False, False, True, True]


def test_a_line_that_names_no_intent_is_reported(shop):
    text = RULES + "after: cancle | agree\n"
    [unknown] = ok(shop.post("/rules/check", content=text, headers={"Content-Type": "text/plain"}))["unknown"]
    assert (unknown["line"], unknown["column"]) == (8, 8) and "Did you mean cancel?" in unknown["message"]
    assert ok(shop.upload(text))["warnings"] == [f"Line 8: {unknown['message']}"]
    assert "warnings" not in ok(shop.upload(text + "[bye]\nbye\n"))
