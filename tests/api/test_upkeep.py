"""Edits by several authors at once, bulk changes, and renaming."""

import json

from tests.support.project import BANK, labelled, ok


def stored(project, **filters):
    return ok(project.get("/examples", params=filters))["examples"]


def test_an_origin_outlasts_edits_repeats_renames_and_a_transfer(project):
    given = [{"text": "hiya", "intent": "greet", "origin": "sample"}, {"text": "hello", "intent": "greet"}]
    ok(project.post("/examples", json={"examples": given}))
    [sample] = stored(project, origin="sample")
    ok(project.patch(f"/examples/{sample['id']}", json={"text": "hiya!"}))
    project.teach({"greet": ["hiya!"]})
    ok(project.post("/intents/rename", json={"from": "greet", "to": "hello"}))
    exported = project.get("/export", params={"format": "zip"}).content
    ok(project.post("/examples/delete", json={"where": {"origin": "sample"}}))
    assert [example["text"] for example in stored(project)] == ["hello"]
    ok(project.post("/import", content=exported))
    assert {e["text"]: e["origin"] for e in stored(project)} == {"hello": "written", "hiya!": "sample"}


def test_a_repeated_rule_is_added_once_and_two_edits_merge(project):
    rule = {"intent": "greet", "pattern": "hello"}
    assert ok(project.post("/rules", json=rule)) == ok(project.post("/rules", json=rule))
    ok(project.post("/rules", json={"intent": "greet", "pattern": "hi"}))
    merged = ok(project.post("/rules/merge", json={"base": 1, "text": "[greet]\nhello\n[bye]\nbye\n"}))
    assert merged == {"revision": 2, "text": "[greet]\nhello\nhi\n[bye]\nbye\n", "conflicts": []}


def test_list_entries_change_one_by_one_and_history_shows_them(project):
    def edit(**body):
        return project.patch("/lists/city", json=body)

    rome = {"value": "Rome", "synonyms": []}
    ok(edit(add=["Rome", "Boston"]))
    assert ok(edit(add=[{"value": "boston", "synonyms": ["bos"]}, "Oslo"]))["added"] == 1
    for _ in ("once", "and retried"):
        assert ok(edit(remove=[rome], add=["Roma"]))["revision"] == 3
    assert edit(remove=[rome], add=["Rom"]).status_code == 412
    entries = ok(project.get("/lists/city"))["entries"]
    assert [(e["value"], *e["synonyms"]) for e in entries] == [("Roma",), ("Boston", "bos"), ("Oslo",)]
    assert ok(project.get("/revisions/3"))["list_changes"][0]["removed"] == [rome]

    ok(project.upload("[fly]\nto @city\n"))
    assert "line 2" in project.delete("/lists/city").json()["detail"].lower()
    assert "hides the list" in ok(project.upload("@city = paris\n[fly]\nto @city\n"))["warnings"][0]
    assert "hides the list" in ok(project.put("/lists/city", json={"entries": ["x"]}))["warnings"][0]
    assert "warnings" not in ok(project.put("/lists/new", json={"entries": ["y"]}))
    undone = ok(project.get("/revisions/6", params={"against": 7}))["list_changes"]
    assert [(change["name"], change["status"]) for change in undone] == [("new", "deleted")]


def test_an_example_edited_from_a_stale_view_is_refused_and_a_second_intent_is_named(project):
    project.teach({"greet": ["hi"]})
    path = f"/examples/{stored(project)[0]['id']}"
    ok(project.patch(path, json={"intent": "hello", "was": {"intent": "greet", "entities": []}}))
    stale = project.patch(path, json={"intent": "bye", "was": {"intent": "greet"}})
    assert (stale.status_code, stale.json()["example"]["intent"]) == (412, "hello")
    assert project.teach({"bye": ["hi"]})["conflicts"] == [{"text": "hi", "intents": ["hello", "bye"]}]
    ok(project.post("/examples", json={"examples": labelled({"greet": ["hi"]}), "relabel": True}))
    assert [e["intent"] for e in stored(project)] == ["greet"]


def test_examples_are_relabelled_set_aside_and_deleted_in_bulk(bank):
    ok(bank.put(json={"instant_learning": False}))
    bank.teach({"other": ["i lost my card", "WHAT is my balance"]}, test=True)
    ids = [e["id"] for e in stored(bank, intent="other")]
    reply = ok(bank.post("/examples/change", json={"ids": [*ids, 0], "intent": "lost_card"}))
    assert reply == {"changed": 2, "merged": 1, "missing": [0]}
    assert [e["test"] for e in stored(bank, search="i lost my card")] == [True]
    reply = ok(bank.post("/examples/change", json={"ids": ids[1:], "intent": "new"}))
    assert reply["untrained_intents"] == ["new"]
    assert ok(bank.post("/examples/delete", json={"where": {"intent": "new"}}))["deleted"] == 1

    bank.teach({None: ["sing a song"]})
    assert ok(bank.post("/examples/delete", json={"where": {"intent": None}}))["deleted"] == 1

    split = ok(bank.post("/examples/split", json={"share": 0.4}))
    assert (split["set_aside"], split["tests"]) == (3, 4)
    assert ok(bank.post("/examples/split", json={"share": 0.4}))["set_aside"] == 0
    assert len(stored(bank, test=True, intent="balance")) == 2


def test_a_rename_repairs_an_intent_that_was_relabelled_by_hand(bank):
    ok(bank.put(json={"instant_learning": False}))
    reply = ok(bank.post("/examples/change", json={"where": {"intent": "lost_card"}, "intent": "card"}))
    assert (reply["untrained_intents"], bank.classify("i lost my card")["intent"]) == (["card"], None)
    assert not ok(bank.post("/intents/rename", json={"from": "lost_card", "to": "card"}))["merged"]
    assert bank.classify("i lost my card")["intent"] == "card"


def test_a_renamed_intent_answers_at_once_and_a_merge_adds_up_its_parts(bank):
    text = "where is the card i had"
    before = bank.classify(text)["ranking"]
    renamed = ok(bank.post("/intents/rename", json={"from": "lost_card", "to": "card"}))
    assert (renamed["examples"], renamed["merged"]) == (len(BANK["lost_card"]), False)
    assert bank.classify("i lost my card")["intent"] == "card"
    assert [r["confidence"] for r in bank.classify(text)["ranking"]] == [r["confidence"] for r in before]
    assert (ok(bank.get())["model"], ok(bank.get())["model_stale"]) == (1, False)

    rule = ok(bank.post("/rules", json={"intent": "card", "pattern": "freeze"}))["id"]
    assert ok(bank.post("/intents/rename", json={"from": "card", "to": "balance"}))["merged"]
    assert [(m["rule"], m["intent"]) for m in bank.classify("freeze")["matches"]] == [(rule, "balance")]
    [ranked] = bank.classify(text, explain=True)["ranking"]
    assert (ranked["intent"], round(ranked["confidence"], 4)) == (
        "balance",
        round(sum(r["confidence"] for r in before), 4),
    )
    assert bank.post("/intents/rename", json={"from": "card", "to": "x"}).status_code == 404


def test_a_list_that_hides_a_built_in_value_says_so_and_can_be_deleted(project):
    ok(project.upload("[pay]\npay @money\n"))
    assert (
        "this list, not the built-in"
        in ok(project.put("/lists/money", json={"entries": ["cash"]}))["warnings"][0]
    )
    assert "now means the built-in" in ok(project.delete("/lists/money"))["warnings"][0]
    assert project.classify("pay $5")["intent"] == "pay"


def test_list_entries_that_collide_are_named(project):
    ok(project.put("/lists/city", json={"entries": ["New York", "Newark", "York"]}))
    joined = ok(project.patch("/lists/city", json={"remove": ["Newark"], "add": ["new york"]}))
    assert '"new york" was joined to the entry "New York"' in joined["warnings"][0]
    shared = ok(project.patch("/lists/city", json={"add": [{"value": "Leeds", "synonyms": ["york"]}]}))
    assert '"York" and "Leeds"' in shared["warnings"][0]


def test_a_revision_is_named_after_what_it_changes(project):
    for text in ("[a]\nhi\nho\n", "@x = y\n[a]\nhi\nhey\n", "@x = y\n[a]\nhi\n", "# A\n@x = y\n[a]\nhi\n"):
        ok(project.upload(text))
    assert [revision["summary"] for revision in ok(project.get("/revisions"))["revisions"]][::-1] == [
        "Add 2 lines: a",
        "Change 2 lines: @x, a",
        "Delete 1 line: a",
        "Change comments, order or layout",
    ]


def test_texts_are_trimmed_where_they_enter_and_annotations_keep_their_words(project):
    example = {"text": "  to Oslo\n", "intent": "fly", "entities": [{"name": "city", "start": 5, "end": 10}]}
    ok(project.post("/examples", json={"examples": [example]}))
    ok(project.post("/import?filename=a.jsonl", content=json.dumps(example | {"intent": "go"})))
    ok(project.post("/messages", json={"texts": ["to Oslo ", " to Oslo"]}))
    stored = [(e["text"], e["entities"]) for e in ok(project.get("/examples"))["examples"]]
    assert stored == [("to Oslo", [{"name": "city", "start": 3, "end": 7}])] * 2
    assert (ok(project.get())["messages"], ok(project.get())["inbox"]) == (1, 0)
    ok(
        project.post(
            "/examples", json={"examples": [{"text": "to Oslo ", "intent": "trip"}], "relabel": True}
        )
    )
    assert [e["intent"] for e in ok(project.get("/examples"))["examples"]] == ["trip"]
