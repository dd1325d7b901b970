import json
import random
from contextlib import closing

import pytest

from rulefuse import limits
from rulefuse.data.answer import Answer, Ranked
from rulefuse.data.settings import DEFAULT_THRESHOLD, ProjectSettings
from rulefuse.formats.vendors.rasa_wire import answer_reply
from tests.support.processes import client, wait_until
from tests.support.project import Project, ok

RULES = """\
[order]
order (?<count> @number) pizzas
[faq/hours]
opening
[faq/address]
address
[Book a table]
table
"""


@pytest.fixture(scope="module")
def server(servers):
    return servers("sqlite")


@pytest.fixture(scope="module")
def bot(server):
    project = Project(server.http)
    ok(project.upload(RULES))
    return project


@pytest.fixture(scope="module")
def token(server, bot):
    return ok(server.http.post("/keys", json={"role": "classify", "project": bot.name}))["key"]


@pytest.fixture(scope="module")
def anonymous(server):
    with closing(client(server.url, None)) as http:
        yield http


def parse(project, text):
    return ok(project.post("/model/parse", content=json.dumps({"text": text})))


def test_a_reply_has_rasas_shape(bot):
    intent = {"name": "order", "confidence": 1.0}
    entity = {"entity": "count", "value": "2", "start": 9, "end": 10}
    entity["additional_info"] = {"type": "value", "value": 2}
    assert parse(bot, " 😀 order 2 pizzas") == {
        "text": " 😀 order 2 pizzas",
        "intent": intent,
        "intent_ranking": [intent],
        "entities": [{**entity, "confidence_entity": 1.0, "extractor": "Rulefuse"}],
    }


@pytest.mark.parametrize("at_root", [False, True])
@pytest.mark.parametrize("place", ["body", "query", "header"])
def test_the_token_may_come_in_three_places_and_never_reaches_the_log(
    server, anonymous, bot, token, place, at_root
):
    response = anonymous.post(
        f"{'' if at_root else bot.path}/model/parse",
        content=json.dumps({"text": "table", "message_id": "m", "token": token if place == "body" else None}),
        params={"token": token} if place == "query" else {},
        headers={"Authorization": f"Bearer {token}"} if place == "header" else {},
    )
    assert ok(response)["intent"]["name"] == "Book a table"
    wait_until(lambda: response.headers["x-request-id"] in server.output)
    assert token not in server.output
    [line] = (line for line in server.output.splitlines() if f'"{response.headers["x-request-id"]}"' in line)
    assert json.loads(line)["route"] == ("" if at_root else "/projects/{project}") + "/model/parse"


@pytest.mark.parametrize("body", [{"text": "/greet"}, {"text": "hi", "token": "wrong"}, {"token": [1]}, "x"])
def test_without_a_valid_token_nothing_is_answered(anonymous, bot, body):
    assert anonymous.post(f"{bot.path}/model/parse", json=body).status_code == 401
    assert anonymous.get(f"{bot.path}/status").status_code == 401


@pytest.mark.parametrize("other", ["default", "nowhere"])
def test_a_token_reaches_only_its_own_project(anonymous, token, other):
    assert (
        anonymous.post(f"/projects/{other}/model/parse", json={"text": "", "token": token}).status_code == 403
    )
    assert anonymous.get(f"/projects/{other}/status", params={"token": token}).status_code == 403


def test_status_names_what_is_served(server, anonymous, bot, token):
    status = {"model_file": bot.name, "model_id": "revision-1-model-0", "num_active_training_jobs": 0}
    assert ok(anonymous.get("/status", params={"token": token})) == ok(bot.get("/status")) == status
    assert ok(server.http.get("/status"))["model_file"] == "default"


def test_version_needs_no_key_and_does_not_tell_which_projects_exist(anonymous, bot):
    replies = [ok(anonymous.get(f"{path}/version")) for path in ("", bot.path, "/projects/nowhere")]
    assert replies[0] == replies[1] == replies[2]
    assert int(replies[0]["minimum_compatible_version"][0]) >= 2


@pytest.mark.parametrize(
    "text",
    ["", "  ", "???", "/", "/etc is full, what now", "/usr/local/bin", "//greet", "/ {}", "/me@x says"],
)
def test_what_is_not_understood_is_the_fallback_intent(bot, text):
    reply = parse(bot, text)
    assert (
        reply["intent"]
        == reply["intent_ranking"][0]
        == {"name": "nlu_fallback", "confidence": DEFAULT_THRESHOLD}
    )


def test_the_project_names_its_fallback(server):
    assert parse(Project(server.http, fallback_intent="None"), "hm")["intent"]["name"] == "None"


def ranking_of(intent, *ranking):
    answer = Answer("", intent, 0, "model", None, [Ranked(*pair) for pair in ranking], [], [])
    reply = json.loads(answer_reply(answer, ProjectSettings(), {}))
    return [(ranked["name"], ranked["confidence"]) for ranked in reply["intent_ranking"]]


def test_a_fallback_keeps_the_best_guess_in_second_place():
    guesses = ("nlu_fallback", DEFAULT_THRESHOLD), ("order", 0.25), ("faq/hours", 0.125)
    assert ranking_of(None, *guesses) == [
        ("nlu_fallback", DEFAULT_THRESHOLD),
        ("order", 0.25),
        ("faq", 0.125),
    ]


def test_retrieval_intents_pool_their_confidence_but_do_not_unseat_the_answer():
    guesses = ("order", 0.375), ("faq/hours", 0.25), ("faq/address", 0.25)
    assert ranking_of("order", *guesses) == [("order", 0.375), ("faq", 0.5)]


@pytest.mark.parametrize("text", ["opening", "/faq/hours", "opening address"])
def test_a_retrieval_intent_is_its_base_and_a_selected_response(bot, text):
    reply = parse(bot, text)
    assert reply["intent_ranking"] == [reply["intent"]] == [{"name": "faq", "confidence": 1.0}]
    assert reply["response_selector"]["all_retrieval_intents"] == ["faq"]
    assert reply["response_selector"]["default"] == reply["response_selector"]["faq"]
    response = reply["response_selector"]["faq"]["response"]
    assert (response["intent_response_key"], response["utter_action"]) == ("faq/hours", "utter_faq/hours")


@pytest.mark.parametrize(
    ("text", "name", "confidence", "slots"),
    [
        ("/restart", "restart", 1.0, []),
        (" /नमस्ते\n", "नमस्ते", 1.0, []),
        ("/Book a table", "Book a table", 1.0, []),
        ("/order@0.5", "order", 0.5, []),
        ("/order@7", "order", 1.0, []),
        ("/start@my_bot", "start", 1.0, []),
        ('/inform@.25{"mail": "a@b.c", "ok": false}', "inform", 0.25, [("mail", "a@b.c"), ("ok", False)]),
        ('/inform {"city": ["Oslo", {"id": 1}]}', "inform", 1.0, [("city", "Oslo"), ("city", {"id": 1})]),
        ('/pay{"card": 123456789012345678901}', "pay", 1.0, [("card", 123456789012345678901)]),
        ("/inform{city: Oslo}", "inform", 1.0, []),
        ('/inform{"n": NaN}', "inform", 1.0, []),
    ],
)
def test_a_buttons_payload_is_unpacked(bot, text, name, confidence, slots):
    reply = parse(bot, text)
    assert reply["intent"] == {"name": name, "confidence": confidence}
    assert [(entity["entity"], entity["value"]) for entity in reply["entities"]] == slots
    assert all(text[e["start"] : e["end"]] == text[text.index("{") :] for e in reply["entities"])


def test_any_text_gets_an_answer(bot):
    rng = random.Random(0)
    pieces = [
        "/",
        "faq",
        "@",
        "1",
        ".",
        "{",
        "}",
        '"a"',
        ":",
        "[",
        "]",
        " ",
        "\0",
        "\ud83d",
        '"\\ud83d"',
        "1e999",
    ]
    texts = [f'/a{{"a":{"[" * n}{"]" * n}}}' for n in (300, 950, 2000)] + ['/a{"\\ud83d":"\\ud83d"}']
    texts += ["/" + "".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(150)]
    for text in texts:
        response = bot.post("/model/parse", content=json.dumps({"text": text}))
        assert response.status_code == 200, ascii(text)


@pytest.mark.parametrize(
    "body",
    [b"", b'{"text":', b"\xff", b"[" * 100_000, b"[]", b'{"q": "hi"}', b'{"text": null}', b'{"text": 5}'],
    ids=lambda body: ascii(body[:14]),
)
def test_a_malformed_request_is_told_so(bot, body):
    assert bot.post("/model/parse", content=body).status_code == 422


def test_the_limits_are_those_of_classify(bot):
    assert bot.post("/model/parse", json={"text": "a" * (limits.MESSAGE_CHARS + 1)}).status_code == 422
    assert bot.post("/model/parse", content=b" " * (limits.CLASSIFY_BODY_BYTES + 1)).status_code == 413


def test_an_emulation_is_refused_rather_than_answered_in_another_shape(bot):
    assert bot.post("/model/parse?emulation_mode=luis", json={"text": "hi"}).status_code == 422


def test_the_documented_example_works(server):
    operation = ok(server.http.get("/openapi.json"))["paths"]["/model/parse"]["post"]
    [body] = operation["requestBody"]["content"]["application/json"]["schema"]["examples"]
    assert ok(server.http.post("/model/parse", json=body))["text"] == body["text"]
