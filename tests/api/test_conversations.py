"""A project's conversations: imported, exported, edited through their examples, kept and replayed."""

import json

from tests.support.project import Project, ok

ROWS = [
    {"text": "cancel it", "intent": "cancel", "conversation": "1"},
    {"text": "yes", "intent": "confirm", "conversation": "1"},
    {"text": "yes", "intent": "agree", "conversation": "2"},
    {"text": "cancel it", "intent": "cancel", "conversation": "2"},
]


def send(project, rows):
    content = "\n".join(map(json.dumps, rows))
    return ok(project.post("/import", params={"filename": "talks.jsonl"}, content=content))


def intents(project):
    listed = ok(project.get("/conversations"))["conversations"]
    return [[turn["intent"] for turn in found["turns"]] for found in listed]


def test_they_come_out_as_they_went_in_and_no_import_overwrites_one(project):
    assert send(project, ROWS)["added"]["conversations"] == 2
    assert list(map(json.loads, project.get("/export?format=jsonl").text.splitlines())) == ROWS
    other = [{"text": "hi", "intent": "greet", "conversation": "1"}]
    longer = [*ROWS, {"intent": "greet", "conversation": "2"}]
    for rows in ROWS, other, other, longer, ROWS:
        send(project, rows)
    assert intents(project) == [["cancel", "confirm"], ["greet"], ["agree", "cancel", "greet"]]
    copy = Project(project.http).restore(project.get("/export?format=zip").content)
    assert intents(copy) == intents(project)
    ok(project.delete("/conversations"))
    assert (intents(project), ok(project.get())["examples"]) == ([], 4)


def test_a_turn_follows_its_example(project):
    send(project, [*ROWS, {"intent": "confirm", "conversation": "2"}])
    ok(project.post("/intents/rename", json={"from": "confirm", "to": "sure"}))
    first = ok(project.get("/examples"))["examples"][0]
    ok(project.patch(f"/examples/{first['id']}", json={"text": "stop it", "intent": "stop"}))
    assert intents(project) == [["stop", "sure"], ["agree", "stop", "sure"]]
    ok(project.delete(f"/examples/{first['id']}"))
    assert intents(project) == [["sure"], ["agree", "sure"]]


def test_kept_traffic_is_listed_but_not_exported_and_an_evaluation_replays(project):
    ok(project.put(json={"keep_messages": True}))
    ok(project.upload("[cancel]\ncancel\n[agree]\nyes\n[confirm]\nafter: cancel\nyes\n"))
    for text in "cancel now", "hm":
        project.classify(text, conversation="c")
    assert intents(project) == [["cancel", None]]
    assert b"conversations.jsonl" not in project.get("/export?format=zip").content
    assert project.run("/evaluate", examples=ROWS)["accuracy"] == 1


def test_a_training_learns_from_kept_traffic_which_intent_comes_next(project):
    ok(project.put(json={"keep_messages": True}))
    project.teach({"films": ["show me films"], "songs": ["play some songs"], "bye": ["see you later"]})
    for n in range(30):
        texts = ["show me films", "play some songs", "see you later"][n % 2 :]
        ok(
            project.http.post(
                "/classify/batch", json={"texts": texts, "project": project.name, "conversation": n}
            )
        )
    assert len(intents(project)) == 30
    assert project.train()["report"]["prior"]["used"]
