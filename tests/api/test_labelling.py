"""Feedback, labels and their undoing, and what is counted of the answers."""

import pytest

from rulefuse import Client
from rulefuse.server.api import metrics
from tests.support.processes import ADMIN_KEY
from tests.support.project import ok


@pytest.fixture
def chatbot(server, project):
    key = ok(server.http.post("/keys", json={"role": "classify", "project": project.name}))["key"]
    with Client(server.url, key) as client:
        yield client


def waiting(project):
    return {m["text"]: m for group in ok(project.get("/inbox"))["groups"] for m in group["messages"]}


def examples(project):
    return {(e["text"], e["intent"], e["origin"]) for e in ok(project.get("/examples"))["examples"]}


def undo(project, message, **label):
    kept = {name: value for name, value in message.items() if name not in ("id", "entities", "history")}
    ok(project.post("/messages/restore", json={"messages": [kept], **label}))


def test_feedback_is_kept_masked_though_traffic_is_not_and_teaches_nothing(project, chatbot):
    chatbot.feedback("mail me at ann@corp.org", False, intent="contact", user=7)
    chatbot.feedback("sing", False, intent=None)
    chatbot.feedback("hello", True)
    found = waiting(project)
    [masked] = found.keys() - {"sing", "hello"}
    assert "ann@corp.org" not in masked
    assert found[masked]["feedback"] == {"right": False, "intent": "contact"}
    assert found["sing"]["feedback"] == {"right": False, "intent": None}
    assert found["hello"]["feedback"] == {"right": True}
    assert examples(project) == set()
    ok(project.post("/messages", json={"texts": ["newer"]}))
    assert list(waiting(project))[-1] == "newer"
    ok(project.delete("/users/7"))
    assert masked not in waiting(project)


def test_feedback_needs_a_verdict_and_a_key_for_the_project(server, project):
    key = ok(server.http.post("/keys", json={"role": "classify", "project": project.name}))["key"]

    def status(**body):
        return server.http.post(
            "/feedback", json=body, headers={"Authorization": f"Bearer {key}"}
        ).status_code

    assert status(text="hi") == status(text=" ", right=True) == status(text="x" * 5001, right=True) == 422
    assert status(text="hi", right=True, project="default") == 403
    assert waiting(project) == {}


def test_an_undo_brings_back_the_message_whole_and_the_label_that_was_replaced(project, chatbot):
    ok(project.put(json={"keep_messages": True}))
    ok(project.upload("[greet]\nhello\n"))
    project.teach({"greet": ["hello goodbye", "hi"]})
    for text in ("hello goodbye", "hello goodbye", "hi"):
        chatbot.classify(text)
    chatbot.feedback("hello goodbye", False, intent="bye")
    chatbot.feedback("hi", True)
    before = examples(project)
    [message] = waiting(project).values()
    assert (message["times"], message["served"]) == (
        2,
        {"intent": "greet", "confidence": 1, "source": "rule"},
    )
    assert ok(project.get())["inbox"] == 1

    reply = ok(project.post("/messages/label", json={"ids": [message["id"]], "intent": "bye"}))
    assert examples(project) == {("hello goodbye", "bye", "traffic"), ("hi", "greet", "written")}
    undo(project, message, intent="bye", earlier=reply["earlier"])
    assert examples(project) == before
    [back] = waiting(project).values()
    assert back == message | {"id": back["id"]}


def test_a_renamed_intent_does_not_come_back_by_a_label_an_undo_or_a_count(project, chatbot):
    ok(project.put(json={"keep_messages": True}))
    ok(project.upload("[greet]\nhello\n"))
    chatbot.classify(["hello you", "hello all", "what"])
    chatbot.feedback("what", False, intent="greet")
    found = waiting(project)
    assert ok(project.get("/activity"))["intents"] == {"greet": 2}

    def label(text):
        body = {"ids": [found[text]["id"]], "intent": "greet", "create": False}
        return project.post("/messages/label", json=body)

    ok(label("hello you"))
    ok(project.post("/intents/rename", json={"from": "greet", "to": "hello"}))
    assert label("hello all").status_code == 409
    now = waiting(project)
    assert now["hello all"]["served"]["intent"] == now["what"]["feedback"]["intent"] == "hello"
    assert ok(project.get("/activity"))["intents"] == {"hello": 2}
    undo(project, found["hello you"], intent="greet")
    assert examples(project) == set()


def test_metrics_count_answers_by_intent_and_feedback(server, project, chatbot):
    ok(project.upload("[greet]\nhello\n"))
    chatbot.classify(["hello", "hello", "what"])
    chatbot.feedback("what", False)
    lines = server.http.get("/metrics").text.splitlines()
    assert f'rulefuse_intent_answers_total{{intent="greet",project="{project.name}"}} 2.0' in lines
    assert f'rulefuse_feedback_total{{project="{project.name}",right="false"}} 1.0' in lines


def test_a_project_of_many_intents_has_a_bounded_number_of_series():
    series = {metrics.intent_answers("wide", f"intent{number}") for number in range(1000)}
    assert len(series) == metrics.INTENTS_EACH_PROJECT + 1
    assert metrics.intent_answers("wide", "intent0") is not metrics.intent_answers("wide", "intent999")


def test_a_label_knows_a_random_pick_by_itself(project):
    ok(
        project.post(
            "/messages",
            json={"texts": [f"{word * 5} {word}" for word in "abcdefghijklmnopqrstuvwxyzäöüßéèñçøåþðæœ"]},
        )
    )
    groups = ok(project.get("/inbox"))["groups"]
    alone, first, second, *_ = (group["messages"][0] for group in groups if group["sample"])
    doubtful = groups[0]["messages"][0]
    for chosen in ([alone], [first, second], [doubtful]):
        ok(project.post("/messages/label", json={"ids": [m["id"] for m in chosen], "intent": "a"}))
    assert {text for text, _, origin in examples(project) if origin == "sample"} == {alone["text"]}
    assert {origin for *_, origin in examples(project)} == {"sample", "traffic"}


def test_quality_is_of_the_bot_as_it_is_now_and_has_a_point_for_each_change(server, project):
    def gauge():
        series = f'rulefuse_quality{{bound="value",figure="answers_right",project="{project.name}"}}'
        return [line.split()[-1] for line in server.http.get("/metrics").text.splitlines() if series in line]

    with Client(server.url, ADMIN_KEY, project.name) as author:
        ok(project.upload("[greet]\nhello\n"))
        found = author.quality()
        assert (found["labelled"], found["needed"], found["answers_right"], found["history"]) == (
            0,
            20,
            None,
            [],
        )
        kinds = {"hello": "greet", "hello kitty": None, "hiya": "greet", "sing": None}
        samples = [
            {"text": f"{t} {n}", "intent": i, "origin": "sample"} for t, i in kinds.items() for n in range(5)
        ]
        ok(project.post("/examples", json={"examples": samples}))
        found = author.quality()
        assert [found[name]["value"] for name in ("answers_right", "requests_answered", "out_of_scope")] == [
            0.5
        ] * 3
        assert (author.quality(), len(found["history"]), gauge()) == (found, 1, ["0.5"])

        ok(project.upload("[greet]\nhello\nveto: kitty\n"))
        assert gauge() in ([], ["1.0"])
        assert [point["answers_right"]["value"] for point in author.quality()["history"]] == [0.5, 1]

        ok(project.post("/messages", json={"texts": ["good day", "qwerty"]}))
        first, second = author.inbox()
        author.label(first, "greet")
        author.dismiss(second)
        assert (author.inbox(), len(examples(project))) == ([], 21)


def test_correcting_an_answer_moves_the_example_that_gave_it_unless_intents_share_it(project, chatbot):
    project.teach({"greet": ["good night", "night owl"], "agree": ["yes"], "confirm": ["yes"]})
    before = examples(project)
    for text in ("Good night!", "yes"):
        chatbot.feedback(text, False)
    found = waiting(project)

    def label(text):
        return ok(project.post("/messages/label", json={"ids": [found[text]["id"]], "intent": "bye"}))

    reply = label("Good night!")
    assert examples(project) - before == {("Good night!", "bye", "traffic"), ("good night", "bye", "written")}
    assert before - examples(project) == {("good night", "greet", "written")}
    undo(project, found["Good night!"], intent="bye", earlier=reply["earlier"])
    assert examples(project) == before
    assert label("yes")["conflicts"] == [{"text": "yes", "intents": ["agree", "confirm", "bye"]}]
